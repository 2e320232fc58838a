//! All SQL. Every change of a delivery's state is in [`lifecycle`].

pub mod accounts;
pub mod activity;
pub mod api_keys;
pub mod audit;
pub mod backlog;
pub mod brake;
mod connection;
pub mod deliveries;
pub mod earlier_event;
pub mod feed;
pub mod health;
pub mod idempotent_replies;
pub mod lifecycle;
pub mod master_key;
pub mod matches;
pub mod migrations;
pub mod notices;
pub mod queue;
pub mod rekey;
pub mod replays;
pub mod retention;
pub mod routes;
pub mod sign_ins;
pub mod signing_key;
pub mod tally;
pub mod tokens;
pub mod users;
pub mod webhooks;

pub use connection::{Db, Transaction, within};
