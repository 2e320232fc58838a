//! The form of a bulk replay or cancellation. It acts only on a filter that it shows and has counted.

use askama::Template;
use chrono::{SubsecRound, TimeDelta};

use super::account_names::AccountNames;
use super::filter_form;
use super::form::{Form, WHOLE};
use super::problem::PageResult;
use super::view::View;
use super::visitor::Support;
use crate::model::{AccountId, FieldErrors, Filter, JobKind, Message, NOTICES_ACCOUNT, Status, Time, message};
use crate::ops;
use crate::ops::input::filter::Bulk;
use crate::ops::jobs::Breakdown;
use crate::ops::jobs::cancellations::{self, Cancellation};
use crate::ops::jobs::replays::{self, ReplayReceipt};
use crate::ops::webhooks::Webhook;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Replay,
    Cancel,
}

/// What the form's fields ask for.
pub struct Choice {
    action: Action,
    pub bulk: Bulk,
    pub retract: bool,
}

#[derive(Template)]
#[template(path = "bulk.html")]
struct Preview<'a> {
    v: &'a View,
    form: &'a Form,
    cancels: bool,
    running_replays: i64,
    counted: Option<Counted>,
}

struct Counted {
    at: Time,
    filter: Filter,
    /// The form sends this back, and must still give the same.
    summary: String,
    count: Count,
    breakdown: Breakdown,
    names: AccountNames,
    /// These webhooks of the account could get what a replay leaves out for a deleted one.
    may_catch_up: Vec<Webhook>,
}

impl Counted {
    /// Returns the query of the same period. A catch-up needs a start.
    fn period(&self) -> String {
        let since = self.filter.since.or(Some(Time::UNIX_EPOCH));
        let until = self.filter.until.filter(|until| *until < self.at);
        filter_form::query(&Filter { since, until, ..Filter::default() })
    }

    fn events_query(&self) -> String {
        filter_form::query(&Filter { event_id: None, ..self.filter.clone() })
    }
}

enum Count {
    Replay(ReplayReceipt),
    Cancel(Cancellation),
    Retract(Cancellation),
}

impl Count {
    fn total(&self) -> i64 {
        match self {
            Self::Replay(found) => found.matched,
            Self::Cancel(found) => found.matched,
            Self::Retract(found) => found.matched_events - found.retracted,
        }
    }

    /// An event that is retracted already may have been replayed since. Retracting it again cancels that.
    fn pending_to_retract(&self) -> i64 {
        if let Self::Retract(found) = self { found.matched } else { 0 }
    }

    fn is_lower_bound(&self) -> bool {
        match self {
            Self::Replay(found) => found.lower_bound,
            Self::Cancel(found) | Self::Retract(found) => found.lower_bound,
        }
    }
}

impl Preview<'_> {
    fn has_said_that_more_match(&self) -> bool {
        self.form.errors_of(WHOLE).contains(&message!("more-match-now"))
    }
}

impl Choice {
    async fn read(visitor: &Support, form: &Form, action: Action) -> ops::Result<Self> {
        let mut form = form.clone();
        form.fields.retain(|(name, _)| !name.starts_with("counted"));
        let mut params = filter_form::resolved(visitor, &form).await?;
        let retract = action == Action::Cancel && params.flag("retract") == Some(true);
        // The form's fields show whole seconds, so the period is widened to those.
        let almost_a_second = TimeDelta::seconds(1) - TimeDelta::nanoseconds(1);
        let bulk = Bulk::parse(params, visitor.v.now)?.map(|filter| Filter {
            since: filter.since.map(|since| since.trunc_subsecs(0)),
            until: filter.until.map(|until| (until + almost_a_second).trunc_subsecs(0)),
            // A cancellation's form has no field for the status.
            status: if action == Action::Cancel && filter.status == [Status::Pending] {
                Vec::new()
            } else {
                filter.status
            },
            ..filter
        });
        Ok(Self { action, bulk, retract })
    }

    /// The portal's own account is a part of it, since another tab may sign in to another.
    fn summary(&self, v: &View) -> String {
        let own_account = v.account.as_ref().map(|account| account.id);
        format!("{} {} {}", filter_form::query(self.bulk.filter()), self.retract, own_account.unwrap_or_default())
    }

    /// Gives the filter that is counted and then acted on. A replay with no status takes all that was not delivered.
    fn as_counted_at(&self, time: Time) -> Bulk {
        self.bulk.clone().ending_by(time).map(|mut filter| {
            if self.action == Action::Replay && filter.status.is_empty() {
                filter.status = vec![Status::Pending, Status::Failed, Status::Expired];
            }
            filter
        })
    }

    async fn count(&self, visitor: &Support, at: Time) -> ops::Result<(Count, Breakdown)> {
        let (ops, bulk) = (&visitor.ops, self.as_counted_at(at));
        let permit = ops.limiter.for_count().await?;
        if self.action == Action::Replay {
            replays::require_permitted(visitor.user.role, &bulk)?;
            let (found, breakdown) = replays::preview(ops, visitor.scope, &bulk, &permit).await?;
            return Ok((Count::Replay(found), breakdown));
        }
        let request = cancellations::Request::new(&bulk, self.retract)?;
        let (found, breakdown) = cancellations::preview(ops, &request, &permit).await?;
        Ok((if self.retract { Count::Retract(found) } else { Count::Cancel(found) }, breakdown))
    }
}

/// Fails with the reason if the form no longer means what it has counted. [`count_again`] then shows the page.
pub async fn confirm(visitor: &Support, form: &Form, action: Action) -> ops::Result<Result<Choice, Message>> {
    let choice = match Choice::read(visitor, form, action).await {
        Err(ops::Error::Fields(_)) => None,
        choice => Some(choice?).filter(|choice| form.typed("counted") == choice.summary(&visitor.v)),
    };
    let Some((choice, at)) = choice.zip(form.typed("counted_at").parse().ok()) else {
        return Ok(Err(message!("filter-changed")));
    };
    // Older deliveries may have come to match, as by a replay. A page that has said so does not send its total,
    // or nobody could act on a number that keeps growing.
    if let Ok(shown) = form.typed("counted_total").parse::<i64>()
        && choice.count(visitor, at).await?.0.total() > shown
    {
        return Ok(Err(message!("more-match-now")));
    }
    Ok(Ok(Choice { bulk: choice.as_counted_at(at), ..choice }))
}

pub async fn count_again(visitor: &Support, mut form: Form, action: Action, reason: Message) -> PageResult {
    form.errors.add(WHOLE, reason);
    preview(visitor, form, action).await
}

pub async fn preview(visitor: &Support, mut form: Form, action: Action) -> PageResult {
    let v = &visitor.v;
    let mut counted = None;
    if !form.fields.is_empty() {
        match count(visitor, &mut form, action).await {
            Ok(found) => counted = Some(found),
            Err(ops::Error::Fields(errors)) => refuse(v, &mut form, errors, action),
            Err(other) => return Err(other.into()),
        }
    }
    let cancels = action == Action::Cancel;
    let running_replays = if cancels { ops::jobs::count_running(&visitor.ops, JobKind::Replay).await? } else { 0 };
    form.page(&Preview { v, form: &form, cancels, running_replays, counted })
}

/// Also rewrites the form's fields, so that they show exactly what was counted.
async fn count(visitor: &Support, form: &mut Form, action: Action) -> ops::Result<Counted> {
    let (v, ops) = (&visitor.v, &visitor.ops);
    let choice = Choice::read(visitor, form, action).await?;
    let at = ops::history::end(ops).await?;
    let (count, breakdown) = choice.count(visitor, at).await?;

    let filter = choice.as_counted_at(at).filter().clone();
    let ids: Vec<AccountId> = breakdown.by_account().iter().map(|(id, _)| *id).chain(filter.accounts.clone()).collect();
    let names = AccountNames::read(ops, v, ids).await?;
    if v.is_console() && filter.accounts.iter().any(|id| *id != NOTICES_ACCOUNT && !names.has(*id)) {
        return Err(FieldErrors::one("account_id", message!("no-such-account")).into());
    }

    let may_catch_up = match (&count, visitor.scope.account_id().or(filter.only_account())) {
        (Count::Replay(found), Some(account_id)) if found.of_deleted_webhooks > 0 && account_id != NOTICES_ACCOUNT => {
            ops::webhooks::list(ops, visitor.scope, account_id).await?
        }
        _ => Vec::new(),
    };
    let mut shown = filter_form::form_of(v, form, choice.bulk.filter().pairs());
    // A list of all that is pending leads here with a status alone, for which this form has no field.
    let takes_all = form.has("all", "true") || shown.fields.is_empty();
    for (name, is_ticked) in [("all", takes_all), ("retract", choice.retract)] {
        shown.add(name, is_ticked);
    }
    form.fields = shown.fields;
    Ok(Counted { at, filter, summary: choice.summary(v), count, breakdown, names, may_catch_up })
}

fn refuse(v: &View, form: &mut Form, mut errors: FieldErrors, action: Action) {
    if errors.0.remove("all").is_some() {
        form.errors.add(WHOLE, message!("filter-required"));
    }
    // A cancellation's form has neither field to mark.
    if action == Action::Cancel {
        for name in ["status", "reason"] {
            for message in errors.0.remove(name).unwrap_or_default() {
                form.show_above(v, name, &message);
            }
        }
    }
    filter_form::refuse(v, form, errors);
}
