//! A delivery has one body, which holds the published payload and equals pixhook's record of it.

use std::collections::HashSet;

use uuid::Uuid;

use super::evidence::Evidence;
use crate::records::Status;
use crate::webhooks::FILE_DIALECT;

pub fn altered(evidence: &Evidence) -> Vec<String> {
    evidence.breaking(|delivery, visits| {
        let number = evidence.number_of(delivery.event_id);
        visits.iter().any(|visit| visit.body_hash != visits[0].body_hash || !visit.is_intact || visit.number != number)
    })
}

/// It compares every stored body, and those that the operator read through the API. Only an erasure may remove one.
pub fn misrecorded(evidence: &Evidence) -> Vec<String> {
    let Evidence { records, acts, index, .. } = evidence;
    let stored = records.bodies.iter().map(|(id, hash)| ("is stored with", *id, Some(*hash)));
    let shown = acts.shown_bodies.iter().map(|(id, hash)| ("was shown by the API with", *id, *hash));
    let is_erased =
        |id: Uuid| records.deliveries.get(&id).is_some_and(|one| evidence.erasure_of(one.event_id).is_some());

    let mut breaches = Vec::new();
    for (how, id, recorded) in stored.chain(shown) {
        match recorded {
            None if !is_erased(id) => breaches.push(format!("delivery {id} {how} no body")),
            Some(hash) if evidence.visits_of(id).iter().any(|visit| visit.body_hash != hash) => {
                breaches.push(format!("delivery {id} {how} another body than its receiver got"));
            }
            _ => {}
        }
    }

    let with_body: HashSet<Uuid> = records.bodies.iter().map(|(id, _)| *id).collect();
    for delivery in records.deliveries.values().filter(|delivery| delivery.status == Status::Delivered) {
        let is_from_file = index.webhooks.get(&delivery.webhook_id).is_some_and(|one| one.dialect == FILE_DIALECT);
        if is_from_file && !with_body.contains(&delivery.id) && !is_erased(delivery.id) {
            breaches.push(format!("delivery {} is in a dialect from a file, and has no stored body", delivery.id));
        }
    }
    breaches
}
