//! Failing the deliveries that should wait no longer: a deleted webhook's, and those held past the limit.

use std::sync::Arc;
use std::time::Duration;

use uuid::Uuid;

use super::{DATABASE_TIMEOUT, Dispatcher};
use crate::model::duration::Period;
use crate::store::lifecycle::waiting_work::{self, Page};
use crate::store::{Share, cluster, lifecycle, within};

const PAGE_SIZE: i64 = 500;
const PAUSE: Duration = Duration::from_secs(2);
const PAUSE_WHILE_BUSY: Duration = Duration::from_millis(50);

pub async fn run(dispatcher: Arc<Dispatcher>) {
    let group = &dispatcher.claiming;
    let mut page = Page { after: Uuid::nil(), size: PAGE_SIZE };
    let mut pause = Duration::ZERO;
    while group.sleep(pause).await {
        dispatcher.scheduler.forget_idle();
        let sweep = within(DATABASE_TIMEOUT, sweep_once(&dispatcher, &mut page));
        let Some(swept) = group.stopping.run_until_cancelled(sweep).await else { return };
        pause = match swept {
            Ok(0) => PAUSE,
            Ok(_) => PAUSE_WHILE_BUSY,
            Err(error) => {
                dispatcher.reporter.database_failed("fail abandoned deliveries", &error);
                PAUSE
            }
        };
    }
}

/// Moves on to the next page, and returns how many deliveries it failed.
async fn sweep_once(dispatcher: &Dispatcher, page: &mut Page) -> sqlx::Result<u64> {
    let db = dispatcher.db.share(Share::Background);
    let hold_limit =
        cluster::get(&db.pool).await?.settings.hold_limit.map_or(dispatcher.settings.hold_limit, Period::length);
    let (webhooks, next_page_after) = waiting_work::to_abandon(&db, hold_limit, *page).await?;
    page.after = next_page_after;

    let mut total = 0;
    for (webhook_id, reason) in webhooks {
        let failed = lifecycle::abandon(&db, webhook_id, reason, hold_limit).await?;
        dispatcher.reporter.ended_unsent(reason, failed);
        total += failed;
    }
    Ok(total)
}
