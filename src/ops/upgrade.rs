//! Features that must wait until the nodes of the last release are gone.

use super::{Change, Error, Result};
use crate::store::format;

/// Refuses `feature` while a node that would violate it may still be running.
pub async fn require_finished(change: &mut Change, feature: &str) -> Result<()> {
    if format::stored(&mut *change.tx).await? >= format::CURRENT {
        return Ok(());
    }
    Err(Error::Conflict(format!(
        "{feature} needs the upgrade to be finished: stop the nodes of the last release, then run `pixhook migrate --finish`"
    )))
}
