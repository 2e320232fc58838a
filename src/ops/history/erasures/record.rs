//! An erasure and its count, as callers are shown them. Neither holds the text that is searched for.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{AccountId, ErasureStage, ErasureState, Time};
use crate::store::history::erasures::jobs::ErasureRow;

/// The events that an erasure would erase. Those that are erased already are left out.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct ErasureCount {
    /// This is the sum of `in_database` and `in_archive`.
    pub matched: i64,
    pub in_database: i64,
    pub in_archive: i64,
    /// This many of those in the database have the text in their idempotency key, which an erasure keeps.
    pub keys_with_text: i64,
    /// This many events were looked at.
    pub searched: i64,
    /// If true, not every event was looked at, so more may match.
    pub lower_bound: bool,
    /// This says why the archive could not be counted. It is null if nothing went wrong.
    pub archive_problem: Option<String>,
}

/// An erasure and its progress.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Erasure {
    pub id: Uuid,
    pub event_id: Option<Uuid>,
    #[schema(value_type = Option<i64>)]
    pub account_id: Option<AccountId>,
    /// This says whether `containing` was given.
    pub by_text: bool,
    pub state: ErasureState,
    /// This is null once it is done.
    pub stage: Option<ErasureStage>,
    /// This says why its last step could not be taken. It is null while all goes well.
    pub waiting_for: Option<String>,
    /// This many events were counted before it began.
    pub matched: i64,
    /// If true, that count stopped early, so more may match.
    pub lower_bound: bool,
    /// This many events have been looked at so far.
    pub searched: i64,
    /// This many have been erased in the database so far.
    pub erased: i64,
    pub erased_in_archive: i64,
    /// This many of those erased in the database have the text in their idempotency key, which stays until retention.
    pub keys_with_text: i64,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Time>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ErasurePage {
    pub erasures: Vec<Erasure>,
    /// This is null on the last page.
    pub next_cursor: Option<String>,
}

impl From<ErasureRow> for Erasure {
    fn from(row: ErasureRow) -> Self {
        let is_running = row.finished_at.is_none();
        Self {
            id: row.id,
            event_id: row.event_id,
            account_id: row.account_id,
            by_text: row.by_text,
            state: if is_running { ErasureState::Running } else { ErasureState::Done },
            stage: is_running.then_some(row.stage),
            waiting_for: row.waiting_for,
            matched: row.matched,
            lower_bound: row.lower_bound,
            searched: row.searched,
            erased: row.erased,
            erased_in_archive: row.erased_in_archive,
            keys_with_text: row.keys_with_text,
            created_at: row.created_at,
            finished_at: row.finished_at,
        }
    }
}
