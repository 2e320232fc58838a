//! The envelope of a success, and the three envelopes of a refusal.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::RETRY_AFTER;
use http::{HeaderValue, StatusCode};
use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{FieldErrors, LogThrottle};
use crate::ops;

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

/// Serialises as the reply's body.
#[derive(Clone, Debug, Serialize)]
pub struct ApiError {
    #[serde(skip)]
    pub status: StatusCode,
    #[serde(flatten)]
    envelope: Envelope,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Envelope {
    Fields(FieldsErrorBody),
    Access(AccessErrorBody),
    Other(OtherErrorBody),
}

/// This lists every field that is wrong, each with its messages.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct FieldsErrorBody {
    errors: FieldErrors,
}

/// The credentials are wrong, or may not do this from this address.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct AccessErrorBody {
    #[schema(inline)]
    error: Denial,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
struct Denial {
    status: u16,
    message: String,
}

/// Any other refusal.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct OtherErrorBody {
    /// This is always false.
    worked: bool,
    detail: String,
}

impl ApiError {
    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::access(StatusCode::UNAUTHORIZED, message.into())
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::access(StatusCode::FORBIDDEN, message.into())
    }

    pub fn bad_request(detail: impl Into<String>) -> Self {
        Self::detail(StatusCode::BAD_REQUEST, detail)
    }

    pub fn detail(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, envelope: Envelope::Other(OtherErrorBody { worked: false, detail: detail.into() }) }
    }

    /// Answers 503 for a fault of our own. Its cause is for the log, not for the caller.
    pub fn unavailable(cause: impl std::fmt::Display) -> Self {
        // In an outage every request fails alike.
        static THROTTLE: LogThrottle<()> = LogThrottle::new(Duration::from_secs(1));
        if THROTTLE.allows(()) {
            tracing::error!(%cause, "answering 503");
        }
        Self::detail(StatusCode::SERVICE_UNAVAILABLE, "The service cannot use its database just now. Try again shortly")
    }

    pub fn fields(&self) -> Option<&FieldErrors> {
        match &self.envelope {
            Envelope::Fields(body) => Some(&body.errors),
            Envelope::Access(_) | Envelope::Other(_) => None,
        }
    }

    /// Gives the cause on one line, for an API that has an envelope of its own.
    pub fn text(&self) -> String {
        match &self.envelope {
            Envelope::Fields(body) => body.errors.to_string(),
            Envelope::Access(body) => body.error.message.clone(),
            Envelope::Other(body) => body.detail.clone(),
        }
    }

    fn access(status: StatusCode, message: String) -> Self {
        Self {
            status,
            envelope: Envelope::Access(AccessErrorBody { error: Denial { status: status.as_u16(), message } }),
        }
    }
}

impl From<FieldErrors> for ApiError {
    fn from(errors: FieldErrors) -> Self {
        Self { status: StatusCode::BAD_REQUEST, envelope: Envelope::Fields(FieldsErrorBody { errors }) }
    }
}

impl From<ops::Error> for ApiError {
    fn from(error: ops::Error) -> Self {
        match error {
            ops::Error::Fields(errors) => errors.into(),
            ops::Error::NotFound(_) => Self::detail(StatusCode::NOT_FOUND, error.to_string()),
            ops::Error::Conflict(detail) => Self::detail(StatusCode::CONFLICT, detail.to_string()),
            ops::Error::Unprocessable(_) | ops::Error::UnprocessableField(..) => {
                Self::detail(StatusCode::UNPROCESSABLE_ENTITY, error.to_string())
            }
            ops::Error::Forbidden(detail) => Self::forbidden(detail.to_string()),
            ops::Error::Gone(detail) => Self::detail(StatusCode::GONE, detail.to_string()),
            ops::Error::Busy(detail) => Self::detail(StatusCode::TOO_MANY_REQUESTS, detail.to_string()),
            ops::Error::Database(_) | ops::Error::Vault(_) | ops::Error::Archive(_) => Self::unavailable(error),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        with_retry_after((self.status, Json(self.envelope)).into_response())
    }
}

pub fn with_retry_after(mut response: Response) -> Response {
    let retry_after = match response.status() {
        StatusCode::TOO_MANY_REQUESTS => "60",
        StatusCode::SERVICE_UNAVAILABLE => "1",
        _ => return response,
    };
    response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static(retry_after));
    response
}
