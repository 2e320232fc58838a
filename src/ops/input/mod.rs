//! Reading what a caller sends: named values, filters and pages.

pub mod filter;
pub mod new_event;
pub mod params;
pub mod search;
pub mod value;
