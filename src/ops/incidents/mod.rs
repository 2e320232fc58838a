//! What people do when something has gone wrong: pause, cancel and replay.

pub mod brake;
mod breakdown;
pub mod cancellations;
pub mod replays;

pub use breakdown::Breakdown;
