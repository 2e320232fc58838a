//! The installation's dialects: their list, and the integration guide. All that the guide says of a dialect comes
//! from the dialect itself, so it cannot go out of date.

use std::time::Duration;

use askama::Template;

use crate::dialect::{Amounts, Dialect, EventKind, Proof, Repeats, SampleRequest, Schedule, SignedWith};
use crate::model::Time;
use crate::model::json::indent;
use crate::ops::registry::dialects::{self, DialectSummary};
use crate::ops::webhooks;
use crate::web::form::Form;
use crate::web::problem::{PageResult, Problem, page};
use crate::web::view::View;
use crate::web::visitor::Visitor;

const SAMPLE_URL: &str = "https://shop.example/webhooks";

#[derive(Template)]
#[template(path = "guide.html")]
struct Page<'a> {
    v: &'a View,
    choices: Vec<&'a Dialect>,
    dialect: &'a Dialect,
    schedule: &'a Schedule,
    proof: Option<Proof>,
    events: Vec<(&'a EventKind, Option<SampleRequest>)>,
}

fn sample(dialect: &Dialect, kind: &EventKind, now: Time) -> Option<SampleRequest> {
    let mut sample = dialect.sample_request(kind, SAMPLE_URL, Some(now)).ok()?;
    if !sample.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("Content-Type")) {
        sample.headers.insert(0, ("Content-Type".to_owned(), "application/json".to_owned()));
    }
    Some(sample)
}

impl Page<'_> {
    fn example(&self) -> Option<&SampleRequest> {
        self.events.iter().find_map(|(_, sample)| sample.as_ref())
    }

    fn amounts(&self) -> Option<&str> {
        self.dialect.profile.amounts.map(|amounts| match amounts {
            Amounts::Reais => self.v.t("guide-amounts-reais"),
            Amounts::ReaisAsText => self.v.t("guide-amounts-text"),
            Amounts::Centavos => self.v.t("guide-amounts-centavos"),
            Amounts::TenThousandths if self.dialect.is_from_file() => self.v.t("guide-amounts-ten-thousandths"),
            Amounts::TenThousandths => self.v.t("guide-amounts-of-pix-events"),
        })
    }

    fn repeats(&self) -> String {
        match &self.dialect.profile.repeats {
            Repeats::SameHeader(name)
                if self.proof.as_ref().is_some_and(|proof| !proof.covers_id && !proof.shows_secret) =>
            {
                format!("{} {}", self.v.fill("guide-same-header", "name", name), self.v.t("guide-id-unsigned"))
            }
            Repeats::SameHeader(name) => self.v.fill("guide-same-header", "name", name),
            Repeats::SameMembers(names) => self.v.fill("guide-same-members", "names", names.join(", ")),
            Repeats::SameBody => self.v.t("guide-same-body").to_owned(),
            Repeats::CannotBeTold => self.v.t("guide-repeats-unknown").to_owned(),
        }
    }

    fn success_statuses(&self) -> String {
        let listed: Vec<String> = self.dialect.profile.success.iter().map(u16::to_string).collect();
        if listed.is_empty() { "2xx".to_owned() } else { listed.join(", ") }
    }

    /// Gives each retry's number, the wait before it, and all the waits up to it.
    fn retries(&self) -> Vec<(usize, String, String)> {
        let mut total = Duration::ZERO;
        let mut retries = Vec::new();
        for (number, &delay) in (2..).zip(&self.schedule.retry_delays) {
            total += delay;
            retries.push((number, exactly(&delay), exactly(&total)));
        }
        retries
    }
}

/// Writes a duration with nothing rounded off, as in "1 h 30 min".
fn exactly(duration: &Duration) -> String {
    let seconds = duration.as_secs();
    let parts = [
        (seconds / 3_600, "h"),
        (seconds / 60 % 60, "min"),
        (seconds % 60, "s"),
        (duration.subsec_millis().into(), "ms"),
    ];
    let words: Vec<String> =
        parts.into_iter().filter(|(count, _)| *count > 0).map(|(count, unit)| format!("{count} {unit}")).collect();
    if words.is_empty() { "0 s".to_owned() } else { words.join(" ") }
}

/// A merchant may read of the dialects that it may choose, and of those that its webhooks have.
pub async fn show(visitor: Visitor, form: Form) -> PageResult {
    let v = &visitor.v;
    let account = visitor.account(&form).await?;
    let webhooks = webhooks::list(&visitor.ops, visitor.scope, account.id).await?;
    let in_use: Vec<&str> = webhooks.iter().map(|webhook| webhook.dialect.as_str()).collect();
    let is_open = |dialect: &&Dialect| v.registry.offer.includes(dialect.name()) || in_use.contains(&dialect.name());
    let choices: Vec<&Dialect> = v.registry.dialects().iter().filter(is_open).collect();

    let name = form.text("dialect").or(in_use.first().copied()).unwrap_or(&v.registry.offer.default);
    let dialect = *choices.iter().find(|dialect| dialect.name() == name).ok_or(Problem::NotFound)?;
    let events = dialect.kinds_with_test().map(|kind| (kind, sample(dialect, kind, v.now))).collect();
    page(&Page { v, choices, dialect, schedule: v.settings.schedules.of(dialect), proof: dialect.proof(), events })
}

#[derive(Template)]
#[template(path = "dialects.html")]
struct List<'a> {
    v: &'a View,
    dialects: Vec<DialectSummary>,
}

pub async fn list(visitor: Visitor) -> PageResult {
    page(&List { v: &visitor.v, dialects: dialects::list(&visitor.ops).await? })
}
