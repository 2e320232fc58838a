//! The API key that a request presents.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderMap;

use crate::api::bearer::credentials;
use crate::api::error::ApiError;
use crate::ops::Ops;
use crate::ops::access::api_keys::{self, ApiKey};

const MISSING: &str = "Missing API key credentials. Use Authorization: ApiKey <client_id>:<client_secret>";

/// Returns the request's API key and its secret.
pub async fn authenticate(ops: &Ops, headers: &HeaderMap) -> Result<(ApiKey, String), ApiError> {
    let pair = pair(headers).unwrap_or_default();
    let (client_id, client_secret) = pair.trim().split_once(':').ok_or_else(|| ApiError::unauthorized(MISSING))?;
    let _permit = ops.limiter.for_credentials(pair.trim().as_bytes()).await?;
    match api_keys::authenticate(ops, client_id, client_secret).await? {
        None => Err(ApiError::unauthorized("Invalid API key credentials")),
        Some(presented) if !presented.account_is_active => Err(ApiError::forbidden("Account is not active")),
        Some(presented) => Ok((presented.key, client_secret.to_owned())),
    }
}

fn pair(headers: &HeaderMap) -> Option<String> {
    let basic = || String::from_utf8(BASE64_STANDARD.decode(credentials(headers, "Basic")?).ok()?).ok();
    credentials(headers, "ApiKey").map(str::to_owned).or_else(basic)
}
