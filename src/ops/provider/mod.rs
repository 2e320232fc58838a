//! How the provider that runs pixhook shows itself to people: its addresses and its brand.

mod addresses;
mod brand;
mod color;

pub use addresses::{Addresses, Site};
pub use brand::{Brand, BrandSettings};
