//! The figures that tell an operator how things stand, and the notices of incidents.

pub mod activity;
pub mod alerts;
pub mod counters;
pub mod lag;
pub mod minute_counts;
pub mod notices;
pub mod queue_size;
pub mod webhook_health;
