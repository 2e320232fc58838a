//! Finding the deliveries that match a filter, in the order of their ids, at a cost that follows
//! the page and not the table.
//!
//! An incident is just when the planner's statistics are wrong, so the index is chosen here. Keys
//! are compared with `= ANY`, which keeps them in `ORDER BY`, and with sorting off only the chosen
//! index can then give the order. Where an index orders by time, an incremental sort settles the ties.

mod paths;
mod statement;

use sqlx::PgConnection;
use uuid::Uuid;

use super::filter_sql::{Sql, id_range};
use crate::model::{AccountId, Filter, HeldReason, Reason, Status, Time, accounts_within};
use crate::store::lifecycle::brake::pause_of_webhook;
use crate::store::use_indexes;

/// One way to reach some of the matches.
#[derive(Clone)]
enum Path {
    /// This path runs along the index of `webhook_deliveries` that starts with this column.
    Index(&'static str),
    /// This path runs along each of these webhooks' deliveries. An account has no index of its own.
    Webhooks(Vec<Uuid>),
    /// This path runs along the deliveries of the filter's event type.
    EventType,
    /// This path runs along the undelivered that have this reason.
    Reason(Reason),
    /// This path runs along the queue, for these webhooks or for all.
    Queue(Option<Vec<Uuid>>),
    Ids(Vec<Uuid>),
    /// This path starts from the events that the filter names by an id.
    Events,
    /// This path starts from the retracted events.
    Retractions,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    NewestFirst,
    OldestFirst,
}

impl Order {
    fn direction(self) -> &'static str {
        if self == Self::NewestFirst { "DESC" } else { "ASC" }
    }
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
    pub webhooks_in_use: bool,
    pub cancelled: bool,
    pub erased: bool,
    pub unless: Option<Queued>,
    /// Excludes a delivery that came to match after this time.
    pub matched_after: Option<Time>,
}

/// How a pending delivery stands in the queue.
#[derive(Clone, Copy)]
pub enum Queued {
    InFlight,
    /// A bulk replay has put it there, and its attempt has not begun.
    ByBulkReplay,
}

/// The matches of one account that share a pause, or have none.
#[derive(sqlx::FromRow)]
pub struct Group {
    pub account_id: AccountId,
    pub pause: Option<HeldReason>,
    pub count: i64,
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

impl Matches {
    /// Starts a walk over the matches with an id below `before`, and of the account `within` if there is one.
    pub fn new(filter: &Filter, within: Option<AccountId>, before: Uuid, order: Order) -> Self {
        let matches = Self {
            filter: Filter { accounts: accounts_within(within, &filter.accounts), ..filter.clone() },
            exclusions: Exclusions::default(),
            order,
            range: id_range(filter, before),
            paths: None,
        };
        matches.only_if(within.is_none_or(|own| filter.takes_account(own)))
    }

    /// Makes it a walk that finds nothing, unless `may_match`.
    pub fn only_if(self, may_match: bool) -> Self {
        if may_match { self } else { Self { paths: Some(Vec::new()), ..self } }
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

    /// Does the same for each group that has a match.
    pub async fn count_by_group(mut self, connection: &mut PgConnection, at_most: i64) -> sqlx::Result<Vec<Group>> {
        let paths = self.paths(connection).await?;
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut sql = Sql::new("SELECT coalesce(account_id, 0) AS account_id, pause, sum(count)::bigint AS count");
        sql.push(" FROM (SELECT webhook_id, count(*) FROM (SELECT webhook_id FROM (");
        self.push_union(&mut sql, &paths, at_most);
        sql.push(") reached LIMIT ").push_bind(at_most).push(") counted GROUP BY webhook_id");
        sql.push(concat!(") by_webhook LEFT JOIN LATERAL (SELECT account_id, ", pause_of_webhook!(), " AS pause"));
        sql.push(" FROM webhooks WHERE id = webhook_id LIMIT 1) webhook ON true GROUP BY 1, 2");
        sql.build_query_as().fetch_all(connection).await
    }

    /// Returns the next `limit` matches, or fewer at the end.
    pub async fn next(&mut self, connection: &mut PgConnection, limit: i64) -> sqlx::Result<Vec<Match>> {
        let paths = self.paths(connection).await?;
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut sql = Sql::new("");
        self.narrowed(connection, &paths, limit).await?.push_union(&mut sql, &paths, limit);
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

    /// Ends the range where a few matches of each webhook already fill a page. Otherwise each step through
    /// a cohort would read a whole page from every one of its webhooks.
    async fn narrowed(&self, connection: &mut PgConnection, paths: &[Path], limit: i64) -> sqlx::Result<Self> {
        let mut narrowed = Self { filter: self.filter.clone(), paths: None, ..*self };
        let mut each = match paths {
            [Path::Webhooks(webhooks)] if self.filter.accounts.len() > 1 => limit / webhooks.len().max(1) as i64 + 2,
            _ => limit,
        };
        while each < limit {
            let mut sql = Sql::new("SELECT id FROM (");
            self.push_union(&mut sql, paths, each);
            sql.push(format_args!(") few ORDER BY id {} LIMIT 1 OFFSET ", self.order.direction())).push_bind(limit);
            if let Some(beyond) = sql.build_query_scalar().fetch_optional(&mut *connection).await? {
                *(if self.order == Order::NewestFirst { &mut narrowed.range.0 } else { &mut narrowed.range.1 }) =
                    beyond;
                break;
            }
            each *= 4;
        }
        Ok(narrowed)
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

fn only_undelivered(filter: &Filter) -> bool {
    let undelivered = |status: &Status| matches!(status, Status::Failed | Status::Expired);
    filter.reason.is_some() || (!filter.status.is_empty() && filter.status.iter().all(undelivered))
}
