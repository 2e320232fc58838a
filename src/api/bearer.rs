//! Checking a bearer token.

use http::HeaderMap;
use http::header::AUTHORIZATION;

use super::error::ApiError;
use crate::model::Role;
use crate::ops::access::tokens::Token;
use crate::ops::{self, Ops};

/// Returns what follows `scheme` in the `Authorization` header.
pub fn credentials<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (given, rest) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then(|| rest.trim())
}

pub fn presented(headers: &HeaderMap) -> Result<&str, ApiError> {
    credentials(headers, "Bearer")
        .ok_or_else(|| ApiError::unauthorized("Missing token. Use Authorization: Bearer <token>"))
}

/// Returns the token, if its role includes `enough`.
pub async fn authorize(ops: &Ops, bearer: &str, enough: Role) -> Result<Token, ApiError> {
    let token = ops::access::tokens::authenticate(ops, bearer).await?;
    let token = token.ok_or_else(|| ApiError::unauthorized("Invalid or revoked token"))?;
    if !token.role.includes(enough) {
        return Err(ApiError::forbidden(format!("This needs the {enough} role, and the token's is {}", token.role)));
    }
    Ok(token)
}
