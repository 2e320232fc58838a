//! Finishing an upgrade, which turns on the features that a node of the last release would violate.

use serde_json::json;

use super::{Change, Error, Ops, Result};
use crate::model::message;
use crate::store::history::audit::Entry;
use crate::store::{format, migrations};

pub const HOW_TO_FINISH: &str = "stop the nodes of the last release, then run `pixhook migrate --finish`";

pub async fn is_finished(ops: &Ops) -> Result<bool> {
    Ok(format::is_current(&ops.db.pool).await?)
}

/// Refuses `feature` while a node that would violate it may still be running.
pub async fn require_finished(change: &mut Change, feature: &str) -> Result<()> {
    refuse_unfinished(&mut *change.tx, feature).await
}

/// Refuses a webhook whose deliveries a node of the last release could not send.
pub async fn require_dialect(change: &mut Change, dialect: &str) -> Result<()> {
    const OF_LAST_RELEASE: [&str; 3] = ["owem", "fypay", "standard"];
    if OF_LAST_RELEASE.contains(&dialect) { Ok(()) } else { require_finished(change, dialect).await }
}

/// Does the same as [`require_finished`], outside a change.
pub(super) async fn refuse_unfinished(executor: impl sqlx::PgExecutor<'_>, feature: &str) -> Result<()> {
    if format::is_current(executor).await? {
        return Ok(());
    }
    Err(Error::Conflict(message!("upgrade-unfinished", feature)))
}

/// Frees the space and the work of the indexes that only the last release used. Call it after [`finish`].
pub async fn drop_old_indexes(ops: &Ops) -> Result<()> {
    Ok(migrations::drop_superseded_indexes(&ops.db.pool).await?)
}

/// Returns false if it was finished already.
pub async fn finish(change: &mut Change) -> Result<bool> {
    if format::is_current(&mut *change.tx).await? {
        return Ok(false);
    }
    let connections = format::old_connections(&mut *change.tx).await?;
    if connections > 0 {
        return Err(Error::Conflict(message!("upgrade-old-node-connected", connections)));
    }
    let raised = format::raise(&mut *change.tx).await?;
    if raised {
        let details = json!({"version": env!("CARGO_PKG_VERSION")});
        change.audit(Entry { action: "upgrade.finish", account_id: None, subject: None, details }).await?;
    }
    Ok(raised)
}
