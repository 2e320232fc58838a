//! What has happened: reading it, replaying it in bulk, and removing it when it is old.

pub mod archive;
pub mod archive_file;
pub mod audit;
pub mod cancellations;
pub mod deliveries;
pub mod erasures;
mod event_index;
pub mod event_rows;
pub mod event_search;
pub mod feed;
pub mod feed_lag;
pub mod matches;
pub mod replays;
pub mod retention;
pub mod retractions;
pub mod sizes;
