//! What people do when something has gone wrong: pause, cancel and replay.

pub mod brake;
pub mod cancellations;
pub mod replays;
