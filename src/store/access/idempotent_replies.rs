//! Replies that are kept for a repeat: of a request with an `Idempotency-Key`, which retention removes after a day,
//! and of a form that was sent lately.

use std::time::Duration;

use sqlx::{PgConnection, PgPool};

use crate::store::Db;

/// Two requests are the same if they agree in these.
#[derive(Clone, Default, sqlx::FromRow)]
pub struct Request {
    pub client_id: String,
    pub path: String,
    /// This is the key's SHA-256 in hex, since a caller may make its keys from a payer's data.
    pub key: String,
}

#[derive(sqlx::FromRow)]
pub struct KeptReply {
    #[sqlx(flatten)]
    pub request: Request,
    pub reply: Vec<u8>,
}

/// Says whether this transaction now has the request to itself.
pub async fn try_lock(connection: &mut PgConnection, request: &Request) -> sqlx::Result<bool> {
    // A cancellation works on other connections, while this one waits to keep its reply.
    let lock = sqlx::query_scalar(
        "SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0)), set_config('idle_in_transaction_session_timeout', '40s', true)",
    );
    lock.bind(format!("{} {} {}", request.client_id, request.path, request.key)).fetch_one(connection).await
}

pub async fn find(connection: &mut PgConnection, request: &Request) -> sqlx::Result<Option<Vec<u8>>> {
    let find = sqlx::query_scalar(
        "SELECT reply FROM idempotent_replies
         WHERE client_id = $1 AND path = $2 AND key = $3 AND created_at > now() - interval '24 hours'",
    );
    find.bind(&request.client_id)
        .bind(&request.path)
        .bind(&request.key)
        .persistent(false)
        .fetch_optional(connection)
        .await
}

/// Takes the place of an expired reply that has not yet been removed.
pub async fn keep(connection: &mut PgConnection, request: &Request, sealed: &[u8]) -> sqlx::Result<()> {
    let keep = sqlx::query(
        "INSERT INTO idempotent_replies (client_id, path, key, reply) VALUES ($1, $2, $3, $4)
         ON CONFLICT (client_id, path, key) DO UPDATE SET reply = $4, created_at = now()",
    );
    keep.bind(&request.client_id)
        .bind(&request.path)
        .bind(&request.key)
        .bind(sealed)
        .execute(connection)
        .await
        .map(drop)
}

/// Returns the next of the replies that can have a filter or a payment's ids.
pub async fn of_replays_and_cancellations(db: &Db, after: &Request, limit: i64) -> sqlx::Result<Vec<KeptReply>> {
    let select = sqlx::query_as(
        "SELECT client_id, path, key, reply FROM idempotent_replies
         WHERE (client_id, path, key) > ($1, $2, $3) AND path ~ '/(replays?|cancellations)$' ORDER BY client_id, path, key LIMIT $4",
    );
    let select = select.bind(&after.client_id).bind(&after.path).bind(&after.key).bind(limit);
    select.fetch_all(&mut *db.begin_lookup().await?).await
}

/// Replaces a reply if it is still as it was read. Returns the one that is then stored.
pub async fn replace(pool: &PgPool, read: &KeptReply, sealed: &[u8]) -> sqlx::Result<Option<Vec<u8>>> {
    let update = sqlx::query_scalar(
        "UPDATE idempotent_replies SET reply = CASE reply WHEN $4 THEN $5 ELSE reply END
         WHERE client_id = $1 AND path = $2 AND key = $3 RETURNING reply",
    );
    let Request { client_id, path, key } = &read.request;
    update.bind(client_id).bind(path).bind(key).bind(&read.reply).bind(sealed).fetch_optional(pool).await
}

/// Says whether this is the first of its kind.
pub async fn claim_form(pool: &PgPool, hash: &[u8], lifetime: Duration) -> sqlx::Result<bool> {
    let insert = sqlx::query(
        "INSERT INTO form_submissions AS old (hash, expires_at) VALUES ($1, now() + make_interval(secs => $2))
         ON CONFLICT (hash) DO UPDATE SET reply = NULL, expires_at = excluded.expires_at WHERE old.expires_at <= now()",
    );
    Ok(insert.bind(hash).bind(lifetime.as_secs_f64()).execute(pool).await?.rows_affected() == 1)
}

pub async fn form_reply(pool: &PgPool, hash: &[u8]) -> sqlx::Result<Option<Vec<u8>>> {
    let select = sqlx::query_scalar("SELECT reply FROM form_submissions WHERE hash = $1 AND reply IS NOT NULL");
    select.bind(hash).fetch_optional(pool).await
}

pub async fn set_form_reply(pool: &PgPool, hash: &[u8], sealed: &[u8]) -> sqlx::Result<()> {
    let update = sqlx::query("UPDATE form_submissions SET reply = $2 WHERE hash = $1");
    update.bind(hash).bind(sealed).execute(pool).await.map(drop)
}

pub async fn delete_form(pool: &PgPool, hash: &[u8]) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM form_submissions WHERE hash = $1").bind(hash).execute(pool).await.map(drop)
}

pub async fn delete_expired_forms(pool: &PgPool) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM form_submissions WHERE expires_at <= now()").execute(pool).await.map(drop)
}
