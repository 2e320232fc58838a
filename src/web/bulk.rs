//! The first step of a bulk replay or cancellation: choosing a filter, and seeing its count.

use askama::Template;

use super::filter_form;
use super::form::{Form, WHOLE};
use super::problem::Reply;
use super::view::View;
use crate::model::{Filter, message};
use crate::ops;
use crate::ops::incidents::{cancellations, replays};
use crate::ops::input::filter::Bulk;
use crate::web::visitor::Admin;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Replay,
    Cancel,
}

#[derive(Template)]
#[template(path = "bulk.html")]
struct Preview<'a> {
    v: &'a View,
    form: &'a Form,
    cancels: bool,
    counted: Option<(Filter, i64)>,
}

pub async fn preview(admin: &Admin, mut form: Form, action: Action) -> Reply {
    let v = &admin.v;
    let mut counted = None;
    if !form.fields.is_empty() {
        match count(admin, &form, action).await {
            Ok((filter, matched)) => {
                let all = form.remove("all");
                form = filter_form::form_of(v, &filter);
                form.add("all", all);
                counted = Some((filter_form::as_counted(v, &filter), matched));
            }
            Err(ops::Error::Fields(errors)) if errors.0.contains_key("all") => {
                form.errors.add(WHOLE, message!("filter-required"));
            }
            Err(ops::Error::Fields(mut errors)) => {
                // A cancellation's form has neither field to mark.
                for name in ["status", "reason"].into_iter().filter(|_| action == Action::Cancel) {
                    for message in errors.0.remove(name).into_iter().flatten() {
                        form.show_above(v, name, &message);
                    }
                }
                filter_form::refuse(v, &mut form, errors);
            }
            Err(other) => return Err(other.into()),
        }
    }
    form.page(&Preview { v, form: &form, cancels: action == Action::Cancel, counted })
}

async fn count(admin: &Admin, form: &Form, action: Action) -> ops::Result<(Filter, i64)> {
    let bulk = Bulk::parse(filter_form::params(form), admin.v.now)?;
    let matched = match action {
        Action::Replay => replays::count(&admin.ops, admin.scope, &bulk).await?,
        Action::Cancel => cancellations::count(&admin.ops, &bulk).await?,
    };
    Ok((bulk.filter().clone(), matched))
}
