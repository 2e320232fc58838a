//! Adding a node's recent results to the shared summaries: activity by the minute, and each webhook's health.

use std::collections::BTreeMap;

use sqlx::postgres::PgBindIterExt;
use sqlx::types::Json;
use uuid::Uuid;

use crate::model::{Attempt, Failure, Time};
use crate::store::Db;

/// Both maps are ordered, so that nodes lock rows in one order.
#[derive(Default)]
pub struct Summary {
    activity: BTreeMap<&'static str, i64>,
    health: BTreeMap<Uuid, Health>,
}

#[derive(Default)]
struct Health {
    last_success_at: Option<Time>,
    failing_since: Option<Time>,
    last_failure: Option<(Time, Failure)>,
}

impl Summary {
    pub fn add(&mut self, measure: &'static str, count: i64) {
        *self.activity.entry(measure).or_default() += count;
    }

    /// Our own faults say nothing of a webhook's health.
    pub fn note(&mut self, webhook_id: Uuid, attempt: &Attempt) {
        let at = attempt.ended_at();
        match &attempt.failure {
            None => {
                let health = self.health.entry(webhook_id).or_default();
                (health.last_success_at, health.failing_since) = (Some(at), None);
            }
            Some(failure) if failure.kind.is_our_fault() => {}
            Some(failure) => {
                self.add("attempts_failed", 1);
                let health = self.health.entry(webhook_id).or_default();
                health.failing_since.get_or_insert(at);
                health.last_failure = Some((at, failure.clone()));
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

pub async fn add(db: &Db, summary: &Summary) -> sqlx::Result<()> {
    let Summary { activity, health } = summary;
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

    let mut tx = db.begin_queue_work().await?;
    add_activity.execute(&mut *tx).await?;
    merge_health.execute(&mut *tx).await?;
    tx.commit().await
}
