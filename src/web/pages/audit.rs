//! The audit log.

use askama::Template;
use axum::Router;
use axum::routing::get;
use serde_json::Value;

use super::ROWS;
use crate::ops::history::audit::{self, AuditEntry, AuditPage};
use crate::web::filter_form;
use crate::web::form::Form;
use crate::web::problem::{PageResult, page};
use crate::web::view::View;
use crate::web::visitor::Visitor;

pub fn routes() -> Router {
    Router::new().route("/audit", get(list))
}

#[derive(Template)]
#[template(path = "audit.html")]
struct List<'a> {
    v: &'a View,
    form: &'a Form,
    /// There is no list if the filter was refused.
    found: Option<AuditPage>,
}

impl List<'_> {
    fn details(&self, entry: &AuditEntry) -> Vec<String> {
        let members = entry.details.as_object().into_iter().flatten();
        let shown = members.filter_map(|(name, value)| match value {
            Value::Null => None,
            Value::Array(items) if items.is_empty() => None,
            Value::String(text) => Some(format!("{name}: {text}")),
            other => Some(format!("{name}: {other}")),
        });
        shown.collect()
    }
}

async fn list(visitor: Visitor, mut form: Form) -> PageResult {
    let v = &visitor.v;
    match audit::Query::parse(form.params()) {
        Ok(mut query) => {
            query.paging.limit = query.paging.limit.min(ROWS);
            page(&List { v, form: &form, found: Some(audit::list(&visitor.ops, &query).await?) })
        }
        Err(errors) => {
            filter_form::refuse(v, &mut form, errors);
            form.page(&List { v, form: &form, found: None })
        }
    }
}
