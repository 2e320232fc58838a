//! A bulk replay, as callers are shown it.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{AccountId, Filter, ReplayState, Time, limits};
use crate::store::history::replays::ReplayRow;

/// What a bulk replay sends, and what it leaves out.
#[derive(Clone, Copy)]
pub struct Counts {
    pub matched: i64,
    pub retrying: i64,
    pub cancelled: i64,
    pub lower_bound: bool,
}

/// A bulk replay and its progress.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Replay {
    pub id: Uuid,
    /// This is the merchant that asked for the replay, or null if an operator did.
    #[schema(value_type = Option<i64>)]
    pub account_id: Option<AccountId>,
    #[schema(value_type = Object)]
    pub filter: serde_json::Value,
    pub state: ReplayState,
    pub matched: i64,
    /// The replay left out this many for being pending.
    pub retrying: i64,
    /// The replay left out this many for being cancelled or retracted.
    pub cancelled: i64,
    /// If true, counting stopped early, and each count above a million is a lower bound.
    pub lower_bound: bool,
    /// This many have been put back in the queue so far.
    pub replayed: i64,
    /// This many were passed over. They were in flight, their webhook was deleted, or they had been delivered,
    /// cancelled, erased, replayed or removed since the replay was made.
    pub skipped: i64,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Time>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ReplayPage {
    pub replays: Vec<Replay>,
    /// This is null on the last page.
    pub next_cursor: Option<String>,
}

/// A new bulk replay, or what one would be. In a dry run, `id`, `state` and the times are null.
#[derive(Debug, Serialize, ToSchema)]
pub struct ReplayReceipt {
    pub id: Option<Uuid>,
    /// This is the merchant that asked for the replay, or null if an operator did.
    #[schema(value_type = Option<i64>)]
    pub account_id: Option<AccountId>,
    #[schema(value_type = Object)]
    pub filter: serde_json::Value,
    pub state: Option<ReplayState>,
    /// The replay will send this many deliveries.
    pub matched: i64,
    /// The replay leaves out this many for being pending.
    pub retrying: i64,
    /// The replay leaves out this many for being cancelled or retracted.
    pub cancelled: i64,
    /// If true, counting stopped early, and each count above a million is a lower bound.
    pub lower_bound: bool,
    pub replayed: i64,
    pub skipped: i64,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub created_at: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Time>,
}

impl From<ReplayRow> for Replay {
    fn from(row: ReplayRow) -> Self {
        // `matched` is exact once all the matches are listed.
        let more_may_match = row.matched > limits::EXACT_COUNT && row.resume_after.is_some();
        Self {
            id: row.id,
            account_id: row.account_id,
            filter: row.filter,
            state: row.state,
            matched: row.matched,
            retrying: row.retrying,
            cancelled: row.cancelled,
            lower_bound: more_may_match || row.retrying.max(row.cancelled) > limits::EXACT_COUNT,
            replayed: row.replayed,
            skipped: row.skipped,
            created_at: row.created_at,
            finished_at: row.finished_at,
        }
    }
}

impl From<Replay> for ReplayReceipt {
    fn from(replay: Replay) -> Self {
        Self {
            id: Some(replay.id),
            account_id: replay.account_id,
            filter: replay.filter,
            state: Some(replay.state),
            matched: replay.matched,
            retrying: replay.retrying,
            cancelled: replay.cancelled,
            lower_bound: replay.lower_bound,
            replayed: replay.replayed,
            skipped: replay.skipped,
            created_at: Some(replay.created_at),
            finished_at: replay.finished_at,
        }
    }
}

impl ReplayReceipt {
    pub(super) fn of_dry_run(account_id: Option<AccountId>, filter: &Filter, counts: Counts) -> Self {
        Self {
            id: None,
            account_id,
            filter: filter.to_json(),
            state: None,
            matched: counts.matched,
            retrying: counts.retrying,
            cancelled: counts.cancelled,
            lower_bound: counts.lower_bound,
            replayed: 0,
            skipped: 0,
            created_at: None,
            finished_at: None,
        }
    }
}
