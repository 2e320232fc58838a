//! Features that must wait until the nodes of the last release are gone.

use super::{Change, Error, Result};
use crate::model::message;
use crate::store::format;

/// Refuses `feature` while a node that would violate it may still be running.
pub async fn require_finished(change: &mut Change, feature: &str) -> Result<()> {
    if format::stored(&mut *change.tx).await? >= format::CURRENT {
        return Ok(());
    }
    Err(Error::Conflict(message!("upgrade-unfinished", feature)))
}
