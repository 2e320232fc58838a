//! The checks that an API key's request passes, in the merchant API and the API Pix alike.

use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use http::{HeaderMap, Method};

use super::rate::RateLimit;
use crate::api::App;
use crate::api::caller::Caller;
use crate::api::error::ApiError;
use crate::inbound::client_address;
use crate::ops::Scope;
use crate::ops::access::api_keys::{self, ApiKey, PresentedKey};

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
        let may_change = key.permissions.iter().any(|granted| granted == api_keys::WRITE);
        Caller::new(Scope::Merchant(key.account_id), key.acting_from(address), may_change)
    }

    pub fn require_permission(key: &ApiKey, method: &Method) -> Result<(), ApiError> {
        let permission = if method.is_safe() { api_keys::READ } else { api_keys::WRITE };
        if key.permissions.iter().any(|granted| granted == permission) {
            return Ok(());
        }
        Err(ApiError::forbidden(format!("API key lacks permission: {permission}")))
    }
}
