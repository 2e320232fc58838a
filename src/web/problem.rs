//! Why a page cannot be shown. A handler returns the reason, and the frame words it for the reader.

use askama::Template;
use axum::Extension;
use axum::response::{Html, IntoResponse, Response};
use http::StatusCode;

use super::view::View;
use crate::model::FieldErrors;
use crate::ops;

pub type Reply = Result<Response, Problem>;

pub fn page(template: &impl Template) -> Reply {
    let html = template.render().map_err(|error| {
        tracing::error!(%error, "cannot render a page");
        Problem::Unavailable
    })?;
    Ok(Html(html).into_response())
}

#[derive(Clone)]
pub enum Problem {
    NotFound,
    ReadOnly,
    CrossSite,
    DeadLink,
    TooLarge,
    /// With the rule's own sentence.
    Refused(StatusCode, String),
    Unavailable,
}

impl From<ops::Error> for Problem {
    fn from(error: ops::Error) -> Self {
        match error {
            ops::Error::NotFound(_) => Self::NotFound,
            ops::Error::Fields(errors) => errors.into(),
            ops::Error::Conflict(message) => Self::Refused(StatusCode::CONFLICT, message),
            ops::Error::Unprocessable(message) => Self::Refused(StatusCode::UNPROCESSABLE_ENTITY, message),
            ops::Error::Gone(message) => Self::Refused(StatusCode::GONE, message),
            ops::Error::Database(_) | ops::Error::Vault(_) => {
                tracing::error!(%error, "cannot serve a page");
                Self::Unavailable
            }
        }
    }
}

impl From<FieldErrors> for Problem {
    fn from(errors: FieldErrors) -> Self {
        Self::Refused(StatusCode::BAD_REQUEST, errors.to_string())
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
    pub fn show(&self, v: &View) -> Response {
        let message;
        let (status, title, advice) = match self {
            Self::NotFound => (
                StatusCode::NOT_FOUND,
                v.t("Not found"),
                v.t("There is nothing at this address. It may have been deleted, or be past the time that history is kept."),
            ),
            Self::ReadOnly if v.is_locked() => {
                (StatusCode::FORBIDDEN, v.t("Not allowed"), v.t("This account is inactive"))
            }
            Self::ReadOnly => {
                (StatusCode::FORBIDDEN, v.t("Not allowed"), v.t("A viewer can see but not change. Ask an admin to do this."))
            }
            Self::CrossSite => {
                (StatusCode::FORBIDDEN, v.t("Not allowed"), v.t("This form came from another site, so nothing was changed."))
            }
            Self::DeadLink => (
                StatusCode::NOT_FOUND,
                v.t("This link no longer works"),
                v.t("It was used, was replaced or has expired. Ask an admin for a new one."),
            ),
            Self::TooLarge => {
                (StatusCode::PAYLOAD_TOO_LARGE, v.t("That did not work"), v.t("The form holds too much. Go back and shorten it."))
            }
            Self::Refused(status, english) => {
                message = v.language.message(english);
                (*status, v.t("That did not work"), message.as_str())
            }
            Self::Unavailable => (
                StatusCode::SERVICE_UNAVAILABLE,
                v.t("Unavailable for now"),
                v.t("The fault is on our side. Try again in a moment."),
            ),
        };
        (status, page(&ProblemPage { v, title, advice })).into_response()
    }
}
