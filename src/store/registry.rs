//! The operator's own event types, the versions of its dialects, and each process's copy of them.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};

use crate::dialect::{EventKind, Offer, Registry, file};
use crate::model::{Revision, Time};

pub struct RegistryCache(RwLock<Arc<Registry>>);

impl RegistryCache {
    pub fn new(offer: Offer) -> Self {
        Self(RwLock::new(Arc::new(Registry::built_in(offer))))
    }

    /// It costs no query, and may lack the latest additions.
    pub fn last_read(&self) -> Arc<Registry> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Returns the registry as the database has it now.
    pub async fn current(&self, executor: impl PgExecutor<'_>) -> sqlx::Result<Arc<Registry>> {
        let known = self.last_read();
        let Some(row) = read_unless_at(executor, known.revision).await? else { return Ok(known) };
        let registry = Arc::new(compile(row, known.offer.clone()));
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = registry.clone();
        Ok(registry)
    }
}

fn compile(RegistryRow { revision, versions, event_types }: RegistryRow, offer: Offer) -> Registry {
    let mut by_name: BTreeMap<String, Vec<(Revision, String)>> = BTreeMap::new();
    for version in versions.0 {
        by_name.entry(version.name).or_default().push((version.revision, version.source));
    }
    // A dialect whose stored file cannot be read has its deliveries held.
    let read = |(dialect, sources): (String, _)| {
        file::dialect(sources, revision)
            .inspect_err(|mistake| tracing::error!(dialect, %mistake, "cannot read a dialect"))
            .ok()
    };
    let own_type = |EventTypeRow { name, description, sample, is_standard }| {
        (EventKind::own(name, description.as_deref().unwrap_or_default(), sample), is_standard)
    };
    let from_files = by_name.into_iter().filter_map(read).collect();
    Registry::new(revision, offer, from_files, event_types.0.into_iter().map(own_type).collect())
}

#[derive(sqlx::FromRow)]
struct RegistryRow {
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
    /// `standard` webhooks may take it, and are then sent its whole payload.
    pub is_standard: bool,
}

/// Reads everything in one snapshot, or nothing if the revision is still `known`.
async fn read_unless_at(executor: impl PgExecutor<'_>, known: Revision) -> sqlx::Result<Option<RegistryRow>> {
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
        "INSERT INTO event_types AS old (name, description, sample, is_standard) VALUES ($1, $2, $3, $4)
         ON CONFLICT (name) DO UPDATE
         SET description = coalesce($2, old.description), sample = coalesce($3, old.sample), is_standard = $4 OR old.is_standard
         WHERE (old.description, old.sample, old.is_standard)
               IS DISTINCT FROM (coalesce($2, old.description), coalesce($3, old.sample), $4 OR old.is_standard)",
    );
    let put = put.bind(&row.name).bind(&row.description).bind(&row.sample).bind(row.is_standard);
    Ok(put.execute(connection).await?.rows_affected() == 1)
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
