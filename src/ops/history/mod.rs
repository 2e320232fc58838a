//! What has happened: deliveries, the event feed and the audit log, and how long they are kept.

pub mod archive;
pub mod audit;
pub mod bodies;
pub mod deliveries;
pub(super) mod delivery_record;
pub mod events;
pub mod feed;
pub mod merchant_view;
pub mod retention;

use super::{Ops, Result};
use crate::model::{Time, id};

/// Returns a time after all that is stored. It is the present, unless the clock has been set back.
pub async fn end(ops: &Ops) -> Result<Time> {
    Ok(id::time_of(crate::store::history::id_above_all(&ops.db.pool, &ops.db.clock).await?))
}
