//! Nothing that was cancelled or retracted is sent afterwards.
//!
//! The operator's filters say what an act took. pixhook's own marks would miss a delivery that it had overlooked.

use super::evidence::{CLOCK_ERROR, Evidence};
use crate::acts::{Time, Withdrawal, Withdrawing};
use crate::receiver::Visit;
use crate::records::Delivery;

pub fn sent_afterwards(evidence: &Evidence) -> Vec<String> {
    let mut breaches = evidence.breaking(|delivery, visits| {
        let mut binding = evidence.withdrawals_of(delivery).filter(|one| binds(evidence, one, delivery));
        binding.any(|one| was_sent_after(one, replayed_at(evidence, one, delivery), delivery, visits))
    });
    for (id, event) in &evidence.records.events {
        let is_older = |retraction: &Withdrawal| evidence.index.events[id].at < retraction.during.start;
        if event.is_retracted && evidence.retractions_of(*id).next().is_none() {
            breaches.push(format!("event {id} is marked as retracted, and nobody retracted it"));
        } else if !event.is_retracted && evidence.retractions_of(*id).any(is_older) {
            breaches.push(format!("event {id} was retracted, and is not marked so"));
        }
    }
    breaches
}

/// An act must take what was surely stored before it. A catch-up may give a retracted event no delivery later on.
fn binds(evidence: &Evidence, withdrawal: &Withdrawal, delivery: &Delivery) -> bool {
    evidence.index.events[&delivery.event_id].at < withdrawal.during.start
        && (withdrawal.kind == Withdrawing::Retraction || !evidence.is_caught_up(delivery))
}

/// From when on the operator wanted it sent again. It never wants that of a retracted event.
fn replayed_at(evidence: &Evidence, withdrawal: &Withdrawal, delivery: &Delivery) -> Option<Time> {
    if withdrawal.kind == Withdrawing::Retraction {
        return None;
    }
    let is_later = |end: Time| end > withdrawal.during.start;
    let by_id = evidence.replays_of(delivery).iter().filter(|one| is_later(one.during.end) || !one.was_accepted);
    // These take only a delivery that has spent its schedule, which the cancellation may have found ended.
    let in_bulk = evidence.bulk_replays_of(delivery).into_iter().filter(|during| is_later(during.end));
    by_id.map(|replay| &replay.during).chain(in_bulk).map(|during| during.start).min()
}

fn was_sent_after(withdrawal: &Withdrawal, until: Option<Time>, delivery: &Delivery, visits: &[Visit]) -> bool {
    let (done_at, until) = (withdrawal.during.end, until.unwrap_or(Time::MAX_UTC));
    let (earlier, later) = (..done_at + CLOCK_ERROR, done_at + CLOCK_ERROR..until - CLOCK_ERROR);

    // A node that held the lease may begin its one attempt a little later, and pixhook names those deliveries.
    let begun_later = delivery.attempts.iter().filter(|attempt| later.contains(&attempt.started_at)).count();
    let under_way = delivery.attempts.iter().filter(|attempt| {
        let may_be_open = attempt.result() == "interrupted" || attempt.ended_at() + CLOCK_ERROR >= done_at;
        earlier.contains(&attempt.started_at) && may_be_open
    });
    let was_leased = usize::from(withdrawal.in_flight.contains(&delivery.id));

    // A request that the receiver dropped may be followed by another of the same attempt.
    let is_resent = |place: usize| place > 0 && visits[place - 1].reaction.invites_resending();
    let arrived = (0..visits.len()).filter(|place| (done_at..until).contains(&visits[*place].at) && !is_resent(*place));
    begun_later > was_leased || arrived.count() > under_way.count().max(was_leased)
}
