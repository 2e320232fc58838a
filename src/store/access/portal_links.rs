//! Hand-off links, and the sign-ins that they become.

use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use crate::model::{AccountId, Time, User, UserRole};
use crate::store::named;

pub struct NewLink<'a> {
    pub id: Uuid,
    pub account_id: AccountId,
    pub role: UserRole,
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

pub async fn insert(connection: &mut PgConnection, new: &NewLink<'_>) -> sqlx::Result<()> {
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
pub async fn spend(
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

pub async fn visitor(pool: &PgPool, sign_in_hash: &[u8]) -> sqlx::Result<Option<User>> {
    let select = sqlx::query_as(concat!(
        "SELECT ",
        as_user!(),
        " FROM portal_links WHERE sign_in_hash = $1 AND expires_at > now()"
    ));
    select.bind(sign_in_hash).fetch_optional(pool).await
}
