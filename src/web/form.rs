//! What was typed into a form, and what is wrong with it.

use std::str::FromStr;

use askama::Template;
use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Request};
use axum::response::IntoResponse;
use http::{Method, StatusCode};

use super::paging;
use super::problem::{PageResult, Problem, page};
use super::view::View;
use crate::inbound::{BodyError, BodyReader};
use crate::model::{FieldErrors, Message, limits, message};
use crate::ops;
use crate::ops::input::filter::Params;
use crate::ops::input::value::{FromValue, Value};

/// An error of the whole form is kept under this name.
pub const WHOLE: &str = "";
/// This hidden field tells one sending of a form from the next.
pub const FORM_ID: &str = "form_id";
pub const ID_BYTES: usize = 16;

/// The body of a `POST`, or the query of a `GET`.
#[derive(Clone, Default)]
pub struct Form {
    pub fields: Vec<(String, String)>,
    pub errors: FieldErrors,
}

impl<S: Sync> FromRequest<S> for Form {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        if request.method() != Method::POST {
            return Ok(Self::parse(request.uri().query().unwrap_or_default().as_bytes()));
        }
        Ok(Self::parse(&read_body(request.into_body()).await?))
    }
}

pub async fn read_body(body: Body) -> Result<Bytes, Problem> {
    BodyReader::new(body, limits::OTHER_BODY_BYTES).read_to_end().await.map_err(|error| match error {
        BodyError::TooLarge { .. } => Problem::TooLarge,
        BodyError::Malformed | BodyError::TooSlow => Problem::Incomplete,
    })
}

impl Form {
    fn parse(encoded: &[u8]) -> Self {
        let is_for_handlers = |name: &str| name != FORM_ID && name != paging::TRAIL;
        let fields = form_urlencoded::parse(encoded).into_owned().filter(|(name, _)| is_for_handlers(name));
        Self { fields: fields.collect(), errors: FieldErrors::default() }
    }

    pub fn add(&mut self, name: &str, value: impl ToString) {
        self.fields.push((name.to_owned(), value.to_string()));
    }

    /// Takes a field out, and returns what was typed.
    pub fn remove(&mut self, name: &str) -> String {
        let typed = self.typed(name).to_owned();
        self.fields.retain(|(field, _)| field != name);
        typed
    }

    pub fn all(&self, name: &str) -> Vec<&str> {
        self.fields.iter().filter(|(field, _)| field == name).map(|(_, value)| value.as_str()).collect()
    }

    /// Gives a field exactly as it was typed. An absent one is empty.
    pub fn typed(&self, name: &str) -> &str {
        self.all(name).first().copied().unwrap_or_default()
    }

    /// Gives a field without the spaces that pasting brings, or nothing if it is blank.
    pub fn text(&self, name: &str) -> Option<&str> {
        Some(self.typed(name).trim()).filter(|text| !text.is_empty())
    }

    /// Splits a field that holds several values, with commas, semicolons or spaces between.
    pub fn list(&self, name: &str) -> Vec<String> {
        self.typed(name).replace([',', ';'], " ").split_whitespace().map(str::to_owned).collect()
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.all(name).contains(&value)
    }

    pub fn is_ticked(&self, name: &str) -> bool {
        self.text(name).is_some()
    }

    pub fn whole_number<T: FromValue>(&self, v: &View, name: &str) -> Result<Option<T>, FieldErrors> {
        let number = self.text(name).map(|text| Value::Text(&v.language.without_groups(text)).read());
        number.transpose().map_err(|error| FieldErrors::one(name, error))
    }

    pub fn choice<T: FromStr>(&self, name: &str) -> Result<T, FieldErrors> {
        self.typed(name).parse().map_err(|_| FieldErrors::one(name, message!("not-a-choice")))
    }

    pub fn errors_of(&self, name: &str) -> &[Message] {
        self.errors.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn params(&self) -> Params {
        Params::from_form(self.fields.clone())
    }

    /// Shows the error of a field that is not on the page above the form, after the field's name.
    pub fn show_above(&mut self, v: &View, field: &str, error: &Message) {
        self.errors.add(WHOLE, message!("field-error", field = v.field_label(field), error = v.say(error)));
    }

    /// Keeps a refusal that the user can act on, beside `field` unless it names its own. Any other ends the page.
    pub fn refuse(&mut self, error: ops::Error, field: &str) -> Result<(), Problem> {
        match error {
            ops::Error::Fields(errors) => self.errors.merge(errors),
            ops::Error::Conflict(message) | ops::Error::Unprocessable(message) => self.errors.add(field, message),
            ops::Error::UnprocessableField(field, message) => self.errors.add(field, message),
            other => return Err(other.into()),
        }
        Ok(())
    }

    /// Renders the page that holds this form, with a status that says whether the form was refused.
    pub fn page(&self, template: &impl Template) -> PageResult {
        let status = if self.errors.is_empty() { StatusCode::OK } else { StatusCode::UNPROCESSABLE_ENTITY };
        Ok((status, page(template)?).into_response())
    }
}

pub fn query<'a>(fields: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}
