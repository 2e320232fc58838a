//! Each request goes to the right place, is on record, and is repeated only for a reason.

use std::time::Duration;

use super::evidence::{Evidence, RECORDING};
use crate::options::TIMEOUT;
use crate::receiver::{Reaction, Visit};
use crate::records::{Attempt, Delivery, Status};

pub fn misdirected(evidence: &Evidence) -> Vec<String> {
    let Evidence { accounts, index, .. } = evidence;
    evidence.breaking(|delivery, visits| {
        let callback_path = evidence.number_of(delivery.event_id).and_then(|number| accounts.callback_path(number));
        let right = index.webhooks.get(&delivery.webhook_id).map(|one| one.envelope(accounts.hosts, callback_path));
        visits.iter().any(|visit| Some(visit.envelope_hash) != right)
    })
}

pub fn repeated(evidence: &Evidence) -> Vec<String> {
    evidence.breaking(|delivery, visits| repeats_unduly(evidence, delivery, visits))
}

/// Requests that came after one which the receiver had accepted.
pub fn repeats(visits: &[Visit]) -> usize {
    visits.iter().rev().skip(1).filter(|visit| visit.reaction.accepts()).count()
}

/// A receiver's own failure explains the request after it. One after an accepted request needs a replay by id, an
/// attempt that a fault interrupted, or one that ran its whole time-out although the receiver had not hung. A node that
/// wakes after losing its lease replaces `interrupted` with the result that it saw, so that counts too. Its
/// request may even come after the one that took over.
fn repeats_unduly(evidence: &Evidence, delivery: &Delivery, visits: &[Visit]) -> bool {
    let met_a_fault = |attempt: &Attempt| {
        evidence.had_interrupting_fault(&(attempt.started_at - RECORDING..attempt.started_at + TIMEOUT + RECORDING))
    };
    let replays = evidence.replays_of(delivery);
    let interrupted = || delivery.attempts.iter().filter(|attempt| attempt.result() == "interrupted");
    let timed_out = delivery.attempts.iter().filter(|attempt| {
        attempt.result() == "timeout" && Duration::from_millis(attempt.duration_ms as u64) >= TIMEOUT.mul_f64(0.99)
    });
    let recorded_late = delivery.attempts.array_windows().filter(|[attempt, next]| {
        let usual_gap = if attempt.result() == "timeout" { TIMEOUT + RECORDING } else { TIMEOUT };
        // The wait for a replay is no lease's, and that replay is counted already.
        let was_replayed = replays.iter().any(|one| (attempt.started_at..next.started_at).contains(&one.during.start));
        let lease_ran_out = next.started_at >= attempt.started_at + usual_gap && !was_replayed;
        attempt.result() != "interrupted" && lease_ran_out && met_a_fault(attempt)
    });
    let hangs = visits.iter().filter(|visit| visit.reaction == Reaction::Hang).count();
    let unfinished = (interrupted().count() + timed_out.count()).saturating_sub(hangs);
    repeats(visits) > unfinished + recorded_late.count() + replays.len() || !interrupted().all(met_a_fault)
}

/// An attempt sends once more after a dropped connection or a refused token, so those may leave no line of their own.
/// One that got no token has sent nothing else.
pub fn unlogged(evidence: &Evidence) -> Vec<String> {
    evidence.breaking(|delivery, visits| {
        let needing_a_line = visits.iter().filter(|visit| !visit.reaction.invites_resending());
        needing_a_line.count() > delivery.attempts.iter().filter(|attempt| attempt.result() != "oauth2").count()
    })
}

pub fn falsely_delivered(evidence: &Evidence) -> Vec<String> {
    evidence.breaking(|delivery, visits| {
        delivery.status == Status::Delivered && !visits.iter().any(|visit| visit.reaction.accepts())
    })
}
