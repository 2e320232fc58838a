//! One try of a leased delivery: write it, sign it, send it, and decide what follows.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::leased::Leased;
use super::memory::MemoryPermit;
use super::outcomes::AttemptContext;
use super::routes::Endpoint;
use super::scheduler::{Feedback, Slot};
use super::writing::Written;
use super::{Dispatcher, LEASE_MARGIN};
use crate::dialect::{AttemptFacts, Signed, TEST_EVENT, pack_headers};
use crate::model::{Attempt, ErrorKind, Evidence, Failure, Purpose, Reason, Verdict, id, message};
use crate::outbound::Request;
use crate::store::lifecycle::{Next, Outcome};
use crate::store::merchants::routes;
use crate::store::{Share, within};

/// A request that started later than this could outlast its lease.
const LATEST_START: Duration = LEASE_MARGIN.saturating_sub(Duration::from_secs(3));
/// A time-out that is noticed this much too late shows that the node itself stood still.
const STALL: Duration = Duration::from_secs(2);
/// A refused connection fails in microseconds, so without a cooldown a dead endpoint's backlog would take a whole core.
const COOLDOWN_AFTER_NO_ANSWER: Duration = Duration::from_millis(50);
const COOLDOWN_AFTER_OUR_FAULT: Duration = Duration::from_secs(1);
const DEFAULT_REST: Duration = Duration::from_secs(1);
pub const LONGEST_REST: Duration = Duration::from_secs(60);
/// The attempt's outcome waits for the pause of its webhook, and must still be written within the lease.
const PAUSE_TIMEOUT: Duration = Duration::from_secs(3);

/// What a request needs from this node.
pub struct Permit {
    pub endpoint: Arc<Endpoint>,
    pub slot: Slot,
    pub memory: MemoryPermit,
}

impl Dispatcher {
    pub(super) fn send(self: &Arc<Self>, permit: Permit, delivery: Leased) {
        self.sending.spawn(self.clone().attempt(permit, delivery));
    }

    async fn attempt(self: Arc<Self>, permit: Permit, delivery: Leased) {
        let Permit { mut endpoint, slot, memory } = permit;
        if let Some(sealed) = delivery.sealed_callback_url.as_ref().filter(|_| endpoint.options.follows_callback_url) {
            endpoint =
                Arc::new(endpoint.at_callback(self.vault.open_text(Purpose::CallbackUrl(delivery.event.id), sealed)));
        }
        // A dialect's file may have changed since this node read it. The delivery then waits for a fresh copy.
        let is_outdated = endpoint.dialect.is_outdated(delivery.registry_revision);
        if is_outdated {
            self.sending_routes.forget(endpoint.account_id);
        }
        let latest = delivery.leased_at + LATEST_START;
        let may_start = !is_outdated && Instant::now() <= latest;
        let give_back = |bytes| self.outcomes.give_back(delivery.id, delivery.lease, delivery.attempts_spent, bytes);
        let written = if may_start { self.write(&endpoint, &delivery, latest.into()).await } else { None };
        let Some(written) = written else { return give_back(0) };
        // A template may write a body that is far larger than its payload.
        let bytes = written.body_bytes();
        let lane = endpoint.limits(delivery.lane);
        let Some(memory_for_body) = self.memory.take(&self.scheduler, lane, bytes.saturating_sub(memory.bytes)) else {
            return give_back(bytes);
        };
        let Some(attempt) = self.make_request(&endpoint, &delivery, written).await else { return give_back(0) };
        let next = self.decide(&endpoint, &delivery, &attempt);
        if matches!(next, Next::Failed(Reason::EndpointGone)) && !endpoint.is_callback {
            Box::pin(self.pause_gone(&endpoint)).await;
        }
        self.cannot_send.store(attempt.error_kind() == Some(ErrorKind::Internal), Relaxed);
        let first_wait = delivery.first_wait(&attempt);
        self.reporter.attempted(&endpoint, delivery.id, &attempt, first_wait);

        let feedback = feedback(&attempt);
        let took = attempt.duration;
        let cooldown = cooldown_after(&attempt);
        let is_test = delivery.event.event_type == TEST_EVENT;
        let _memory = attempt.evidence.body.is_some().then_some([memory, memory_for_body]);
        let next_in_order = delivery.is_ordered.then(|| delivery.awaited_in.map_or(lane, |next| endpoint.limits(next)));
        let context = AttemptContext { webhook: lane, next_in_order, is_test, feedback, _memory };
        let outcome = Outcome {
            delivery_id: delivery.id,
            lease: delivery.lease,
            attempt: Some(attempt),
            first_wait,
            is_new: delivery.is_new,
            bytes,
            next,
        };
        // The slot is kept until the outcome is queued, so sending slows down when recording does.
        self.outcomes.push(outcome, context).await;
        if delivery.awaited_in.is_some() {
            self.outcomes.hurry();
        }
        if let Some(cooldown) = cooldown {
            // The claiming group is the first to stop, so a stopping node does not wait for this.
            self.claiming.sleep(cooldown).await;
        }
        slot.finish(feedback, took);
    }

    /// Returns nothing if the request was not sent, and must take its turn again.
    async fn make_request(&self, endpoint: &Endpoint, delivery: &Leased, written: Written) -> Option<Attempt> {
        let (started_at, started) = (written.at, Instant::now());
        let dialect = &endpoint.dialect;
        let place = Evidence {
            url_revision: endpoint.url_revision,
            to_callback_url: endpoint.is_callback,
            ..Evidence::default()
        };
        let request = written.request.map_err(|cause| Failure::new(ErrorKind::BadTemplate, cause));
        let (body, Signed { headers, url_ending }) = match endpoint.refusal.as_deref().cloned().map_or(request, Err) {
            Ok(request) => request,
            Err(failure) => {
                return Some(Attempt {
                    started_at,
                    duration: Duration::ZERO,
                    reply: None,
                    failure: Some(failure),
                    evidence: place,
                });
            }
        };
        let body_to_record = (dialect.is_from_file() && delivery.recorded_body.is_none()).then(|| body.clone());
        let mut request = Request::new(&endpoint.target, headers, body);
        request.url_ending = url_ending;
        request.has_rate_limit = endpoint.options.rate_limit.is_some();
        let previous = endpoint.secrets.previous.as_ref().map(|previous| previous.secret.as_str());
        request.signing_keys = [endpoint.secrets.secret.as_deref(), previous, endpoint.account_key.as_deref()];

        let timeout = self.settings.schedules.timeout(dialect);
        let sent = self.client.send(&mut request, &endpoint.authentication, timeout);
        let result = match self.sending.stopping.run_until_cancelled(sent).await {
            Some(Ok(response)) => Ok(response?),
            Some(Err(failure)) if started.elapsed() < timeout + STALL => Err(failure),
            // The node is stopping, or it was frozen. Either way the receiver may have answered in time.
            _ => Err(Failure::new(ErrorKind::Interrupted, message!("attempt-node-stopped"))),
        };

        let facts = AttemptFacts {
            host: endpoint.target.host(),
            delivery_id: delivery.id,
            event_type: &delivery.event.event_type,
            unix_time: started_at.timestamp(),
        };
        let evidence = Evidence {
            remote_address: request.remote_address,
            packed_headers: pack_headers(&request.headers, &facts),
            body: body_to_record,
            url_ending: request.url_ending.masked(),
            resent_after: request.resent_after,
            ..place
        };
        let attempt = Attempt::new(started_at, started.elapsed(), result, |reply| dialect.judge(reply));
        Some(Attempt { evidence, ..attempt })
    }

    fn decide(&self, endpoint: &Endpoint, delivery: &Leased, attempt: &Attempt) -> Next {
        // The database's clock may have been set back during the attempt.
        let ended_at = attempt.ended_at().min(self.db.clock.now());
        let attempts_spent = delivery.attempts_spent;
        let is_due_again = attempt.reply.as_ref().is_some_and(|reply| reply.is_due_again);
        if is_due_again || attempt.error_kind() == Some(ErrorKind::Interrupted) {
            return Next::Retry { at: ended_at, attempts_spent };
        }
        match attempt.error_kind() {
            Some(ErrorKind::BadTemplate) => Next::Failed(Reason::BadTemplate),
            // It spends no attempt, and the wait stays short so that a backlog moves soon after the fault ends.
            Some(ErrorKind::Internal) => {
                let age = (ended_at - id::time_of(delivery.id)).to_std().unwrap_or_default();
                let wait = (age / 10).clamp(Duration::from_secs(1), Duration::from_secs(60));
                Next::Retry { at: ended_at + wait, attempts_spent }
            }
            _ => match self.settings.schedules.verdict(&endpoint.dialect, attempts_spent, attempt) {
                Verdict::Delivered => Next::Delivered,
                Verdict::RetryAfter(delay) => {
                    Next::Retry { at: ended_at + delay, attempts_spent: attempts_spent.saturating_add(1) }
                }
                Verdict::Exhausted => Next::Failed(Reason::AttemptsExhausted),
                Verdict::Gone => Next::Failed(Reason::EndpointGone),
            },
        }
    }

    /// If this fails, the endpoint's next answer tries again.
    async fn pause_gone(&self, endpoint: &Endpoint) {
        let db = self.db.share(Share::Background);
        let pause = routes::pause_gone(&db, endpoint.account_id, endpoint.webhook_id, endpoint.updated_at);
        if let Err(error) = within(PAUSE_TIMEOUT, pause).await {
            self.reporter.database_failed("pause a webhook", &error);
        }
    }
}

fn feedback(attempt: &Attempt) -> Feedback {
    let Some(response) = &attempt.reply else {
        return match attempt.error_kind() {
            Some(ErrorKind::Timeout) => Feedback::Overloaded,
            Some(ErrorKind::BadTemplate) => Feedback::Rejected,
            _ => Feedback::Unreachable,
        };
    };
    match response.status {
        200..300 if !response.is_challenge => Feedback::Accepted,
        429 => {
            let asked = response.asked_wait(attempt.ended_at());
            Feedback::TooManyRequests { rest: asked.unwrap_or(DEFAULT_REST).min(LONGEST_REST) }
        }
        502..=504 => Feedback::Overloaded,
        _ => Feedback::Rejected,
    }
}

/// Says how long the slot stays taken after a request that failed without an answer.
fn cooldown_after(attempt: &Attempt) -> Option<Duration> {
    match attempt.error_kind() {
        Some(ErrorKind::BadTemplate) => None,
        Some(kind) if kind.is_our_fault() => Some(COOLDOWN_AFTER_OUR_FAULT),
        Some(kind) if kind != ErrorKind::Timeout && attempt.reply.is_none() => Some(COOLDOWN_AFTER_NO_ANSWER),
        _ => None,
    }
}
