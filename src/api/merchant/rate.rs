//! How many requests this node takes from one address in a minute.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use http::StatusCode;

use crate::api::error::ApiError;
use crate::model::lock;

const WINDOW: Duration = Duration::from_secs(60);

pub struct RateLimit {
    most: u32,
    window: Mutex<Window>,
}

struct Window {
    began: Instant,
    counts: HashMap<IpAddr, u32>,
}

impl RateLimit {
    pub fn new(most: u32, now: Instant) -> Self {
        Self { most, window: Mutex::new(Window { began: now, counts: HashMap::new() }) }
    }

    pub fn count(&self, address: IpAddr, now: Instant) -> Result<(), ApiError> {
        let mut window = lock(&self.window);
        if now.duration_since(window.began) >= WINDOW {
            *window = Window { began: now, counts: HashMap::new() };
        }
        let count = window.counts.entry(address).or_default();
        if *count >= self.most {
            let detail = format!("Too many requests: the limit is {} a minute for each address", self.most);
            return Err(ApiError::detail(StatusCode::TOO_MANY_REQUESTS, detail));
        }
        *count += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_each_address_and_each_minute_apart() {
        let (start, one, other) = (Instant::now(), [10, 0, 0, 1].into(), [10, 0, 0, 2].into());
        let limit = RateLimit::new(3, start);
        assert_eq!((0..5).filter(|_| limit.count(one, start).is_ok()).count(), 3);
        assert!(limit.count(other, start).is_ok());
        assert!(limit.count(one, start + WINDOW - Duration::from_millis(1)).is_err());
        assert!(limit.count(one, start + WINDOW).is_ok());
    }
}
