//! All SQL. Every change of a delivery's state is in [`lifecycle`].

pub mod access;
pub mod chores;
pub mod cluster;
mod connection;
mod error;
pub mod history;
pub mod jobs;
pub mod lifecycle;
pub mod master_key;
pub mod merchants;
pub mod migrations;
pub mod monitoring;
mod pools;
pub mod registry;
pub mod uptime;

pub use connection::{Db, Transaction, wait_for_writers};
use connection::{USE_INDEXES, commit_durably, named, use_indexes};
pub use error::{describe_error, is_refusal, within};
pub use pools::Share;
