//! What has happened: deliveries, the event feed and the audit log, and how long they are kept.

pub mod archive;
pub mod audit;
pub mod deliveries;
pub(super) mod delivery_record;
pub mod erasures;
pub mod event_record;
pub mod events;
pub mod feed;
mod feed_cursor;
mod feed_resume;
pub mod retention;
mod url_queries;
