//! The run's figures and the checker's verdict, as Markdown.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;

use indicatif::HumanCount;

use crate::acts::Withdrawing;
use crate::checker::{self, Evidence, Rule, repeats, waited_for_order};
use crate::faults::Kind;
use crate::options::Options;
use crate::records::{Event, Status};
use crate::rig::progress;

const EXAMPLES: usize = 3;

pub fn print(options: &Options, evidence: &Evidence, rules: &[Rule]) {
    progress::print(format!("| | Seed {} |\n| --- | --- |", options.seed));
    for (name, figure) in figures(evidence) {
        progress::print(format!("| {name} | {} |", grouped(figure)));
    }
    for (name, figure) in breaches(rules) {
        progress::print(format!("| **{name}** | **{}** |", grouped(figure)));
    }
    progress::print("");
    details(evidence).iter().for_each(|(name, detail)| progress::print(format!("- {name}: {detail}")));

    progress::print("\n| Rule | Result |\n| --- | --- |");
    for Rule { name, breaches } in rules {
        let result = if breaches.is_empty() { "held".to_owned() } else { format!("**broken**: {}", breaches.len()) };
        progress::print(format!("| {name} | {result} |"));
    }
    let broken: Vec<&Rule> = rules.iter().filter(|rule| !rule.breaches.is_empty()).collect();
    for Rule { name, breaches } in &broken {
        progress::print(format!("\n{name}:"));
        breaches.iter().take(EXAMPLES).for_each(|breach| progress::print(format!("- {breach}")));
    }
    if !broken.is_empty() {
        progress::print("\nFaults:");
        for fault in &evidence.faults {
            let [start, end] = [fault.during.start, fault.during.end].map(|time| time.format("%H:%M:%S%.3f"));
            progress::print(format!("- {start} to {end}: {}", fault.kind));
        }
    }
}

/// These and [`breaches`] are the rows of the table in `docs/guarantees.md`.
fn figures(evidence: &Evidence) -> Vec<(&'static str, usize)> {
    let Evidence { records, acts, .. } = evidence;
    let deliveries = || records.deliveries.values();
    let events = |wanted: fn(&Event) -> bool| records.events.values().filter(|event| wanted(event)).count();
    let faults = |kinds: &[Kind]| evidence.faults.iter().filter(|fault| kinds.contains(&fault.kind)).count();
    let failed = |reason: &str| deliveries().filter(|delivery| delivery.reason.as_deref() == Some(reason)).count();
    let interrupted = deliveries().flat_map(|one| &one.attempts).filter(|attempt| attempt.result() == "interrupted");
    let shown = acts.shown_bodies.iter().filter(|(_, body)| body.is_some()).map(|(id, _)| *id);
    let recorded: HashSet<_> = records.bodies.iter().map(|(id, _)| *id).chain(shown).collect();
    vec![
        ("Events", records.events.len()),
        ("Nodes killed", faults(&[Kind::Kill])),
        ("Nodes frozen", faults(&[Kind::Freeze, Kind::LongFreeze])),
        ("Nodes restarted", faults(&[Kind::Restart])),
        ("PostgreSQL crashes", faults(&[Kind::Crash])),
        ("Attempts interrupted", interrupted.count()),
        ("Deliveries that ended `delivered`", deliveries().filter(|one| one.status == Status::Delivered).count()),
        ("Deliveries that ended `failed`, with their whole schedule spent", failed("attempts_exhausted")),
        ("Deliveries that ended `failed`, as cancelled", failed("cancelled")),
        ("Events retracted", events(|event| event.is_retracted)),
        ("Events erased", events(|event| event.is_erased)),
        ("Replays by id", acts.accepted_replays()),
        ("Deliveries replayed in bulk", acts.bulk_replays.iter().map(|replay| replay.replayed as usize).sum()),
        ("Deliveries made by a catch-up", deliveries().filter(|one| evidence.is_caught_up(one)).count()),
        ("Ordered deliveries that had to wait for an earlier step", waited_for_order(evidence)),
        ("Events read back from the archive", events(|event| event.is_archived)),
        ("Bodies compared with their records", recorded.iter().filter(|id| evidence.visits.contains_key(*id)).count()),
        ("Repeats, each explained by a fault or a replay", evidence.visits.values().map(|all| repeats(all)).sum()),
    ]
}

fn breaches(rules: &[Rule]) -> [(&'static str, usize); 5] {
    let of = |name: &str| rules.iter().filter(|rule| rule.name == name).map(|rule| rule.breaches.len()).sum::<usize>();
    [
        ("Lost or altered", of(checker::NONE_LOST) + of(checker::NONE_ALTERED)),
        ("Out of order", of(checker::IN_ORDER)),
        ("Sent after a cancellation or a retraction", of(checker::WITHDRAWN)),
        ("Bodies that differ from their records", of(checker::AS_RECORDED)),
        ("Traces of an erased text", of(checker::ERASED)),
    ]
}

fn details(evidence: &Evidence) -> Vec<(&'static str, String)> {
    let Evidence { records, acts, reader, .. } = evidence;
    let attempts = records.deliveries.values().flat_map(|delivery| &delivery.attempts);
    let done = [
        ("cancellations", acts.all_withdrawals(Withdrawing::Cancellation).count()),
        ("retractions", acts.all_withdrawals(Withdrawing::Retraction).count()),
        ("erasures", acts.erasures.len()),
        ("bulk replays", acts.bulk_replays.len()),
        ("catch-ups", acts.catch_ups.len()),
    ];
    vec![
        ("Faults", counted(evidence.faults.iter().map(|fault| fault.kind))),
        ("Acts", done.map(|(name, count)| format!("{name}: {count}")).join("; ")),
        ("Requests", counted(evidence.visits.values().flatten().map(|visit| visit.reaction))),
        ("Attempts", counted(attempts.map(|attempt| attempt.result()))),
        ("Reasons", counted(records.deliveries.values().filter_map(|delivery| delivery.reason.as_deref()))),
        ("Columns that hold payers' texts", acts.columns_with_payers.join(", ")),
        ("Deliveries lost by the restore and published again", grouped(evidence.drills.undone_deliveries.len())),
        ("Events archived again after the restore", grouped(records.archived_twice.len())),
        ("Feed", format!("events read: {}; 410: {}", reader.seen.len(), reader.gone_at.len())),
    ]
}

fn grouped(count: usize) -> String {
    HumanCount(count as u64).to_string()
}

fn counted<T: Ord + Display>(items: impl Iterator<Item = T>) -> String {
    let mut counts: BTreeMap<T, u64> = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.iter().map(|(item, count)| format!("{item}: {}", HumanCount(*count))).collect::<Vec<_>>().join("; ")
}
