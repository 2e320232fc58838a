//! Bearer tokens, of which only a hash is kept.

use serde::Serialize;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::set_last_used;
use crate::model::{Role, Time};

#[derive(Clone, Debug, Serialize, sqlx::FromRow)]
pub struct Token {
    pub id: Uuid,
    pub name: String,
    pub role: Role,
    pub created_at: Time,
    /// This and `last4` are null if release 1.0.0 made the token.
    pub created_by: Option<String>,
    pub last4: Option<String>,
    pub last_used_at: Option<Time>,
}

macro_rules! columns {
    () => {
        "id, name, role, created_at, created_by, last4, last_used_at"
    };
}

pub async fn insert(connection: &mut PgConnection, token: &Token, hash: &[u8]) -> sqlx::Result<()> {
    sqlx::query(concat!("INSERT INTO tokens (", columns!(), ", hash) VALUES ($1, $2, $3, $4, $5, $6, NULL, $7)"))
        .bind(token.id)
        .bind(&token.name)
        .bind(token.role.to_string())
        .bind(token.created_at)
        .bind(&token.created_by)
        .bind(&token.last4)
        .bind(hash)
        .execute(connection)
        .await
        .map(drop)
}

pub async fn by_hash(pool: &PgPool, hash: &[u8]) -> sqlx::Result<Option<Token>> {
    sqlx::query_as(concat!("SELECT ", columns!(), " FROM tokens WHERE hash = $1 AND revoked_at IS NULL"))
        .bind(hash)
        .fetch_optional(pool)
        .await
}

pub async fn list(pool: &PgPool) -> sqlx::Result<Vec<Token>> {
    sqlx::query_as(concat!("SELECT ", columns!(), " FROM tokens WHERE revoked_at IS NULL ORDER BY id"))
        .fetch_all(pool)
        .await
}

pub async fn mark_used(pool: &PgPool, ids: &[Uuid]) -> sqlx::Result<()> {
    sqlx::query(set_last_used("tokens", "id")).bind(ids).execute(pool).await.map(drop)
}

pub async fn revoke(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<Option<Token>> {
    let revoke = sqlx::query_as(concat!(
        "UPDATE tokens SET revoked_at = now() WHERE id = $1 AND revoked_at IS NULL RETURNING ",
        columns!()
    ));
    revoke.bind(id).fetch_optional(connection).await
}
