//! The indexes that only 1.0.0 uses. Smaller ones have replaced them, but they must stay while it may run.

use sqlx::PgConnection;

use super::execute;

const INDEXES: [&str; 7] = [
    "events_by_key",
    "events_by_end_to_end_id",
    "events_by_external_id",
    "events_in_feed",
    "deliveries_by_webhook",
    "deliveries_by_account",
    "deliveries_by_type",
];

/// A new install has no older node, and its tables are empty.
pub(super) async fn drop_at_install(connection: &mut PgConnection) -> sqlx::Result<()> {
    execute(connection, &format!("DROP INDEX IF EXISTS {}", INDEXES.join(", "))).await
}
