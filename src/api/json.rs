//! Reads a JSON body as a typed input, or else reports all that is wrong with it.

use axum::extract::{FromRequest, Request};
use bytes::Bytes;

use super::body;
use super::error::ApiError;
use super::taken::Taken;
use crate::model::json::{self, Member};
use crate::model::limits;
use crate::ops::input::params::{Input, Params};

/// No body is the same as `{}`.
pub struct JsonBody<T>(pub T);

/// The same body, for an operation that reads it itself.
pub struct JsonFields(pub Params);

/// A body of filters, in which nothing may be ignored.
pub struct JsonParams(pub Params);

impl<S: Sync, T: Input> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        Ok(Self(JsonFields::from_request(request, &()).await?.0.into_input()?))
    }
}

impl<S: Sync> FromRequest<S> for JsonFields {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        fields(&take_body(request).await?).map(Self)
    }
}

impl<S: Sync> FromRequest<S> for JsonParams {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        let bytes = take_body(request).await?;
        Ok(Self(Params::from_json_filters(&members(&bytes)?)))
    }
}

async fn take_body(request: Request) -> Result<Bytes, ApiError> {
    Taken::note(request.extensions(), |taken| &taken.body);
    body::read(request.into_body(), limits::OTHER_BODY_BYTES).await
}

pub fn fields(bytes: &[u8]) -> Result<Params, ApiError> {
    Ok(Params::from_json_body(&members(bytes)?))
}

fn members(bytes: &[u8]) -> Result<Vec<Member<'_>>, ApiError> {
    if bytes.trim_ascii().is_empty() {
        return Ok(Vec::new());
    }
    let text = body::as_text(bytes)?;
    json::members(text).map_err(|error| {
        if error.is_data() && !text.trim_start().starts_with('{') {
            ApiError::bad_request("The body must be a JSON object")
        } else {
            ApiError::bad_request(format!("The body is not valid JSON: {error}"))
        }
    })
}
