//! Bulk replays: starting one, and following it.

use askama::Template;
use axum::Router;
use axum::routing::{get, post};
use uuid::Uuid;

use crate::model::Filter;
use crate::ops::incidents::replays::{self, Replay, ReplayPage};
use crate::ops::input::filter::Paging;
use crate::web::account_names::AccountNames;
use crate::web::bulk::{self, Action, Confirmed};
use crate::web::cookies::Notice;
use crate::web::filter_form;
use crate::web::form::Form;
use crate::web::problem::{PageResult, page};
use crate::web::view::View;
use crate::web::visitor::{Admin, Id, Visitor};

pub fn routes() -> Router {
    Router::new()
        .route("/replays", get(list))
        .route("/replays/new", get(preview).post(start))
        .route("/replays/{id}", get(show))
        .route("/replays/{id}/stop", post(stop))
}

#[derive(Template)]
#[template(path = "replays.html")]
struct List<'a> {
    v: &'a View,
    found: ReplayPage,
    names: AccountNames,
}

#[derive(Template)]
#[template(path = "replay.html")]
struct Page<'a> {
    v: &'a View,
    chosen: Filter,
    replay: Replay,
    names: AccountNames,
}

/// In the console, a merchant's replay is shown with that merchant's account.
fn filter_of(v: &View, replay: &Replay) -> Filter {
    let filter = filter_form::stored(v, &replay.filter);
    Filter { account_id: replay.account_id.filter(|_| v.is_console()).or(filter.account_id), ..filter }
}

impl Page<'_> {
    /// Returns the query that lists the replay's matches, whatever has become of them.
    fn deliveries_query(&self) -> String {
        filter_form::query(&Filter { status: Vec::new(), reason: None, ..self.chosen.clone() })
    }
}

async fn list(visitor: Visitor, form: Form) -> PageResult {
    let paging = Paging::parse(form.params())?;
    let v = &visitor.v;
    let found = replays::list(&visitor.ops, visitor.scope, paging).await?;
    let account_ids: Vec<_> = found.replays.iter().filter_map(|replay| filter_of(v, replay).account_id).collect();
    page(&List { v, names: AccountNames::read(&visitor.ops, v, account_ids).await?, found })
}

async fn preview(admin: Admin, form: Form) -> PageResult {
    bulk::preview(&admin, form, Action::Replay).await
}

async fn start(admin: Admin, form: Form) -> PageResult {
    let Some(Confirmed { bulk, .. }) = bulk::confirm(&admin.v, &form, Action::Replay) else {
        return bulk::count_again(&admin, form, Action::Replay).await;
    };
    let permit = admin.ops.limiter.for_count().await?;
    let mut change = admin.change().await?;
    let replay = replays::create(&mut change, admin.scope, &bulk, &permit).await?;
    change.commit().await?;
    admin.go(&format!("/replays/{}", replay.id))
}

async fn show(visitor: Visitor, Id(id): Id<Uuid>) -> PageResult {
    let replay = replays::show(&visitor.ops, visitor.scope, id).await?;
    let chosen = filter_of(&visitor.v, &replay);
    let names = AccountNames::read(&visitor.ops, &visitor.v, chosen.account_id).await?;
    page(&Page { v: &visitor.v, chosen, replay, names })
}

async fn stop(admin: Admin, Id(id): Id<Uuid>) -> PageResult {
    let mut change = admin.change().await?;
    replays::cancel(&mut change, admin.scope, id).await?;
    change.commit().await?;
    admin.done(Notice::Stopped, &format!("/replays/{id}"))
}
