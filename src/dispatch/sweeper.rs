//! Failing the deliveries that should wait no longer: a deleted webhook's, and those held past the limit.

use std::sync::Arc;
use std::time::Duration;

use super::{DATABASE_PATIENCE, Dispatcher};
use crate::store::lifecycle::waiting_work;
use crate::store::{lifecycle, within};

pub async fn run(dispatcher: Arc<Dispatcher>) {
    let stage = &dispatcher.claiming;
    let mut rest = Duration::ZERO;
    while stage.rest(rest).await {
        dispatcher.gates.forget_idle();
        let swept = stage.stopping.run_until_cancelled(within(DATABASE_PATIENCE, sweep_once(&dispatcher))).await;
        if let Some(Err(error)) = &swept {
            dispatcher.tally.database_failed("fail abandoned deliveries", error);
        }
        rest = Duration::from_millis(if matches!(swept, Some(Ok(1..))) { 50 } else { 2_000 });
    }
}

/// Returns how many it failed.
async fn sweep_once(dispatcher: &Dispatcher) -> sqlx::Result<u64> {
    let (db, hold_limit) = (&dispatcher.ops.db, dispatcher.settings.hold_limit);
    let mut total = 0;
    for (webhook_id, reason) in waiting_work::hopeless(db, hold_limit).await? {
        let failed = lifecycle::abandon(db, webhook_id, reason, hold_limit).await?;
        dispatcher.tally.ended_unsent(reason, failed);
        total += failed;
    }
    Ok(total)
}
