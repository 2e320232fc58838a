//! How things stand, and the notices that tell an operator of an incident.

pub mod health;
pub mod lag;
pub mod notices;
pub mod overview;
