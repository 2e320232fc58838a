//! Telling the operator what happened: metrics, log lines that cannot flood, and the webhooks' health.

use std::error::Error;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use metrics::{Counter, Histogram, counter, gauge, histogram};
use strum::VariantArray;
use uuid::Uuid;

use super::routes::Endpoint;
use super::{DATABASE_TIMEOUT, Dispatcher, PublishError};
use crate::model::{Attempt, Failure, LogThrottle, Reason, Status, lock};
use crate::store::lifecycle::{Next, Outcome};
use crate::store::monitoring::results::{self, Results};
use crate::store::{describe_error, within};

const FLUSH: Duration = Duration::from_secs(1);

pub struct Reporter {
    /// Every delivery touches these three, so they are looked up only once.
    successes: Counter,
    delivered: Counter,
    first_waits: Histogram,
    results: Mutex<Results>,
    failing_webhooks: LogThrottle<Uuid>,
    troubled_deliveries: LogThrottle<Uuid>,
    troubles: LogThrottle<&'static str>,
}

impl Reporter {
    pub fn new() -> Self {
        // An alert on a rate would miss the first step of a series that did not begin at zero.
        for cause in PublishError::VARIANTS.iter().map(<&str>::from) {
            counter!("pixhook_publishes_refused_total", "cause" => cause).absolute(0);
        }
        Self {
            successes: counter!("pixhook_attempts_total", "result" => "success"),
            delivered: finished(None),
            first_waits: histogram!("pixhook_first_attempt_seconds"),
            results: Mutex::default(),
            failing_webhooks: LogThrottle::new(Duration::from_secs(60)),
            troubled_deliveries: LogThrottle::new(Duration::from_secs(60)),
            troubles: LogThrottle::new(Duration::from_secs(10)),
        }
    }

    pub fn accepted(&self, events: usize) {
        counter!("pixhook_events_accepted_total").increment(events as u64);
    }

    pub fn publish_failed(&self, error: PublishError) {
        let cause: &str = error.into();
        counter!("pixhook_publishes_refused_total", "cause" => cause).increment(1);
        if self.troubles.allows(cause) {
            tracing::warn!(cause, "answering publishes with 503");
        }
    }

    /// A request has ended. Its outcome is not written yet.
    pub fn attempted(&self, endpoint: &Endpoint, delivery_id: Uuid, attempt: &Attempt, first_wait: Option<Duration>) {
        if let Some(failure) = &attempt.failure {
            self.attempt_failed(endpoint, delivery_id, attempt, failure);
        } else {
            self.successes.increment(1);
            tracing::debug!(%delivery_id, webhook_id = %endpoint.webhook_id, "delivered");
        }
        if let Some(wait) = first_wait {
            self.first_waits.record(wait);
        }
    }

    fn attempt_failed(&self, endpoint: &Endpoint, delivery_id: Uuid, attempt: &Attempt, failure: &Failure) {
        let Endpoint { webhook_id, account_id, .. } = *endpoint;
        let kind: &str = failure.kind.into();
        counter!("pixhook_attempts_total", "result" => kind).increment(1);
        // Only our own faults are spelt out, because a receiver's words, such as a Location, could hold a secret.
        if failure.kind.is_our_fault() {
            if self.troubles.allows(kind) {
                let error = &failure.message;
                tracing::error!(%delivery_id, %webhook_id, kind, error, "cannot send, and the receiver is not to blame");
            }
        } else if self.failing_webhooks.allows(webhook_id) {
            let origin = endpoint.target.origin();
            let status = attempt.reply.as_ref().map(|response| response.status);
            tracing::warn!(%delivery_id, %webhook_id, account_id, origin, kind, status, "an attempt failed");
        }
    }

    /// An attempt tells how its webhook is doing.
    pub fn note_health(&self, webhook_id: Uuid, outcome: &Outcome, is_test: bool) {
        if let Some(attempt) = &outcome.attempt {
            lock(&self.results).note(webhook_id, outcome.delivery_id, attempt, is_test);
        }
    }

    /// An outcome has changed its delivery's state.
    pub fn recorded(&self, outcome: &Outcome) {
        match outcome.next {
            Next::Delivered => self.delivered.increment(1),
            Next::Failed(reason) => finished(Some(reason)).increment(1),
            Next::Retry { .. } => {}
        }
    }

    pub fn outcome_refused(&self, delivery_id: Uuid, error: &sqlx::Error) {
        counter!("pixhook_outcomes_refused_total").increment(1);
        if self.troubled_deliveries.allows(delivery_id) {
            tracing::error!(%delivery_id, error = %describe_error(error), "the database refused to record an attempt");
        }
    }

    pub fn ended_unsent(&self, reason: Reason, deliveries: u64) {
        if deliveries > 0 {
            finished(Some(reason)).increment(deliveries);
            if self.troubles.allows(reason.into()) {
                tracing::warn!(%reason, "some deliveries are now {}, unsent; they can be replayed", reason.status());
            }
        }
    }

    pub fn taken_over(&self, deliveries: u64) {
        if deliveries > 0 {
            counter!("pixhook_attempts_total", "result" => "interrupted").increment(deliveries);
            if self.troubles.allows("taken over") {
                tracing::warn!(deliveries, "taking over deliveries whose leases ran out with no result");
            }
        }
    }

    pub fn database_failed(&self, work: &'static str, error: &(dyn Error + 'static)) {
        if self.troubles.allows(work) {
            tracing::error!(error = %describe_error(error), "the database failed to {work}");
        }
    }
}

fn finished(reason: Option<Reason>) -> Counter {
    let status: &str = reason.map_or(Status::Delivered, Reason::status).into();
    let reason: &str = reason.map_or("", Into::into);
    counter!("pixhook_deliveries_finished_total", "status" => status, "reason" => reason)
}

/// Stores the results once a second.
pub async fn run(dispatcher: Arc<Dispatcher>) {
    while dispatcher.recording.sleep(FLUSH).await {
        gauge!("pixhook_requests_in_flight").set(dispatcher.scheduler.in_flight() as f64);
        dispatcher.reporter.failing_webhooks.forget_old();
        dispatcher.reporter.troubled_deliveries.forget_old();
        flush(&dispatcher).await;
    }
}

/// The next attempts say the same again, so a second's worth that cannot be written is dropped.
pub async fn flush(dispatcher: &Dispatcher) {
    let recent = std::mem::take(&mut *lock(&dispatcher.reporter.results));
    if !recent.is_empty()
        && let Err(error) = within(DATABASE_TIMEOUT, results::add(&dispatcher.db, &recent)).await
    {
        dispatcher.reporter.database_failed("update the webhooks' health", &error);
    }
}
