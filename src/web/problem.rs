//! Why a page cannot be shown. A handler returns the reason, and the frame words it for the reader.

use askama::Template;
use axum::Extension;
use axum::response::{Html, IntoResponse, Response};
use http::StatusCode;

use super::view::View;
use crate::model::{FieldErrors, Message, message};
use crate::ops;

pub type PageResult = Result<Response, Problem>;

pub fn page(template: &impl Template) -> PageResult {
    let html = template.render().map_err(|error| {
        tracing::error!(%error, "cannot render a page");
        Problem::Unavailable
    })?;
    Ok(Html(html).into_response())
}

#[derive(Clone)]
pub enum Problem {
    NotFound,
    NotPermitted,
    CrossSite,
    DeadLink,
    DeadHandOff,
    /// The same form was sent before, and what came of that is not known.
    Unanswered,
    TooLarge,
    Incomplete,
    /// A rule refused the request, for the reason that it gives.
    Refused(StatusCode, Message),
    Fields(FieldErrors),
    Unavailable,
}

impl From<ops::Error> for Problem {
    fn from(error: ops::Error) -> Self {
        match error {
            ops::Error::NotFound(_) => Self::NotFound,
            ops::Error::Fields(errors) => errors.into(),
            ops::Error::Conflict(message) => Self::Refused(StatusCode::CONFLICT, message),
            ops::Error::Forbidden(message) => Self::Refused(StatusCode::FORBIDDEN, message),
            ops::Error::Unprocessable(message) | ops::Error::UnprocessableField(_, message) => {
                Self::Refused(StatusCode::UNPROCESSABLE_ENTITY, message)
            }
            ops::Error::Gone(message) => Self::Refused(StatusCode::GONE, message),
            ops::Error::Busy(message) => Self::Refused(StatusCode::TOO_MANY_REQUESTS, message),
            ops::Error::Database(_) | ops::Error::Vault(_) | ops::Error::Archive(_) => {
                tracing::error!(%error, "cannot serve a page");
                Self::Unavailable
            }
        }
    }
}

impl From<FieldErrors> for Problem {
    fn from(errors: FieldErrors) -> Self {
        Self::Fields(errors)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage<'a> {
    v: &'a View,
    title: &'a str,
    advice: &'a str,
}

impl Problem {
    pub fn passwords_are_off() -> Self {
        Self::Refused(StatusCode::FORBIDDEN, message!("passwords-are-off"))
    }

    pub fn show(&self, v: &View) -> Response {
        let message;
        let (status, title, advice) = match self {
            Self::NotFound => (StatusCode::NOT_FOUND, v.t("not-found"), v.t("problem-not-found-advice")),
            Self::NotPermitted if v.is_locked() => {
                (StatusCode::FORBIDDEN, v.t("not-allowed"), v.t("this-account-is-inactive"))
            }
            Self::NotPermitted if v.may_resend() => {
                (StatusCode::FORBIDDEN, v.t("not-allowed"), v.t("problem-support-only"))
            }
            Self::NotPermitted => (StatusCode::FORBIDDEN, v.t("not-allowed"), v.t("problem-read-only")),
            Self::CrossSite => (StatusCode::FORBIDDEN, v.t("not-allowed"), v.t("problem-cross-site")),
            Self::DeadLink => {
                (StatusCode::NOT_FOUND, v.t("this-link-no-longer-works"), v.t("problem-dead-link-advice"))
            }
            Self::DeadHandOff => {
                (StatusCode::NOT_FOUND, v.t("this-link-no-longer-works"), v.t("problem-dead-hand-off-advice"))
            }
            Self::Unanswered => {
                (StatusCode::SERVICE_UNAVAILABLE, v.t("no-answer-yet"), v.t("problem-unanswered-advice"))
            }
            Self::Incomplete => (StatusCode::BAD_REQUEST, v.t("that-did-not-work"), v.t("problem-incomplete")),
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, v.t("that-did-not-work"), v.t("problem-too-large")),
            Self::Fields(errors) => {
                message = errors.to_line(v.language);
                (StatusCode::BAD_REQUEST, v.t("that-did-not-work"), message.as_str())
            }
            Self::Refused(status, reason) => {
                message = v.say(reason);
                (*status, v.t("that-did-not-work"), message.as_str())
            }
            Self::Unavailable => {
                (StatusCode::SERVICE_UNAVAILABLE, v.t("unavailable-for-now"), v.t("problem-unavailable-advice"))
            }
        };
        (status, page(&ProblemPage { v, title, advice })).into_response()
    }
}
