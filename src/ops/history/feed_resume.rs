//! Where a reader goes on from, now that a restore may have taken the database back in time.
//!
//! A cursor names the last event that its reader got. While that event is stored, whatever was stored
//! after a restore comes after it. Once it is lost, its position may have been given out again.

use sqlx::PgConnection;

use super::feed_cursor::Cursor;
use crate::model::{AccountId, id};
use crate::store::history::feed::{self, Horizon, Place};

/// Returns the cursor, moved back if a restore has lost its event. Returns nothing if no place is sure
/// to give neither a gap nor a repeat.
pub async fn resume(
    connection: &mut PgConnection,
    account_id: AccountId,
    cursor: Cursor,
    horizon: Horizon,
) -> sqlx::Result<Option<Cursor>> {
    if was_stored(connection, account_id, cursor.after).await? {
        return Ok((cursor.after.feed_position < horizon.final_below).then_some(cursor));
    }

    // If the backup was made in the lost event's own epoch, the reader has had all that it kept of that epoch.
    if feed::history_of(connection, cursor.after).await? == Some(cursor.history) {
        let kept = feed::last_up_to(connection, account_id, cursor.after).await?;
        // A snapshot of a running machine comes back in the same epoch, and goes on writing in it.
        let epoch_has_ended = cursor.after.feed_position < horizon.epoch_start;
        let reader_had_it = id::time_of(kept.id).timestamp_millis() <= cursor.issued_at;
        return Ok((epoch_has_ended && reader_had_it).then(|| cursor.moved_to(kept)));
    }

    // This database never had that epoch, as when one backup is restored twice.
    match cursor.before_epoch {
        Some(place) if was_stored(connection, account_id, place).await? => Ok(Some(cursor.moved_to(place))),
        _ => Ok(None),
    }
}

/// A place with no id is the start of the feed or of an epoch. One at or below the floor was emptied by retention.
async fn was_stored(connection: &mut PgConnection, account_id: AccountId, place: Place) -> sqlx::Result<bool> {
    if place.id.is_nil() || feed::last_up_to(connection, account_id, place).await? == place {
        return Ok(true);
    }
    Ok(place <= feed::floor(connection, account_id).await?)
}
