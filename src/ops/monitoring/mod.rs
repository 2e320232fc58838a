//! How things stand, and what tells operators and merchants of an incident.

pub mod alerts;
pub mod health;
pub mod lag;
pub mod notices;
pub mod overview;
