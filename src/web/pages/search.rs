//! The search box, which tries its text as each kind of id.

use askama::Template;
use axum::Router;
use axum::routing::get;
use uuid::Uuid;

use super::ROWS;
use crate::model::{FieldErrors, Filter, limits};
use crate::ops::history::deliveries::{self, DeliveryPage};
use crate::ops::input::filter::{Paging, Search};
use crate::ops::merchants::accounts::{self, Account, AccountQuery};
use crate::web::filter_form;
use crate::web::form::Form;
use crate::web::problem::{PageResult, page};
use crate::web::view::View;
use crate::web::visitor::Visitor;

pub fn routes() -> Router {
    Router::new().route("/search", get(search))
}

#[derive(Template)]
#[template(path = "search.html")]
struct Results<'a> {
    v: &'a View,
    text: &'a str,
    groups: Vec<Group>,
    accounts: Vec<Account>,
}

/// The deliveries that have the text as one kind of id.
struct Group {
    title: &'static str,
    query: String,
    found: DeliveryPage,
}

async fn search(visitor: Visitor, form: Form) -> PageResult {
    let v = &visitor.v;
    let ops = &visitor.ops;
    let scope = visitor.scope;
    let Some(text) = form.text("q") else { return visitor.go("/deliveries") };
    let mut errors = FieldErrors::default();
    errors.check_line("search", text, limits::PAYMENT_ID_CHARS);
    errors.into_result()?;

    let any = Filter::default;
    let mut filters = vec![
        (v.t("deliveries-by-end-to-end-id"), Filter { end_to_end_id: Some(text.to_owned()), ..any() }),
        (v.t("deliveries-with-this-external-id"), Filter { external_id: Some(text.to_owned()), ..any() }),
    ];
    if let Ok(id) = text.parse::<Uuid>() {
        if !deliveries::by_ids(ops, scope, &[id]).await?.is_empty() {
            return visitor.go(&format!("/deliveries/{id}"));
        }
        filters.push((v.t("deliveries-of-this-event"), Filter { event_id: Some(id), ..any() }));
        filters.push((v.t("deliveries-to-this-webhook"), Filter { webhook_id: Some(id), ..any() }));
    }
    let mut groups = Vec::new();
    for (title, filter) in filters {
        let query = filter_form::query(&filter);
        let found = deliveries::search(ops, scope, &Search { filter, paging: Paging::first(ROWS) }).await?;
        if !found.deliveries.is_empty() {
            groups.push(Group { title, query, found });
        }
    }
    let mut accounts = Vec::new();
    if v.is_console() && text.chars().count() <= limits::NAME_CHARS {
        let query = AccountQuery { search: Some(text.to_owned()), cursor: None, limit: Some(ROWS) };
        accounts = accounts::list(ops, &query).await?.accounts;
    }
    page(&Results { v, text, groups, accounts })
}
