//! Telling the operator what happened: metrics, log lines that cannot flood, and the stored summaries.

use std::fmt::Display;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use metrics::{counter, gauge, histogram};
use strum::VariantArray;
use uuid::Uuid;

use super::attempt::Leased;
use super::routes::Endpoint;
use super::{DATABASE_PATIENCE, Dispatcher, Refusal, lock};
use crate::model::{Attempt, LogThrottle, Reason, Status};
use crate::store::lifecycle::Next;
use crate::store::monitoring::counters::{self, Summary};
use crate::store::within;

const FLUSH: Duration = Duration::from_secs(1);

pub struct Tally {
    summary: Mutex<Summary>,
    failing_webhooks: LogThrottle<Uuid>,
    troubles: LogThrottle<&'static str>,
}

impl Tally {
    pub fn new() -> Self {
        // An alert on a rate would miss the first step of a series that did not begin at zero.
        for cause in Refusal::VARIANTS.iter().map(<&str>::from) {
            counter!("pixhook_publishes_refused_total", "cause" => cause).absolute(0);
        }
        Self {
            summary: Mutex::default(),
            failing_webhooks: LogThrottle::new(Duration::from_secs(60)),
            troubles: LogThrottle::new(Duration::from_secs(10)),
        }
    }

    pub fn accepted(&self, events: usize) {
        counter!("pixhook_events_accepted_total").increment(events as u64);
        lock(&self.summary).add("accepted", events as i64);
    }

    pub fn refuse(&self, refusal: Refusal) -> Refusal {
        let cause: &str = refusal.into();
        counter!("pixhook_publishes_refused_total", "cause" => cause).increment(1);
        if self.troubles.allows(cause) {
            tracing::warn!(cause, "answering publishes with 503");
        }
        refusal
    }

    pub fn attempted(&self, endpoint: &Endpoint, delivery: &Leased, attempt: &Attempt, next: Next) {
        let Endpoint { webhook_id, account_id, .. } = *endpoint;
        let delivery_id = delivery.id;
        match &attempt.failure {
            None => {
                counter!("pixhook_attempts_total", "result" => "success").increment(1);
                tracing::debug!(%delivery_id, %webhook_id, "delivered");
            }
            Some(failure) => {
                let (kind, error): (&str, _) = (failure.kind.into(), &failure.message);
                counter!("pixhook_attempts_total", "result" => kind).increment(1);
                // Only our own faults are spelt out: a receiver's words, such as a Location, could hold a secret.
                if failure.kind.is_our_fault() && self.troubles.allows(kind) {
                    tracing::error!(%delivery_id, %webhook_id, kind, error, "cannot send; the delivery keeps its attempts");
                } else if !failure.kind.is_our_fault() && self.failing_webhooks.allows(webhook_id) {
                    let (origin, status) = (endpoint.target.origin(), attempt.reply.as_ref().map(|reply| reply.status));
                    tracing::warn!(%delivery_id, %webhook_id, account_id, origin, kind, status, "an attempt failed");
                }
            }
        }

        let mut summary = lock(&self.summary);
        summary.note(webhook_id, attempt);
        if delivery.is_first {
            let wait = (attempt.started_at - delivery.event.accepted_at()).to_std().unwrap_or_default();
            histogram!("pixhook_first_attempt_seconds").record(wait);
            summary.add("first_attempts", 1);
            summary.add("first_attempt_micros", wait.as_micros() as i64);
        }
        match next {
            Next::Delivered => finished(&mut summary, None, 1),
            Next::Failed(reason) => finished(&mut summary, Some(reason), 1),
            Next::Retry { .. } => {}
        }
    }

    pub fn ended_unsent(&self, reason: Reason, deliveries: u64) {
        if deliveries > 0 {
            finished(&mut lock(&self.summary), Some(reason), deliveries);
            if self.troubles.allows(reason.into()) {
                tracing::warn!(%reason, "some deliveries are now {}, unsent; they can be replayed", reason.status());
            }
        }
    }

    pub fn taken_over(&self, deliveries: u64) {
        if deliveries > 0 {
            counter!("pixhook_attempts_total", "result" => "interrupted").increment(deliveries);
            if self.troubles.allows("taken over") {
                tracing::warn!(deliveries, "taking over deliveries whose node stopped answering");
            }
        }
    }

    pub fn database_failed(&self, work: &'static str, error: &dyn Display) {
        if self.troubles.allows(work) {
            tracing::error!(%error, "the database failed to {work}");
        }
    }
}

fn finished(summary: &mut Summary, reason: Option<Reason>, deliveries: u64) {
    let status: &str = reason.map_or(Status::Delivered, Reason::status).into();
    let reason: &str = reason.map_or("", Into::into);
    counter!("pixhook_deliveries_finished_total", "status" => status, "reason" => reason).increment(deliveries);
    summary.add(status, deliveries as i64);
}

/// The summaries only inform, so a second's worth that cannot be written is dropped.
pub async fn run(dispatcher: Arc<Dispatcher>) {
    let this = &dispatcher.tally;
    let mut goes_on = true;
    while goes_on {
        goes_on = dispatcher.recording.rest(FLUSH).await;
        gauge!("pixhook_requests_in_flight").set(dispatcher.gates.in_flight() as f64);
        this.failing_webhooks.forget_old();
        this.troubles.forget_old();
        let summary = std::mem::take(&mut *lock(&this.summary));
        if !summary.is_empty()
            && let Err(error) = within(DATABASE_PATIENCE, counters::add(&dispatcher.ops.db, &summary)).await
        {
            this.database_failed("update the summaries", &error);
        }
    }
}
