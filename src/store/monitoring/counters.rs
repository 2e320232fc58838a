//! Adding a node's recent results to the shared summaries: activity by the minute, and each webhook's health.

use std::collections::BTreeMap;
use std::time::Duration;

use sqlx::postgres::PgBindIterExt;
use sqlx::types::Json;
use uuid::Uuid;

use crate::model::{Attempt, ErrorKind, Failure, Time};
use crate::store::Db;
use crate::store::history::erasures::late_results;

/// Both maps are ordered, so that nodes lock rows in one order.
#[derive(Default)]
pub struct Summary {
    activity: BTreeMap<&'static str, i64>,
    /// The key is a webhook, and the revision of the URL that the attempts went to.
    health: BTreeMap<(Uuid, i32), Health>,
}

#[derive(Default)]
struct Health {
    last_success_at: Option<Time>,
    failing_since: Option<Time>,
    last_failure: Option<(Time, Failure)>,
    /// This is the delivery of the last failure, if that failure quotes the receiver.
    quoted_delivery: Option<Uuid>,
    /// These two count the requests that were answered or timed out.
    timed_requests: u32,
    time_taken: Duration,
}

impl Health {
    fn add_time(&mut self, attempt: &Attempt) {
        self.timed_requests += 1;
        self.time_taken += attempt.duration;
    }
}

impl Summary {
    pub fn add(&mut self, measure: &'static str, count: i64) {
        *self.activity.entry(measure).or_default() += count;
    }

    /// Our own faults say nothing of a webhook's health.
    pub fn note(&mut self, webhook_id: Uuid, delivery_id: Uuid, attempt: &Attempt) {
        let at = attempt.ended_at();
        let endpoint = (webhook_id, attempt.evidence.url_revision);
        match &attempt.failure {
            None => {
                let health = self.health.entry(endpoint).or_default();
                (health.last_success_at, health.failing_since) = (Some(at), None);
                health.add_time(attempt);
            }
            Some(failure) if failure.kind.is_our_fault() => {}
            Some(failure) => {
                self.add("attempts_failed", 1);
                let health = self.health.entry(endpoint).or_default();
                health.failing_since.get_or_insert(at);
                health.last_failure = Some((at, failure.clone()));
                health.quoted_delivery = (failure.kind == ErrorKind::QUOTES_RECEIVER).then_some(delivery_id);
                if attempt.reply.is_some() || failure.kind == ErrorKind::Timeout {
                    health.add_time(attempt);
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.activity.is_empty() && self.health.is_empty()
    }
}

const ADD_ACTIVITY: &str = "
    INSERT INTO activity (minute, measure, count)
    SELECT date_trunc('minute', now()), * FROM unnest($1::text[], $2::bigint[])
    ON CONFLICT (minute, measure) DO UPDATE SET count = activity.count + excluded.count";

const MERGE_HEALTH: &str = "
    WITH coded AS (
        INSERT INTO webhook_error_codes (webhook_id, last_error_coded)
        SELECT * FROM unnest($1::uuid[], $7::jsonb[]) AS error (webhook_id, coded) WHERE coded IS NOT NULL
        ON CONFLICT (webhook_id) DO UPDATE SET last_error_coded = excluded.last_error_coded
    )
    INSERT INTO webhook_health AS old (webhook_id, last_success_at, failing_since, last_failure_at, last_error_kind, last_error)
    SELECT * FROM unnest($1::uuid[], $2::timestamptz[], $3::timestamptz[], $4::timestamptz[], $5::text[], $6::text[])
    ON CONFLICT (webhook_id) DO UPDATE SET
        last_success_at = greatest(old.last_success_at, excluded.last_success_at),
        last_failure_at = greatest(old.last_failure_at, excluded.last_failure_at),
        last_error_kind = coalesce(excluded.last_error_kind, old.last_error_kind),
        last_error = coalesce(excluded.last_error, old.last_error),
        failing_since = (
            SELECT min(failure)
            FROM unnest(ARRAY[old.failing_since, old.last_failure_at, excluded.failing_since, excluded.last_failure_at]) failure
            WHERE failure > greatest(old.last_success_at, excluded.last_success_at, '-infinity')
        )";

/// Earlier requests lose half their weight each minute. The exponent is bounded, since PostgreSQL refuses an underflow.
const MERGE_RESPONSE_TIMES: &str = "
    INSERT INTO webhook_response_times AS old (webhook_id, milliseconds, requests, measured_at)
    SELECT *, now() FROM unnest($1::uuid[], $2::float8[], $3::float8[]) AS new (webhook_id, milliseconds, requests)
    WHERE requests > 0
    ON CONFLICT (webhook_id) DO UPDATE SET (milliseconds, requests, measured_at) = (
        SELECT old.milliseconds * weight + excluded.milliseconds, old.requests * weight + excluded.requests, now()
        FROM power(0.5::float8, least(abs(date_part('epoch', now() - old.measured_at)) / 60, 50)) AS weight
    )";

const PRESENT_URLS: &str = "SELECT id, url_revision FROM webhooks WHERE id = ANY ($1)";

pub async fn add(db: &Db, summary: &Summary) -> sqlx::Result<()> {
    let mut tx = db.begin_queue_work().await?;
    // An attempt that was under way when its webhook's URL changed says nothing of the new one.
    let ids = summary.health.keys().map(|(webhook_id, _)| *webhook_id).bind_iter();
    let present: Vec<(Uuid, i32)> = sqlx::query_as(PRESENT_URLS).bind(ids).fetch_all(&mut *tx).await?;
    let health: BTreeMap<Uuid, &Health> =
        present.iter().filter_map(|endpoint| Some((endpoint.0, summary.health.get(endpoint)?))).collect();

    let activity = &summary.activity;
    let failures = || health.values().map(|health| health.last_failure.as_ref());
    let add_activity = sqlx::query(ADD_ACTIVITY)
        .bind(activity.keys().copied().bind_iter())
        .bind(activity.values().copied().bind_iter());
    let merge_health = sqlx::query(MERGE_HEALTH)
        .bind(health.keys().copied().bind_iter())
        .bind(health.values().map(|health| health.last_success_at).bind_iter())
        .bind(health.values().map(|health| health.failing_since).bind_iter())
        .bind(failures().map(|failure| failure.map(|(at, _)| *at)).bind_iter())
        .bind(failures().map(|failure| failure.map(|(_, failure)| failure.kind)).bind_iter())
        .bind(failures().map(|failure| failure.map(|(_, failure)| &failure.message[..])).bind_iter())
        .bind(failures().map(|failure| failure.map(|(_, failure)| Json(&failure.coded))).bind_iter());
    let merge_response_times = sqlx::query(MERGE_RESPONSE_TIMES)
        .bind(health.keys().copied().bind_iter())
        .bind(health.values().map(|health| health.time_taken.as_secs_f64() * 1_000.0).bind_iter())
        .bind(health.values().map(|health| f64::from(health.timed_requests)).bind_iter());
    let quoted_deliveries: Vec<Uuid> = health.values().filter_map(|health| health.quoted_delivery).collect();

    add_activity.execute(&mut *tx).await?;
    merge_health.execute(&mut *tx).await?;
    late_results::scrub_last_errors(&mut tx, &quoted_deliveries).await?;
    merge_response_times.execute(&mut *tx).await?;
    tx.commit().await
}
