//! The ids of what each erasure has taken, or is waiting to take.

use serde::{Deserialize, Serialize};
use sqlx::{PgExecutor, PgPool};
use uuid::Uuid;

use crate::model::ItemKind;
use crate::store::{Db, use_indexes};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, sqlx::FromRow)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub kind: ItemKind,
    pub id: Uuid,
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
        "INSERT INTO erasure_items (erasure_id, kind, id, is_awaited) SELECT DISTINCT $1, $2, unnest($3::uuid[]), $4
         ON CONFLICT (erasure_id, kind, id) DO UPDATE SET is_awaited = true WHERE $4",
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

/// Lists what all erasures have taken, each item once.
pub async fn of_all(db: &Db, after: Option<Item>, limit: i64) -> sqlx::Result<Vec<Item>> {
    let mut tx = db.begin_lookup().await?;
    use_indexes(&mut tx).await?;
    let select = sqlx::query_as(
        "SELECT DISTINCT kind, id FROM erasure_items
         WHERE (kind, id) > (coalesce($1, ''), $2) AND NOT is_awaited ORDER BY kind, id LIMIT $3",
    );
    let select = select.bind(after.map(|item| item.kind)).bind(after.map(|item| item.id).unwrap_or_default());
    select.bind(limit).fetch_all(&mut *tx).await
}
