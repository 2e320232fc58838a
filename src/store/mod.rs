//! All SQL. Every change of a delivery's state is in [`lifecycle`].

pub mod audit;
pub mod backlog;
mod connection;
pub mod earlier_event;
pub mod lifecycle;
pub mod master_key;
pub mod migrations;
pub mod queue;
pub mod routes;
pub mod sign_ins;
pub mod tally;
pub mod users;

pub use connection::{Db, Transaction, within};
