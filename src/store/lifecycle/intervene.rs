//! Changes that come from someone's decision and not from an attempt.
//!
//! None of them may delay the recording of outcomes. So none waits for a queue row's lock, and
//! none holds the lock of a leased row while the database waits for this node.

use std::time::Duration;

use sqlx::{AssertSqlSafe, PgConnection, PgPool, Row};
use uuid::Uuid;

use super::settle::log_interruptions;
use crate::model::{AccountId, Reason, Status};
use crate::store::{Db, USE_INDEXES, commit_durably, use_indexes};

/// A replayed delivery's place among those that wait for its webhook.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Live,
    /// After every live delivery.
    Bulk,
}

#[derive(Clone, Copy)]
pub struct ReplayOptions {
    pub pace: Pace,
    /// Another account's deliveries count as unknown.
    pub within: Option<AccountId>,
    pub takes: Takes,
}

/// How much a replay may undo. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Takes {
    Usual,
    Cancelled,
    /// The receiver is then told of an event that has been declared false.
    Retracted,
}

#[derive(Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum ReplayResult {
    Replayed,
    InFlight,
    WebhookDeleted,
    Cancelled,
    Retracted,
    /// A running job would end it again.
    Withheld,
    Erased,
}

#[derive(sqlx::FromRow)]
pub struct ReplayedRow {
    pub id: Uuid,
    pub account_id: AccountId,
    pub was: Status,
    pub result: ReplayResult,
}

/// Each replay shares this advisory lock until it commits. It is "pixhookX" in ASCII.
const REPLAY_LOCK: i64 = 8100137794744052568;

/// The key-share lock keeps retention from removing a delivery while it comes back to life.
/// Pending and finished deliveries take two ways, since `ON CONFLICT DO UPDATE` would lock a leased row.
/// On an ordered webhook each takes the place of its event, so a claim sends the oldest of a key first.
const REPLAY: &str = "
    WITH found AS (
        SELECT id, event_id, webhook_id, account_id, status, lane, ordering_key AS own_key, CASE
            WHEN (SELECT erased_at FROM withdrawn_events WHERE event_id = delivery.event_id) IS NOT NULL THEN 'erased'
            WHEN (SELECT deleted_at IS NULL FROM webhooks WHERE id = delivery.webhook_id) IS NOT TRUE THEN 'webhook_deleted'
            WHEN is_withheld(id) THEN 'withheld'
            WHEN NOT $5 AND (SELECT true FROM withdrawn_events WHERE event_id = delivery.event_id) THEN 'retracted'
            WHEN NOT $4 AND reason = 'cancelled' THEN 'cancelled'
        END AS obstacle
        FROM webhook_deliveries delivery
        WHERE id = ANY ($1) AND ($3::bigint IS NULL OR account_id = $3) IS TRUE
          AND (SELECT true FROM events WHERE id = delivery.event_id)
        ORDER BY id FOR KEY SHARE
    ), requeued AS (
        INSERT INTO delivery_queue (delivery_id, webhook_id, due_at, held, bulk, requeued_at, ordering_key, ordering_position, lane)
        SELECT id, webhook_id, now(), true, $2, now(), ordering_key, feed_position,
               coalesce((SELECT lane FROM webhooks WHERE id = found.webhook_id AND follows_callback_url), 0)
        FROM found LEFT JOIN LATERAL (
            SELECT coalesce(own_key, ordering_key) AS ordering_key, feed_position FROM events
            WHERE id = found.event_id AND (SELECT ordered FROM webhooks WHERE id = found.webhook_id) LIMIT 1
        ) event ON true
        WHERE obstacle IS NULL AND status <> 'pending'
        ON CONFLICT DO NOTHING
        RETURNING delivery_id
    ), restarted AS (
        UPDATE delivery_queue SET due_at = now(), held = true, blocked = false, bulk = $2, step = 0, expires_at = NULL
        WHERE delivery_id = ANY (ARRAY(
            SELECT delivery_id FROM delivery_queue
            WHERE delivery_id = ANY (ARRAY(SELECT id FROM found WHERE obstacle IS NULL AND status = 'pending')) AND lease IS NULL
            FOR UPDATE SKIP LOCKED
        ))
        RETURNING delivery_id
    ), replayed AS (
        UPDATE webhook_deliveries SET status = 'pending', reason = NULL, finished_at = NULL, manual_replay = true,
            rewritten_revision = CASE reason WHEN 'bad_template' THEN (SELECT registry_revision FROM cluster) ELSE rewritten_revision END
        WHERE id = ANY (ARRAY(SELECT delivery_id FROM requeued UNION ALL SELECT delivery_id FROM restarted))
        RETURNING id
    )
    SELECT id, account_id, status AS was,
           coalesce(obstacle, CASE WHEN id IN (SELECT id FROM replayed) THEN 'replayed' ELSE 'in_flight' END) AS result
    FROM found";

/// Starts a new schedule now, from any state, and says what came of each delivery that exists.
/// Those replayed stay locked, so the caller should commit next.
pub async fn replay(
    connection: &mut PgConnection,
    ids: &[Uuid],
    options: ReplayOptions,
) -> sqlx::Result<Vec<ReplayedRow>> {
    begin_replay(connection).await?;
    let replay = sqlx::query_as(REPLAY).bind(ids).bind(options.pace == Pace::Bulk).bind(options.within);
    replay.bind(options.takes >= Takes::Cancelled).bind(options.takes >= Takes::Retracted).fetch_all(connection).await
}

/// The lock has a statement of its own, so that the next one sees each retraction and erasure that came before it.
pub(super) async fn begin_replay(connection: &mut PgConnection) -> sqlx::Result<()> {
    let prepare = format!("{USE_INDEXES}; SELECT pg_advisory_xact_lock_shared({REPLAY_LOCK})");
    sqlx::raw_sql(AssertSqlSafe(prepare)).execute(connection).await.map(drop)
}

/// Returns once each replay that was under way has ended. Later ones see all that was committed before this.
pub async fn wait_for_replays(pool: &PgPool) -> sqlx::Result<()> {
    sqlx::query("SELECT pg_advisory_xact_lock($1)").bind(REPLAY_LOCK).execute(pool).await.map(drop)
}

pub struct Cancelled {
    pub count: i64,
    /// These were pending, but another transaction had them locked.
    pub locked: Vec<Uuid>,
}

/// Fails those that are pending, and adds their number to the `cancelled` of the job and the audit entry
/// whose id is `record`. An attempt in flight is logged as interrupted, until its node says more.
///
/// This must lock leased rows, so it is sent as one message, which the server commits without waiting
/// for us. Such a message takes no parameters. Only UUIDs and a reason are written into it.
pub async fn cancel(pool: &PgPool, ids: &[Uuid], reason: Reason, record: Option<Uuid>) -> sqlx::Result<Cancelled> {
    let record = record.unwrap_or(Uuid::nil());
    let ids = ids.iter().map(Uuid::to_string).collect::<Vec<_>>().join(",");
    let log_interruptions = log_interruptions!("dropped");
    let message = format!(
        "{USE_INDEXES};
         WITH queued AS (
             SELECT ARRAY(SELECT delivery_id FROM delivery_queue WHERE delivery_id = ANY ('{{{ids}}}')) AS ids
         ), dropped AS (
             DELETE FROM delivery_queue WHERE delivery_id = ANY (ARRAY(
                 SELECT delivery_id FROM delivery_queue WHERE delivery_id = ANY ((SELECT ids FROM queued)::uuid[])
                 FOR UPDATE SKIP LOCKED
             ))
             RETURNING delivery_id, lease, leased_at
         ), interrupted AS (
             {log_interruptions}
         ), failed AS (
             UPDATE webhook_deliveries SET status = 'failed', reason = '{reason}', finished_at = now()
             WHERE id = ANY (ARRAY(SELECT delivery_id FROM dropped))
         ), audited AS (
             UPDATE audit_log
             SET details = details || jsonb_build_object('cancelled', (details->>'cancelled')::bigint + (SELECT count(*) FROM dropped))
             WHERE id = '{record}'
         ), noted AS (
             UPDATE jobs SET counts = add_counts(counts, jsonb_build_object('cancelled', (SELECT count(*) FROM dropped))),
                             noted = noted || ARRAY(SELECT delivery_id FROM dropped WHERE lease IS NOT NULL)
             WHERE id = '{record}'
         )
         SELECT (SELECT count(*) FROM dropped) AS count,
                ARRAY(SELECT unnest(ids) FROM queued EXCEPT SELECT delivery_id FROM dropped) AS locked,
                {}",
        commit_durably!()
    );
    // Reading to the end makes sure of the commit.
    let rows = sqlx::raw_sql(AssertSqlSafe(message)).fetch_all(pool).await?;
    let row = rows.first().ok_or(sqlx::Error::RowNotFound)?;
    Ok(Cancelled { count: row.try_get("count")?, locked: row.try_get("locked")? })
}

/// The condition that a receiver has accepted an attempt of the row of `webhook_deliveries`, although it is not
/// `delivered`. Only a replay, or an end while it was in flight, can bring that about.
macro_rules! has_arrived {
    () => {
        "((manual_replay OR reason IS NOT NULL)
          AND (SELECT true FROM delivery_attempts WHERE delivery_id = id AND error_kind IS NULL LIMIT 1))"
    };
}
pub(in crate::store) use has_arrived;

/// Makes these events' undelivered deliveries `delivered` if they have ever arrived, so that all who were told are listed.
pub async fn deliver_arrived(connection: &mut PgConnection, event_ids: &[Uuid]) -> sqlx::Result<()> {
    use_indexes(connection).await?;
    let update = sqlx::query(concat!(
        "UPDATE webhook_deliveries SET status = 'delivered', reason = NULL
         WHERE event_id = ANY ($1) AND status IN ('failed', 'expired') AND ",
        has_arrived!()
    ));
    update.bind(event_ids).execute(connection).await.map(drop)
}

/// Fails, with reason `$1`, the queue rows that the given subquery selects and locks.
macro_rules! fail {
    ($chosen:expr) => {
        concat!(
            "WITH dropped AS (DELETE FROM delivery_queue WHERE delivery_id = ANY (ARRAY(",
            $chosen,
            ")) RETURNING delivery_id)
             UPDATE webhook_deliveries SET status = 'failed', reason = CASE WHEN is_withheld(id) THEN 'cancelled' ELSE $1 END,
                 finished_at = now()
             WHERE id = ANY (ARRAY(SELECT delivery_id FROM dropped))
             RETURNING id"
        )
    };
}

const ABANDON_HELD: &str = fail!(concat!(
    "SELECT delivery_id FROM ",
    super::lanes!("$2"),
    " lanes, LATERAL (
         SELECT delivery_id FROM delivery_queue
         WHERE held AND webhook_id = $2 AND lane = lanes.lane AND bulk = $5
           AND due_at <= (SELECT CASE WHEN $4::float8 IS NULL THEN 'infinity' ELSE hold_cutoff($2, $4) END)
         ORDER BY due_at LIMIT $3 FOR UPDATE SKIP LOCKED
     ) oldest LIMIT $3"
));

const ABANDON_TIMED: &str = fail!(
    "SELECT delivery_id FROM delivery_queue WHERE NOT held AND webhook_id = $2 AND lease IS NULL
     ORDER BY webhook_id LIMIT $3 FOR UPDATE SKIP LOCKED"
);

/// Fails some of a webhook's waiting deliveries, and returns how many: any of a deleted webhook's,
/// and otherwise those held for `hold_limit`. An attempt in flight is left to end.
pub async fn abandon(db: &Db, webhook_id: Uuid, reason: Reason, hold_limit: Duration) -> sqlx::Result<u64> {
    const AT_A_TIME: i64 = 1_000;
    let deleted = reason == Reason::WebhookDeleted;
    let held_for = (!deleted).then_some(hold_limit.as_secs_f64());
    let statement = |sql: &'static str| sqlx::query(sql).bind(reason).bind(webhook_id).bind(AT_A_TIME);

    let mut tx = db.begin_queue_work().await?;
    let mut failed = 0;
    // The index keeps live and bulk deliveries apart, so each kind takes a statement of its own.
    for bulk in [false, true] {
        let abandon_held = statement(ABANDON_HELD).bind(held_for).bind(bulk);
        failed += abandon_held.execute(&mut *tx).await?.rows_affected();
    }
    if deleted {
        failed += statement(ABANDON_TIMED).execute(&mut *tx).await?.rows_affected();
    }
    tx.commit().await?;
    Ok(failed)
}
