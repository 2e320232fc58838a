//! The operator's own event types, and the versions of its dialects.

use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};

use crate::model::{Revision, Time};

#[derive(sqlx::FromRow)]
pub struct RegistryRow {
    pub revision: Revision,
    /// The oldest comes first.
    pub versions: Json<Vec<VersionRow>>,
    pub event_types: Json<Vec<EventTypeRow>>,
}

#[derive(Deserialize, sqlx::FromRow)]
pub struct VersionRow {
    pub revision: Revision,
    pub name: String,
    pub source: String,
    pub added_at: Time,
}

#[derive(Deserialize)]
pub struct EventTypeRow {
    pub name: String,
    pub description: Option<String>,
    pub sample: Option<String>,
}

/// Reads everything in one snapshot, or nothing if the revision is still `known`.
pub async fn read_unless_at(executor: impl PgExecutor<'_>, known: Revision) -> sqlx::Result<Option<RegistryRow>> {
    let read = sqlx::query_as(
        "SELECT registry_revision AS revision,
                (SELECT coalesce(json_agg(added ORDER BY revision), '[]') FROM dialect_versions added) AS versions,
                (SELECT coalesce(json_agg(added), '[]') FROM event_types added) AS event_types
         FROM cluster WHERE registry_revision <> $1",
    );
    read.bind(known).fetch_optional(executor).await
}

/// Keeps other changes out until this one ends.
pub async fn lock(connection: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::query("SELECT FROM cluster FOR NO KEY UPDATE").execute(connection).await.map(drop)
}

pub async fn raise_revision(connection: &mut PgConnection) -> sqlx::Result<Revision> {
    let raise = sqlx::query_scalar(
        "UPDATE cluster
         SET registry_revision = greatest(registry_revision + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint)
         RETURNING registry_revision",
    );
    raise.fetch_one(connection).await
}

/// Adds an event type, or replaces what is given of one. Says whether that changed anything.
pub async fn put_event_type(connection: &mut PgConnection, row: &EventTypeRow) -> sqlx::Result<bool> {
    let put = sqlx::query(
        "INSERT INTO event_types AS old (name, description, sample) VALUES ($1, $2, $3)
         ON CONFLICT (name) DO UPDATE SET description = coalesce($2, old.description), sample = coalesce($3, old.sample)
         WHERE (old.description, old.sample) IS DISTINCT FROM (coalesce($2, old.description), coalesce($3, old.sample))",
    );
    Ok(put.bind(&row.name).bind(&row.description).bind(&row.sample).execute(connection).await?.rows_affected() == 1)
}

pub async fn add_version(
    connection: &mut PgConnection,
    revision: Revision,
    name: &str,
    source: &str,
) -> sqlx::Result<()> {
    let add = sqlx::query("INSERT INTO dialect_versions (revision, name, source) VALUES ($1, $2, $3)");
    add.bind(revision).bind(name).bind(source).execute(connection).await.map(drop)
}

/// Lists the versions of one dialect or of all, oldest first.
pub async fn versions(executor: impl PgExecutor<'_>, name: Option<&str>) -> sqlx::Result<Vec<VersionRow>> {
    let list = sqlx::query_as(
        "SELECT revision, name, source, added_at FROM dialect_versions WHERE name = coalesce($1, name) ORDER BY revision",
    );
    list.bind(name).fetch_all(executor).await
}

/// Lists the event types that a dialect's webhooks subscribe to.
pub async fn subscribed_types(connection: &mut PgConnection, dialect: &str) -> sqlx::Result<Vec<String>> {
    let list = sqlx::query_scalar(
        "SELECT DISTINCT unnest(events) FROM webhooks WHERE dialect = $1 AND deleted_at IS NULL ORDER BY 1",
    );
    list.bind(dialect).fetch_all(connection).await
}
