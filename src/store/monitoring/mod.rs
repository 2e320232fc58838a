//! The figures that tell an operator how things stand, and the incidents that people are told of.

pub mod counts;
pub mod health;
pub mod incidents;
pub mod lag;
pub mod notice_webhook;
pub mod results;
