//! Users, their passwords and their one-time links.

use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use crate::model::{AccountId, Actor, Role, Time, User};

/// Writes the statement `before <a user's columns> after`.
macro_rules! with_user {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " id, email, account_id, role, password_hash IS NOT NULL AS has_password, created_at, signed_in_at,
              CASE WHEN link_expires_at > now() THEN link_expires_at END AS link_expires_at,
              CASE WHEN link_expires_at > now() THEN link_made_by END AS link_made_by ",
            $after
        )
    };
}
pub(super) use with_user;

/// Returns nothing if the address is taken.
pub async fn insert(
    connection: &mut PgConnection,
    id: Uuid,
    email: &str,
    account_id: Option<AccountId>,
    role: Role,
) -> sqlx::Result<Option<User>> {
    sqlx::query_as(with_user!(
        "INSERT INTO users (id, email, account_id, role) VALUES ($1, $2, $3, $4) ON CONFLICT (email) DO NOTHING RETURNING",
        ""
    ))
    .bind(id)
    .bind(email)
    .bind(account_id)
    .bind(role)
    .fetch_optional(connection)
    .await
}

/// Lists every user, operators first.
pub async fn all(pool: &PgPool) -> sqlx::Result<Vec<User>> {
    sqlx::query_as(with_user!("SELECT", "FROM users ORDER BY account_id NULLS FIRST, email")).fetch_all(pool).await
}

/// Lists one account's users, or the operators.
pub async fn of(pool: &PgPool, account_id: Option<AccountId>) -> sqlx::Result<Vec<User>> {
    sqlx::query_as(with_user!("SELECT", "FROM users WHERE account_id IS NOT DISTINCT FROM $1 ORDER BY email"))
        .bind(account_id)
        .fetch_all(pool)
        .await
}

pub async fn by_email(pool: &PgPool, email: &str) -> sqlx::Result<Option<User>> {
    sqlx::query_as(with_user!("SELECT", "FROM users WHERE email = $1")).bind(email).fetch_optional(pool).await
}

pub async fn by_id(pool: &PgPool, id: Uuid) -> sqlx::Result<Option<User>> {
    sqlx::query_as(with_user!("SELECT", "FROM users WHERE id = $1")).bind(id).fetch_optional(pool).await
}

pub async fn lock(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<Option<User>> {
    let lock = sqlx::query_as(with_user!("SELECT", "FROM users WHERE id = $1 FOR UPDATE"));
    lock.bind(id).fetch_optional(connection).await
}

pub async fn by_link(executor: impl PgExecutor<'_>, link_hash: &[u8]) -> sqlx::Result<Option<User>> {
    sqlx::query_as(with_user!(
        "SELECT",
        "FROM users WHERE link_hash = $1 AND link_expires_at > now() FOR NO KEY UPDATE"
    ))
    .bind(link_hash)
    .fetch_optional(executor)
    .await
}

/// Also says whether the user is an operator.
pub async fn password_hash(pool: &PgPool, email: &str) -> sqlx::Result<Option<(String, bool)>> {
    let select = "SELECT password_hash, account_id IS NULL FROM users WHERE email = $1 AND password_hash IS NOT NULL";
    sqlx::query_as(select).bind(email).fetch_optional(pool).await
}

/// Replaces any earlier link. If `maker` is a user, the link ends when they are removed.
pub async fn set_link(
    connection: &mut PgConnection,
    id: Uuid,
    link_hash: &[u8],
    expires_at: Time,
    maker: &Actor,
) -> sqlx::Result<Option<User>> {
    sqlx::query_as(with_user!(
        "UPDATE users SET link_hash = $2, link_expires_at = $3, link_made_by = $4, link_maker_id = $5 WHERE id = $1 RETURNING",
        ""
    ))
    .bind(id)
    .bind(link_hash)
    .bind(expires_at)
    .bind(&maker.name)
    .bind(maker.id)
    .fetch_optional(connection)
    .await
}

pub async fn clear_link(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    let clear = sqlx::query("UPDATE users SET link_hash = NULL, link_expires_at = NULL WHERE id = $1");
    clear.bind(id).execute(connection).await.map(drop)
}

pub async fn set_role(connection: &mut PgConnection, id: Uuid, role: Role) -> sqlx::Result<()> {
    sqlx::query("UPDATE users SET role = $2 WHERE id = $1").bind(id).bind(role).execute(connection).await.map(drop)
}

/// Locks the console's admins, and returns their ids.
pub async fn lock_admins(connection: &mut PgConnection) -> sqlx::Result<Vec<Uuid>> {
    sqlx::query_scalar("SELECT id FROM users WHERE account_id IS NULL AND role = 'admin' ORDER BY id FOR UPDATE")
        .fetch_all(connection)
        .await
}

/// This also spends the user's link.
pub async fn set_password(connection: &mut PgConnection, id: Uuid, password_hash: &str) -> sqlx::Result<Option<User>> {
    sqlx::query_as(with_user!(
        "UPDATE users SET password_hash = $2, link_hash = NULL, link_expires_at = NULL WHERE id = $1 RETURNING",
        ""
    ))
    .bind(id)
    .bind(password_hash)
    .fetch_optional(connection)
    .await
}

pub async fn end_links_made_by(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    let end =
        "UPDATE users SET link_hash = NULL, link_expires_at = NULL, link_maker_id = NULL WHERE link_maker_id = $1";
    sqlx::query(end).bind(id).execute(connection).await.map(drop)
}

pub async fn delete(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<Option<User>> {
    sqlx::query_as(with_user!("DELETE FROM users WHERE id = $1 RETURNING", ""))
        .bind(id)
        .fetch_optional(connection)
        .await
}
