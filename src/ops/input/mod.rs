//! Reading what a caller sends: named values, filters and pages.

pub mod filter;
pub mod paging;
pub mod params;
pub mod value;
