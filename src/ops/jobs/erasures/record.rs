//! An erasure and its count, as callers are shown them. Neither holds the text that is searched for.

use std::collections::BTreeSet;

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::model::{AccountId, ErasureStage, JobState, ReadAs, Time};
use crate::store::jobs::Job;

/// The stored filter has this name in place of the text.
pub const BY_TEXT: &str = "by_text";
/// It has this one if the job repeats what an exported list names.
pub const BY_LIST: &str = "by_list";
/// It has this one if the job does not wait for pending deliveries.
pub const NOW: &str = "now";

/// The events that an erasure would erase. Those that are erased already are left out.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct ErasureCount {
    /// This is the sum of `in_database` and `in_archive`.
    pub matched: i64,
    pub in_database: i64,
    pub in_archive: i64,
    /// This says how `containing` is understood. It is null without one.
    pub read_as: Option<ReadAs>,
    /// If true, `containing` may be a mistyped CPF or CNPJ.
    pub has_wrong_check_digits: bool,
    /// The events are of these accounts. The operator's notices are those of account 0.
    #[schema(value_type = Vec<i64>)]
    pub accounts: BTreeSet<AccountId>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub first_published_at: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_published_at: Option<Time>,
    /// This many of their deliveries are pending. The erasure waits for them, unless `now` is given.
    pub pending: i64,
    /// This many of their deliveries, pending or not, have never been accepted by their receiver.
    pub never_arrived: i64,
    /// This many deliveries of other events have the text in a receiver's reply. Only those replies are erased.
    pub replies: i64,
    /// This many of those in the database have the text in their idempotency key.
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
    #[schema(value_type = Option<String>, format = DateTime)]
    pub since: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub until: Option<Time>,
    /// If true, it fails pending deliveries instead of waiting for them.
    pub now: bool,
    pub state: JobState,
    /// This lists each copy that it could not remove. If there is any, it ends as `incomplete`.
    pub remaining: Vec<String>,
    /// This is null once it has ended.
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
    /// This many of the erased events' deliveries were never accepted by their receiver.
    pub never_arrived: i64,
    /// This many deliveries of other events have lost their receiver's replies, which had the text.
    pub replies: i64,
    /// This many of those erased in the database had the text in their idempotency key.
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

impl From<Job> for Erasure {
    fn from(job: Job) -> Self {
        let filter = job.stored_filter().unwrap_or_default();
        Self {
            id: job.id,
            event_id: filter.event_id,
            account_id: filter.only_account(),
            by_text: job.is(BY_TEXT),
            since: filter.since,
            until: filter.until,
            now: job.is(NOW),
            state: job.state,
            stage: job.stage.filter(|_| job.is_running()),
            waiting_for: job.waiting_for,
            remaining: job.remaining,
            never_arrived: job.counts.never_arrived,
            replies: job.counts.replies,
            matched: job.counts.matched,
            lower_bound: job.lower_bound,
            searched: job.counts.searched,
            erased: job.counts.erased,
            erased_in_archive: job.counts.erased_in_archive,
            keys_with_text: job.counts.keys_with_text,
            created_at: job.created_at,
            finished_at: job.finished_at,
        }
    }
}
