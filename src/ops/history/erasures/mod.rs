//! Erasure: a job that removes events' payloads, and all that was made from them or could echo them.
//!
//! | File | Its job |
//! | --- | --- |
//! | `selection` | Says which events are meant |
//! | `count` | Counts them, and changes nothing |
//! | `job` | Takes the job's steps, stage by stage |
//! | `stored` | Erases a page of the database's events |
//! | `archived` | Erases the events of one of the archive's files |
//! | `traces` | Removes what filters and webhooks' last errors hold of them |

mod archived;
mod count;
mod job;
mod record;
mod selection;
mod stored;
mod traces;

use serde_json::json;
use uuid::Uuid;

use crate::model::Purpose;
use crate::ops::input::filter::Paging;
use crate::ops::{Change, Error, Ops, Result};
use crate::store::history::audit::Entry;
use crate::store::history::erasures::jobs::{self, NewErasure};
use crate::store::history::id_above_all;
pub use count::{QUICK_COUNT, count};
pub use job::step;
pub use record::{Erasure, ErasureCount, ErasurePage};
pub use selection::Selection;

/// Stores the job. It covers the events that were stored before it.
pub async fn create(change: &mut Change, selection: &Selection, count: &ErasureCount) -> Result<Erasure> {
    let id = id_above_all(&mut *change.tx, &change.ops.db.clock).await?;
    let sealed_text = match &selection.containing {
        Some(text) => Some(change.seal(Purpose::Erasure(id), text.as_bytes()).await?),
        None => None,
    };
    let Selection { event_id, account_id, .. } = *selection;
    let ErasureCount { matched, lower_bound, .. } = *count;
    let details =
        json!({"event_id": event_id, "by_text": sealed_text.is_some(), "matched": matched, "lower_bound": lower_bound});

    let new = NewErasure { id, event_id, account_id, sealed_text, matched, lower_bound };
    let row = jobs::insert(&mut change.tx, new).await?;
    change.audit(Entry { action: "erasure.create", account_id, subject: Some(id.to_string()), details }).await?;
    Ok(row.into())
}

pub async fn show(ops: &Ops, id: Uuid) -> Result<Erasure> {
    jobs::find(&ops.db.pool, id).await?.map(Erasure::from).ok_or(Error::NotFound("erasure"))
}

/// Lists erasures, newest first.
pub async fn list(ops: &Ops, paging: Paging) -> Result<ErasurePage> {
    let mut rows = jobs::list(&ops.db.pool, paging.before, paging.to_fetch()).await?;
    let next_cursor = paging.cut(&mut rows, |row| row.id);
    Ok(ErasurePage { erasures: rows.into_iter().map(Erasure::from).collect(), next_cursor })
}
