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
mod named;
mod pools;
pub mod registry;
pub mod rekey;
pub mod uptime;

pub use connection::{Db, Transaction};
use connection::{USE_INDEXES, commit_durably, use_indexes};
pub use error::{describe_error, is_refusal, within};
use named::named;
pub use pools::Share;
