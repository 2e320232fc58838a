//! The sending nodes' heartbeat. It shows when none was running, and when the database's clock was set back.

use std::time::Duration;

use super::Db;
use super::chores::{Chore, take_turn};

/// A lost heartbeat only lengthens a downtime, so none waits for the disk or for a standby.
const BEGIN: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL synchronous_commit = off;
    SET LOCAL statement_timeout = '25s'; SET LOCAL lock_timeout = '2s';
    SET LOCAL idle_in_transaction_session_timeout = '5s'";

const SECONDS_AHEAD: &str = "SELECT extract(epoch FROM seen_at - clock_timestamp())::float8 FROM uptime";

const BEAT: &str = "
    UPDATE uptime SET seen_at = clock_timestamp(), down_during = CASE
        WHEN seen_at < now() - make_interval(secs => $1) THEN down_during + tstzmultirange(tstzrange(seen_at, now()))
        ELSE down_during
    END";

/// A lease that was given since the clock was set back is right already, and ending it early would send twice.
const BRING_FORWARD: &str = "
    WITH retries_and_leases AS (
        UPDATE delivery_queue SET due_at = due_at - make_interval(secs => $1)
        WHERE delivery_id IN (
            SELECT delivery_id FROM delivery_queue WHERE NOT held AND (lease IS NULL OR leased_at > clock_timestamp())
            FOR NO KEY UPDATE SKIP LOCKED
        )
    ), rests AS (
        UPDATE webhook_rests SET began_at = began_at - make_interval(secs => $1), ends_at = ends_at - make_interval(secs => $1)
    ), mail AS (
        UPDATE alert_pauses SET ends_at = ends_at - make_interval(secs => $1)
    ), working AS (
        UPDATE jobs SET due_at = due_at - make_interval(secs => $1) WHERE state = 'running'
    ), health AS (
        UPDATE webhook_health SET failing_since = no_later_than_now(failing_since),
            last_success_at = no_later_than_now(last_success_at), last_failure_at = no_later_than_now(last_failure_at),
            last_event_failure_at = no_later_than_now(last_event_failure_at), incident_since = no_later_than_now(incident_since)
        WHERE greatest(last_success_at, last_failure_at, incident_since) > now()
    ), changes AS (
        UPDATE webhooks SET paused_at = no_later_than_now(paused_at), url_changed_at = no_later_than_now(url_changed_at)
        WHERE greatest(paused_at, url_changed_at) > now()
    ), archiving AS (
        UPDATE archive_open_file SET leased_until = leased_until - make_interval(secs => $1)
    )
    UPDATE password_tries SET expires_at = expires_at - make_interval(secs => $1)";

/// Notes that a node is sending. A gap of over `longest_gap` since the last beat of any node was downtime.
///
/// If the clock has been set back, every stored wait is shortened by as much, which is then returned.
pub async fn beat(db: &Db, longest_gap: Duration) -> sqlx::Result<Option<Duration>> {
    let mut tx = db.pool.begin_with(BEGIN).await?;
    if !take_turn(&mut tx, Chore::Heartbeat).await? {
        return Ok(None);
    }
    let seconds_ahead: f64 = sqlx::query_scalar(SECONDS_AHEAD).fetch_one(&mut *tx).await?;
    sqlx::query(BEAT).bind(longest_gap.as_secs_f64()).execute(&mut *tx).await?;
    let set_back_by = Duration::try_from_secs_f64(seconds_ahead).ok();
    if let Some(step) = set_back_by {
        sqlx::query(BRING_FORWARD).bind(step.as_secs_f64()).execute(&mut *tx).await?;
    }
    tx.commit().await?;
    Ok(set_back_by)
}

/// Returns how long ago a node last noted that it is sending.
pub async fn seconds_since_beat(db: &Db) -> sqlx::Result<f64> {
    sqlx::query_scalar("SELECT extract(epoch FROM now() - no_later_than_now(seen_at))::float8 FROM uptime")
        .fetch_one(&db.pool)
        .await
}
