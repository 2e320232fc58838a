//! Finding the deliveries that match a filter, in the order of their ids, at a cost that follows
//! the page and not the table.
//!
//! An incident is just when the planner's statistics are wrong, so the index is chosen here. Keys
//! are compared with `= ANY`, which keeps them in `ORDER BY`, and with sorting off only the chosen
//! index can then give the order. Where an index orders by time, an incremental sort settles the ties.

mod paths;
mod select;

use sqlx::PgConnection;
use uuid::Uuid;

use crate::model::{AccountId, Filter, Time, id};
use crate::store::use_indexes;
use paths::Path;
pub(in crate::store) use select::{SECOND, Sql, any_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    NewestFirst,
    OldestFirst,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, sqlx::FromRow)]
pub struct Match {
    pub id: Uuid,
    pub webhook_id: Uuid,
}

/// What is passed over although the filter reaches it.
#[derive(Clone, Copy, Default)]
pub struct Exclusions {
    pub deleted_webhooks: bool,
    pub cancelled: bool,
    pub erased: bool,
    /// Excludes a delivery that came to match after this time.
    pub matched_after: Option<Time>,
}

/// A walk through the matches. Each step may be taken in another transaction.
pub struct Matches {
    filter: Filter,
    exclusions: Exclusions,
    order: Order,
    /// Both ends are excluded; each step moves one of them.
    range: (Uuid, Uuid),
    /// The first step chooses them.
    paths: Option<Vec<Path>>,
}

/// Returns the ids that lie within the filter's times and below `before`. Both ends are excluded.
pub(in crate::store) fn id_range(filter: &Filter, before: Uuid) -> (Uuid, Uuid) {
    let just_before = |time| Uuid::from_u128(id::first_at(time).as_u128() - 1);
    let after = filter.since.map_or(Uuid::nil(), just_before);
    let before = filter.until.map_or(before, |until| id::first_at(until).min(before));
    (after, before)
}

impl Matches {
    /// Starts a walk over the matches with an id below `before`, and of the account `within` if there is one.
    pub fn new(filter: &Filter, within: Option<AccountId>, before: Uuid, order: Order) -> Self {
        let account_id = filter.account_id.or(within);
        let names_another_account = within.is_some() && within != account_id;
        Self {
            filter: Filter { account_id, ..filter.clone() },
            exclusions: Exclusions::default(),
            order,
            range: id_range(filter, before),
            paths: names_another_account.then(Vec::new),
        }
    }

    pub fn excluding(self, exclusions: Exclusions) -> Self {
        Self { exclusions, ..self }
    }

    /// Resumes a walk from the oldest that had reached this id.
    pub fn after(self, id: Uuid) -> Self {
        Self { range: (self.range.0.max(id), self.range.1), ..self }
    }

    /// Counts in the database, and stops at `at_most`.
    pub async fn count(mut self, connection: &mut PgConnection, at_most: i64) -> sqlx::Result<i64> {
        let paths = self.paths(connection).await?;
        if paths.is_empty() {
            return Ok(0);
        }
        let mut sql = Sql::new("SELECT count(*) FROM (SELECT FROM (");
        self.push_union(&mut sql, &paths, at_most);
        sql.push(") reached LIMIT ").push_bind(at_most).push(") counted");
        sql.build_query_scalar().fetch_one(connection).await
    }

    /// Does the same for each account that has a match.
    pub async fn count_by_account(
        mut self,
        connection: &mut PgConnection,
        at_most: i64,
    ) -> sqlx::Result<Vec<(AccountId, i64)>> {
        let paths = self.paths(connection).await?;
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut sql = Sql::new("SELECT account_id, sum(count)::bigint FROM (");
        sql.push("SELECT coalesce((SELECT account_id FROM webhooks WHERE id = webhook_id), 0) AS account_id, count(*)");
        sql.push(" FROM (SELECT webhook_id FROM (");
        self.push_union(&mut sql, &paths, at_most);
        sql.push(") reached LIMIT ").push_bind(at_most).push(") counted GROUP BY webhook_id");
        sql.push(") by_webhook GROUP BY account_id");
        sql.build_query_as().fetch_all(connection).await
    }

    /// Returns the next `limit` matches, or fewer at the end.
    pub async fn next(&mut self, connection: &mut PgConnection, limit: i64) -> sqlx::Result<Vec<Match>> {
        let paths = self.paths(connection).await?;
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut sql = Sql::new("");
        self.push_union(&mut sql, &paths, limit);
        let mut found: Vec<Match> = sql.build_query_as().fetch_all(connection).await?;
        found.sort_unstable();
        if self.order == Order::NewestFirst {
            found.reverse();
        }
        found.truncate(limit as usize);
        match (found.last(), self.order) {
            (Some(last), Order::NewestFirst) => self.range.1 = last.id,
            (Some(last), Order::OldestFirst) => self.range.0 = last.id,
            (None, _) => {}
        }
        Ok(found)
    }

    /// Returns the walk's paths, and sets this transaction's planner to use only indexes.
    async fn paths(&mut self, connection: &mut PgConnection) -> sqlx::Result<Vec<Path>> {
        use_indexes(connection).await?;
        if self.paths.is_none() {
            self.paths = Some(self.choose_paths(connection).await?);
        }
        Ok(self.paths.clone().unwrap_or_default())
    }

    /// Selects up to `limit` matches along each path, or for each of its webhooks. No two paths reach the same delivery.
    fn push_union(&self, sql: &mut Sql, paths: &[Path], limit: i64) {
        for (index, path) in paths.iter().enumerate() {
            sql.push(if index == 0 { "(" } else { " UNION ALL (" });
            self.push_select(sql, path, &self.filter, self.exclusions, 0..limit);
            sql.push(")");
        }
    }
}
