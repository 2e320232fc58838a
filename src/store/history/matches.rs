//! Finding the deliveries that match a filter, in the order of their ids, at a cost that follows
//! the page and not the table.
//!
//! An incident is just when the planner's statistics are wrong, so the index is chosen here. Keys
//! are compared with `= ANY`, which keeps them in `ORDER BY`, and with sorting off only the chosen
//! index can then give the order. Where an index orders by time, an incremental sort settles the ties.

use std::ops::Range;

use chrono::SubsecRound;
use sqlx::PgConnection;
use strum::VariantArray;
use uuid::Uuid;

use super::filter_sql::{SECOND, Sql, any_of, id_range, push_accounts_and_type, push_named_events};
use crate::model::{AccountId, Filter, Reason, Status, Time, id};
use crate::store::use_indexes;

/// Reading this many index entries costs little.
const FEW: i64 = 1_000;
/// Up to this many retracted events, it is quicker to start from them than to look for them.
const FEW_RETRACTIONS: i64 = 50_000;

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

impl Matches {
    /// Starts a walk over the matches with an id below `before`, and of the account `within` if there is one.
    pub fn new(filter: &Filter, within: Option<AccountId>, before: Uuid, order: Order) -> Self {
        let names_another_account = within.is_some_and(|own| !filter.takes_account(own));
        Self {
            filter: Filter {
                accounts: within.map_or_else(|| filter.accounts.clone(), |own| vec![own]),
                ..filter.clone()
            },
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

// Choosing the indexes along which the matches are found.
impl Matches {
    async fn choose_paths(&self, connection: &mut PgConnection) -> sqlx::Result<Vec<Path>> {
        let filter = &self.filter;
        if filter.names_events() {
            return Ok(vec![Path::Events]);
        }
        if filter.retracted == Some(true) && retractions_are_few(connection).await? {
            return Ok(vec![Path::Retractions]);
        }
        let mut paths = vec![];
        if filter.reason.is_none() && filter.takes(Status::Delivered) {
            paths.push(self.webhooks(connection).await?.map_or(Path::Index("id"), Path::Webhooks));
        } else {
            paths.extend(self.reason_paths());
            if filter.reason.is_none() && filter.takes(Status::Pending) {
                paths.push(self.pending_path(connection).await?);
            }
        }
        // Each of these indexes holds every match too. Scan whichever has fewer entries in this range.
        let owner = filter.webhook_id.map(|_| "webhook_id").or(filter.only_account().map(|_| "account_id"));
        let by_owner = owner.filter(|_| only_undelivered(filter)).map(Path::Index);
        let by_type = filter.event_type.as_ref().map(|_| Path::EventType);
        for other in by_owner.into_iter().chain(by_type) {
            let other = vec![other];
            if !paths.is_empty() && self.reach(connection, &other).await? >= self.reach(connection, &paths).await? {
                paths = other;
            }
        }
        Ok(paths)
    }

    fn reason_paths(&self) -> impl Iterator<Item = Path> {
        let may_match = |reason: &Reason| match reason {
            Reason::Cancelled if self.exclusions.cancelled => false,
            Reason::Erased if self.exclusions.erased => false,
            Reason::WebhookDeleted if self.exclusions.deleted_webhooks => false,
            _ => self.filter.takes(reason.status()) && self.filter.reason.is_none_or(|sought| sought == *reason),
        };
        Reason::VARIANTS.iter().copied().filter(may_match).map(Path::Reason)
    }

    /// Returns the webhooks that the filter is limited to, or nothing if it takes any.
    async fn webhooks(&self, connection: &mut PgConnection) -> sqlx::Result<Option<Vec<Uuid>>> {
        match (self.filter.webhook_id, &self.filter.accounts[..]) {
            (None, []) => Ok(None),
            (Some(webhook_id), _) => Ok(Some(vec![webhook_id])),
            (None, accounts) => {
                let of_account = sqlx::query_scalar(if self.exclusions.deleted_webhooks {
                    "SELECT id FROM webhooks WHERE account_id = ANY ($1) AND deleted_at IS NULL"
                } else {
                    "SELECT id FROM webhooks WHERE account_id = ANY ($1)"
                });
                Ok(Some(of_account.bind(accounts).fetch_all(connection).await?))
            }
        }
    }

    /// The queue's indexes by webhook are not in the order of ids, so they serve only if they hold few rows.
    async fn pending_path(&self, connection: &mut PgConnection) -> sqlx::Result<Path> {
        let Some(webhooks) = self.webhooks(connection).await? else { return Ok(Path::Queue(None)) };
        let queued = sqlx::query_scalar(
            "(SELECT delivery_id FROM delivery_queue WHERE held AND webhook_id = ANY ($1) ORDER BY webhook_id LIMIT $2)
             UNION ALL
             (SELECT delivery_id FROM delivery_queue WHERE NOT held AND webhook_id = ANY ($1) ORDER BY webhook_id LIMIT $2)",
        );
        let ids: Vec<Uuid> = queued.bind(&webhooks).bind(FEW).fetch_all(connection).await?;
        Ok(if ids.len() < FEW as usize { Path::Ids(ids) } else { Path::Queue(Some(webhooks)) })
    }

    /// Measures how far along the ids the densest of `paths` gets in [`FEW`] entries.
    async fn reach(&self, connection: &mut PgConnection, paths: &[Path]) -> sqlx::Result<u128> {
        let mut sql = Sql::new("");
        for (index, path) in paths.iter().enumerate() {
            sql.push(if index == 0 { "(" } else { " UNION ALL (" });
            self.push_select(&mut sql, path, &self.key_of(path), Exclusions::default(), FEW..FEW + 1);
            sql.push(")");
        }
        let reached: Vec<Uuid> = sql.build_query_scalar().fetch_all(connection).await?;
        let distance = |id: Uuid| match self.order {
            Order::NewestFirst => u128::MAX - id.as_u128(),
            Order::OldestFirst => id.as_u128(),
        };
        Ok(reached.into_iter().map(distance).min().unwrap_or(u128::MAX))
    }

    /// Returns the part of the filter that a path's index answers by itself.
    fn key_of(&self, path: &Path) -> Filter {
        let filter = &self.filter;
        let mut key = Filter::default();
        match path {
            Path::Index("webhook_id") => key.webhook_id = filter.webhook_id,
            Path::Index("account_id") => key.accounts = filter.accounts.clone(),
            Path::EventType => key.event_type = filter.event_type.clone(),
            _ => {}
        }
        if (key.webhook_id.is_some() || !key.accounts.is_empty()) && only_undelivered(filter) {
            key.status = vec![Status::Failed, Status::Expired];
        }
        key
    }
}

async fn retractions_are_few(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let select = sqlx::query_scalar("SELECT NOT EXISTS (SELECT FROM withdrawn_events ORDER BY event_id OFFSET $1)");
    select.bind(FEW_RETRACTIONS).fetch_one(connection).await
}

fn only_undelivered(filter: &Filter) -> bool {
    let undelivered = |status: &Status| matches!(status, Status::Failed | Status::Expired);
    filter.reason.is_some() || (!filter.status.is_empty() && filter.status.iter().all(undelivered))
}

// Writing the statement that follows one path.
impl Matches {
    /// Selects `id` and `webhook_id` of the matches at these `places` in the walk's order.
    fn push_select(&self, sql: &mut Sql, path: &Path, filter: &Filter, exclusions: Exclusions, places: Range<i64>) {
        if let Path::Webhooks(webhooks) = path {
            sql.push("SELECT found.* FROM unnest(").push_bind(webhooks).push(") AS sought_webhook, LATERAL (");
        }
        sql.push("SELECT id, webhook_id FROM ");
        push_source(sql, path, filter);
        self.push_range(sql, path);
        push_filter(sql, filter);
        push_exclusions(sql, filter, exclusions);

        let key = match path {
            Path::Index(column) => column,
            Path::Webhooks(_) => "inserted_at",
            Path::EventType => SECOND,
            Path::Reason(_) => "reason",
            _ => "id",
        };
        let direction = self.order.direction();
        sql.push(format_args!(" ORDER BY {key} {direction}, id {direction}"));
        sql.push(" OFFSET ").push_bind(places.start).push(" LIMIT ").push_bind(places.end - places.start);
        if let Path::Webhooks(_) = path {
            sql.push(") found");
        }
    }

    /// An id holds its row's `inserted_at`, so an index by time can start where the range of ids does.
    fn push_range(&self, sql: &mut Sql, path: &Path) {
        let (after, before) = self.range;
        sql.push(" AND id > ").push_bind(after).push(" AND id < ").push_bind(before);
        let time = match path {
            Path::Webhooks(_) => "inserted_at",
            Path::EventType => SECOND,
            _ => return,
        };
        sql.push(format_args!(" AND {time} BETWEEN ")).push_bind(id::time_of(after).trunc_subsecs(0));
        sql.push(" AND ").push_bind(id::time_of(before));
    }
}

/// Names the rows `delivery`, and opens the `WHERE` clause.
/// `OFFSET 0` makes the planner finish a subquery before it looks at the rest.
fn push_source(sql: &mut Sql, path: &Path, filter: &Filter) {
    match path {
        Path::Index(_) => {
            sql.push("webhook_deliveries delivery WHERE true");
        }
        Path::Webhooks(_) => {
            sql.push("webhook_deliveries delivery WHERE webhook_id = sought_webhook");
            sql.push(" AND uuid_hash_extended(webhook_id, 0) = uuid_hash_extended(sought_webhook, 0)");
        }
        Path::EventType => {
            sql.push("webhook_deliveries delivery WHERE event_type = ").push_bind(filter.event_type.as_deref());
        }
        Path::Reason(reason) => {
            sql.push("webhook_deliveries delivery WHERE reason = ANY (").push_bind([*reason]).push(")");
        }
        Path::Queue(webhooks) => {
            sql.push("(SELECT delivery_id AS id, webhook_id FROM delivery_queue) queue,");
            sql.push(" LATERAL (SELECT event_id, account_id, event_type, status, reason, finished_at, manual_replay");
            sql.push(" FROM webhook_deliveries WHERE id = queue.id OFFSET 0) delivery WHERE true");
            any_of(sql, "webhook_id", webhooks.clone());
        }
        Path::Ids(ids) => {
            sql.push("(SELECT * FROM webhook_deliveries WHERE id = ANY (").push_bind(ids);
            sql.push(") OFFSET 0) delivery WHERE status = 'pending'");
        }
        Path::Events => {
            sql.push("(SELECT * FROM webhook_deliveries WHERE event_id = ANY (ARRAY(");
            push_named_events(sql, filter);
            sql.push(")) OFFSET 0) delivery WHERE true");
        }
        Path::Retractions => {
            sql.push(
                "(SELECT * FROM webhook_deliveries WHERE event_id = ANY (ARRAY(SELECT event_id FROM withdrawn_events))",
            );
            sql.push(" OFFSET 0) delivery WHERE true");
        }
    }
}

fn push_filter(sql: &mut Sql, filter: &Filter) {
    push_accounts_and_type(sql, filter);
    any_of(sql, "webhook_id", filter.webhook_id.map(|id| [id]));
    any_of(sql, "status", (!filter.status.is_empty()).then_some(&filter.status));
    any_of(sql, "reason", filter.reason.map(|reason| [reason]));
    if only_undelivered(filter) {
        sql.push(" AND reason IS NOT NULL");
    }
    if let Some(retracted) = filter.retracted {
        push_is_marked(sql, "retracted_at");
        sql.push(if retracted { " IS TRUE" } else { " IS NOT TRUE" });
    }
}

/// Adds `AND` and a condition that is true if the delivery's event has this time in `withdrawn_events`.
fn push_is_marked(sql: &mut Sql, column: &str) {
    // The two bounds are read once, and spare a probe for each row outside them.
    sql.push(" AND ((event_id BETWEEN (SELECT event_id FROM withdrawn_events ORDER BY event_id LIMIT 1)");
    sql.push(" AND (SELECT event_id FROM withdrawn_events ORDER BY event_id DESC LIMIT 1)) IS TRUE");
    sql.push(format_args!(
        " AND (SELECT {column} IS NOT NULL FROM withdrawn_events WHERE event_id = delivery.event_id))"
    ));
}

fn push_exclusions(sql: &mut Sql, filter: &Filter, exclusions: Exclusions) {
    if exclusions.deleted_webhooks {
        // One probe for each match costs the same however many webhooks have been deleted.
        sql.push(" AND (SELECT deleted_at FROM webhooks WHERE webhooks.id = webhook_id) IS NULL");
    }
    if exclusions.webhooks_in_use {
        sql.push(" AND (webhook_id IN (SELECT id FROM webhooks WHERE deleted_at IS NOT NULL)) IS TRUE");
    }
    if exclusions.cancelled {
        sql.push(" AND (reason = 'cancelled') IS NOT TRUE");
    }
    if exclusions.erased {
        push_is_marked(sql, "erased_at");
        sql.push(" IS NOT TRUE");
    }
    if let Some(time) = exclusions.matched_after {
        push_matched_at(sql, filter, time);
    }
}

/// Of the deliveries that match now, keeps those that matched at `time` too.
fn push_matched_at(sql: &mut Sql, filter: &Filter, time: Time) {
    sql.push(" AND CASE WHEN status = 'pending' THEN NOT manual_replay OR");
    sql.push(" (SELECT requeued_at IS NULL OR requeued_at <= ").push_bind(time);
    sql.push(" FROM delivery_queue WHERE delivery_id = id)");
    // One that has finished since, and was never replayed, was pending at the time.
    let took_pending = filter.reason.is_none() && filter.takes(Status::Pending);
    sql.push(" WHEN finished_at > ").push_bind(time);
    sql.push(if took_pending { " THEN NOT manual_replay" } else { " THEN false" });
    sql.push(" ELSE true END");
}
