//! The search box, which tries its text as each kind of id.

use askama::Template;
use uuid::Uuid;

use crate::model::{EventFilter, FieldErrors, Filter, limits};
use crate::ops;
use crate::ops::history::deliveries::{self, DeliveryPage};
use crate::ops::history::events::{self, EventPage};
use crate::ops::input::filter::{EventSearch, Paging, Search};
use crate::ops::merchants::accounts::{self, Account, AccountQuery};
use crate::web::filter_form;
use crate::web::form::{self, Form};
use crate::web::paging::ROWS;
use crate::web::problem::{PageResult, page};
use crate::web::view::View;
use crate::web::visitor::Visitor;

#[derive(Template)]
#[template(path = "search.html")]
struct Results<'a> {
    v: &'a View,
    text: &'a str,
    accounts: Vec<Account>,
    events: Vec<Group<EventPage>>,
    deliveries: Vec<Group<DeliveryPage>>,
}

/// The events or the deliveries that have the text as one kind of id.
struct Group<Page> {
    title: &'static str,
    query: String,
    found: Page,
}

pub async fn search(visitor: Visitor, form: Form) -> PageResult {
    let v = &visitor.v;
    let Some(text) = form.text("q") else { return visitor.go("/deliveries") };
    let mut errors = FieldErrors::default();
    errors.check_line("search", text, limits::PAYMENT_ID_CHARS);
    errors.into_result()?;

    let mut results = Results { v, text, accounts: Vec::new(), events: Vec::new(), deliveries: Vec::new() };
    let any = Filter::default;
    if let Ok(id) = text.parse::<Uuid>() {
        if !deliveries::by_ids(&visitor.ops, visitor.scope, &[id]).await?.is_empty() {
            return visitor.go(&format!("/deliveries/{id}"));
        }
        let of_event = Filter { event_id: Some(id), ..any() };
        results.add_events(&visitor, v.t("event"), of_event.clone().into()).await?;
        results.add_deliveries(&visitor, v.t("deliveries-of-this-event"), of_event).await?;
        let to_webhook = Filter { webhook_id: Some(id), ..any() };
        results.add_deliveries(&visitor, v.t("deliveries-to-this-webhook"), to_webhook).await?;
    }

    let id = || Some(text.to_owned());
    for (events_title, deliveries_title, filter) in [
        (v.t("events-by-end-to-end-id"), v.t("deliveries-by-end-to-end-id"), Filter { end_to_end_id: id(), ..any() }),
        (v.t("events-by-external-id"), v.t("deliveries-with-this-external-id"), Filter { external_id: id(), ..any() }),
        (
            v.t("events-by-transaction-id"),
            v.t("deliveries-by-transaction-id"),
            Filter { transaction_id: id(), ..any() },
        ),
    ] {
        results.add_events(&visitor, events_title, filter.clone().into()).await?;
        results.add_deliveries(&visitor, deliveries_title, filter).await?;
    }
    let with_key = EventFilter { shared: any(), idempotency_key: id() };
    results.add_events(&visitor, v.t("events-by-idempotency-key"), with_key).await?;

    if v.is_console() && text.chars().count() <= limits::NAME_CHARS {
        let query = AccountQuery { search: id(), cursor: None, limit: Some(ROWS) };
        results.accounts = accounts::list(&visitor.ops, &query).await?.accounts;
    }
    page(&results)
}

impl Results<'_> {
    async fn add_events(&mut self, visitor: &Visitor, title: &'static str, filter: EventFilter) -> ops::Result<()> {
        let query = form::query(filter.pairs());
        let search = EventSearch { filter, paging: Paging::first(ROWS) };
        let found = events::search(&visitor.ops, visitor.scope, &search).await?;
        if !found.events.is_empty() {
            self.events.push(Group { title, query, found });
        }
        Ok(())
    }

    async fn add_deliveries(&mut self, visitor: &Visitor, title: &'static str, filter: Filter) -> ops::Result<()> {
        let query = filter_form::query(&filter);
        let search = Search { filter, paging: Paging::first(ROWS) };
        let found = deliveries::search(&visitor.ops, visitor.scope, &search).await?;
        if !found.deliveries.is_empty() {
            self.deliveries.push(Group { title, query, found });
        }
        Ok(())
    }
}
