//! A bulk replay, as callers are shown it.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{AccountId, Filter, JobState, Time, limits};
use crate::store::jobs::{Counts, Job};

/// A bulk replay and its progress.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Replay {
    pub id: Uuid,
    /// This is the merchant that asked for the replay, or null if an operator did.
    #[schema(value_type = Option<i64>)]
    pub account_id: Option<AccountId>,
    #[schema(value_type = Object)]
    pub filter: serde_json::Value,
    pub state: JobState,
    pub matched: i64,
    /// The replay left out this many for being pending.
    pub retrying: i64,
    /// The replay left out this many for being cancelled or retracted.
    pub cancelled: i64,
    /// This many are left out since their webhooks are deleted. A catch-up sends their events to another.
    pub of_deleted_webhooks: i64,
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
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct ReplayReceipt {
    pub id: Option<Uuid>,
    /// This is the merchant that asked for the replay, or null if an operator did.
    #[schema(value_type = Option<i64>)]
    pub account_id: Option<AccountId>,
    #[schema(value_type = Object)]
    pub filter: serde_json::Value,
    pub state: Option<JobState>,
    /// The replay will send this many deliveries.
    pub matched: i64,
    /// The replay leaves out this many for being pending.
    pub retrying: i64,
    /// The replay leaves out this many for being cancelled or retracted.
    pub cancelled: i64,
    /// This many are left out since their webhooks are deleted. A catch-up sends their events to another.
    pub of_deleted_webhooks: i64,
    /// If true, counting stopped early, and each count above a million is a lower bound.
    pub lower_bound: bool,
    pub replayed: i64,
    pub skipped: i64,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub created_at: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Time>,
}

pub(super) fn is_lower_bound(count: i64) -> bool {
    count > limits::EXACT_COUNT
}

impl From<Job> for Replay {
    fn from(job: Job) -> Self {
        let Counts { matched, retrying, cancelled, of_deleted_webhooks, replayed, skipped, .. } = job.counts;
        // `matched` is exact once all the matches are listed.
        let lower_bound = job.lower_bound || (is_lower_bound(matched) && job.has_cursor());
        let Job { id, account_id, filter, state, created_at, finished_at, .. } = job;
        Self {
            id,
            account_id,
            filter,
            state,
            matched,
            retrying,
            cancelled,
            of_deleted_webhooks,
            lower_bound,
            replayed,
            skipped,
            created_at,
            finished_at,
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
            of_deleted_webhooks: replay.of_deleted_webhooks,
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
        let Counts { matched, retrying, cancelled, of_deleted_webhooks, .. } = counts;
        let lower_bound = is_lower_bound(matched.max(retrying).max(cancelled));
        let filter = filter.to_json();
        Self { account_id, filter, matched, retrying, cancelled, of_deleted_webhooks, lower_bound, ..Self::default() }
    }
}
