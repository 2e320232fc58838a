//! The record of who changed what.

use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{AccountId, Actor, ActorKind, Time};

/// One change. `details` never holds a secret.
pub struct Entry {
    /// `noun.verb`, as in `webhook.create`.
    pub action: &'static str,
    pub account_id: Option<AccountId>,
    /// The id of what was changed.
    pub subject: Option<String>,
    pub details: serde_json::Value,
}

pub async fn insert(connection: &mut PgConnection, id: Uuid, actor: &Actor, entry: Entry) -> sqlx::Result<()> {
    sqlx::query(
        "INSERT INTO audit_log (id, actor_kind, actor, address, action, account_id, subject, details)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
    )
    .bind(id)
    .bind(actor.kind)
    .bind(&actor.name)
    .bind(actor.address)
    .bind(entry.action)
    .bind(entry.account_id)
    .bind(entry.subject)
    .bind(entry.details)
    .execute(connection)
    .await
    .map(drop)
}

/// For a change that is made in steps: replaces the details with what has been done so far.
pub async fn amend(connection: &mut PgConnection, id: Uuid, details: serde_json::Value) -> sqlx::Result<()> {
    sqlx::query("UPDATE audit_log SET details = $2 WHERE id = $1")
        .bind(id)
        .bind(details)
        .execute(connection)
        .await
        .map(drop)
}

/// Who changed what, when and from where.
#[derive(Clone, Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct AuditEntry {
    pub id: Uuid,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
    pub actor_kind: ActorKind,
    pub actor: String,
    /// The caller's IP address, if the change came over the network.
    pub address: Option<String>,
    /// `noun.verb`, as in `webhook.create`.
    pub action: String,
    #[schema(value_type = Option<i64>)]
    pub account_id: Option<AccountId>,
    /// The id of what was changed.
    pub subject: Option<String>,
    #[schema(value_type = Object)]
    pub details: serde_json::Value,
}

#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    pub account_id: Option<AccountId>,
    pub action: Option<String>,
    pub subject: Option<String>,
}

/// Newest first.
pub async fn list(
    connection: &mut PgConnection,
    filter: &AuditFilter,
    before: Uuid,
    limit: i64,
) -> sqlx::Result<Vec<AuditEntry>> {
    sqlx::query_as(
        "SELECT id, at, actor_kind, actor, host(address) AS address, action, account_id, subject, details FROM audit_log
         WHERE ($1::bigint IS NULL OR account_id = $1) AND ($2::text IS NULL OR action = $2)
           AND ($3::text IS NULL OR subject = $3) AND id < $4
         ORDER BY id DESC LIMIT $5",
    )
    .bind(filter.account_id)
    .bind(&filter.action)
    .bind(&filter.subject)
    .bind(before)
    .bind(limit)
    .fetch_all(connection)
    .await
}
