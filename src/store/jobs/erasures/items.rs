//! The ids of what each erasure has taken, or is waiting to take.

use serde::{Deserialize, Serialize};
use sqlx::postgres::PgBindIterExt;
use sqlx::{PgExecutor, PgPool};
use uuid::Uuid;

use crate::model::ItemKind;
use crate::store::history::events::key_hash;
use crate::store::{Db, use_indexes};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, sqlx::FromRow)]
pub struct Item {
    pub kind: ItemKind,
    pub id: Uuid,
}

/// An item as it is exported.
#[derive(Serialize, Deserialize, sqlx::FromRow)]
pub struct Line {
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub item: Item,
    /// An event has this if it had an idempotency key, and is still in the database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_hash: Option<[i64; 2]>,
}

pub async fn add(
    executor: impl PgExecutor<'_>,
    erasure_id: Uuid,
    kind: ItemKind,
    ids: &[Uuid],
    is_awaited: bool,
) -> sqlx::Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let insert = sqlx::query(
        "INSERT INTO erasure_items (erasure_id, kind, id, is_awaited) SELECT $1, $2, unnest($3::uuid[]), $4 ON CONFLICT DO NOTHING",
    );
    insert.bind(erasure_id).bind(kind).bind(ids).bind(is_awaited).execute(executor).await.map(drop)
}

pub async fn of(db: &Db, erasure_id: Uuid, kinds: &[ItemKind]) -> sqlx::Result<Vec<Item>> {
    let select = sqlx::query_as("SELECT kind, id FROM erasure_items WHERE kind = ANY ($2) AND erasure_id = $1");
    select.bind(erasure_id).bind(kinds).fetch_all(&mut *db.begin_lookup().await?).await
}

/// Returns the newest events below `before` that the erasure has found and not yet erased.
pub async fn awaited(db: &Db, erasure_id: Uuid, before: Uuid, limit: i64) -> sqlx::Result<Vec<Uuid>> {
    let mut tx = db.begin_lookup().await?;
    use_indexes(&mut tx).await?;
    let select = sqlx::query_scalar(
        "SELECT id FROM erasure_items WHERE is_awaited AND erasure_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
    );
    select.bind(erasure_id).bind(before).bind(limit).fetch_all(&mut *tx).await
}

pub async fn end_wait(pool: &PgPool, erasure_id: Uuid, event_ids: &[Uuid], but: &[Uuid]) -> sqlx::Result<()> {
    let update = sqlx::query(
        "UPDATE erasure_items SET is_awaited = false WHERE is_awaited AND erasure_id = $1 AND id = ANY ($2) AND id <> ALL ($3)",
    );
    update.bind(erasure_id).bind(event_ids).bind(but).execute(pool).await.map(drop)
}

/// Lists the items of all erasures, each once. An event that is still awaited has its key, so the hash is made here.
pub async fn lines(db: &Db, after: Option<Item>, limit: i64) -> sqlx::Result<Vec<Line>> {
    let mut tx = db.begin_lookup().await?;
    use_indexes(&mut tx).await?;
    let select = sqlx::query_as(concat!(
        "SELECT kind, id, (SELECT nullif(ARRAY[",
        key_hash!(),
        "], '{NULL,NULL}') FROM events WHERE id = item.id) AS key_hash
         FROM (SELECT DISTINCT kind, id FROM erasure_items WHERE (kind, id) > (coalesce($1, ''), $2) ORDER BY kind, id LIMIT $3) item"
    ));
    let select = select.bind(after.map(|item| item.kind)).bind(after.map(|item| item.id).unwrap_or_default());
    select.bind(limit).fetch_all(&mut *tx).await
}

pub async fn events_with_keys(db: &Db, hashes: &[[i64; 2]]) -> sqlx::Result<Vec<Uuid>> {
    let mut tx = db.begin_lookup().await?;
    use_indexes(&mut tx).await?;
    let select = sqlx::query_scalar(concat!(
        "SELECT id FROM unnest($1::bigint[], $2::bigint[]) AS sought (first, second),
         LATERAL (SELECT id FROM events WHERE idempotency_key IS NOT NULL AND (",
        key_hash!(),
        ") = (first, second) LIMIT 1) event"
    ));
    let half = |place: usize| hashes.iter().map(move |hash| hash[place]).bind_iter();
    select.bind(half(0)).bind(half(1)).fetch_all(&mut *tx).await
}
