//! What was typed into a form, and what is wrong with it.
//!
//! An edit form is saved without undoing what a colleague has changed since it was opened.
//! The form remembers a digest of each part as it was shown. A part that the user left alone takes its present value.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use askama::Template;
use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Request};
use axum::response::IntoResponse;
use http::{Method, StatusCode};
use sha2::{Digest, Sha256};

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
/// Mail and chat programs add these to links, beside the names that begin with `utm_`.
const TRACKERS: [&str; 5] = ["fbclid", "gclid", "msclkid", "mc_cid", "mc_eid"];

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

/// The other fields are left out, since a handler refuses a name that it does not know.
fn is_for_handlers(name: &str) -> bool {
    !(name == FORM_ID || name == paging::TRAIL || name.starts_with("utm_") || TRACKERS.contains(&name))
}

impl Form {
    fn parse(encoded: &[u8]) -> Self {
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

    pub fn whole_number<T: FromValue>(&self, name: &str) -> Result<Option<T>, FieldErrors> {
        let number = self.text(name).map(|text| Value::Text(text).read());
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
        self.errors.add(WHOLE, message!("field-error", field, error = v.say(error)));
    }

    /// Keeps a refusal that the user can act on, beside `field` unless it names its own. Any other ends the page.
    pub fn refuse(&mut self, error: ops::Error, field: &str) -> Result<(), Problem> {
        match error {
            ops::Error::Fields(errors) => self.errors.merge(errors),
            ops::Error::Conflict(message) | ops::Error::Unprocessable(message) => self.errors.add(field, message),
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

/// This hidden field holds the digests.
const SHOWN: &str = "shown";

/// Marks a form that has just been filled from the stored values.
pub fn begin_edit(mut form: Form) -> Form {
    form.add(SHOWN, query(digests(&form)));
    form
}

/// Brings `typed` up to date with `present`, which is filled from the values that are stored now.
/// It fails if both have changed one part. Sending the form again then replaces the colleague's value.
pub fn merge_edit(typed: &mut Form, present: &Form) -> Result<(), FieldErrors> {
    let shown = typed.remove(SHOWN);
    let shown: BTreeMap<String, String> = form_urlencoded::parse(shown.as_bytes()).into_owned().collect();
    let original = typed.clone();
    let (ours, theirs) = (digests(&original), digests(present));

    let mut conflicts = FieldErrors::default();
    // A form with no digests was not opened from a page of ours, so all of it is meant.
    let parts: BTreeSet<&str> = ours.keys().chain(theirs.keys()).copied().filter(|_| !shown.is_empty()).collect();
    for part in parts {
        let (before, ours, theirs) = (shown.get(part), ours.get(part), theirs.get(part));
        if theirs == before || theirs == ours {
            continue;
        }
        if ours == before {
            typed.fields.retain(|(name, _)| part_of(name) != part);
            typed.fields.extend(present.fields.iter().filter(|(name, _)| part_of(name) == part).cloned());
        } else {
            let values: Vec<&str> = filled(present, part).into_iter().map(|(_, value)| value).collect();
            conflicts.add(WHOLE, message!("edit-conflict", field = part, value = values.join(", ")));
        }
    }
    typed.add(SHOWN, query(theirs));
    conflicts.into_result()
}

/// Fields that make sense only together are one part.
fn part_of(field: &str) -> &str {
    if field.starts_with("header_") { "headers" } else { field.split('.').next().unwrap_or(field) }
}

/// Lists a part's fields that are not blank, in an order that does not depend on the page's.
fn filled<'a>(form: &'a Form, part: &str) -> Vec<(&'a str, &'a str)> {
    let fields = form.fields.iter().map(|(name, value)| (name.as_str(), value.trim()));
    let mut filled: Vec<_> = fields.filter(|(name, value)| part_of(name) == part && !value.is_empty()).collect();
    filled.sort_unstable();
    filled
}

/// A part that is all blank has no digest.
fn digests(form: &Form) -> BTreeMap<&str, String> {
    let mut digests = BTreeMap::new();
    for part in BTreeSet::from_iter(form.fields.iter().map(|(name, _)| part_of(name))) {
        let fields = filled(form, part);
        if !fields.is_empty() {
            digests.insert(part, hex::encode(&Sha256::digest(query(fields))[..8]));
        }
    }
    digests
}

pub const ID_BYTES: usize = 16;

pub fn new_form_id() -> String {
    hex::encode(rand::random::<[u8; ID_BYTES]>())
}
