//! The run's figures and the checker's verdict, as Markdown.

use std::collections::BTreeMap;
use std::fmt::Display;

use indicatif::HumanCount;

use crate::checker::{Evidence, Rule, repeats, waited_for_order};
use crate::options::Options;
use crate::rig::progress;

const EXAMPLES: usize = 3;

pub fn print(options: &Options, evidence: &Evidence, rules: &[Rule]) {
    let deliveries = || evidence.records.deliveries.values();
    let attempts = deliveries().flat_map(|delivery| &delivery.attempts);
    let repeats: usize = evidence.visits.values().map(|visits| repeats(visits)).sum();
    let archived = evidence.records.events.values().filter(|event| event.is_archived).count();
    let figures = [
        ("Events", grouped(evidence.records.events.len())),
        ("Events in the archive", grouped(archived)),
        ("Events archived again after the restore", grouped(evidence.records.archived_twice.len())),
        ("Faults", counted(evidence.faults.iter().map(|fault| fault.kind))),
        ("Requests", counted(evidence.visits.values().flatten().map(|visit| visit.reaction))),
        ("Attempts", counted(attempts.map(|attempt| attempt.result()))),
        ("Deliveries", counted(deliveries().map(|delivery| delivery.status))),
        ("Repeats of an accepted request", grouped(repeats)),
        ("Ordered deliveries published while an earlier step was pending", grouped(waited_for_order(evidence))),
        ("Deliveries lost by the restore and published again", grouped(evidence.drills.undone_deliveries.len())),
        ("Feed", format!("events read: {}; 410: {}", evidence.reader.seen.len(), evidence.reader.gone_at.len())),
    ];
    progress::print(format!("| Seed | {} |\n| --- | --- |", options.seed));
    figures.iter().for_each(|(name, figure)| progress::print(format!("| {name} | {figure} |")));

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

fn grouped(count: usize) -> String {
    HumanCount(count as u64).to_string()
}

fn counted<T: Ord + Display>(items: impl Iterator<Item = T>) -> String {
    let mut counts: BTreeMap<T, u64> = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.iter().map(|(item, count)| format!("{item}: {}", HumanCount(*count))).collect::<Vec<_>>().join("; ")
}
