//! The run's figures and the checker's verdict, as Markdown.

use std::collections::BTreeMap;
use std::fmt::Display;

use indicatif::HumanCount;

use crate::checker::{Evidence, Rule, repeats};
use crate::options::Options;
use crate::order;
use crate::rig::progress;

const EXAMPLES: usize = 3;

pub fn print(options: &Options, evidence: &Evidence, rules: &[Rule]) {
    let deliveries = || evidence.records.deliveries.values();
    let attempts = deliveries().flat_map(|delivery| &delivery.attempts);
    let repeats: usize = evidence.visits.values().map(|visits| repeats(visits)).sum();
    let archived = evidence.records.events.values().filter(|event| event.is_archived).count();
    let figures = [
        ("Events", HumanCount(evidence.records.events.len() as u64).to_string()),
        ("Events in the archive", HumanCount(archived as u64).to_string()),
        ("Events archived again after the restore", evidence.records.archived_twice.len().to_string()),
        ("Faults", counted(evidence.faults.iter().map(|fault| fault.kind))),
        ("Requests", counted(evidence.visits.values().flatten().map(|visit| visit.reaction))),
        ("Attempts", counted(attempts.map(|attempt| attempt.result()))),
        ("Deliveries", counted(deliveries().map(|delivery| delivery.status))),
        ("Repeats of an accepted request", HumanCount(repeats as u64).to_string()),
        ("Ordered deliveries published while an earlier step was pending", order::waited(evidence).to_string()),
        ("Deliveries lost by the restore and published again", evidence.drills.undone_deliveries.len().to_string()),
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

fn counted<T: Ord + Display>(items: impl Iterator<Item = T>) -> String {
    let mut counts: BTreeMap<T, u64> = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.iter().map(|(item, count)| format!("{item}: {}", HumanCount(*count))).collect::<Vec<_>>().join("; ")
}
