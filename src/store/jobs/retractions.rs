//! Finding the events that match a filter, and marking them as false.

use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use crate::model::{AccountId, Filter};
use crate::store::history::feed::Place;
use crate::store::history::filter_sql::{Sql, id_range, push_accounts_and_type, push_named_events};
use crate::store::lifecycle::has_arrived;
use crate::store::use_indexes;

/// By default one step reads this many index entries, whether or not they match.
const STEP: i64 = 5_000;
/// This many entries of an index are counted in order to choose between two.
const SAMPLE: i64 = 100_000;

#[derive(sqlx::FromRow)]
struct Visited {
    #[sqlx(flatten)]
    place: Place,
    matches: bool,
}

/// A walk through the events that match a filter. Each step does a bounded amount of work.
pub struct EventWalk {
    filter: Filter,
    /// Both ends are excluded.
    range: (Uuid, Uuid),
    below_position: i64,
    pub step: i64,
    /// There is none before the first step.
    pub reached: Option<Reached>,
    pub has_ended: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Reached {
    /// This says whether the walk follows the account's feed, and not the ids. The first step decides.
    along_feed: bool,
    place: Place,
}

impl EventWalk {
    /// Takes the events that are below `before` in both id and position, by those parts of `filter` that an event has.
    pub fn new(filter: &Filter, before: Place, reached: Option<Reached>) -> Self {
        Self {
            filter: filter.clone(),
            range: id_range(filter, before.id),
            below_position: before.feed_position,
            step: STEP,
            reached,
            has_ended: false,
        }
    }

    /// Returns the ids of the next matches. There may be none although the walk has not ended.
    pub async fn next(&mut self, connection: &mut PgConnection) -> sqlx::Result<Vec<Uuid>> {
        use_indexes(connection).await?;
        let from = match self.reached {
            Some(reached) => reached,
            None => Reached { along_feed: self.feed_is_shorter(connection).await?, place: Place::default() },
        };
        let visited: Vec<Visited> = self.select(from).build_query_as().fetch_all(connection).await?;
        self.has_ended = visited.len() < self.step as usize;
        self.reached = Some(Reached { place: visited.last().map_or(from.place, |event| event.place), ..from });
        Ok(visited.iter().filter(|event| event.matches).map(|event| event.place.id).collect())
    }

    /// Says whether the account has fewer events than all accounts have between the filter's times.
    async fn feed_is_shorter(&self, connection: &mut PgConnection) -> sqlx::Result<bool> {
        let Some(account_id) = self.filter.only_account().filter(|_| !self.filter.names_events()) else {
            return Ok(false);
        };
        let count = sqlx::query_as(
            "SELECT (SELECT count(*) FROM (SELECT FROM events WHERE account_id = $1 ORDER BY feed_position LIMIT $4) own),
                    (SELECT count(*) FROM (SELECT FROM events WHERE id > $2 AND id < $3 ORDER BY id LIMIT $4) in_range)",
        );
        let count = count.bind(account_id).bind(self.range.0).bind(self.range.1).bind(SAMPLE);
        let (own, in_range): (i64, i64) = count.fetch_one(connection).await?;
        Ok(own < in_range || self.filter.since.is_none())
    }

    fn select(&self, Reached { along_feed, place: reached }: Reached) -> Sql {
        let filter = &self.filter;
        let mut sql = Sql::new("SELECT feed_position, id, (id > ");
        sql.push_bind(self.range.0).push(" AND id < ").push_bind(self.range.1);
        sql.push(" AND feed_position < ").push_bind(self.below_position);
        push_accounts_and_type(&mut sql, filter);
        sql.push(") AS matches FROM ");

        if along_feed {
            sql.push("events WHERE account_id = ").push_bind(filter.only_account());
            sql.push(" AND (feed_position, id) > (").push_bind(reached.feed_position);
            sql.push(", ").push_bind(reached.id).push(") ORDER BY feed_position, id");
        } else {
            self.push_events_by_id(&mut sql, reached.id.max(self.range.0));
        }
        sql.push(" LIMIT ").push_bind(self.step);
        sql
    }

    fn push_events_by_id(&self, sql: &mut Sql, after: Uuid) {
        let filter = &self.filter;
        if self.filter.names_events() {
            // `OFFSET 0` makes the planner use these ids' own indexes before it looks at the range.
            sql.push("(SELECT feed_position, id, account_id, event_type FROM events WHERE id = ANY (ARRAY(");
            push_named_events(sql, filter);
            sql.push(")) OFFSET 0) ");
        }
        sql.push("events WHERE id > ").push_bind(after);
        sql.push(" AND id < ").push_bind(self.range.1).push(" ORDER BY id");
    }
}

/// Returns those of the deliveries whose events were not stored at or after that position, in the same order.
pub async fn stored_before(connection: &mut PgConnection, ids: &[Uuid], before: Place) -> sqlx::Result<Vec<Uuid>> {
    let select = sqlx::query_scalar(
        "SELECT sought FROM unnest($1::uuid[]) AS sought
         WHERE (SELECT feed_position < $2 FROM events WHERE id = (SELECT event_id FROM webhook_deliveries WHERE id = sought)) IS NOT FALSE",
    );
    select.bind(ids).bind(before.feed_position).fetch_all(connection).await
}

/// Where some events and their deliveries stand.
#[derive(Default, sqlx::FromRow)]
pub struct Standing {
    /// This many of the events are retracted.
    pub retracted: i64,
    /// These are the ids of their pending deliveries.
    pub pending: Vec<Uuid>,
    /// This many of their deliveries have arrived, whatever has become of them since.
    pub delivered: i64,
}

pub async fn standing(connection: &mut PgConnection, event_ids: &[Uuid]) -> sqlx::Result<Standing> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(concat!(
        "SELECT (SELECT count(*) FROM withdrawn_events WHERE event_id = ANY ($1) AND retracted_at IS NOT NULL) AS retracted,
                coalesce(array_agg(id) FILTER (WHERE status = 'pending'), '{}') AS pending,
                count(*) FILTER (WHERE status = 'delivered' OR ", has_arrived!(), ") AS delivered
         FROM webhook_deliveries WHERE event_id = ANY ($1)",
    ));
    select.bind(event_ids).fetch_one(connection).await
}

/// Returns each account of these events, with how many it has, and how many of those have no pending delivery.
/// It leaves out those that are retracted already.
pub async fn by_account(connection: &mut PgConnection, event_ids: &[Uuid]) -> sqlx::Result<Vec<(AccountId, i64, i64)>> {
    use_indexes(connection).await?;
    let select = sqlx::query_as(
        "SELECT account_id, count(*), count(*) FILTER (
             WHERE (SELECT bool_or(status = 'pending') FROM webhook_deliveries WHERE event_id = events.id) IS NOT TRUE
         ) FROM events WHERE id = ANY ($1) AND (SELECT retracted_at FROM withdrawn_events WHERE event_id = id) IS NULL
         GROUP BY account_id",
    );
    select.bind(event_ids).fetch_all(connection).await
}

/// Marks the events, and adds those that were not marked yet to the audit entry's `retracted`.
pub async fn insert(pool: &PgPool, event_ids: &[Uuid], audit_id: Uuid) -> sqlx::Result<()> {
    let insert = sqlx::query(
        "WITH marked AS (
             INSERT INTO withdrawn_events AS old (event_id, retracted_at) SELECT unnest($1::uuid[]), now() ORDER BY 1
             ON CONFLICT (event_id) DO UPDATE SET retracted_at = now() WHERE old.retracted_at IS NULL
             RETURNING 1
         )
         UPDATE audit_log
         SET details = details || jsonb_build_object('retracted', (details->>'retracted')::bigint + (SELECT count(*) FROM marked))
         WHERE id = $2",
    );
    insert.bind(event_ids).bind(audit_id).execute(pool).await.map(drop)
}
