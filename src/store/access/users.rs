//! Users, their passwords and their one-time links.

use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use crate::model::{AccountId, Actor, Time, User, UserRole};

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
    role: UserRole,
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

pub async fn by_link(executor: impl PgExecutor<'_>, link_hash: &[u8]) -> sqlx::Result<Option<User>> {
    sqlx::query_as(with_user!(
        "SELECT",
        "FROM users WHERE link_hash = $1 AND link_expires_at > now() FOR NO KEY UPDATE"
    ))
    .bind(link_hash)
    .fetch_optional(executor)
    .await
}

pub async fn password_hash(pool: &PgPool, email: &str, operator: bool) -> sqlx::Result<Option<String>> {
    sqlx::query_scalar(
        "SELECT password_hash FROM users WHERE email = $1 AND (account_id IS NULL) = $2 AND password_hash IS NOT NULL",
    )
    .bind(email)
    .bind(operator)
    .fetch_optional(pool)
    .await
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

pub async fn clear_link(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<Option<User>> {
    sqlx::query_as(with_user!("UPDATE users SET link_hash = NULL, link_expires_at = NULL WHERE id = $1 RETURNING", ""))
        .bind(id)
        .fetch_optional(connection)
        .await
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

/// This also ends the links that the user has made.
pub async fn delete(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<Option<User>> {
    let delete = sqlx::query_as(with_user!("DELETE FROM users WHERE id = $1 RETURNING", ""));
    let deleted = delete.bind(id).fetch_optional(&mut *connection).await?;
    let end_links = sqlx::query(
        "UPDATE users SET link_hash = NULL, link_expires_at = NULL, link_maker_id = NULL WHERE link_maker_id = $1",
    );
    end_links.bind(id).execute(connection).await?;
    Ok(deleted)
}
