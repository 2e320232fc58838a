//! What a publisher was told is stored, once, and comes to a proper end.

use std::collections::{BTreeSet, HashSet};

use uuid::Uuid;

use super::evidence::{CLOCK_ERROR, Evidence, schedule_spent_at};
use crate::acts::Time;
use crate::publishers::Acknowledgement;
use crate::records::{Delivery, Status, time_of};
use crate::script::type_of;

pub fn lost(evidence: &Evidence) -> Vec<String> {
    let mut breaches = evidence.breaking(|delivery, _| was_given_up_early(evidence, delivery));
    for acknowledgement @ Acknowledgement { id, deliveries, .. } in &evidence.acknowledgements {
        if !has_right_webhooks(evidence, acknowledgement) {
            breaches.push(format!("event {id} was not given one delivery for each webhook that takes it"));
        }
        if !evidence.records.events.contains_key(id) {
            breaches.push(format!("event {id} was acknowledged and is not stored"));
        }
        for promised in deliveries {
            let stored = evidence.records.deliveries.get(&promised.id);
            if stored.is_none_or(|stored| (stored.event_id, stored.webhook_id) != (*id, promised.webhook_id)) {
                breaches.push(format!("delivery {} was acknowledged and is not stored", promised.id));
            }
        }
    }
    breaches
}

fn has_right_webhooks(evidence: &Evidence, Acknowledgement { id, number, deliveries, .. }: &Acknowledgement) -> bool {
    let promised: BTreeSet<Uuid> = deliveries.iter().map(|promised| promised.webhook_id).collect();
    let takers = evidence.accounts.of(*number).webhooks.iter().filter(|webhook| webhook.takes(type_of(*number)));
    let takers: BTreeSet<Uuid> = takers.filter_map(|webhook| webhook.id.get().copied()).collect();
    // Only a late webhook may be left out, and only of an event that came before it.
    let came_later = |webhook_id: &Uuid| {
        evidence.acts.catch_up_of(*webhook_id).is_some_and(|late| time_of(*id) < late.added_during.end + CLOCK_ERROR)
    };
    promised.len() == deliveries.len() && promised.is_subset(&takers) && takers.difference(&promised).all(came_later)
}

/// A delivery may end unaccepted only by spending its whole schedule, or by an act that takes it.
fn was_given_up_early(evidence: &Evidence, delivery: &Delivery) -> bool {
    let ended_after = |asked_at: Time| delivery.finished_at.is_some_and(|at| at >= asked_at);
    let erasure = || evidence.erasure_of(delivery.event_id).filter(|erasure| ended_after(erasure.during.start));
    let is_explained = match (delivery.status, delivery.reason.as_deref()) {
        (Status::Pending | Status::Delivered, _) => true,
        (_, Some("attempts_exhausted")) => schedule_spent_at(delivery).is_some(),
        // One whose last attempt fails while an erasure is about to end it counts as cancelled too.
        (_, Some("cancelled")) => {
            evidence.withdrawals_of(delivery).any(|withdrawal| ended_after(withdrawal.during.start))
                || (erasure().is_some_and(|erasure| erasure.payer.is_erased_now())
                    && schedule_spent_at(delivery).is_some())
        }
        // An erasure that waits still ends one that a replay queued at the last moment.
        (_, Some("erased")) => erasure().is_some_and(|erasure| erasure.payer.is_erased_now() || delivery.manual_replay),
        _ => false,
    };
    !is_explained
}

/// Publishers insist until they are answered, so they know of every event, and of every delivery but a catch-up's.
pub fn doubled(evidence: &Evidence) -> Vec<String> {
    let Evidence { acknowledgements, records, visits, .. } = evidence;
    let (mut breaches, mut caught_up, mut late_pairs) = (Vec::new(), HashSet::new(), HashSet::new());
    for delivery in records.deliveries.values().filter(|one| evidence.acts.catch_up_of(one.webhook_id).is_some()) {
        if !late_pairs.insert((delivery.event_id, delivery.webhook_id)) {
            breaches.push(format!("event {} has two deliveries for a webhook that caught up", delivery.event_id));
        }
        if evidence.is_caught_up(delivery) {
            caught_up.insert(delivery.id);
        }
    }

    // A repeated publish also lists a delivery that a catch-up has made since.
    let first_ids = |of| first_ids(of, &caught_up);
    for [one, next] in acknowledgements.array_windows() {
        if one.number == next.number && first_ids(one) != first_ids(next) {
            breaches.push(format!("event number {} was acknowledged with different ids", one.number));
        }
    }

    let mut known = caught_up;
    for Acknowledgement { id, deliveries, .. } in acknowledgements {
        known.extend(deliveries.iter().map(|promised| promised.id).chain([*id]));
    }
    let seen = records.events.keys().chain(records.deliveries.keys()).chain(visits.keys());
    let unknown = seen.filter(|id| !known.contains(*id));
    breaches.extend(unknown.map(|id| format!("{id} was stored or sent, and never acknowledged")));
    breaches
}

fn first_ids(acknowledgement: &Acknowledgement, caught_up: &HashSet<Uuid>) -> (Uuid, BTreeSet<(Uuid, Uuid)>) {
    let deliveries = acknowledgement.deliveries.iter().filter(|promised| !caught_up.contains(&promised.id));
    (acknowledgement.id, deliveries.map(|promised| (promised.id, promised.webhook_id)).collect())
}

pub fn pending(evidence: &Evidence) -> Vec<String> {
    let queued = evidence.records.queued.iter().map(|id| format!("delivery {id} is still in the queue"));
    evidence.breaking(|delivery, _| delivery.status == Status::Pending).into_iter().chain(queued).collect()
}
