//! The envelope of a success.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;

use super::error::ApiError;

/// A handler that returns this answers 200 when it succeeds.
pub type ApiResult<T> = Result<Worked<T>, ApiError>;
pub type ApiResultWithStatus<T> = Result<(StatusCode, Worked<T>), ApiError>;

#[derive(Serialize, ToSchema)]
pub struct Worked<T> {
    /// This is always true.
    worked: bool,
    #[serde(flatten)]
    content: T,
}

/// The request succeeded, and the reply has no other field.
#[derive(Serialize, ToSchema)]
pub struct Done {}

impl<T> Worked<T> {
    pub fn new(content: T) -> Self {
        Self { worked: true, content }
    }
}

impl<T: Serialize> IntoResponse for Worked<T> {
    fn into_response(self) -> Response {
        Json(self).into_response()
    }
}
