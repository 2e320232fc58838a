//! What has happened: deliveries, the event feed and the audit log, and how long they are kept.

pub mod audit;
pub mod deliveries;
pub mod feed;
mod feed_cursor;
mod feed_resume;
pub mod retention;
