//! Looking at the queue without changing it. The cost grows with the recent changes, and not with the
//! number of deliveries or webhooks that wait.

use std::time::{Duration, Instant};

use sqlx::PgConnection;
use uuid::Uuid;

use super::pace::{self, Rest};
use crate::model::{AccountId, Lane, Reason, Time};
use crate::store::{Db, named};

/// Defines `page`: the next `{page_size}` webhooks after `{after}` that have held deliveries, each found by one probe of an index.
macro_rules! with_page {
    () => {
        "WITH RECURSIVE walk (webhook_id) AS (
            SELECT (SELECT webhook_id FROM delivery_queue WHERE held AND webhook_id > {after} ORDER BY webhook_id LIMIT 1)
            UNION ALL
            SELECT (SELECT webhook_id FROM delivery_queue WHERE held AND webhook_id > walk.webhook_id ORDER BY webhook_id LIMIT 1)
            FROM walk WHERE webhook_id IS NOT NULL
        ), page AS (
            SELECT webhook_id FROM walk WHERE webhook_id IS NOT NULL LIMIT {page_size}
        ) "
    };
}

/// The query for the own lane of the webhook `$id`, and each other in which it has held deliveries, by one probe each.
macro_rules! lanes {
    ($id:literal) => {
        concat!(
            "(WITH RECURSIVE found (lane) AS (
                SELECT 0::smallint
                UNION ALL
                SELECT (SELECT lane FROM delivery_queue WHERE held AND webhook_id = ",
            $id,
            " AND lane > found.lane ORDER BY lane LIMIT 1)
                FROM found WHERE lane IS NOT NULL
            ) SELECT lane FROM found WHERE lane IS NOT NULL)"
        )
    };
}
pub(in crate::store) use lanes;

/// The query for when the oldest held delivery of the webhook `$id` began to wait, of its live or its bulk ones.
macro_rules! oldest_held {
    ($id:literal, bulk = $bulk:literal) => {
        concat!(
            "(SELECT min((SELECT due_at FROM delivery_queue WHERE held AND webhook_id = ",
            $id,
            " AND lane = lanes.lane AND bulk = ",
            $bulk,
            " ORDER BY due_at LIMIT 1)) FROM ",
            $crate::store::lifecycle::lanes!($id),
            " lanes)"
        )
    };
}
pub(in crate::store) use oldest_held;

/// A part of the walk through all the webhooks that have held deliveries.
#[derive(Clone, Copy)]
pub struct Page {
    /// The nil id starts the walk.
    pub after: Uuid,
    pub size: i64,
}

impl Page {
    /// Says where the next page starts, given this one's webhooks. The walk starts again after a short page.
    fn next_after(self, webhook_ids: &[Uuid]) -> Uuid {
        let is_full = webhook_ids.len() as i64 == self.size;
        webhook_ids.last().copied().filter(|_| is_full).unwrap_or_default()
    }
}

/// A webhook that has held deliveries.
#[derive(sqlx::FromRow)]
pub struct HeldWebhook {
    pub webhook_id: Uuid,
    pub account_id: AccountId,
    pub account_version: i64,
    pub lanes: Vec<Lane>,
}

pub struct Survey {
    pub taken_at: Time,
    /// Some timed delivery, or some lease, has reached its time.
    pub anything_due: bool,
    pub braked: bool,
    /// These are the page's webhooks, and those with recent news. None of them is paused.
    pub webhooks: Vec<HeldWebhook>,
    pub next_page_after: Uuid,
    pub rests: Vec<Rest>,
}

#[derive(sqlx::FromRow)]
struct Found {
    taken_at: Time,
    anything_due: bool,
    any_rest: bool,
    braked: bool,
    page: Vec<Uuid>,
    with_news: Vec<Uuid>,
}

/// A webhook has news if it has had a delivery held, or its account changed, after `since`.
/// This also sets the node's clock by the database's.
pub async fn survey(db: &Db, since: Time, page: Page) -> sqlx::Result<Survey> {
    // `step >= 0` is always true. The partial index `queue_newly_held` repeats it, so that the planner
    // cannot choose that index for a statement that wants one webhook's rows.
    let statement = named!(
        sqlx::query_as,
        concat!(
            with_page!(),
            "SELECT clock_timestamp() AS taken_at,
                (SELECT due_at FROM delivery_queue WHERE NOT held AND due_at <= now() ORDER BY due_at LIMIT 1) IS NOT NULL AS anything_due,
                (SELECT began_at FROM webhook_rests WHERE began_at > {since} LIMIT 1) IS NOT NULL AS any_rest,
                (SELECT paused_at IS NOT NULL FROM cluster) AS braked,
                ARRAY(SELECT webhook_id FROM page) AS page,
                ARRAY(
                    (SELECT webhook_id FROM delivery_queue WHERE held AND step >= 0 AND due_at > {since} ORDER BY due_at)
                    UNION
                    SELECT webhook.id
                    FROM (SELECT id FROM accounts WHERE changed_at > {since} ORDER BY changed_at) account,
                         LATERAL (SELECT id FROM webhooks WHERE account_id = account.id AND deleted_at IS NULL OFFSET 0) webhook
                    WHERE (SELECT true FROM delivery_queue WHERE held AND webhook_id = webhook.id ORDER BY lane, bulk, due_at LIMIT 1)
                ) AS with_news"
        ),
        since = since,
        after = page.after,
        page_size = page.size,
    );
    let mut tx = db.begin_queue_work().await?;
    let asked = Instant::now();
    let found: Found = statement.fetch_one(&mut *tx).await?;
    db.clock.observe(asked, found.taken_at);

    let webhooks = not_paused(&mut tx, &[&found.page[..], &found.with_news].concat()).await?;
    let rests = if found.any_rest { pace::rests_begun_since(&mut tx, since).await? } else { Vec::new() };
    tx.commit().await?;
    Ok(Survey {
        taken_at: found.taken_at,
        anything_due: found.anything_due,
        braked: found.braked,
        webhooks,
        next_page_after: page.next_after(&found.page),
        rests,
    })
}

/// Returns those of the webhooks that may be sent to, once each.
pub(super) async fn not_paused(connection: &mut PgConnection, webhook_ids: &[Uuid]) -> sqlx::Result<Vec<HeldWebhook>> {
    if webhook_ids.is_empty() {
        return Ok(Vec::new());
    }
    let select = sqlx::query_as(concat!(
        "SELECT webhooks.id AS webhook_id, account_id, account_version, ARRAY", lanes!("webhooks.id"), " AS lanes
         FROM webhooks, LATERAL (SELECT version AS account_version FROM accounts WHERE id = account_id AND is_active LIMIT 1) account
         WHERE webhooks.id = ANY ($1) AND (is_active AND deleted_at IS NULL) IS TRUE AND (SELECT paused_at IS NULL FROM cluster)",
    ));
    select.bind(webhook_ids).fetch_all(connection).await
}

/// Returns the webhooks with deliveries that should wait no longer, each with the reason, and where the next page starts.
///
/// It looks at one page, and at the webhooks that were deleted in the last hour. The timed deliveries
/// of one that was deleted before that become held by themselves.
pub async fn to_abandon(db: &Db, hold_limit: Duration, page: Page) -> sqlx::Result<(Vec<(Uuid, Reason)>, Uuid)> {
    let statement = named!(
        sqlx::query_as,
        concat!(
            with_page!(),
            "SELECT ARRAY(SELECT webhook_id FROM page),
                ARRAY(
                    SELECT id FROM webhooks
                    WHERE deleted_at > now() - interval '1 hour' AND (
                        (SELECT true FROM delivery_queue WHERE held AND webhook_id = id ORDER BY lane, bulk, due_at LIMIT 1)
                        OR (SELECT true FROM delivery_queue WHERE NOT held AND webhook_id = id AND lease IS NULL ORDER BY webhook_id LIMIT 1)
                    )
                    UNION
                    SELECT webhook_id FROM page
                    WHERE (SELECT deleted_at IS NOT NULL FROM webhooks WHERE id = webhook_id)
                ),
                ARRAY(
                    SELECT webhook_id FROM page, LATERAL (
                        SELECT greatest(least(
                            ", oldest_held!("page.webhook_id", bulk = false), ", ", oldest_held!("page.webhook_id", bulk = true), "
                        ), (SELECT last_success_at FROM webhook_health WHERE webhook_id = page.webhook_id)) AS since OFFSET 0
                    ) in_vain
                    -- The first test is only the cheaper one.
                    WHERE CASE WHEN since <= now() - make_interval(secs => {hold_limit})
                               THEN since <= hold_cutoff(webhook_id, {hold_limit}) END
                )"
        ),
        hold_limit = hold_limit.as_secs_f64(),
        after = page.after,
        page_size = page.size,
    );
    let mut tx = db.begin_queue_work().await?;
    let (seen, deleted, mut unavailable): (Vec<Uuid>, Vec<Uuid>, Vec<Uuid>) = statement.fetch_one(&mut *tx).await?;
    tx.commit().await?;

    unavailable.retain(|webhook_id| !deleted.contains(webhook_id));
    let deleted = deleted.into_iter().map(|webhook_id| (webhook_id, Reason::WebhookDeleted));
    let unavailable = unavailable.into_iter().map(|webhook_id| (webhook_id, Reason::EndpointUnavailable));
    Ok((deleted.chain(unavailable).collect(), page.next_after(&seen)))
}
