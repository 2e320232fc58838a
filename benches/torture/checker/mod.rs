//! Compares the publishers' acknowledgements, the operator's notes, the receivers' logs, the database and the archive.

mod bodies;
mod coverage;
mod evidence;
mod history;
mod order;
mod promises;
mod replays;
mod requests;
mod withdrawals;

pub use evidence::{Evidence, Index, forget_undone};
pub use order::waited_for_order;
pub use requests::repeats;

/// The summary counts the breaches of these.
pub const NONE_LOST: &str = "None lost";
pub const NONE_ALTERED: &str = "No id with two bodies, or a wrong one";
pub const IN_ORDER: &str = "Each payment in order";
pub const WITHDRAWN: &str = "Nothing cancelled or retracted sent afterwards";
pub const AS_RECORDED: &str = "Each body equals its record";
pub const ERASED: &str = "No erased text remains";

pub struct Rule {
    pub name: &'static str,
    pub breaches: Vec<String>,
}

pub fn check(evidence: &Evidence) -> Vec<Rule> {
    let rules = [
        (NONE_LOST, promises::lost(evidence)),
        ("One key, one event", promises::doubled(evidence)),
        (NONE_ALTERED, bodies::altered(evidence)),
        ("Each request has its webhook's URL and credentials", requests::misdirected(evidence)),
        ("Every repeat explained by a fault or a replay", requests::repeated(evidence)),
        ("Every request in the attempt log", requests::unlogged(evidence)),
        ("Nothing delivered that no receiver accepted", requests::falsely_delivered(evidence)),
        (IN_ORDER, order::breaches(evidence)),
        (WITHDRAWN, withdrawals::sent_afterwards(evidence)),
        ("Every replay and catch-up carried out", replays::not_carried_out(evidence)),
        (AS_RECORDED, bodies::misrecorded(evidence)),
        (ERASED, history::erasure_faults(evidence)),
        ("The archive has its events whole, and once", history::archive_faults(evidence)),
        ("Nothing left pending", promises::pending(evidence)),
        ("SIGTERM ends a node cleanly", evidence.bad_exits()),
        ("The feed has no gap and no repeat", history::feed_faults(evidence)),
        ("Every node works on after a drill", evidence.drills.stalled_nodes.clone()),
        ("No node is ready on a standby", evidence.drills.ready_on_standby.clone()),
        ("No more sessions than promised", evidence.drills.excess_sessions.clone()),
        ("Every act took effect, and gave its rule something to check", coverage::gaps(evidence)),
    ];
    rules.into_iter().map(|(name, breaches)| Rule { name, breaches }).collect()
}
