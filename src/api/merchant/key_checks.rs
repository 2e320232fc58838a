//! The checks that an API key's request passes, in the merchant API and the API Pix alike: its key, its address,
//! and how many requests that address has sent to this node in a minute.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, Method, StatusCode};

use crate::api::App;
use crate::api::caller::{Caller, credentials};
use crate::api::reply::ApiError;
use crate::inbound::client_address;
use crate::model::lock;
use crate::ops::access::api_keys::{self, ApiKey, PresentedKey};
use crate::ops::{Ops, Scope};

pub struct KeyChecks {
    pub app: App,
    rate: RateLimit,
}

impl KeyChecks {
    pub fn new(app: App, requests_a_minute: u32) -> Self {
        Self { app, rate: RateLimit::new(requests_a_minute, Instant::now()) }
    }

    /// `invalid` is what the caller is told if its credentials named no key.
    pub fn active_key(presented: Option<PresentedKey>, invalid: &str) -> Result<ApiKey, ApiError> {
        match presented {
            None => Err(ApiError::unauthorized(invalid)),
            Some(presented) if !presented.account_is_active => Err(ApiError::forbidden("Account is not active")),
            Some(presented) => Ok(presented.key),
        }
    }

    pub fn allowed_address(&self, key: &ApiKey, headers: &HeaderMap, peer: SocketAddr) -> Result<IpAddr, ApiError> {
        let address = client_address(headers, peer.ip(), &self.app.trusted_proxies);
        let is_allowed = key.allowed_ips.iter().any(|network| network.contains(&address));
        if is_allowed { Ok(address) } else { Err(ApiError::forbidden("ip not allowed")) }
    }

    pub fn count(&self, address: IpAddr) -> Result<(), ApiError> {
        self.rate.count(address, Instant::now())
    }

    pub fn caller(key: &ApiKey, address: IpAddr) -> Caller {
        Caller::new(Scope::Merchant(key.account_id), key.acting_from(address), key.may(api_keys::WRITE))
    }

    pub fn require_permission(key: &ApiKey, method: &Method) -> Result<(), ApiError> {
        let permission = if method.is_safe() { api_keys::READ } else { api_keys::WRITE };
        if key.may(permission) {
            return Ok(());
        }
        Err(ApiError::forbidden(format!("API key lacks permission: {permission}")))
    }
}

const MISSING: &str = "Missing API key credentials. Use Authorization: ApiKey <client_id>:<client_secret>";

/// Takes `client_id:client_secret`, and returns that API key and its secret.
pub async fn authenticate(ops: &Ops, pair: Option<String>) -> Result<(ApiKey, String), ApiError> {
    let pair = pair.unwrap_or_default();
    let (client_id, client_secret) = pair.trim().split_once(':').ok_or_else(|| ApiError::unauthorized(MISSING))?;
    let _permit = ops.limiter.for_credentials(pair.trim().as_bytes()).await?;
    let presented = api_keys::authenticate(ops, client_id, client_secret).await?;
    Ok((KeyChecks::active_key(presented, "Invalid API key credentials")?, client_secret.to_owned()))
}

pub fn key_in_header(headers: &HeaderMap) -> Option<String> {
    let basic = || String::from_utf8(BASE64_STANDARD.decode(credentials(headers, "Basic")?).ok()?).ok();
    credentials(headers, "ApiKey").map(str::to_owned).or_else(basic)
}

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
