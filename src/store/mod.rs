//! All SQL. Every change of a delivery's state is in [`lifecycle`].

pub mod audit;
mod connection;
pub mod master_key;
pub mod migrations;

pub use connection::{Db, Transaction};
