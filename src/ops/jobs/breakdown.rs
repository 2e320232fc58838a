//! The matches of a bulk change by status and by account, for someone who is about to make it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sqlx::PgConnection;

use crate::model::{AccountId, Status, limits};
use crate::store::history::matches::Matches;

#[derive(Default)]
pub struct Breakdown {
    pub by_status: Vec<(Status, i64)>,
    by_account: BTreeMap<AccountId, i64>,
}

impl Breakdown {
    /// Counts matches that all have this status.
    pub(super) async fn add(
        &mut self,
        connection: &mut PgConnection,
        status: Status,
        matches: Matches,
    ) -> sqlx::Result<()> {
        let mut total = 0;
        for (account_id, count) in matches.count_by_account(connection, limits::EXACT_COUNT + 1).await? {
            *self.by_account.entry(account_id).or_default() += count;
            total += count;
        }
        self.by_status.push((status, total));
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
