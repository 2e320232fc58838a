//! The operator's own notes of what it did, by which the checker judges pixhook's records.
//!
//! An act's `during` runs from its first request until pixhook said that it was done.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use chrono::{DateTime, Utc};
use uuid::Uuid;

use crate::script::Payer;

pub type Time = DateTime<Utc>;

#[derive(Default)]
pub struct Acts {
    /// These are by account.
    pub withdrawals: HashMap<i64, Vec<Withdrawal>>,
    /// These are by delivery.
    pub replays: HashMap<Uuid, Vec<Replay>>,
    pub bulk_replays: Vec<BulkReplay>,
    pub catch_ups: Vec<CatchUp>,
    pub erasures: Vec<Erasure>,
    /// The hash of each body that the API showed, by its delivery's id. There is none for a null.
    pub shown_bodies: Vec<(Uuid, Option<u64>)>,
    /// The search for texts found payers here before the last erasure. If it could not, its silence would prove nothing.
    pub columns_with_payers: Vec<String>,
    pub files_with_last_payer: Vec<String>,
    /// The jobs that did not end as `done`.
    pub unfinished: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Withdrawing {
    Cancellation,
    Retraction,
}

pub struct Withdrawal {
    pub kind: Withdrawing,
    /// A cancellation takes the account's deliveries that were made in this time, and a retraction its events.
    pub period: Range<Time>,
    pub during: Range<Time>,
    /// pixhook said that it had ended this many pending deliveries.
    pub cancelled: u64,
    /// pixhook named these as being sent at that moment.
    pub in_flight: HashSet<Uuid>,
}

pub struct Replay {
    pub during: Range<Time>,
    /// If not, it was refused after a try that got no answer. A frozen node may still act on that try.
    pub was_accepted: bool,
}

/// It takes the failed deliveries of all accounts that were made in its period.
pub struct BulkReplay {
    pub period: Range<Time>,
    pub during: Range<Time>,
    pub replayed: u64,
}

pub struct CatchUp {
    pub webhook_id: Uuid,
    pub added_during: Range<Time>,
    pub since: Time,
    pub during: Range<Time>,
}

pub struct Erasure {
    pub payer: Payer,
    pub during: Range<Time>,
    pub erased_in_database: u64,
    pub erased_in_archive: u64,
    /// Where the text was found right after it was done.
    pub traces: Vec<String>,
}

impl Acts {
    pub fn all_withdrawals(&self, kind: Withdrawing) -> impl Iterator<Item = &Withdrawal> {
        self.withdrawals.values().flatten().filter(move |withdrawal| withdrawal.kind == kind)
    }

    pub fn accepted_replays(&self) -> usize {
        self.replays.values().flatten().filter(|replay| replay.was_accepted).count()
    }

    pub fn catch_up_of(&self, webhook_id: Uuid) -> Option<&CatchUp> {
        self.catch_ups.iter().find(|catch_up| catch_up.webhook_id == webhook_id)
    }
}
