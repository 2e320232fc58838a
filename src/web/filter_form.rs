//! A filter of deliveries or events, between its form and its URL.
//!
//! A form holds times in the reader's zone. A URL holds them in UTC, so that it means the same to whoever is sent it.

use std::collections::BTreeSet;

use axum::extract::{FromRequest, Request};
use chrono::NaiveDateTime;

use super::account_names::AccountNames;
use super::form::{self, Form};
use super::problem::Problem;
use super::view::{self, View};
use super::visitor::Visitor;
use super::words::{self, Options};
use crate::model::{EventFilter, FieldErrors, Filter};
use crate::ops;
use crate::ops::input::filter::Params;
use crate::ops::merchants::accounts;

type Pairs = Vec<(&'static str, String)>;

const ACCOUNTS_NAMED: usize = 10;
const LOCAL_TIMES: [&str; 2] = ["%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M"];

/// Pages read these beside the parts of a filter.
const OTHER_NAMES: &str = "zone all retract limit cursor actor action subject failing behind is_active";

/// A page's query, less what mail programs and others add to a link. A name that may be a misspelt filter stays,
/// and is refused, since ignoring it would widen the list.
pub struct Filters(pub Form);

impl<S: Sync> FromRequest<S> for Filters {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let mut form = Form::from_request(request, state).await?;
        form.fields.retain(|(name, _)| may_be_filter(name));
        Ok(Self(form))
    }
}

fn may_be_filter(name: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let name = letters(name);
    let is_near = |known: String| {
        let (shorter, longer) = if name.len() < known.len() { (&name, &known) } else { (&known, &name) };
        let is_an_end = shorter.len() >= 4 && (longer.starts_with(shorter) || longer.ends_with(shorter));
        let slips = if shorter.len() > 5 { 2 } else { 1 };
        is_an_end || (longer.len() - shorter.len() <= slips && strsim::osa_distance(shorter, longer) <= slips)
    };
    let parts = Filter::parts().chain(EventFilter::parts()).map(|part| part.name);
    parts.chain(OTHER_NAMES.split(' ')).map(letters).any(is_near)
}

/// A submitted form says which zone its times are in; a URL does not.
pub fn was_submitted(form: &Form) -> bool {
    form.text("zone").is_some()
}

pub fn params(form: &Form) -> Params {
    let mut form = form.clone();
    let zone = view::zone(&form.remove("zone"));
    for (_, value) in form.fields.iter_mut().filter(|(name, _)| name == "since" || name == "until") {
        if let Some(time) =
            local_time(value).zip(zone).and_then(|(local, zone)| local.and_local_timezone(zone).single())
        {
            *value = time.to_rfc3339();
        }
    }
    form.params()
}

/// Reads what a field of the type `datetime-local` holds. Such a field would show any other text as blank.
pub fn local_time(text: &str) -> Option<NaiveDateTime> {
    LOCAL_TIMES.iter().find_map(|pattern| NaiveDateTime::parse_from_str(text, pattern).ok())
}

/// Does what [`params`] does, for a filter that may name accounts by their references.
pub async fn resolved(visitor: &Visitor, form: &Form) -> ops::Result<Params> {
    accounts::resolve(&visitor.ops.db.pool, visitor.scope, params(form)).await
}

pub fn query(filter: &Filter) -> String {
    form::query(filter.pairs())
}

/// Returns a filter's pairs, with its accounts named as the `asked` form named them.
fn as_asked(asked: &Form, mut pairs: Pairs) -> Pairs {
    if let Some(references) = asked.text("account_reference") {
        pairs.retain(|(name, _)| *name != "account_id");
        pairs.push(("account_reference", references.to_owned()));
    }
    pairs
}

pub fn query_as_asked(asked: &Form, pairs: Pairs) -> String {
    form::query(as_asked(asked, pairs))
}

/// Returns the form that shows exactly what a filter takes.
pub fn form_of(v: &View, asked: &Form, pairs: Pairs) -> Form {
    let mut form = Form::default();
    for (name, value) in as_asked(asked, pairs) {
        form.add(name, value);
    }
    show_period(v, &mut form);
    form
}

/// Puts each end of the period that can be read into the reader's zone, and leaves one that cannot as it was typed.
pub fn show_period(v: &View, form: &mut Form) {
    let mut read = params(form);
    let (since, until) = read.period(v.now);
    for (name, time) in [("since", since), ("until", until)] {
        if let Some(time) = time {
            form.remove(name);
            form.add(name, time.with_timezone(&v.zone).format(LOCAL_TIMES[0]));
        }
    }
}

pub fn refuse(v: &View, form: &mut Form, errors: FieldErrors) {
    place_errors(v, form, errors, Filter::parts().map(|part| part.name));
}

/// Keeps all that was typed. An error whose field is not on the page is shown above the form.
pub fn place_errors(v: &View, form: &mut Form, errors: FieldErrors, fields: impl IntoIterator<Item = &'static str>) {
    show_period(v, form);
    let fields = Vec::from_iter(fields);
    for (name, messages) in errors.0 {
        let is_shown = if name.starts_with("account_") { v.is_console() } else { fields.contains(&&*name) };
        for message in messages {
            if is_shown { form.errors.add(&name, message) } else { form.show_above(v, &name, &message) }
        }
    }
}

pub fn uses_more_filters(form: &Form) -> bool {
    Filter::parts().any(|part| part.is_folded && form.text(part.name).is_some())
}

pub fn uses_more_event_filters(form: &Form) -> bool {
    EventFilter::parts().any(|part| part.is_folded && form.text(part.name).is_some())
}

/// `blank` says what choosing none means.
pub fn statuses(v: &View, form: &Form, blank: &str) -> Options {
    let mut known = words::options(|status| v.status(status).label);
    known.push(("failed,expired".to_owned(), v.t("failed-or-expired").to_owned()));
    if blank != v.t("all-not-delivered") {
        known.push(("pending,failed,expired".to_owned(), v.t("all-not-delivered").to_owned()));
    }
    choices(blank, known, form.typed("status"))
}

pub fn reasons(v: &View, form: &Form) -> Options {
    choices(v.t("any"), words::options(|reason| v.reason(reason)), form.typed("reason"))
}

pub fn retracted(v: &View, form: &Form) -> Options {
    let known = [true, false].map(|retracted| (retracted.to_string(), yes_or_no(v, retracted).to_owned()));
    choices(v.t("any"), known.into(), form.typed("retracted"))
}

fn yes_or_no(v: &View, answer: bool) -> &'static str {
    if answer { v.t("answer-yes") } else { v.t("answer-no") }
}

pub fn event_types(v: &View, form: &Form) -> Options {
    let offered = v.registry.choices(v.is_console());
    let names: BTreeSet<&str> =
        offered.iter().flat_map(|dialect| dialect.catalogue()).map(|kind| &*kind.name).collect();
    choices(
        v.t("any"),
        names.into_iter().map(|name| (name.to_owned(), name.to_owned())).collect(),
        form.typed("event_type"),
    )
}

/// Includes whatever the URL asked for, or submitting the form again would silently drop it.
fn choices(blank: &str, mut known: Options, typed: &str) -> Options {
    known.insert(0, (String::new(), blank.to_owned()));
    if !known.iter().any(|(value, _)| value == typed) {
        known.push((typed.to_owned(), typed.to_owned()));
    }
    known
}

/// Returns each part of the filter as a label and a value, for reading.
pub fn describe(v: &View, filter: &Filter, names: &AccountNames) -> Vec<(&'static str, String)> {
    let takes_any_account = v.is_console() && filter.webhook_id.is_none() && filter.event_id.is_none();
    let any_account = takes_any_account.then(|| v.t("all-accounts").to_owned());
    let statuses: Vec<&str> = filter.status.iter().map(|status| v.status(status).label).collect();
    let mut accounts: Vec<String> = filter.accounts.iter().take(ACCOUNTS_NAMED).map(|id| names.of(id)).collect();
    if filter.accounts.len() > ACCOUNTS_NAMED {
        accounts.push(format!("+{}", filter.accounts.len() - ACCOUNTS_NAMED));
    }
    let parts = [
        (v.t("account"), (!accounts.is_empty()).then(|| accounts.join(", ")).or(any_account)),
        (v.t("status"), (!statuses.is_empty()).then(|| statuses.join(", "))),
        (v.t("reason"), filter.reason.map(|reason| v.reason(&reason).to_owned())),
        (v.t("webhook-id"), filter.webhook_id.map(|id| id.to_string())),
        (v.t("event-type"), filter.event_type.clone()),
        (v.t("event-id"), filter.event_id.map(|id| id.to_string())),
        (v.t("end-to-end-id"), filter.end_to_end_id.clone()),
        (v.t("external-id"), filter.external_id.clone()),
        (v.t("transaction-id"), filter.transaction_id.clone()),
        (v.t("retracted"), filter.retracted.map(|retracted| yes_or_no(v, retracted).to_owned())),
        (v.t("since"), filter.since.map(|time| v.time(&time))),
        (v.t("until"), filter.until.map(|time| v.time(&time))),
    ];
    parts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}
