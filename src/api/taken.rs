//! Which parts of a request its handler has read. What a handler has no use for is refused, and not passed over.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use http::Extensions;

#[derive(Default)]
pub struct Taken {
    pub query: AtomicBool,
    pub body: AtomicBool,
}

impl Taken {
    pub fn note(extensions: &Extensions, part: fn(&Self) -> &AtomicBool) {
        if let Some(taken) = extensions.get::<Arc<Self>>() {
            part(taken).store(true, Relaxed);
        }
    }
}
