//! The rule of ordered webhooks: no step of a payment is sent while an earlier one is pending.

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use crate::accounts::{STEPS, account_of};
use crate::checker::{Evidence, story};
use crate::records::Delivery;

/// A delivery's first request is compared with the moment at which each earlier step ended in the database.
/// An earlier step's request that arrives late is therefore no breach.
pub fn breaches(evidence: &Evidence) -> Vec<String> {
    let visits = |id: Uuid| evidence.visits.get(&id).map_or(&[][..], Vec::as_slice);
    let mut breaches = Vec::new();
    for (earlier, later) in pairs(evidence) {
        let Some(first_request) = visits(later.id).first() else { continue };
        if earlier.finished_at.is_none_or(|finished_at| first_request.at < finished_at) {
            let [earlier, later] = [earlier, later].map(|one| story(one.id, one, visits(one.id)));
            breaches.push(format!("{later}. The earlier {earlier}"));
        }
    }
    breaches
}

/// Counts the deliveries that had something to wait for, and so could have broken the rule.
pub fn waited(evidence: &Evidence) -> usize {
    let mut waited = BTreeSet::new();
    for (earlier, later) in pairs(evidence) {
        if earlier.finished_at.is_none_or(|finished_at| later.inserted_at < finished_at) {
            waited.insert(later.id);
        }
    }
    waited.len()
}

/// Returns every two deliveries of one payment to one ordered webhook, the earlier step first.
fn pairs(evidence: &Evidence) -> Vec<(&Delivery, &Delivery)> {
    let mut payments: BTreeMap<(Uuid, u64), BTreeMap<u64, &Delivery>> = BTreeMap::new();
    for acknowledgement in &evidence.acknowledgements {
        let number = acknowledgement.number;
        if !account_of(&evidence.accounts, number).is_ordered {
            continue;
        }
        for promised in &acknowledgement.deliveries {
            if let Some(delivery) = evidence.records.deliveries.get(&promised.id) {
                payments.entry((delivery.webhook_id, number / STEPS)).or_default().insert(number, delivery);
            }
        }
    }
    let mut pairs = Vec::new();
    for steps in payments.values() {
        for (number, later) in steps {
            pairs.extend(steps.range(..number).map(|(_, earlier)| (*earlier, *later)));
        }
    }
    pairs
}
