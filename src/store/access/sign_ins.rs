//! Who is signed in, the hand-off links that become sign-ins, and the counts that throttle the guessing of passwords.

use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::users::with_user;
use crate::model::{AccountId, Role, Time, User};
use crate::store::named;

/// Returns nothing if the user has gone, or has changed password, since `password_hash` was read.
/// With no hash, single sign-on has vouched for an operator.
pub async fn insert(
    connection: &mut PgConnection,
    hash: &[u8],
    email: &str,
    password_hash: Option<&str>,
    expires_at: Time,
) -> sqlx::Result<Option<User>> {
    sqlx::query_as(with_user!(
        "WITH signed AS (
             UPDATE users SET signed_in_at = now()
             WHERE email = $2 AND CASE WHEN $3::text IS NULL THEN account_id IS NULL ELSE password_hash = $3 END
             RETURNING *
         ), kept AS (
             INSERT INTO sign_ins (hash, user_id, expires_at, vouched_at)
             SELECT $1, id, $4, CASE WHEN $3 IS NULL THEN now() END FROM signed
         )
         SELECT",
        "FROM signed"
    ))
    .bind(hash)
    .bind(email)
    .bind(password_hash)
    .bind(expires_at)
    .fetch_optional(connection)
    .await
}

pub async fn user(pool: &PgPool, hash: &[u8]) -> sqlx::Result<Option<User>> {
    sqlx::query_as(with_user!(
        "SELECT vouched_at,",
        "FROM sign_ins JOIN users ON id = user_id WHERE hash = $1 AND expires_at > now()"
    ))
    .bind(hash)
    .fetch_optional(pool)
    .await
}

pub async fn delete(pool: &PgPool, hash: &[u8]) -> sqlx::Result<()> {
    let delete = sqlx::query(
        "WITH handed_off AS (DELETE FROM portal_links WHERE sign_in_hash = $1) DELETE FROM sign_ins WHERE hash = $1",
    );
    delete.bind(hash).execute(pool).await.map(drop)
}

pub async fn delete_all(connection: &mut PgConnection, user_id: Uuid) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM sign_ins WHERE user_id = $1").bind(user_id).execute(connection).await.map(drop)
}

/// Names one count of tries. An empty part stands for "any".
pub struct Counter<'a> {
    pub email_hash: &'a [u8],
    pub network: &'a str,
}

/// Adds a try, and returns how many there now are. A count that has expired starts again.
pub async fn count_try(pool: &PgPool, counter: &Counter<'_>, expires_at: Time) -> sqlx::Result<i32> {
    sqlx::query_scalar(
        "INSERT INTO password_tries AS earlier (email_hash, network, tries, expires_at) VALUES ($1, $2, 1, $3)
         ON CONFLICT (email_hash, network) DO UPDATE SET
             tries = CASE WHEN earlier.expires_at > now() THEN earlier.tries + 1 ELSE 1 END,
             expires_at = CASE WHEN earlier.expires_at > now() THEN earlier.expires_at ELSE $3 END
         RETURNING tries",
    )
    .bind(counter.email_hash)
    .bind(counter.network)
    .bind(expires_at)
    .fetch_one(pool)
    .await
}

pub async fn uncount_try(pool: &PgPool, counter: &Counter<'_>) -> sqlx::Result<()> {
    sqlx::query("UPDATE password_tries SET tries = tries - 1 WHERE email_hash = $1 AND network = $2 AND tries > 0")
        .bind(counter.email_hash)
        .bind(counter.network)
        .execute(pool)
        .await
        .map(drop)
}

pub async fn forget_tries(connection: &mut PgConnection, email_hash: &[u8]) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM password_tries WHERE email_hash = $1").bind(email_hash).execute(connection).await.map(drop)
}

pub async fn delete_expired(pool: &PgPool) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM sign_ins WHERE expires_at <= now()").execute(pool).await?;
    sqlx::query("DELETE FROM portal_links WHERE expires_at <= now()").execute(pool).await?;
    sqlx::query("DELETE FROM password_tries WHERE expires_at <= now()").execute(pool).await.map(drop)
}

pub struct NewLink<'a> {
    pub id: Uuid,
    pub account_id: AccountId,
    pub role: Role,
    pub name: &'a str,
    pub token_id: Option<Uuid>,
    pub link_hash: &'a [u8],
    pub expires_at: Time,
}

/// These columns make a link's visitor look like any other user.
macro_rules! as_user {
    () => {
        "id, name AS email, account_id, role, false AS has_password,
         signed_in_at AS created_at, signed_in_at, signed_in_at AS vouched_at"
    };
}

pub async fn insert_link(connection: &mut PgConnection, new: &NewLink<'_>) -> sqlx::Result<()> {
    let insert = named!(
        sqlx::query,
        "INSERT INTO portal_links (id, account_id, role, name, token_id, link_hash, expires_at)
         VALUES ({id}, {account_id}, {role}, {name}, {token_id}, {link_hash}, {expires_at})",
        id = new.id,
        account_id = new.account_id,
        role = new.role,
        name = new.name,
        token_id = new.token_id,
        link_hash = new.link_hash,
        expires_at = new.expires_at,
    );
    insert.execute(connection).await.map(drop)
}

/// Turns a link into a sign-in, unless it is spent or expired, or the token that made it has been revoked.
pub async fn spend_link(
    connection: &mut PgConnection,
    link_hash: &[u8],
    sign_in_hash: &[u8],
    expires_at: Time,
) -> sqlx::Result<Option<User>> {
    let spend = sqlx::query_as(concat!(
        "UPDATE portal_links SET link_hash = NULL, sign_in_hash = $2, signed_in_at = now(), expires_at = $3
         WHERE link_hash = $1 AND expires_at > now() AND (SELECT revoked_at FROM tokens WHERE id = token_id) IS NULL
         RETURNING ",
        as_user!()
    ));
    spend.bind(link_hash).bind(sign_in_hash).bind(expires_at).fetch_optional(connection).await
}

/// Revoking a token that has leaked must also shut out those whom it has let in.
pub async fn visitor_of_link(pool: &PgPool, sign_in_hash: &[u8]) -> sqlx::Result<Option<User>> {
    let select = sqlx::query_as(concat!(
        "SELECT ",
        as_user!(),
        " FROM portal_links
          WHERE sign_in_hash = $1 AND expires_at > now() AND (SELECT revoked_at FROM tokens WHERE id = token_id) IS NULL"
    ));
    select.bind(sign_in_hash).fetch_optional(pool).await
}
