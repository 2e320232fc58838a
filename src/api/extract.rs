//! Ids in a path, and values in a query. An id that cannot exist is not found.

use std::convert::Infallible;
use std::str::FromStr;

use axum::extract::{FromRequestParts, RawPathParams};
use http::StatusCode;
use http::request::Parts;
use uuid::Uuid;

use super::App;
use super::caller::Reader;
use super::error::ApiError;
use super::taken::Taken;
use crate::model::AccountId;
use crate::ops::input::params::Params;

/// The path's `{id}`.
pub struct Id<T = Uuid>(pub T);

/// The account that a request is about: a merchant's own, or the one in an admin's path.
pub struct OwnerId(pub AccountId);

pub struct QueryParams(pub Params);

impl<S: Send + Sync, T: FromStr> FromRequestParts<S> for Id<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        path_value(parts, "id").await?.map(Self).ok_or_else(not_found)
    }
}

impl FromRequestParts<App> for OwnerId {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let own = Reader::from_request_parts(parts, app).await?.scope.account_id();
        own.or(path_value(parts, "account_id").await?).map(Self).ok_or_else(not_found)
    }
}

impl<S: Sync> FromRequestParts<S> for QueryParams {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Taken::note(&parts.extensions, |taken| &taken.query);
        Ok(Self(Params::from_query(parts.uri.query().unwrap_or_default())))
    }
}

async fn path_value<T: FromStr>(parts: &mut Parts, name: &str) -> Result<Option<T>, ApiError> {
    let values = RawPathParams::from_request_parts(parts, &()).await.map_err(|_| not_found())?;
    let text = values.iter().find_map(|(found, text)| (found == name).then_some(text));
    text.map(|text| text.trim().parse().map_err(|_| not_found())).transpose()
}

fn not_found() -> ApiError {
    ApiError::detail(StatusCode::NOT_FOUND, "not found: the id in the path is malformed")
}
