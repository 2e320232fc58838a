//! What the APIs and the pages share in reading a request.

mod body;

pub use body::{BODY_TIMEOUT, BodyError, BodyReader};
