//! All that a run has left, and the questions that several rules ask of it.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use uuid::Uuid;

use crate::accounts::Accounts;
use crate::acts::{Acts, Erasure, Replay, Time, Withdrawal, Withdrawing};
use crate::drills::Findings;
use crate::faults::{Fault, Kind};
use crate::options::RETRY_DELAYS;
use crate::publishers::Acknowledgement;
use crate::reader::Reader;
use crate::receiver::{Visit, Visits};
use crate::records::{Delivery, Records, time_of};
use crate::script::Payer;

use crate::webhooks::Webhook;

/// How long a busy node may take to record an attempt that has ended.
pub const RECORDING: Duration = Duration::from_secs(3);
/// A node's times are its estimate of the database's clock, and may be off by this much.
pub const CLOCK_ERROR: Duration = Duration::from_millis(50);

pub struct Evidence {
    pub accounts: Accounts,
    /// These are sorted by their events' numbers.
    pub acknowledgements: Vec<Acknowledgement>,
    pub acts: Acts,
    pub visits: Visits,
    pub records: Records,
    /// Each erased payer stands here with a place that still has its text at the end.
    pub leftovers: Vec<(Payer, String)>,
    pub faults: Vec<Fault>,
    pub reader: Reader,
    pub drills: Findings,
    pub index: Index,
}

pub struct Index {
    pub events: HashMap<Uuid, Published>,
    pub webhooks: HashMap<Uuid, Webhook>,
}

pub struct Published {
    pub number: u64,
    /// When its first acknowledgement came.
    pub at: Time,
}

impl Index {
    pub fn of(accounts: &Accounts, acknowledgements: &[Acknowledgement]) -> Self {
        let mut events = HashMap::with_capacity(acknowledgements.len());
        for Acknowledgement { id, number, at, .. } in acknowledgements {
            events.entry(*id).or_insert(Published { number: *number, at: *at });
        }
        let webhooks = accounts.all.iter().flat_map(|account| &account.webhooks);
        Self { events, webhooks: webhooks.filter_map(|one| Some((*one.id.get()?, one.clone()))).collect() }
    }
}

/// The restore has undone the records of these requests, so the database cannot be held to them.
pub fn forget_undone(visits: &mut Visits, drills: &Findings) {
    visits.retain(|id, visits| {
        visits.retain(|visit| !drills.undone.contains(&visit.at));
        !visits.is_empty() && !drills.undone_deliveries.contains(id)
    });
}

impl Evidence {
    pub fn visits_of(&self, delivery_id: Uuid) -> &[Visit] {
        self.visits.get(&delivery_id).map_or(&[][..], Vec::as_slice)
    }

    pub fn number_of(&self, event_id: Uuid) -> Option<u64> {
        self.index.events.get(&event_id).map(|event| event.number)
    }

    /// The cancellations and retractions whose filters take this delivery.
    pub fn withdrawals_of(&self, delivery: &Delivery) -> impl Iterator<Item = &Withdrawal> {
        self.withdrawals_near(delivery.event_id).filter(move |withdrawal| match withdrawal.kind {
            Withdrawing::Cancellation => withdrawal.period.contains(&delivery.inserted_at),
            Withdrawing::Retraction => withdrawal.period.contains(&time_of(delivery.event_id)),
        })
    }

    pub fn retractions_of(&self, event_id: Uuid) -> impl Iterator<Item = &Withdrawal> {
        let published_at = time_of(event_id);
        self.withdrawals_near(event_id)
            .filter(move |one| one.kind == Withdrawing::Retraction && one.period.contains(&published_at))
    }

    fn withdrawals_near(&self, event_id: Uuid) -> std::slice::Iter<'_, Withdrawal> {
        let account_id = self.number_of(event_id).map(|number| self.accounts.of(number).id);
        account_id.and_then(|id| self.acts.withdrawals.get(&id)).map_or(&[][..], Vec::as_slice).iter()
    }

    pub fn erasure_of(&self, event_id: Uuid) -> Option<&Erasure> {
        let payer = self.accounts.script.payer_of(self.number_of(event_id)?);
        self.acts.erasures.iter().find(|erasure| erasure.payer == payer)
    }

    /// The replays that named this delivery by its id.
    pub fn replays_of(&self, delivery: &Delivery) -> &[Replay] {
        self.acts.replays.get(&delivery.id).map_or(&[][..], Vec::as_slice)
    }

    /// When each bulk replay or catch-up ran that may have queued this delivery again, since it had failed by then.
    pub fn bulk_replays_of(&self, delivery: &Delivery) -> Vec<&Range<Time>> {
        let Some(spent_at) = schedule_spent_at(delivery) else { return Vec::new() };
        let replays = self.acts.bulk_replays.iter().filter(|replay| replay.period.contains(&delivery.inserted_at));
        let catch_up = self.acts.catch_up_of(delivery.webhook_id).map(|catch_up| &catch_up.during);
        replays.map(|replay| &replay.during).chain(catch_up).filter(|during| spent_at < during.end).collect()
    }

    /// Whether a catch-up made this delivery, for an event that is older than its webhook.
    pub fn is_caught_up(&self, delivery: &Delivery) -> bool {
        self.acts.catch_up_of(delivery.webhook_id).is_some_and(|catch_up| {
            let missed = catch_up.since..catch_up.added_during.end + CLOCK_ERROR;
            let while_it_ran = catch_up.during.start - CLOCK_ERROR..catch_up.during.end + CLOCK_ERROR;
            delivery.manual_replay
                && missed.contains(&time_of(delivery.event_id))
                && while_it_ran.contains(&delivery.inserted_at)
        })
    }

    pub fn had_interrupting_fault(&self, during: &Range<Time>) -> bool {
        self.faults.iter().any(|fault| fault.kind.may_interrupt() && overlap(&fault.during, during))
    }

    /// A node cannot stop cleanly while its database is down.
    pub(super) fn bad_exits(&self) -> Vec<String> {
        let crashes = || self.faults.iter().filter(|fault| fault.kind == Kind::Crash);
        let bad = self.faults.iter().filter(|fault| fault.ended_badly);
        let bad = bad.filter(|fault| !crashes().any(|crash| overlap(&crash.during, &fault.during)));
        bad.map(|fault| format!("the node stopped at {} did not exit with 0", fault.during.start)).collect()
    }

    /// The story of each stored delivery that `breaks` a rule.
    pub fn breaking(&self, breaks: impl Fn(&Delivery, &[Visit]) -> bool) -> Vec<String> {
        let breaking = self.records.deliveries.values().filter(|one| breaks(one, self.visits_of(one.id)));
        breaking.map(|delivery| self.story(delivery)).collect()
    }

    pub fn story(&self, delivery: &Delivery) -> String {
        let seen = self.visits_of(delivery.id).iter().map(|visit| format!("{} {}", clock(visit.at), visit.reaction));
        let logged = delivery.attempts.iter().map(|one| format!("{} {}", clock(one.started_at), one.result()));

        let act = |name: &str, during: &Range<Time>| format!("{} to {} {name}", clock(during.start), clock(during.end));
        let mut acts = Vec::from_iter(self.withdrawals_of(delivery).map(|one| act(&one.kind.to_string(), &one.during)));
        acts.extend(self.replays_of(delivery).iter().map(|replay| act("replay", &replay.during)));
        acts.extend(self.bulk_replays_of(delivery).into_iter().map(|during| act("bulk replay", during)));
        acts.extend(self.erasure_of(delivery.event_id).map(|erasure| act("erasure", &erasure.during)));
        acts.sort();

        let [seen, logged, acts] = [seen.collect(), logged.collect(), acts].map(|lines: Vec<String>| lines.join("; "));
        let Delivery { id, status, reason, finished_at, .. } = delivery;
        let reason = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let since = finished_at.map(|at| format!(" since {}", clock(at))).unwrap_or_default();
        format!("delivery {id} is {status}{reason}{since}. Receiver: [{seen}]. Attempts: [{logged}]. Acts: [{acts}]")
    }
}

/// When the last attempt of its first schedule began, if it has had that many failures.
pub fn schedule_spent_at(delivery: &Delivery) -> Option<Time> {
    let mut spent =
        delivery.attempts.iter().filter(|one| !["success", "interrupted", "internal"].contains(&one.result()));
    spent.nth(RETRY_DELAYS.len()).map(|attempt| attempt.started_at)
}

fn overlap(one: &Range<Time>, other: &Range<Time>) -> bool {
    one.start <= other.end && other.start <= one.end
}

fn clock(time: Time) -> impl std::fmt::Display {
    time.format("%H:%M:%S%.3f")
}
