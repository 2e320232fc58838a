//! Catching a webhook up. Like a bulk replay's, its form acts only on the period that it has counted.

use askama::Template;
use chrono::SubsecRound;
use uuid::Uuid;

use crate::model::{FieldErrors, Filter, message};
use crate::ops::jobs::replays::catch_up::{self, CatchUp, Period};
use crate::ops::webhooks::{self, Webhook};
use crate::web::filter_form::{self, Filters};
use crate::web::form::{Form, WHOLE};
use crate::web::problem::PageResult;
use crate::web::view::View;
use crate::web::visitor::{Id, Support};

#[derive(Template)]
#[template(path = "catch_up.html")]
struct Page<'a> {
    v: &'a View,
    form: &'a Form,
    webhook: Webhook,
    /// This has the count, and the summary that the form sends back.
    counted: Option<(CatchUp, String)>,
}

/// Returns the period in the whole seconds that the fields show, with its summary.
fn read(v: &View, form: &Form) -> Result<(Period, String), FieldErrors> {
    let mut params = filter_form::params(form);
    params.get::<String>("counted");
    let Period { since, until } = Period::parse(params, v.now)?;
    let (since, until) = (since.trunc_subsecs(0), until.map(|until| until.trunc_subsecs(0)));
    Ok((Period { since, until }, format!("{since} {until:?}")))
}

pub async fn preview(visitor: Support, Id(id): Id<Uuid>, Filters(mut form): Filters) -> PageResult {
    let (v, scope) = (&visitor.v, visitor.scope);
    let webhook = webhooks::get(&visitor.ops, scope, id).await?;
    let mut counted = None;
    match read(v, &form) {
        Ok((period, summary)) => {
            let permit = visitor.ops.limiter.for_count().await?;
            let found =
                visitor.commit(async |change| catch_up::count(change, scope, id, period, &permit).await).await?;
            counted = Some((found, summary));
            let shown = Filter { since: Some(period.since), until: period.until, ..Filter::default() };
            form.fields = filter_form::form_of(v, &form, shown.pairs()).fields;
        }
        Err(_) if form.fields.is_empty() => {}
        Err(errors) => filter_form::place_errors(v, &mut form, errors, ["since", "until"]),
    }
    form.page(&Page { v, form: &form, webhook, counted })
}

pub async fn start(visitor: Support, Id(id): Id<Uuid>, mut form: Form) -> PageResult {
    let Some((period, _)) = read(&visitor.v, &form).ok().filter(|(_, summary)| summary == form.typed("counted")) else {
        form.errors.add(WHOLE, message!("filter-changed"));
        return preview(visitor, Id(id), Filters(form)).await;
    };
    let permit = visitor.ops.limiter.for_count().await?;
    let (job, _) =
        visitor.commit(async |change| catch_up::create(change, visitor.scope, id, period, &permit).await).await?;
    visitor.go(&format!("/replays/{}", job.id))
}
