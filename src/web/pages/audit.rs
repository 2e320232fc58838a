//! The audit log.

use askama::Template;
use serde_json::Value;

use crate::model::abridged;
use crate::ops::history::audit::{self, AuditEntry, AuditPage};
use crate::web::filter_form::{self, Filters};
use crate::web::form::Form;
use crate::web::paging::ROWS;
use crate::web::problem::{PageResult, page};
use crate::web::view::View;
use crate::web::visitor::Visitor;

#[derive(Template)]
#[template(path = "audit.html")]
struct List<'a> {
    v: &'a View,
    form: &'a Form,
    /// There is no list if the filter was refused.
    found: Option<AuditPage>,
}

impl List<'_> {
    /// After an update, this is only what changed.
    fn details(&self, entry: &AuditEntry) -> Vec<String> {
        if let Some(changed) = entry.details["changed"].as_object() {
            let lines = changed.iter().map(|(name, change)| self.describe_change(name, change));
            return if changed.is_empty() { vec![self.v.t("nothing-changed").to_owned()] } else { lines.collect() };
        }
        let members = entry.details.as_object().into_iter().flatten();
        let filled = members.filter(|(_, value)| !is_blank(value));
        vec![
            filled
                .map(|(name, value)| format!("{name}: {}", abridged(&as_text(value))))
                .collect::<Vec<_>>()
                .join(" · "),
        ]
    }

    /// Gives the page of the job that the entry began or stopped.
    fn job_of(&self, entry: &AuditEntry) -> Option<String> {
        let id = entry.subject.as_ref()?;
        match entry.action.as_str() {
            "replay.create" | "replay.cancel" | "webhook.catch_up" => Some(format!("/replays/{id}")),
            "deliveries.cancel" | "events.retract" | "cancellation.stop" => Some(format!("/cancellations/{id}")),
            "erasure.create" => Some("/replays".to_owned()),
            _ => None,
        }
    }

    fn describe_change(&self, name: &str, change: &Value) -> String {
        match (change.get("from"), change.get("to")) {
            (Some(from), Some(to)) => format!("{name}: {} → {}", as_text(from), as_text(to)),
            _ => format!("{name}: {}", self.v.t("changed-but-not-shown")),
        }
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}

fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        blank if is_blank(blank) => "–".to_owned(),
        other => other.to_string(),
    }
}

pub async fn list(visitor: Visitor, Filters(mut form): Filters) -> PageResult {
    let v = &visitor.v;
    let mut query = match audit::Query::parse(filter_form::resolved(&visitor, &form).await?, v.now) {
        Ok(query) => query,
        Err(errors) => {
            filter_form::place_errors(v, &mut form, errors, ["actor", "action", "subject", "since", "until"]);
            return form.page(&List { v, form: &form, found: None });
        }
    };
    filter_form::show_period(v, &mut form);
    query.filter.by_parts = true;
    query.paging.limit = query.paging.limit.min(ROWS);
    page(&List { v, form: &form, found: Some(audit::list(&visitor.ops, &query).await?) })
}
