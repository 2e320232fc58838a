//! Adding the results of a node's recent attempts to their webhooks' health.

use std::collections::BTreeMap;
use std::time::Duration;

use sqlx::postgres::PgBindIterExt;
use sqlx::types::Json;
use uuid::Uuid;

use crate::model::{Attempt, ErrorKind, Failure, Time, message};
use crate::store::jobs::erasures::late_results;
use crate::store::{Db, named};

/// The key is a webhook, and the revision of the URL that the attempts went to.
/// The map is ordered, so that nodes lock rows in one order.
#[derive(Default)]
pub struct Results(BTreeMap<(Uuid, i32), Health>);

#[derive(Default)]
struct Health {
    last_success_at: Option<Time>,
    /// This is of a test, or at a callback URL.
    last_side_success_at: Option<Time>,
    failing_since: Option<Time>,
    last_failure: Option<(Time, Failure)>,
    last_event_failure_at: Option<Time>,
    /// This is the delivery of the last failure, if that failure quotes the receiver.
    quoted_delivery: Option<Uuid>,
    /// These two count the requests that were answered or timed out.
    timed_requests: u32,
    time_taken: Duration,
}

impl Results {
    /// Our own faults say nothing of a webhook's health.
    pub fn note(&mut self, webhook_id: Uuid, delivery_id: Uuid, attempt: &Attempt, is_test: bool) {
        if attempt.error_kind().is_some_and(ErrorKind::is_our_fault) {
            return;
        }
        let at = attempt.ended_at();
        let health = self.0.entry((webhook_id, attempt.evidence.url_revision)).or_default();
        let is_aside = is_test || attempt.evidence.to_callback_url;
        match &attempt.failure {
            None if is_aside => health.last_side_success_at = Some(at),
            None => (health.last_success_at, health.failing_since) = (Some(at), None),
            Some(failure) => {
                health.failing_since.get_or_insert(at);
                let at_callback =
                    || Failure::new(failure.kind, message!("attempt-at-callback", cause = failure.coded.clone()));
                health.last_failure =
                    Some((at, if attempt.evidence.to_callback_url { at_callback() } else { failure.clone() }));
                health.quoted_delivery = (failure.kind == ErrorKind::QUOTES_RECEIVER).then_some(delivery_id);
                if !is_aside {
                    health.last_event_failure_at = Some(at);
                }
            }
        }
        if attempt.reply.is_some() || attempt.error_kind() == Some(ErrorKind::Timeout) {
            health.timed_requests += 1;
            health.time_taken += attempt.duration;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// A test may pass, and so may a callback's host, while the webhook's own URL refuses every payment. So those
/// successes make up only for failures of the same two kinds.
const PASS_ASIDE: &str = "
    UPDATE webhook_health health SET last_success_at = greatest(last_success_at, passed_at), failing_since = NULL
    FROM unnest($1::uuid[], $2::integer[], $3::timestamptz[]) AS aside (webhook_id, url_revision, passed_at)
    WHERE health.webhook_id = ANY ($1) AND (health.webhook_id, health.url_revision) = (aside.webhook_id, aside.url_revision)
      AND (failing_since IS NULL OR (last_failure_at < passed_at AND (last_event_failure_at >= failing_since) IS NOT TRUE))";

/// An attempt that was under way when its webhook's URL changed says nothing of the new one, and is dropped.
/// Earlier requests lose half their weight each minute. The exponent is bounded, since PostgreSQL refuses an underflow.
pub async fn add(db: &Db, Results(results): &Results) -> sqlx::Result<()> {
    let failures = || results.values().map(|health| health.last_failure.as_ref());
    let merge = named!(
        sqlx::query,
        "INSERT INTO webhook_health AS old (webhook_id, url_revision, last_success_at, failing_since, last_failure_at,
             last_event_failure_at, last_error_kind, last_error, last_error_coded, timed_milliseconds, timed_requests)
         SELECT * FROM unnest({webhook_ids}::uuid[], {url_revisions}::integer[], {successes}::timestamptz[],
             {failing_since}::timestamptz[], {failures}::timestamptz[], {event_failures}::timestamptz[], {kinds}::text[],
             {errors}::text[], {coded}::jsonb[], {milliseconds}::float8[], {requests}::float8[]) AS new (webhook_id, revision)
         WHERE (SELECT url_revision = revision AND deleted_at IS NULL FROM webhooks WHERE id = webhook_id)
         ON CONFLICT (webhook_id) DO UPDATE SET
             url_revision = excluded.url_revision,
             last_success_at = greatest(old.last_success_at, excluded.last_success_at),
             last_failure_at = greatest(old.last_failure_at, excluded.last_failure_at),
             last_event_failure_at = greatest(old.last_event_failure_at, excluded.last_event_failure_at),
             last_error_kind = coalesce(excluded.last_error_kind, old.last_error_kind),
             last_error = coalesce(excluded.last_error, old.last_error),
             last_error_coded = coalesce(excluded.last_error_coded, old.last_error_coded),
             failing_since = (
                 SELECT min(failure)
                 FROM unnest(ARRAY[old.failing_since, CASE WHEN old.failing_since IS NOT NULL THEN old.last_failure_at END,
                                   excluded.failing_since, excluded.last_failure_at]) failure
                 WHERE failure > greatest(old.last_success_at, excluded.last_success_at, '-infinity')
             ),
             (timed_milliseconds, timed_requests, timed_at) = (
                 SELECT old.timed_milliseconds * weight + excluded.timed_milliseconds,
                        old.timed_requests * weight + excluded.timed_requests, now()
                 FROM power(0.5::float8, least(abs(date_part('epoch', now() - old.timed_at)) / 60, 50 * sign(excluded.timed_requests))) AS weight
             )
         WHERE (old.url_revision <> excluded.url_revision) IS NOT TRUE",
        webhook_ids = results.keys().map(|(webhook_id, _)| *webhook_id).bind_iter(),
        url_revisions = results.keys().map(|(_, revision)| *revision).bind_iter(),
        successes = results.values().map(|health| health.last_success_at).bind_iter(),
        failing_since = results.values().map(|health| health.failing_since).bind_iter(),
        failures = failures().map(|failure| failure.map(|(at, _)| *at)).bind_iter(),
        event_failures = results.values().map(|health| health.last_event_failure_at).bind_iter(),
        kinds = failures().map(|failure| failure.map(|(_, failure)| failure.kind)).bind_iter(),
        errors = failures().map(|failure| failure.map(|(_, failure)| &failure.message[..])).bind_iter(),
        coded = failures().map(|failure| failure.map(|(_, failure)| Json(&failure.coded))).bind_iter(),
        milliseconds = results.values().map(|health| health.time_taken.as_secs_f64() * 1_000.0).bind_iter(),
        requests = results.values().map(|health| f64::from(health.timed_requests)).bind_iter(),
    );
    let aside = || results.iter().filter(|(_, health)| health.last_side_success_at.is_some());
    let quoted_deliveries: Vec<Uuid> = results.values().filter_map(|health| health.quoted_delivery).collect();

    let mut tx = db.begin_queue_work().await?;
    merge.execute(&mut *tx).await?;
    if aside().next().is_some() {
        let pass = sqlx::query(PASS_ASIDE)
            .bind(aside().map(|((webhook_id, _), _)| *webhook_id).bind_iter())
            .bind(aside().map(|((_, revision), _)| *revision).bind_iter())
            .bind(aside().map(|(_, health)| health.last_side_success_at).bind_iter());
        pass.execute(&mut *tx).await?;
    }
    late_results::scrub_last_errors(&mut tx, &quoted_deliveries).await?;
    tx.commit().await
}
