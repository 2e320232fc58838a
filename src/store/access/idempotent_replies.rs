//! Replies kept for an `Idempotency-Key`. Retention removes them after a day.

use sqlx::PgConnection;

/// Two requests are the same if they agree in these.
#[derive(sqlx::FromRow)]
pub struct Request {
    pub client_id: String,
    pub path: String,
    pub key: String,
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
