//! A delivery and its attempts, as callers are shown them.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::dialect::{AttemptFacts, Dialect, unpack_headers};
use crate::model::{ErrorKind, Reason, ResentAfter, Time, UrlEnding, message};
use crate::ops::Scope;
use crate::outbound::host_of;
use crate::outbound::masks::{mask_lookalikes, without_query};
use crate::store::history::deliveries::AttemptRow;

pub use crate::store::history::deliveries::Delivery;

/// One ended try of a delivery.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Attempt)]
pub struct LoggedAttempt {
    /// From 1, running on across replays.
    pub number: i64,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Time,
    pub duration_ms: i32,
    /// Null if the receiver did not answer.
    pub response_status: Option<i16>,
    /// Null on success.
    pub error_kind: Option<ErrorKind>,
    pub error: Option<String>,
    /// The code and arguments of `error`, for the pages.
    #[serde(skip)]
    pub error_coded: Option<serde_json::Value>,
    /// The start of the receiver's reply. Bytes that are not UTF-8 show as U+FFFD.
    pub response_excerpt: Option<String>,
    /// The URL that it called, with a password and a query's values masked. This and the next three are null if they were not recorded.
    pub url: Option<String>,
    /// That URL is its event's `callback_url`. The member is absent if it is not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub to_callback_url: bool,
    /// Its dialect added this to the webhook's URL.
    #[serde(skip)]
    url_ending: UrlEnding,
    /// The address that was connected to. Null if no connection was made.
    #[schema(value_type = Option<String>)]
    pub remote_address: Option<IpAddr>,
    /// The headers as sent. `Authorization` and custom headers have the value `***`.
    pub request_headers: Option<BTreeMap<String, String>>,
    /// The first 1 KiB of a failed reply's headers, less `Set-Cookie`.
    pub response_headers: Option<BTreeMap<String, String>>,
    /// Why the request was sent again at once, within this attempt. Null if it went once.
    pub resent_after: Option<ResentAfter>,
}

impl Delivery {
    pub fn is_from_file(&self) -> bool {
        self.dialect.as_deref().is_some_and(|name| Dialect::built_in(name).is_none())
    }

    pub fn failed_for(&self, reason: Reason) -> bool {
        self.reason == Some(reason)
    }

    /// Only an operator may replay such a delivery.
    pub fn is_cancelled_or_retracted(&self) -> bool {
        self.retracted || self.failed_for(Reason::Cancelled)
    }

    /// Says whether it was cancelled although its receiver has accepted its last attempt.
    pub fn arrived_before_cancelling(&self) -> bool {
        self.failed_for(Reason::Cancelled) && self.attempt_count > 0 && self.last_error_kind.is_none()
    }
}

impl LoggedAttempt {
    pub(super) fn shown_to(scope: Scope, delivery: &Delivery, number: i64, row: AttemptRow) -> Self {
        let facts = AttemptFacts {
            host: &row.url.as_deref().and_then(host_of).unwrap_or_default(),
            delivery_id: delivery.id,
            event_type: &delivery.event_type,
            unix_time: row.started_at.timestamp(),
        };
        let url_ending = UrlEnding::from_masked(row.url_ending);
        let mut attempt = Self {
            number,
            started_at: row.started_at,
            duration_ms: row.duration_ms,
            response_status: row.response_status,
            error_kind: row.error_kind,
            error: row.error,
            error_coded: row.error_coded,
            response_excerpt: row.response_excerpt.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
            url: row.url.map(|url| url_ending.after(&url).concat()),
            to_callback_url: row.to_callback_url,
            url_ending,
            remote_address: row.remote_address,
            request_headers: row.request_headers.map(|packed| unpack_headers(&packed, &facts)),
            response_headers: row.response_headers.as_deref().map(by_name),
            resent_after: row.resent_after,
        };
        if let Some(text) = our_fault_for_merchants(scope, attempt.error_kind) {
            attempt.error = Some(text);
            attempt.error_coded = None;
            attempt.response_excerpt = None;
        }
        attempt
    }
}

/// Reads lines of `name: value`. The values of a repeated name are joined with commas, as HTTP allows.
fn by_name(lines: &str) -> BTreeMap<String, String> {
    let mut headers: BTreeMap<String, String> = BTreeMap::new();
    for (name, value) in lines.lines().filter_map(|line| line.split_once(": ")) {
        let add = |earlier: &mut String| *earlier = format!("{earlier}, {value}");
        headers.entry(name.to_owned()).and_modify(add).or_insert_with(|| value.to_owned());
    }
    headers
}

/// Returns what merchants are told in place of the details of a fault of our own, if this is one.
pub(in crate::ops) fn our_fault_for_merchants(scope: Scope, kind: Option<ErrorKind>) -> Option<String> {
    let is_hidden = scope != Scope::Operator && kind.is_some_and(ErrorKind::is_our_fault);
    is_hidden.then(|| message!("attempt-our-fault").to_string())
}

/// Takes the webhook's own query out of each URL, and whatever looks like one out of each reply.
pub(super) fn strip_queries(delivery: &mut Delivery, attempts: &mut [LoggedAttempt]) {
    for attempt in attempts {
        let headers = attempt.response_headers.iter_mut().flat_map(|headers| headers.values_mut());
        let texts = headers.chain(&mut attempt.response_excerpt).chain(&mut attempt.error);
        for text in texts.filter(|text| text.contains('?')) {
            *text = mask_lookalikes(text);
        }
        if let Some(url) = attempt.url.as_mut().filter(|url| url.contains(['?', '#'])) {
            *url = match &attempt.url_ending {
                // This one was added to the query, and the path did not have it.
                UrlEnding::Text(text) => format!("{}?{text}", without_query(url)),
                ending => ending.after(without_query(url)).concat(),
            };
        }
    }
    delivery.url.truncate(without_query(&delivery.url).len());
}
