//! No step of a payment may be sent to an ordered webhook while an earlier one is pending.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::evidence::{Evidence, schedule_spent_at};
use crate::acts::Time;
use crate::records::{Delivery, Status};
use crate::script::STEPS;

/// A delivery's first request is compared with the moment at which each earlier step ended in the database.
/// An earlier step's request that arrives late is therefore no breach.
pub fn breaches(evidence: &Evidence) -> Vec<String> {
    let mut breaches = Vec::new();
    for (earlier, later) in ordered_pairs(evidence) {
        let Some(first_request) = evidence.visits_of(later.id).first() else { continue };
        if first_end(evidence, earlier).is_none_or(|ended_at| first_request.at < ended_at) {
            breaches.push(format!("{}. The earlier {}", evidence.story(later), evidence.story(earlier)));
        }
    }
    breaches
}

/// Counts the deliveries that had something to wait for, and so could have broken the rule.
pub fn waited_for_order(evidence: &Evidence) -> usize {
    let mut waited = BTreeSet::new();
    for (earlier, later) in ordered_pairs(evidence) {
        if first_end(evidence, earlier).is_none_or(|ended_at| later.inserted_at < ended_at) {
            waited.insert(later.id);
        }
    }
    waited.len()
}

/// When a delivery first ended. A replay overwrites `finished_at`, and so does a 2xx that follows a cancellation.
/// This is then the earliest time that its attempts and the operator's acts allow.
fn first_end(evidence: &Evidence, delivery: &Delivery) -> Option<Time> {
    let mut ends = vec![delivery.finished_at?];
    let was_replayed = delivery.manual_replay
        && !(evidence.replays_of(delivery).is_empty() && evidence.bulk_replays_of(delivery).is_empty());
    if was_replayed {
        ends.extend(delivery.attempts.iter().find(|one| one.result() == "success").map(|one| one.started_at));
        ends.extend(schedule_spent_at(delivery));
    }
    if was_replayed || delivery.status == Status::Delivered {
        ends.extend(evidence.withdrawals_of(delivery).map(|withdrawal| withdrawal.during.start));
    }
    ends.into_iter().min()
}

/// Returns every two deliveries of one payment to one ordered webhook, the earlier step first.
fn ordered_pairs(evidence: &Evidence) -> Vec<(&Delivery, &Delivery)> {
    let mut payments: BTreeMap<(Uuid, u64), BTreeMap<u64, &Delivery>> = BTreeMap::new();
    for delivery in evidence.records.deliveries.values() {
        let is_ordered = evidence.index.webhooks.get(&delivery.webhook_id).is_some_and(|webhook| webhook.is_ordered);
        if let (true, Some(number)) = (is_ordered, evidence.number_of(delivery.event_id)) {
            payments.entry((delivery.webhook_id, number / STEPS)).or_default().insert(number, delivery);
        }
    }
    let mut pairs = Vec::new();
    for steps in payments.values() {
        for (number, later) in steps {
            pairs.extend(steps.range(..number).map(|(_, earlier)| (*earlier, *later)));
        }
    }
    // A catch-up may add an earlier step after a later one was published to the new webhook.
    pairs.retain(|(earlier, later)| !evidence.is_caught_up(earlier) || evidence.is_caught_up(later));
    pairs
}
