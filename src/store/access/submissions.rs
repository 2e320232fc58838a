//! The forms that were sent lately, with their replies.

use std::time::Duration;

use sqlx::PgPool;

/// Says whether this is the first of its kind.
pub async fn claim(pool: &PgPool, hash: &[u8], lifetime: Duration) -> sqlx::Result<bool> {
    let insert = sqlx::query(
        "INSERT INTO form_submissions AS old (hash, expires_at) VALUES ($1, now() + make_interval(secs => $2))
         ON CONFLICT (hash) DO UPDATE SET reply = NULL, expires_at = excluded.expires_at WHERE old.expires_at <= now()",
    );
    Ok(insert.bind(hash).bind(lifetime.as_secs_f64()).execute(pool).await?.rows_affected() == 1)
}

pub async fn reply(pool: &PgPool, hash: &[u8]) -> sqlx::Result<Option<Vec<u8>>> {
    let select = sqlx::query_scalar("SELECT reply FROM form_submissions WHERE hash = $1 AND reply IS NOT NULL");
    select.bind(hash).fetch_optional(pool).await
}

pub async fn set_reply(pool: &PgPool, hash: &[u8], sealed: &[u8]) -> sqlx::Result<()> {
    let update = sqlx::query("UPDATE form_submissions SET reply = $2 WHERE hash = $1");
    update.bind(hash).bind(sealed).execute(pool).await.map(drop)
}

pub async fn delete(pool: &PgPool, hash: &[u8]) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM form_submissions WHERE hash = $1").bind(hash).execute(pool).await.map(drop)
}

pub async fn delete_expired(pool: &PgPool) -> sqlx::Result<()> {
    sqlx::query("DELETE FROM form_submissions WHERE expires_at <= now()").execute(pool).await.map(drop)
}
