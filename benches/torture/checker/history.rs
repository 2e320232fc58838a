//! What stays of an event in the archive and the feed, and what must go with an erasure.

use super::evidence::Evidence;
use crate::receiver::hash;

const ERASED_PAYLOAD: &[u8] = b"{}";

pub fn erasure_faults(evidence: &Evidence) -> Vec<String> {
    let mut breaches = Vec::new();
    for erasure in &evidence.acts.erasures {
        let payer = erasure.payer;
        breaches.extend(erasure.traces.iter().map(|place| format!("{payer} was in {place} when its erasure was done")));
    }
    for (payer, place) in &evidence.leftovers {
        breaches.push(format!("{payer} is in {place} at the end"));
    }
    for (id, event) in &evidence.records.events {
        match (event.is_erased, evidence.erasure_of(*id)) {
            (true, None) => breaches.push(format!("event {id} is marked as erased, and its payer was not erased")),
            (false, Some(erasure)) => breaches.push(format!("event {id} of {} is not marked as erased", erasure.payer)),
            _ => {}
        }
    }
    breaches
}

/// Only the restore brings back events that were archived, and may have them archived again.
pub fn archive_faults(evidence: &Evidence) -> Vec<String> {
    let Evidence { accounts, records, index, drills, .. } = evidence;
    let mut breaches = Vec::new();
    if !records.events.values().any(|event| event.is_archived) {
        breaches.push("nothing was archived".to_owned());
    }
    for (id, published) in &index.events {
        let Some(event) = records.events.get(id).filter(|event| event.is_archived) else { continue };
        let payload = match evidence.erasure_of(*id) {
            Some(_) => Some(hash(ERASED_PAYLOAD)),
            None => accounts.script.payload(published.number).ok().map(|payload| hash(payload.as_slice())),
        };
        if event.archived_payload_hash != payload || event.account_id != accounts.of(published.number).id {
            breaches.push(format!("the archive has event {id} with another payload or account"));
        }
    }
    for (id, begun_at) in &records.archived_twice {
        if *begun_at < drills.undone.end {
            breaches.push(format!("event {id} was archived again at {begun_at}, before any restore"));
        }
    }
    breaches
}

/// A 410 is allowed once, for the restore. The reader then starts again, and must get all that is not archived.
pub fn feed_faults(evidence: &Evidence) -> Vec<String> {
    let Evidence { records, reader, drills, .. } = evidence;
    let mut breaches = Vec::new();
    for (id, event) in records.events.iter().filter(|(_, event)| event.account_id == reader.account_id) {
        let was_read_before_it_left = !event.is_in_database && reader.seen_before_gone.contains(id);
        // The last erasure comes after the reader has finished, and so excuses nothing.
        let was_erased = evidence.erasure_of(*id).is_some_and(|erasure| erasure.during.start < drills.undone.start);
        if !reader.seen.contains(id) && !was_read_before_it_left && !event.is_retracted && !was_erased {
            breaches.push(format!("event {id} is stored, and the feed did not give it"));
        }
    }
    for id in &reader.given_twice {
        breaches.push(format!("the feed gave event {id} twice"));
    }
    for (earlier_ones, at) in reader.gone_at.iter().enumerate() {
        if earlier_ones > 0 || *at < drills.undone.end {
            breaches.push(format!("the feed answered 410 at {at}, with no restore to explain it"));
        }
    }
    breaches
}
