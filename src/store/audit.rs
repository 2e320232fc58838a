//! The record of who changed what.

use sqlx::PgConnection;
use uuid::Uuid;

use crate::model::{AccountId, Actor};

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
