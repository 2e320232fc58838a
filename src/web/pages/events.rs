//! The list of events, and one event with its deliveries.

use askama::Template;
use uuid::Uuid;

use crate::model::EventFilter;
use crate::model::json::indent;
use crate::ops::history::deliveries::Delivery;
use crate::ops::history::events::{self, EventDetail, EventPage};
use crate::ops::input::filter::EventSearch;
use crate::web::account_names::account_name;
use crate::web::filter_form::{self, Filters};
use crate::web::form::Form;
use crate::web::paging::ROWS;
use crate::web::problem::{PageResult, page};
use crate::web::view::View;
use crate::web::visitor::{Id, Visitor};

#[derive(Template)]
#[template(path = "events.html")]
struct List<'a> {
    v: &'a View,
    form: &'a Form,
    /// There is no list if the filter was refused.
    found: Option<EventPage>,
}

pub async fn list(visitor: Visitor, Filters(mut form): Filters) -> PageResult {
    let v = &visitor.v;
    let mut search = match EventSearch::parse(filter_form::resolved(&visitor, &form).await?, v.now) {
        Ok(search) => search,
        Err(errors) => {
            filter_form::place_errors(v, &mut form, errors, EventFilter::parts().map(|part| part.name));
            return form.page(&List { v, form: &form, found: None });
        }
    };
    if filter_form::was_submitted(&form) {
        return visitor.go(&format!("/events?{}", filter_form::query_as_asked(&form, search.filter.pairs())));
    }
    search.paging.limit = search.paging.limit.min(ROWS);
    let found = events::search(&visitor.ops, visitor.scope, &search).await?;
    page(&List { v, form: &filter_form::form_of(v, &form, search.filter.pairs()), found: Some(found) })
}

#[derive(Template)]
#[template(path = "event.html")]
struct Page<'a> {
    v: &'a View,
    event: &'a EventDetail,
    deliveries: Vec<&'a Delivery>,
    account_name: Option<String>,
}

pub async fn show(visitor: Visitor, Id(id): Id<Uuid>) -> PageResult {
    let event = events::show(&visitor.ops, visitor.scope, id).await?;
    let account_name = account_name(&visitor.ops, event.account_id).await?;
    let deliveries = event.deliveries.iter().map(|sent| &sent.delivery).collect();
    page(&Page { v: &visitor.v, event: &event, deliveries, account_name })
}
