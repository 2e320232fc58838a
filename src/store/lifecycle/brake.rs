//! The emergency brake's stored facts.

use sqlx::{PgConnection, PgExecutor};

use crate::model::Time;

/// Holds for the row of `cluster` if nothing may be sent. A dump that is restored under a running node makes the
/// table anew, which stops sending at once, before the heartbeat has put the brake on.
macro_rules! is_braked {
    () => {
        "(paused_at IS NOT NULL OR split_part(identity->>'place', '/', 2) <> tableoid::text)"
    };
}
pub(super) use is_braked;

/// The `HeldReason` that only a person can end, for the row called `webhooks`. It is null if there is none.
macro_rules! pause_of_webhook {
    () => {
        concat!(
            "coalesce((SELECT 'sending_paused' FROM cluster WHERE paused_at IS NOT NULL), ",
            pause_of_webhook!(but_for_the_brake),
            ")"
        )
    };
    (but_for_the_brake) => {
        "CASE WHEN (SELECT NOT is_active FROM accounts WHERE id = webhooks.account_id) THEN 'account_inactive'
              WHEN NOT webhooks.is_active THEN 'webhook_paused' END"
    };
}
pub(in crate::store) use pause_of_webhook;

/// Returns since when the brake has been on, and whether that is because this database is a copy.
pub async fn get(executor: impl PgExecutor<'_>) -> sqlx::Result<(Option<Time>, bool)> {
    sqlx::query_as("SELECT paused_at, is_copy FROM cluster").fetch_one(executor).await
}

/// Says whether that changed anything.
pub async fn set(connection: &mut PgConnection, paused: bool) -> sqlx::Result<bool> {
    let update = sqlx::query(
        "UPDATE cluster SET paused_at = CASE WHEN $1 THEN now() END, is_copy = is_copy AND $1,
             paused_during = CASE WHEN $1 THEN paused_during + tstzmultirange(tstzrange(now(), NULL))
                                  ELSE paused_during - tstzmultirange(tstzrange(now(), NULL)) END
         WHERE (paused_at IS NULL) = $1",
    );
    Ok(update.bind(paused).execute(connection).await?.rows_affected() == 1)
}
