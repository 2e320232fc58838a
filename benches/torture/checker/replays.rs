//! A replay or a catch-up sends what it should, unless another act has taken that.

use std::collections::HashSet;

use uuid::Uuid;

use super::evidence::{CLOCK_ERROR, Evidence, RECORDING};
use crate::faults::Kind;
use crate::records::{Delivery, time_of};
use crate::script::type_of;

pub fn not_carried_out(evidence: &Evidence) -> Vec<String> {
    let mut breaches = evidence.breaking(|delivery, _| {
        (was_not_sent_again(evidence, delivery) || was_passed_over(evidence, delivery))
            && evidence.withdrawals_of(delivery).next().is_none()
            && !is_erased_among_faults(evidence, delivery.event_id)
    });
    breaches.extend(not_caught_up(evidence));
    breaches
}

fn was_not_sent_again(evidence: &Evidence, delivery: &Delivery) -> bool {
    let mut accepted = evidence.replays_of(delivery).iter().filter(|replay| replay.was_accepted);
    accepted.any(|replay| delivery.attempts.iter().all(|one| one.started_at + CLOCK_ERROR < replay.during.start))
}

/// It had failed before a bulk replay of its period was asked for, and has not moved since.
fn was_passed_over(evidence: &Evidence, delivery: &Delivery) -> bool {
    let (Some("attempts_exhausted"), Some(failed_at)) = (delivery.reason.as_deref(), delivery.finished_at) else {
        return false;
    };
    // A node that froze while it recorded the failure has committed that much later.
    let recording = failed_at..failed_at + RECORDING;
    let freezes = evidence.faults.iter().filter(|fault| matches!(fault.kind, Kind::Freeze | Kind::LongFreeze));
    let thaws = freezes.filter(|freeze| recording.contains(&freeze.during.start)).map(|freeze| freeze.during.end);
    let recorded_by = thaws.max().unwrap_or(failed_at) + RECORDING;
    let mut replays = evidence.acts.bulk_replays.iter();
    replays.any(|replay| replay.period.contains(&delivery.inserted_at) && recorded_by < replay.during.start)
}

fn not_caught_up(evidence: &Evidence) -> Vec<String> {
    let Evidence { accounts, acts, records, index, .. } = evidence;
    let to_late_webhooks = records.deliveries.values().filter(|one| acts.catch_up_of(one.webhook_id).is_some());
    let reached: HashSet<Uuid> = to_late_webhooks.map(|delivery| delivery.event_id).collect();

    let missed = index.events.iter().filter(|(id, event)| {
        let webhook = &accounts.of(event.number).webhooks[0];
        let Some(catch_up) = webhook.id.get().and_then(|webhook_id| acts.catch_up_of(*webhook_id)) else {
            return false;
        };
        let is_due =
            webhook.takes(type_of(event.number)) && catch_up.since <= time_of(**id) && event.at < catch_up.during.start;
        let is_withdrawn =
            evidence.retractions_of(**id).any(|retraction| retraction.during.start < catch_up.during.end)
                || evidence.erasure_of(**id).is_some_and(|erasure| erasure.during.start < catch_up.during.end);
        is_due && !is_withdrawn && !reached.contains(*id)
    });
    missed.map(|(id, _)| format!("the catch-up gave event {id} no delivery")).collect()
}

/// The last erasure comes after the drills, when every replay has long ended.
fn is_erased_among_faults(evidence: &Evidence, event_id: Uuid) -> bool {
    evidence.erasure_of(event_id).is_some_and(|erasure| erasure.during.start < evidence.drills.undone.start)
}
