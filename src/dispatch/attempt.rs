//! One try of a leased delivery: write it, sign it, send it, and decide what follows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use uuid::Uuid;

use super::gate::{Response, Slot};
use super::routes::Endpoint;
use super::{Dispatcher, LEASE_MARGIN};
use crate::dialect::Signing;
use crate::model::{Actor, Attempt, ErrorKind, Event, Failure, Reason, Verdict, id, message};
use crate::ops;
use crate::outbound::Request;
use crate::store;
use crate::store::history::audit::Entry;
use crate::store::lifecycle::{Lease, Next, Outcome};

/// A request that started later than this could outlast its lease.
const LATEST_START: Duration = LEASE_MARGIN.saturating_sub(Duration::from_secs(3));
/// A refused connection fails in microseconds, so without a rest a dead endpoint's backlog would take a whole core.
const REST_AFTER_NO_ANSWER: Duration = Duration::from_millis(50);
const REST_AFTER_OUR_FAULT: Duration = Duration::from_secs(1);

/// A delivery that this node alone may send.
pub struct Leased {
    pub id: Uuid,
    pub event: Event,
    /// Failed attempts of its current schedule.
    pub step: i16,
    pub is_first: bool,
    pub lease: Lease,
    pub leased_at: Instant,
}

impl Dispatcher {
    pub(super) fn send(self: &Arc<Self>, slot: Slot, delivery: Leased) {
        self.sending.tasks.spawn(self.clone().attempt(slot, delivery));
    }

    async fn attempt(self: Arc<Self>, slot: Slot, delivery: Leased) {
        if delivery.leased_at.elapsed() > LATEST_START {
            return self.outcomes.give_back(delivery.id, delivery.lease, delivery.step);
        }
        let endpoint = &*slot.endpoint;
        let attempt = self.request(endpoint, &delivery).await;
        let next = self.decide(endpoint, &delivery, &attempt);
        if matches!(next, Next::Failed(Reason::EndpointGone)) {
            Box::pin(self.pause_gone(endpoint)).await;
        }
        self.tally.attempted(endpoint, &delivery, &attempt, next);

        let (response, rest) = match attempt.failure.as_ref().filter(|_| attempt.reply.is_none()).map(|it| it.kind) {
            None => (Response::Answered { body_bytes: delivery.event.payload.len() }, None),
            Some(ErrorKind::Timeout) => (Response::TimedOut, None),
            Some(kind) if kind.is_our_fault() => (Response::Unreachable, Some(REST_AFTER_OUR_FAULT)),
            Some(_) => (Response::Unreachable, Some(REST_AFTER_NO_ANSWER)),
        };
        // The slot is kept until the outcome is queued, so sending slows down when recording does.
        self.outcomes
            .push(Outcome { delivery_id: delivery.id, lease: delivery.lease, attempt: Some(attempt), next })
            .await;
        if let Some(rest) = rest {
            self.claiming.rest(rest).await;
        }
        slot.release(response);
    }

    async fn request(&self, endpoint: &Endpoint, delivery: &Leased) -> Attempt {
        let (started_at, started) = (self.ops.db.clock.now(), Instant::now());
        let dialect = endpoint.dialect;
        let body = dialect.body(&delivery.event);
        let headers = dialect.sign(&Signing {
            delivery_id: delivery.id,
            event_type: &delivery.event.event_type,
            body: &body,
            now: started_at,
            secrets: &endpoint.secrets,
            account_key: endpoint.account_key.as_deref(),
        });
        let (timeout, title_case) = (self.settings.schedules.timeout(dialect), dialect.title_case_headers());
        let sent = self.client.send(Request { target: &endpoint.target, headers, body, timeout, title_case });
        let result = self
            .sending
            .stopping
            .run_until_cancelled(sent)
            .await
            .unwrap_or_else(|| Err(Failure::new(ErrorKind::Interrupted, message!("attempt-node-stopped"))));
        Attempt::new(started_at, started.elapsed(), result)
    }

    fn decide(&self, endpoint: &Endpoint, delivery: &Leased, attempt: &Attempt) -> Next {
        let (ended_at, step) = (attempt.ended_at(), delivery.step);
        match attempt.failure.as_ref().map(|failure| failure.kind) {
            Some(ErrorKind::Interrupted) => Next::Retry { at: ended_at, step },
            // It spends no step, so only the growing wait keeps a long fault from filling the log of attempts.
            Some(ErrorKind::Internal) => {
                let age = (ended_at - id::time_of(delivery.id)).to_std().unwrap_or_default();
                Next::Retry { at: ended_at + (age / 10).clamp(Duration::from_secs(1), Duration::from_secs(60)), step }
            }
            _ => match self.settings.schedules.verdict(endpoint.dialect, step, attempt) {
                Verdict::Delivered => Next::Delivered,
                Verdict::RetryAfter(delay) => Next::Retry { at: ended_at + delay, step: step.saturating_add(1) },
                Verdict::Exhausted => Next::Failed(Reason::AttemptsExhausted),
                Verdict::Gone => Next::Failed(Reason::EndpointGone),
            },
        }
    }

    /// If this fails, the endpoint's next answer tries again.
    async fn pause_gone(&self, endpoint: &Endpoint) {
        let Endpoint { account_id, webhook_id, updated_at, .. } = *endpoint;
        let pause = async {
            let mut change = self.ops.change(Actor::system()).await?;
            if store::merchants::routes::pause_unchanged(&mut change.tx, account_id, webhook_id, updated_at).await? {
                let (subject, details) = (Some(webhook_id.to_string()), json!({"reason": Reason::EndpointGone}));
                change.audit(Entry { action: "webhook.pause", account_id: Some(account_id), subject, details }).await?;
                ops::monitoring::notices::webhook_gone(&mut change, account_id, webhook_id).await?;
            }
            change.commit().await
        };
        match tokio::time::timeout(Duration::from_secs(3), pause).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.tally.database_failed("pause a webhook", &error),
            Err(error) => self.tally.database_failed("pause a webhook", &error),
        }
    }
}
