//! A delivery's body: the one on record, or else the one that its dialect writes.
//!
//! A built-in dialect's bytes never change, so its bodies are not stored.

use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::dialect::{self, Budget, Dialect, Given, Writing};
use crate::model::{Event, Revision};
use crate::ops::Result;

#[derive(Debug, Serialize, ToSchema)]
pub struct RequestBody {
    /// The request's body. It is null if the event was erased, or if its template fails.
    #[schema(value_type = Option<Object>, required)]
    body: Box<RawValue>,
    /// The body's very bytes, if it has a line break or begins or ends with a space. Otherwise `body` has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    exact_body: Option<String>,
}

impl RequestBody {
    pub fn new(text: Option<String>) -> Self {
        let body = text.as_deref().and_then(|text| serde_json::from_str::<Box<RawValue>>(text).ok());
        let differs = |text: &String| text.contains(['\n', '\r']) || text.trim() != text;
        Self { exact_body: text.filter(differs), body: body.unwrap_or_else(|| RawValue::NULL.to_owned()) }
    }

    pub fn text(&self) -> &str {
        self.exact_body.as_deref().unwrap_or(self.body.get())
    }

    pub fn into_text(self) -> Option<String> {
        self.exact_body.or_else(|| Some(Box::<str>::from(self.body).into()).filter(|text| text != "null"))
    }

    pub fn put_on_one_line(&mut self) {
        if let Some(Ok(compact)) = self.exact_body.as_deref().map(dialect::compact).map(RawValue::from_string) {
            self.body = compact;
        }
    }
}

/// There is none if its template fails.
pub(super) fn write(
    dialect: &Dialect,
    delivery_id: Uuid,
    event: &Event,
    revision: Revision,
    given: Given,
) -> Option<String> {
    let body = dialect.body(&Writing { delivery_id, event, revision, given, budget: &Budget::whole() });
    String::from_utf8(body.ok()?.into()).ok()
}

/// Runs work that may render long templates, away from the threads that send.
pub(super) async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    Ok(tokio::task::spawn_blocking(work).await?)
}
