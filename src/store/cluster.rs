//! The row that all nodes share: the cluster's settings, and which database this is.

use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use crate::model::duration::Period;

/// Each is absent until some node or command has given it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub retention: Option<Period>,
    pub hold_limit: Option<Period>,
    pub notice_after: Option<Period>,
    pub console_passwords: Option<bool>,
}

#[derive(sqlx::FromRow)]
pub struct Cluster {
    #[sqlx(json)]
    pub settings: Settings,
    pub has_archive: bool,
    /// This database is a restored copy, and nobody has resumed sending yet.
    pub is_copy: bool,
}

#[derive(PartialEq, Deserialize)]
pub struct Identity {
    /// These are the object ids of the database and of one table.
    pub place: String,
    /// This is PostgreSQL's system identifier, which a standby shares. Some providers hide it.
    pub server: Option<String>,
    /// This is PostgreSQL's major version.
    pub version: u32,
}

#[derive(sqlx::FromRow)]
pub struct Identities {
    #[sqlx(json)]
    pub recorded: Identity,
    #[sqlx(json)]
    pub present: Identity,
}

pub async fn get(executor: impl PgExecutor<'_>) -> sqlx::Result<Cluster> {
    let select = sqlx::query_as("SELECT settings, EXISTS (SELECT FROM archive) AS has_archive, is_copy FROM cluster");
    select.fetch_one(executor).await
}

/// A restore keeps this id.
pub async fn id(executor: impl PgExecutor<'_>) -> sqlx::Result<Uuid> {
    sqlx::query_scalar("SELECT id FROM cluster").fetch_one(executor).await
}

/// Makes other changes to the row wait for this transaction.
pub async fn lock(connection: &mut PgConnection) -> sqlx::Result<Cluster> {
    sqlx::query("SELECT FROM cluster FOR UPDATE").execute(&mut *connection).await?;
    get(connection).await
}

pub async fn set_settings(connection: &mut PgConnection, settings: Settings) -> sqlx::Result<()> {
    let update = sqlx::query("UPDATE cluster SET settings = settings || $1").bind(Json(settings));
    update.execute(connection).await.map(drop)
}

pub async fn set_shows_certificate(pool: &PgPool, shows: bool) -> sqlx::Result<()> {
    let update = sqlx::query("UPDATE cluster SET shows_certificate = $1 WHERE shows_certificate <> $1");
    update.bind(shows).execute(pool).await.map(drop)
}

pub async fn identities(executor: impl PgExecutor<'_>) -> sqlx::Result<Identities> {
    sqlx::query_as("SELECT identity AS recorded, database_identity() AS present FROM cluster").fetch_one(executor).await
}

/// Records the present identity, and returns whether this database is marked as a copy by that.
/// One with no webhook has nobody to send to, and so is not.
pub async fn record_identity(connection: &mut PgConnection, has_moved: bool) -> sqlx::Result<bool> {
    let update = sqlx::query_scalar(
        "UPDATE cluster SET identity = database_identity(), is_copy = is_copy OR ($1 AND EXISTS (SELECT FROM webhooks))
         RETURNING $1 AND is_copy",
    );
    update.bind(has_moved).fetch_one(connection).await
}

pub async fn database_bytes(executor: impl PgExecutor<'_>) -> sqlx::Result<i64> {
    sqlx::query_scalar("SELECT pg_database_size(current_database())").fetch_one(executor).await
}
