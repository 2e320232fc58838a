//! Catching a webhook up. Like a bulk replay's, its form acts only on the period that it has counted.

use askama::Template;
use axum::Router;
use axum::routing::get;
use chrono::SubsecRound;
use uuid::Uuid;

use crate::model::{FieldErrors, message};
use crate::ops::jobs::replays::catch_up::{self, CatchUp, Period};
use crate::ops::webhooks::{self, Webhook};
use crate::web::filter_form;
use crate::web::form::{Form, WHOLE};
use crate::web::problem::PageResult;
use crate::web::view::View;
use crate::web::visitor::{Admin, Id};

pub fn routes() -> Router {
    Router::new().route("/webhooks/{id}/catch-up", get(preview).post(start))
}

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

async fn preview(admin: Admin, Id(id): Id<Uuid>, mut form: Form) -> PageResult {
    let (v, scope) = (&admin.v, admin.scope);
    let webhook = webhooks::get(&admin.ops, scope, id).await?;
    let mut counted = None;
    match read(v, &form) {
        Ok((period, summary)) => {
            let permit = admin.ops.limiter.for_count().await?;
            let found = admin.commit(async |change| catch_up::count(change, scope, id, period, &permit).await).await?;
            counted = Some((found, summary));
            form.fields.clear();
            filter_form::add_period(v, &mut form, Some(period.since), period.until);
        }
        Err(_) if form.fields.is_empty() => {}
        Err(errors) => filter_form::place_errors(v, &mut form, errors, ["since", "until"]),
    }
    form.page(&Page { v, form: &form, webhook, counted })
}

async fn start(admin: Admin, Id(id): Id<Uuid>, mut form: Form) -> PageResult {
    let Some((period, _)) = read(&admin.v, &form).ok().filter(|(_, summary)| summary == form.typed("counted")) else {
        form.errors.add(WHOLE, message!("filter-changed"));
        return preview(admin, Id(id), form).await;
    };
    let permit = admin.ops.limiter.for_count().await?;
    let (job, _) =
        admin.commit(async |change| catch_up::create(change, admin.scope, id, period, &permit).await).await?;
    admin.go(&format!("/replays/{}", job.id))
}
