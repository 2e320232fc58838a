//! Requests to receivers: the HTTP client, the address guard and TLS.

#[derive(Clone)]
pub struct Guard;
