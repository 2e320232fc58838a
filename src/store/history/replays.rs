//! Bulk replays, and what each has yet to do. Whoever changes a replay's items holds its row's lock.

use serde::Serialize;
use sqlx::postgres::PgBindIterExt;
use sqlx::{PgConnection, PgExecutor, PgPool};
use utoipa::ToSchema;
use uuid::Uuid;

use super::matches::{Match, use_indexes};
use crate::model::{AccountId, Filter, Status, Time, word_enum};

word_enum! {
    /// A replay is `done` once all its matches are back in the queue; the last may still be on their way.
    ReplayState {
        Running,
        Done,
        Cancelled,
    }
}

/// A bulk replay and its progress.
#[derive(Clone, Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct Replay {
    pub id: Uuid,
    /// The merchant that asked for it; null for an operator's.
    #[schema(value_type = Option<i64>)]
    pub account_id: Option<AccountId>,
    #[schema(value_type = Object)]
    pub filter: serde_json::Value,
    pub state: ReplayState,
    pub matched: i64,
    /// Put back in the queue so far.
    pub replayed: i64,
    /// Delivered, cancelled, replayed or removed since the replay was made; in flight; or of a deleted webhook.
    pub skipped: i64,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Time>,
}

pub async fn add_items(connection: &mut PgConnection, replay_id: Uuid, items: &[Match]) -> sqlx::Result<()> {
    let insert = sqlx::query(
        "INSERT INTO replay_items (replay_id, webhook_id, delivery_id) SELECT $1, * FROM unnest($2::uuid[], $3::uuid[])",
    )
    .bind(replay_id)
    .bind(items.iter().map(|item| item.webhook_id).bind_iter())
    .bind(items.iter().map(|item| item.id).bind_iter());
    insert.execute(connection).await.map(drop)
}

pub async fn insert(
    connection: &mut PgConnection,
    id: Uuid,
    account_id: Option<AccountId>,
    filter: &Filter,
    matched: i64,
) -> sqlx::Result<Replay> {
    sqlx::query_as(
        "INSERT INTO replays (id, account_id, filter, with_pending, matched, state, finished_at)
         VALUES ($1, $2, $3, $4, $5, CASE WHEN $5 = 0 THEN 'done' ELSE 'running' END, CASE WHEN $5 = 0 THEN now() END)
         RETURNING *",
    )
    .bind(id)
    .bind(account_id)
    .bind(filter.to_json())
    .bind(filter.status.contains(&Status::Pending))
    .bind(matched)
    .fetch_one(connection)
    .await
}

pub async fn find(executor: impl PgExecutor<'_>, id: Uuid, within: Option<AccountId>) -> sqlx::Result<Option<Replay>> {
    let select = sqlx::query_as("SELECT * FROM replays WHERE id = $1 AND ($2::bigint IS NULL OR account_id = $2)");
    select.bind(id).bind(within).fetch_optional(executor).await
}

pub async fn list(pool: &PgPool, within: Option<AccountId>, before: Uuid, limit: i64) -> sqlx::Result<Vec<Replay>> {
    let select = sqlx::query_as(
        "SELECT * FROM replays WHERE ($1::bigint IS NULL OR account_id = $1) AND id < $2 ORDER BY id DESC LIMIT $3",
    );
    select.bind(within).bind(before).bind(limit).fetch_all(pool).await
}

pub async fn running(executor: impl PgExecutor<'_>, within: Option<AccountId>) -> sqlx::Result<Vec<Uuid>> {
    let select = sqlx::query_scalar(
        "SELECT id FROM replays WHERE state = 'running' AND ($1::bigint IS NULL OR account_id = $1) ORDER BY id",
    );
    select.bind(within).fetch_all(executor).await
}

/// Nothing unless it was running.
pub async fn cancel(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<Option<Replay>> {
    let stop = sqlx::query_as(
        "UPDATE replays SET state = 'cancelled', finished_at = now() WHERE id = $1 AND state = 'running' RETURNING *",
    );
    let replay = stop.bind(id).fetch_optional(&mut *connection).await?;
    sqlx::query("DELETE FROM replay_items WHERE replay_id = $1").bind(id).execute(connection).await?;
    Ok(replay)
}

/// `lane` visits each webhook of the replay by one probe of the index.
const TAKE: &str = "
    WITH RECURSIVE lane (webhook_id) AS (
        SELECT (SELECT webhook_id FROM replay_items WHERE replay_id = $1 ORDER BY webhook_id LIMIT 1)
        UNION ALL
        SELECT (SELECT webhook_id FROM replay_items WHERE replay_id = $1 AND webhook_id > lane.webhook_id ORDER BY webhook_id LIMIT 1)
        FROM lane WHERE webhook_id IS NOT NULL
    )
    DELETE FROM replay_items WHERE ctid = ANY (ARRAY(
        SELECT item.place
        FROM lane, LATERAL (
            SELECT ctid AS place FROM replay_items WHERE replay_id = $1 AND webhook_id = lane.webhook_id
            ORDER BY delivery_id LIMIT $2
        ) item
        WHERE (SELECT true FROM delivery_queue WHERE held AND bulk AND webhook_id = lane.webhook_id
               ORDER BY due_at OFFSET $3 - 1 LIMIT 1) IS NULL
        LIMIT $2
    ))
    RETURNING delivery_id";

/// Takes up to `limit` items, but none for a webhook with `lane_depth` replayed deliveries still waiting.
/// Nothing if the replay has ended, or another node is at it.
pub async fn take(connection: &mut PgConnection, id: Uuid, limit: i64, lane_depth: i64) -> sqlx::Result<Vec<Uuid>> {
    use_indexes(connection).await?;
    let lock = sqlx::query("SELECT FROM replays WHERE id = $1 AND state = 'running' FOR UPDATE SKIP LOCKED");
    if lock.bind(id).fetch_optional(&mut *connection).await?.is_none() {
        return Ok(vec![]);
    }
    sqlx::query_scalar(TAKE).bind(id).bind(limit).bind(lane_depth).fetch_all(connection).await
}

/// Those of `delivery_ids` that nothing has settled or replayed since the replay was made.
pub async fn still_wanted(connection: &mut PgConnection, id: Uuid, delivery_ids: &[Uuid]) -> sqlx::Result<Vec<Uuid>> {
    let select = sqlx::query_scalar(
        "SELECT delivery.id FROM webhook_deliveries delivery, replays replay
         WHERE replay.id = $1 AND delivery.id = ANY ($2) AND CASE
             WHEN status = 'pending' THEN
                 with_pending AND (SELECT lease IS NULL FROM delivery_queue WHERE delivery_id = delivery.id)
             WHEN status = 'delivered' OR reason = 'cancelled' THEN delivery.finished_at <= replay.created_at
             ELSE true
         END",
    );
    select.bind(id).bind(delivery_ids).fetch_all(connection).await
}

pub async fn advance(connection: &mut PgConnection, id: Uuid, replayed: i64, skipped: i64) -> sqlx::Result<()> {
    let update = sqlx::query(
        "UPDATE replays SET replayed = replayed + $2, skipped = skipped + $3,
             state = CASE WHEN replayed + skipped + $2 + $3 = matched THEN 'done' ELSE state END,
             finished_at = CASE WHEN replayed + skipped + $2 + $3 = matched THEN now() END
         WHERE id = $1",
    );
    update.bind(id).bind(replayed).bind(skipped).execute(connection).await.map(drop)
}
