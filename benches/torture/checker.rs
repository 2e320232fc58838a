//! Compares the publishers' acknowledgements, the receivers' logs and the database.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::time::Duration;

use chrono::{DateTime, Utc};
use uuid::Uuid;

use crate::accounts::{Account, STEPS, account_of};
use crate::drills::Findings;
use crate::faults::{Fault, Kind};
use crate::options::{RETRY_DELAYS, TIMEOUT};
use crate::publishers::Acknowledgement;
use crate::reader::Reader;
use crate::receiver::{Reaction, Visit, Visits, hash};
use crate::records::{Attempt, Delivery, Records, Status};

/// How long a busy node may take to record an attempt that has ended.
const RECORDING: Duration = Duration::from_secs(3);

pub struct Evidence {
    pub accounts: Vec<Account>,
    /// These are sorted by their events' numbers.
    pub acknowledgements: Vec<Acknowledgement>,
    pub visits: Visits,
    pub records: Records,
    pub faults: Vec<Fault>,
    pub reader: Reader,
    pub drills: Findings,
}

pub struct Rule {
    pub name: &'static str,
    pub breaches: Vec<String>,
}

pub fn check(evidence: &Evidence) -> Vec<Rule> {
    let rules = [
        ("None lost", evidence.lost()),
        ("One key, one event", evidence.doubled()),
        ("No id with two bodies, or a wrong one", evidence.altered()),
        ("Every repeat explained by a fault", evidence.breaking(|one, visits| evidence.repeats_unduly(one, visits))),
        ("Every request in the attempt log", evidence.breaking(has_unlogged_request)),
        ("Nothing delivered that no receiver accepted", evidence.breaking(is_falsely_delivered)),
        ("Each payment in order", order_breaches(evidence)),
        ("The archive has its events whole, and once", evidence.archive_faults()),
        ("Nothing left pending", evidence.pending()),
        ("SIGTERM ends a node cleanly", evidence.bad_exits()),
        ("The feed has no gap and no repeat", evidence.feed_faults()),
        ("Every node works on after a drill", evidence.drills.stalled_nodes.clone()),
        ("No node is ready on a standby", evidence.drills.ready_on_standby.clone()),
        ("No more sessions than promised", evidence.drills.excess_sessions.clone()),
    ];
    rules.into_iter().map(|(name, breaches)| Rule { name, breaches }).collect()
}

/// The restore has undone the records of these requests, so the database cannot be held to them.
pub fn forget_undone(visits: &mut Visits, drills: &Findings) {
    visits.retain(|id, visits| {
        visits.retain(|visit| !drills.undone.contains(&visit.at));
        !visits.is_empty() && !drills.undone_deliveries.contains(id)
    });
}

/// Requests that came after one which the receiver had accepted.
pub fn repeats(visits: &[Visit]) -> usize {
    visits.iter().rev().skip(1).filter(|visit| visit.reaction.accepts()).count()
}

impl Evidence {
    fn lost(&self) -> Vec<String> {
        let mut breaches = self.breaking(was_given_up_early);
        for Acknowledgement { number, id, deliveries } in &self.acknowledgements {
            let subscribed = account_of(&self.accounts, *number).webhooks.iter().map(|(webhook_id, _)| *webhook_id);
            let promised: BTreeSet<Uuid> = deliveries.iter().map(|promised| promised.webhook_id).collect();
            if promised.len() != deliveries.len() || promised != subscribed.collect() {
                breaches.push(format!("event {id} was not given one delivery for each webhook"));
            }
            if !self.records.events.contains_key(id) {
                breaches.push(format!("event {id} was acknowledged and is not stored"));
            }
            for promised in deliveries {
                let stored = self.records.deliveries.get(&promised.id);
                if stored.is_none_or(|stored| (stored.event_id, stored.webhook_id) != (*id, promised.webhook_id)) {
                    breaches.push(format!("delivery {} was acknowledged and is not stored", promised.id));
                }
            }
        }
        breaches
    }

    /// Publishers insist until they are answered, so they know of every event and delivery that may exist.
    fn doubled(&self) -> Vec<String> {
        let mut known = HashSet::new();
        for Acknowledgement { id, deliveries, .. } in &self.acknowledgements {
            known.extend(deliveries.iter().map(|promised| promised.id).chain([*id]));
        }
        let changed = self.acknowledgements.array_windows().filter(|[one, next]| {
            let deliveries = |of| BTreeSet::from_iter(of);
            one.number == next.number
                && (one.id, deliveries(&one.deliveries)) != (next.id, deliveries(&next.deliveries))
        });
        let changed =
            changed.map(|[one, _]| format!("event number {} was acknowledged with different ids", one.number));
        let seen = self.records.events.keys().chain(self.records.deliveries.keys()).chain(self.visits.keys());
        let unknown = seen.filter(|id| !known.contains(*id));
        changed.chain(unknown.map(|id| format!("{id} was stored or sent, and never acknowledged"))).collect()
    }

    fn altered(&self) -> Vec<String> {
        let numbers: HashMap<Uuid, u64> = self.acknowledgements.iter().map(|one| (one.id, one.number)).collect();
        let paths: HashMap<Uuid, String> = self.accounts.iter().flat_map(|account| account.webhooks.clone()).collect();
        self.breaking(|delivery, visits| {
            visits.iter().any(|visit| {
                visit.body_hash != visits[0].body_hash
                    || !visit.is_intact
                    || visit.number.as_ref() != numbers.get(&delivery.event_id)
                    || Some(visit.path_hash) != paths.get(&delivery.webhook_id).map(hash)
            })
        })
    }

    /// A receiver's own failure explains the request after it. One after an accepted request needs an attempt
    /// that a fault interrupted, or that ran its whole time-out although the receiver had not hung. A node that
    /// wakes after losing its lease replaces `interrupted` with the result that it saw, so that counts too. Its
    /// request may even come after the one that took over.
    fn repeats_unduly(&self, delivery: &Delivery, visits: &[Visit]) -> bool {
        let during = |attempt: &Attempt| attempt.started_at - RECORDING..attempt.started_at + TIMEOUT + RECORDING;
        let interrupted = || delivery.attempts.iter().filter(|attempt| attempt.result() == "interrupted");
        let timed_out = delivery.attempts.iter().filter(|attempt| {
            attempt.result() == "timeout" && Duration::from_millis(attempt.duration_ms as u64) >= TIMEOUT.mul_f64(0.99)
        });
        let recorded_late = delivery.attempts.windows(2).filter(|pair| {
            let (attempt, next) = (&pair[0], &pair[1]);
            let usual_gap = if attempt.result() == "timeout" { TIMEOUT + RECORDING } else { TIMEOUT };
            let lease_ran_out = next.started_at >= attempt.started_at + usual_gap;
            attempt.result() != "interrupted" && lease_ran_out && self.had_interrupting_fault(&during(attempt))
        });
        let unfinished = (interrupted().count() + timed_out.count()).saturating_sub(count(visits, Reaction::Hang));
        let excuses = unfinished + recorded_late.count();
        repeats(visits) > excuses || !interrupted().all(|attempt| self.had_interrupting_fault(&during(attempt)))
    }

    /// Only the restore brings back events that were archived, and may have them archived again.
    fn archive_faults(&self) -> Vec<String> {
        let mut breaches = Vec::new();
        if !self.records.events.values().any(|event| event.is_archived) {
            breaches.push("nothing was archived".to_owned());
        }
        for Acknowledgement { number, id, .. } in &self.acknowledgements {
            let Some(event) = self.records.events.get(id).filter(|event| event.is_archived) else { continue };
            if event.archived_number != Some(*number) || event.account_id != account_of(&self.accounts, *number).id {
                breaches.push(format!("the archive has event {id} with another payload or account"));
            }
        }
        for (id, written_at) in &self.records.archived_twice {
            if *written_at < self.drills.undone.end {
                breaches.push(format!("event {id} was archived again at {written_at}, before any restore"));
            }
        }
        breaches
    }

    fn pending(&self) -> Vec<String> {
        let queued = self.records.queued.iter().map(|id| format!("delivery {id} is still in the queue"));
        self.breaking(|delivery, _| delivery.status == Status::Pending).into_iter().chain(queued).collect()
    }

    /// A node cannot stop cleanly while its database is down.
    fn bad_exits(&self) -> Vec<String> {
        let crashes = || self.faults.iter().filter(|fault| fault.kind == Kind::Crash);
        let bad = self.faults.iter().filter(|fault| fault.ended_badly);
        let bad = bad.filter(|fault| !crashes().any(|crash| overlap(&crash.during, &fault.during)));
        bad.map(|fault| format!("the node stopped at {} did not exit with 0", fault.during.start)).collect()
    }

    /// A 410 is allowed once, for the restore. The reader then starts again, and must get all that is not archived.
    fn feed_faults(&self) -> Vec<String> {
        let mut breaches = Vec::new();
        for (id, event) in &self.records.events {
            let was_read_before_it_left = !event.is_in_database && self.reader.seen_before_gone.contains(id);
            if event.account_id == self.reader.account_id && !self.reader.seen.contains(id) && !was_read_before_it_left
            {
                breaches.push(format!("event {id} is stored, and the feed did not give it"));
            }
        }
        for id in &self.reader.given_twice {
            breaches.push(format!("the feed gave event {id} twice"));
        }
        for (earlier_ones, at) in self.reader.gone_at.iter().enumerate() {
            if earlier_ones > 0 || *at < self.drills.undone.end {
                breaches.push(format!("the feed answered 410 at {at}, with no restore to explain it"));
            }
        }
        breaches
    }

    fn had_interrupting_fault(&self, during: &Range<DateTime<Utc>>) -> bool {
        self.faults.iter().any(|fault| fault.kind.may_interrupt() && overlap(&fault.during, during))
    }

    /// The story of each stored delivery that `breaks` a rule.
    fn breaking(&self, breaks: impl Fn(&Delivery, &[Visit]) -> bool) -> Vec<String> {
        let stories = self.records.deliveries.iter().filter_map(|(id, delivery)| {
            let visits = self.visits.get(id).map_or(&[][..], Vec::as_slice);
            breaks(delivery, visits).then(|| story(*id, delivery, visits))
        });
        stories.collect()
    }
}

/// The only way to end unaccepted is to spend the whole schedule.
fn was_given_up_early(delivery: &Delivery, _: &[Visit]) -> bool {
    let spent = delivery.attempts.iter().filter(|one| !["success", "interrupted", "internal"].contains(&one.result()));
    let is_exhausted = delivery.reason.as_deref() == Some("attempts_exhausted") && spent.count() > RETRY_DELAYS.len();
    ![Status::Pending, Status::Delivered].contains(&delivery.status) && !is_exhausted
}

/// An attempt whose connection is dropped sends once more, so a drop may leave no line of its own.
fn has_unlogged_request(delivery: &Delivery, visits: &[Visit]) -> bool {
    visits.len() > delivery.attempts.len() + count(visits, Reaction::Drop)
}

fn is_falsely_delivered(delivery: &Delivery, visits: &[Visit]) -> bool {
    delivery.status == Status::Delivered && !visits.iter().any(|visit| visit.reaction.accepts())
}

fn count(visits: &[Visit], reaction: Reaction) -> usize {
    visits.iter().filter(|visit| visit.reaction == reaction).count()
}

fn overlap(one: &Range<DateTime<Utc>>, other: &Range<DateTime<Utc>>) -> bool {
    one.start <= other.end && other.start <= one.end
}

fn story(id: Uuid, delivery: &Delivery, visits: &[Visit]) -> String {
    const CLOCK: &str = "%H:%M:%S%.3f";
    let seen = visits.iter().map(|visit| format!("{} {}", visit.at.format(CLOCK), visit.reaction));
    let logged = delivery.attempts.iter().map(|one| format!("{} {}", one.started_at.format(CLOCK), one.result()));
    let (seen, logged) = (seen.collect::<Vec<_>>().join("; "), logged.collect::<Vec<_>>().join("; "));
    format!("delivery {id} is {}. Receiver: [{seen}]. Attempts: [{logged}]", delivery.status)
}

/// No step of a payment may be sent to an ordered webhook while an earlier one is pending.
///
/// A delivery's first request is compared with the moment at which each earlier step ended in the database.
/// An earlier step's request that arrives late is therefore no breach.
fn order_breaches(evidence: &Evidence) -> Vec<String> {
    let visits = |id: Uuid| evidence.visits.get(&id).map_or(&[][..], Vec::as_slice);
    let mut breaches = Vec::new();
    for (earlier, later) in ordered_pairs(evidence) {
        let Some(first_request) = visits(later.id).first() else { continue };
        if earlier.finished_at.is_none_or(|finished_at| first_request.at < finished_at) {
            let [earlier, later] = [earlier, later].map(|one| story(one.id, one, visits(one.id)));
            breaches.push(format!("{later}. The earlier {earlier}"));
        }
    }
    breaches
}

/// Counts the deliveries that had something to wait for, and so could have broken the rule.
pub fn waited_for_order(evidence: &Evidence) -> usize {
    let mut waited = BTreeSet::new();
    for (earlier, later) in ordered_pairs(evidence) {
        if earlier.finished_at.is_none_or(|finished_at| later.inserted_at < finished_at) {
            waited.insert(later.id);
        }
    }
    waited.len()
}

/// Returns every two deliveries of one payment to one ordered webhook, the earlier step first.
fn ordered_pairs(evidence: &Evidence) -> Vec<(&Delivery, &Delivery)> {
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
