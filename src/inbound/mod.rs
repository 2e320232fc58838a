//! What the APIs and the pages share in reading a request.

mod body;
mod client_address;
mod origin;

pub use body::{BODY_TIMEOUT, BodyError, BodyReader};
pub use client_address::client_address;
pub use origin::requested_origin;
