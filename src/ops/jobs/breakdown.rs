//! The matches of a bulk change by status, by account and by what holds them, for someone who is about to make it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sqlx::PgConnection;

use crate::model::{AccountId, HeldReason, Status, limits};
use crate::store::history::matches::Matches;

#[derive(Default)]
pub struct Breakdown {
    pub by_status: Vec<(Status, i64)>,
    pub(super) by_account: BTreeMap<AccountId, i64>,
    pub by_pause: BTreeMap<HeldReason, i64>,
    /// A replay leaves out this many for being in flight. They are in none of the other counts.
    pub in_flight: i64,
    /// This many of a retraction's events have no pending delivery, and so are on no list of those.
    pub with_none_pending: i64,
}

impl Breakdown {
    /// Counts matches that all have this status, less some of them that are `in_flight`.
    pub(super) async fn add(
        &mut self,
        connection: &mut PgConnection,
        status: Status,
        matches: Matches,
        in_flight: Option<Matches>,
    ) -> sqlx::Result<()> {
        let mut groups = matches.count_by_group(connection, limits::EXACT_COUNT + 1).await?;
        if let Some(in_flight) = in_flight {
            for sent in in_flight.count_by_group(connection, limits::EXACT_COUNT).await? {
                let same =
                    groups.iter_mut().find(|group| (group.account_id, group.pause) == (sent.account_id, sent.pause));
                if let Some(group) = same {
                    self.in_flight += sent.count.min(group.count);
                    group.count -= sent.count.min(group.count);
                }
            }
        }
        for group in groups.iter().filter(|group| group.count > 0) {
            *self.by_account.entry(group.account_id).or_default() += group.count;
            if let Some(pause) = group.pause {
                *self.by_pause.entry(pause).or_default() += group.count;
            }
        }
        self.by_status.push((status, groups.iter().map(|group| group.count).sum()));
        Ok(())
    }

    pub fn total(&self) -> i64 {
        self.by_status.iter().map(|(_, count)| count).sum()
    }

    /// Lists the accounts with their counts, largest first.
    pub fn by_account(&self) -> Vec<(AccountId, i64)> {
        let mut accounts = Vec::from_iter(self.by_account.clone());
        accounts.sort_by_key(|(_, count)| Reverse(*count));
        accounts
    }
}
