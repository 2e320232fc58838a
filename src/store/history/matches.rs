//! Finding the deliveries that match a filter, in the order of their ids, at a cost that follows
//! the page and not the table.
//!
//! An incident is just when the planner's statistics are wrong, so the index is chosen here. Keys
//! are compared with `= ANY`, which keeps them in `ORDER BY`, and with sorting off only the chosen
//! index can then give the order.

use sqlx::{PgConnection, Postgres, QueryBuilder};
use strum::VariantArray;
use uuid::Uuid;

use crate::model::{AccountId, Filter, Reason, Status, id};

type Sql = QueryBuilder<Postgres>;

/// So few index entries that reading them all costs little.
const FEW: i64 = 1_000;
/// How many matches are in memory at once on a walk through them all.
pub const LONG_STEP: i64 = 5_000;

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

/// One way to reach some of the matches.
enum Path {
    /// Along the index of `webhook_deliveries` that starts with this column.
    Index(&'static str),
    Reason(Reason),
    /// Along the queue, for these webhooks or for all.
    Queue(Option<Vec<Uuid>>),
    Ids(Vec<Uuid>),
    Events,
}

/// A walk through the matches. Each step may be taken in another transaction.
pub struct Matches {
    filter: Filter,
    order: Order,
    /// Both ends are excluded; each step moves one of them.
    range: (Uuid, Uuid),
    paths: Vec<Path>,
}

/// Leaves the planner only the indexes, until the transaction ends.
pub(in crate::store) async fn use_indexes(connection: &mut PgConnection) -> sqlx::Result<()> {
    const SETTINGS: &str = "
        SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
        SET LOCAL enable_sort = off; SET LOCAL enable_incremental_sort = off;
        SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off";
    sqlx::raw_sql(SETTINGS).execute(connection).await.map(drop)
}

impl Matches {
    /// Matches with an id below `before`, and of the account `within` if there is one.
    pub async fn plan(
        connection: &mut PgConnection,
        filter: &Filter,
        within: Option<AccountId>,
        before: Uuid,
        order: Order,
    ) -> sqlx::Result<Self> {
        let after = filter.since.map_or(Uuid::nil(), |since| Uuid::from_u128(id::first_at(since).as_u128() - 1));
        let before = filter.until.map_or(before, |until| id::first_at(until).min(before));
        let narrowed = Filter { account_id: filter.account_id.or(within), ..filter.clone() };
        let mut matches = Self { filter: narrowed, order, range: (after, before), paths: vec![] };
        if within.is_none() || within == matches.filter.account_id {
            use_indexes(connection).await?;
            matches.paths = matches.choose_paths(connection).await?;
        }
        Ok(matches)
    }

    pub async fn count(
        connection: &mut PgConnection,
        filter: &Filter,
        within: Option<AccountId>,
        before: Uuid,
    ) -> sqlx::Result<i64> {
        let mut matches = Self::plan(connection, filter, within, before, Order::OldestFirst).await?;
        let mut count = 0;
        while let found @ 1.. = matches.next(connection, LONG_STEP).await?.len() {
            count += found as i64;
        }
        Ok(count)
    }

    /// The next `limit` matches, or fewer at the end.
    pub async fn next(&mut self, connection: &mut PgConnection, limit: i64) -> sqlx::Result<Vec<Match>> {
        use_indexes(connection).await?;
        let mut found: Vec<Match> = vec![];
        for path in &self.paths {
            let mut sql = self.select(path, &self.filter);
            found.extend(
                sql.push(" LIMIT ").push_bind(limit).build_query_as::<Match>().fetch_all(&mut *connection).await?,
            );
        }
        found.sort_unstable();
        found.dedup();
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

    async fn choose_paths(&self, connection: &mut PgConnection) -> sqlx::Result<Vec<Path>> {
        let filter = &self.filter;
        if filter.event_id.is_some() || filter.end_to_end_id.is_some() || filter.external_id.is_some() {
            return Ok(vec![Path::Events]);
        }
        let owner = filter.webhook_id.map(|_| "webhook_id").or(filter.account_id.map(|_| "account_id"));
        let wants = |status| filter.status.is_empty() || filter.status.contains(&status);
        let mut paths = vec![];
        if filter.reason.is_none() && wants(Status::Delivered) {
            paths.push(Path::Index(owner.unwrap_or("id")));
        } else {
            let wanted = |reason: &Reason| wants(reason.status()) && filter.reason.is_none_or(|only| only == *reason);
            paths.extend(Reason::VARIANTS.iter().copied().filter(wanted).map(Path::Reason));
            if filter.reason.is_none() && wants(Status::Pending) {
                paths.push(self.pending_path(connection).await?);
            }
        }
        // Of two ways that each reach every match, the sparser has less to pass over.
        let by_owner = owner.filter(|_| only_undelivered(filter));
        for column in by_owner.into_iter().chain(filter.event_type.as_ref().map(|_| "event_type")) {
            let other = vec![Path::Index(column)];
            if self.reach(connection, &other).await? >= self.reach(connection, &paths).await? {
                paths = other;
            }
        }
        Ok(paths)
    }

    /// The queue's indexes by webhook are not in the order of ids, so they serve only if they hold few rows.
    async fn pending_path(&self, connection: &mut PgConnection) -> sqlx::Result<Path> {
        let webhooks: Vec<Uuid> = match (self.filter.webhook_id, self.filter.account_id) {
            (None, None) => return Ok(Path::Queue(None)),
            (Some(webhook_id), _) => vec![webhook_id],
            (None, Some(account_id)) => {
                let of_account = sqlx::query_scalar("SELECT id FROM webhooks WHERE account_id = $1");
                of_account.bind(account_id).fetch_all(&mut *connection).await?
            }
        };
        let queued = sqlx::query_scalar(
            "(SELECT delivery_id FROM delivery_queue WHERE held AND webhook_id = ANY ($1) ORDER BY webhook_id LIMIT $2)
             UNION ALL
             (SELECT delivery_id FROM delivery_queue WHERE NOT held AND webhook_id = ANY ($1) ORDER BY webhook_id LIMIT $2)",
        );
        let ids: Vec<Uuid> = queued.bind(&webhooks).bind(FEW).fetch_all(connection).await?;
        Ok(if ids.len() < FEW as usize { Path::Ids(ids) } else { Path::Queue(Some(webhooks)) })
    }

    /// How far along the ids the densest of `paths` gets in [`FEW`] entries.
    async fn reach(&self, connection: &mut PgConnection, paths: &[Path]) -> sqlx::Result<u128> {
        let mut least = u128::MAX;
        for path in paths {
            let mut sql = self.select(path, &self.key_of(path));
            sql.push(" LIMIT 1 OFFSET ").push_bind(FEW);
            if let Some(Match { id, .. }) = sql.build_query_as().fetch_optional(&mut *connection).await? {
                least = least.min(if self.order == Order::NewestFirst { !id.as_u128() } else { id.as_u128() });
            }
        }
        Ok(least)
    }

    /// The part of the filter that a path's index answers by itself.
    fn key_of(&self, path: &Path) -> Filter {
        let (filter, mut key) = (&self.filter, Filter::default());
        match path {
            Path::Index("webhook_id") => key.webhook_id = filter.webhook_id,
            Path::Index("account_id") => key.account_id = filter.account_id,
            Path::Index("event_type") => key.event_type = filter.event_type.clone(),
            _ => {}
        }
        if (key.webhook_id.is_some() || key.account_id.is_some()) && only_undelivered(filter) {
            key.status = vec![Status::Failed, Status::Expired];
        }
        key
    }

    /// `OFFSET 0` makes the planner finish a subquery before it looks at the rest.
    fn select(&self, path: &Path, filter: &Filter) -> Sql {
        let mut sql = Sql::new("SELECT id, webhook_id FROM ");
        let mut key = "id";
        match path {
            Path::Index(column) => {
                key = column;
                sql.push("webhook_deliveries WHERE true");
            }
            Path::Reason(reason) => {
                key = "reason";
                sql.push("webhook_deliveries WHERE reason = ANY (").push_bind([*reason]).push(")");
            }
            Path::Queue(webhooks) => {
                sql.push("(SELECT delivery_id AS id, webhook_id FROM delivery_queue) queue,");
                sql.push(" LATERAL (SELECT account_id, event_type, status, reason FROM webhook_deliveries");
                sql.push(" WHERE id = queue.id OFFSET 0) delivery WHERE true");
                any_of(&mut sql, "webhook_id", webhooks.clone());
            }
            Path::Ids(ids) => {
                sql.push("(SELECT * FROM webhook_deliveries WHERE id = ANY (").push_bind(ids);
                sql.push(") OFFSET 0) delivery WHERE true");
            }
            Path::Events => {
                sql.push(
                    "(SELECT * FROM webhook_deliveries WHERE event_id = ANY (ARRAY(SELECT id FROM events WHERE true",
                );
                any_of(&mut sql, "id", filter.event_id.map(|id| [id]));
                any_of(&mut sql, "end_to_end_id", filter.end_to_end_id.as_deref().map(|id| [id]));
                any_of(&mut sql, "external_id", filter.external_id.as_deref().map(|id| [id]));
                sql.push(")) OFFSET 0) delivery WHERE true");
            }
        }
        sql.push(" AND id > ").push_bind(self.range.0).push(" AND id < ").push_bind(self.range.1);
        any_of(&mut sql, "account_id", filter.account_id.map(|id| [id]));
        any_of(&mut sql, "webhook_id", filter.webhook_id.map(|id| [id]));
        any_of(&mut sql, "event_type", filter.event_type.as_deref().map(|name| [name]));
        any_of(&mut sql, "status", (!filter.status.is_empty()).then_some(&filter.status));
        any_of(&mut sql, "reason", filter.reason.map(|reason| [reason]));
        if only_undelivered(filter) {
            sql.push(" AND reason IS NOT NULL");
        }
        let direction = if self.order == Order::NewestFirst { "DESC" } else { "ASC" };
        sql.push(format_args!(" ORDER BY {key} {direction}, id {direction}"));
        sql
    }
}

fn only_undelivered(filter: &Filter) -> bool {
    let undelivered = |status: &Status| matches!(status, Status::Failed | Status::Expired);
    filter.reason.is_some() || (!filter.status.is_empty() && filter.status.iter().all(undelivered))
}

fn any_of<'a>(sql: &mut Sql, column: &str, values: Option<impl sqlx::Encode<'a, Postgres> + sqlx::Type<Postgres>>) {
    if let Some(values) = values {
        sql.push(format_args!(" AND {column} = ANY (")).push_bind(values).push(")");
    }
}
