//! Taking turns at the periodic chores, which every sending node tries.

use sqlx::PgConnection;

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Chore {
    Heartbeat,
    Incidents,
    Lag,
    Counts,
    Retention,
    DeletedWebhooks,
}

/// Says whether the chore is this transaction's. If not, another node is at it, and the caller does nothing.
pub async fn take_turn(connection: &mut PgConnection, chore: Chore) -> sqlx::Result<bool> {
    let lock = sqlx::query_scalar("SELECT pg_try_advisory_xact_lock('chores'::regclass::oid::int, hashtext($1))");
    lock.bind(<&str>::from(chore)).fetch_one(connection).await
}

/// Waits until no other transaction has the chore.
pub async fn wait_for_turn(connection: &mut PgConnection, chore: Chore) -> sqlx::Result<()> {
    let lock = sqlx::query("SELECT pg_advisory_xact_lock('chores'::regclass::oid::int, hashtext($1))");
    lock.bind(<&str>::from(chore)).execute(connection).await.map(drop)
}
