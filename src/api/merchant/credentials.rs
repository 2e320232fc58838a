//! The API key that a request presents.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderMap;

use super::KeyChecks;
use crate::api::bearer::credentials;
use crate::api::error::ApiError;
use crate::ops::Ops;
use crate::ops::access::api_keys::{self, ApiKey};

const MISSING: &str = "Missing API key credentials. Use Authorization: ApiKey <client_id>:<client_secret>";

/// Takes `client_id:client_secret`, and returns that API key and its secret.
pub async fn authenticate(ops: &Ops, pair: Option<String>) -> Result<(ApiKey, String), ApiError> {
    let pair = pair.unwrap_or_default();
    let (client_id, client_secret) = pair.trim().split_once(':').ok_or_else(|| ApiError::unauthorized(MISSING))?;
    let _permit = ops.limiter.for_credentials(pair.trim().as_bytes()).await?;
    let presented = api_keys::authenticate(ops, client_id, client_secret).await?;
    Ok((KeyChecks::active_key(presented, "Invalid API key credentials")?, client_secret.to_owned()))
}

pub fn in_header(headers: &HeaderMap) -> Option<String> {
    let basic = || String::from_utf8(BASE64_STANDARD.decode(credentials(headers, "Basic")?).ok()?).ok();
    credentials(headers, "ApiKey").map(str::to_owned).or_else(basic)
}
