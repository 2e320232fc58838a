//! A rule that had nothing to check has proved nothing, so that fails the run too.

use uuid::Uuid;

use super::evidence::Evidence;
use super::order::waited_for_order;
use crate::acts::Withdrawing;
use crate::receiver::Reaction;

pub fn gaps(evidence: &Evidence) -> Vec<String> {
    let Evidence { accounts, acts, records, .. } = evidence;
    let deliveries = || records.deliveries.values();
    // A try that was cut off reports no count, and a replay overwrites a reason, so either of the two will do.
    let ended_some = |kind: Withdrawing| {
        let mut cancelled = deliveries().filter(|delivery| delivery.reason.as_deref() == Some("cancelled"));
        acts.all_withdrawals(kind).any(|withdrawal| withdrawal.cancelled > 0)
            || cancelled.any(|delivery| evidence.withdrawals_of(delivery).any(|one| one.kind == kind))
    };
    let was_sent = |id: Uuid| !evidence.visits_of(id).is_empty();
    let had_others_in = |column: &str| acts.columns_with_payers.iter().any(|place| place == column);
    let went_to_callback = deliveries().any(|delivery| {
        let follows = evidence.index.webhooks.get(&delivery.webhook_id).is_some_and(|one| one.follows_callback_url);
        let callback_path = evidence.number_of(delivery.event_id).and_then(|number| accounts.callback_path(number));
        follows && callback_path.is_some() && was_sent(delivery.id)
    });

    let needs = [
        (ended_some(Withdrawing::Cancellation), "no cancellation ended a pending delivery"),
        (ended_some(Withdrawing::Retraction), "no retraction ended a pending delivery"),
        (acts.accepted_replays() > 0, "no delivery was replayed by its id"),
        (acts.bulk_replays.iter().any(|replay| replay.replayed > 0), "no bulk replay queued a delivery"),
        (deliveries().any(|one| evidence.is_caught_up(one) && was_sent(one.id)), "no catch-up sent an event"),
        (acts.erasures.iter().any(|one| one.erased_in_database > 0), "nothing was erased in the database"),
        (acts.erasures.iter().any(|one| one.erased_in_archive > 0), "nothing was erased in the archive"),
        (had_others_in("events.payload"), "the search for texts found no payer in a payload"),
        (had_others_in("delivery_attempts.response_excerpt"), "the search for texts found no payer in a reply"),
        (had_others_in("delivery_attempts.response_headers"), "the search for texts found no payer in a header"),
        (!acts.files_with_last_payer.is_empty(), "the search for texts found no payer in the archive"),
        (records.bodies.iter().any(|(id, _)| was_sent(*id)), "no stored body was compared"),
        (
            acts.shown_bodies.iter().any(|(id, body)| body.is_some() && was_sent(*id)),
            "no body from the API was compared",
        ),
        (waited_for_order(evidence) > 0, "no ordered delivery had to wait"),
        (went_to_callback, "no request went to a callback URL"),
        (
            evidence.visits.values().flatten().any(|visit| visit.reaction == Reaction::RefuseToken),
            "no token was refused",
        ),
    ];
    let unmet = needs.into_iter().filter(|(is_met, _)| !is_met).map(|(_, gap)| gap.to_owned());
    unmet.chain(acts.unfinished.iter().cloned()).collect()
}
