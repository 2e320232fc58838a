//! Bearer tokens, of which only a hash is kept.

use serde::Serialize;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use crate::model::{Role, Stored, Time};

#[derive(Clone, Debug, Serialize, sqlx::FromRow)]
pub struct Token {
    pub id: Uuid,
    pub name: String,
    pub role: Stored<Role>,
    pub created_at: Time,
}

pub async fn insert(
    connection: &mut PgConnection,
    id: Uuid,
    name: &str,
    role: Role,
    hash: &[u8],
) -> sqlx::Result<Token> {
    sqlx::query_as(
        "INSERT INTO tokens (id, name, role, hash) VALUES ($1, $2, $3, $4) RETURNING id, name, role, created_at",
    )
    .bind(id)
    .bind(name)
    .bind(role)
    .bind(hash)
    .fetch_one(connection)
    .await
}

pub async fn by_hash(pool: &PgPool, hash: &[u8]) -> sqlx::Result<Option<Token>> {
    sqlx::query_as("SELECT id, name, role, created_at FROM tokens WHERE hash = $1 AND revoked_at IS NULL")
        .bind(hash)
        .fetch_optional(pool)
        .await
}

pub async fn list(pool: &PgPool) -> sqlx::Result<Vec<Token>> {
    sqlx::query_as("SELECT id, name, role, created_at FROM tokens WHERE revoked_at IS NULL ORDER BY id")
        .fetch_all(pool)
        .await
}

pub async fn revoke(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<Option<Token>> {
    let revoke = sqlx::query_as(
        "UPDATE tokens SET revoked_at = now() WHERE id = $1 AND revoked_at IS NULL RETURNING id, name, role, created_at",
    );
    revoke.bind(id).fetch_optional(connection).await
}
