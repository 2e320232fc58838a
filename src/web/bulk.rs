//! The first step of a bulk replay or cancellation: choosing a filter, and seeing its count.

use askama::Template;

use super::filter_form;
use super::form::{Form, WHOLE};
use super::problem::PageResult;
use super::view::View;
use crate::model::{Filter, message};
use crate::ops;
use crate::ops::incidents::cancellations::{self, Cancellation};
use crate::ops::incidents::replays::{self, ReplayReceipt};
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
    counted: Option<(Filter, Count)>,
}

/// What the action would touch.
enum Count {
    Replay(ReplayReceipt),
    Cancel(Cancellation),
    Retract(Cancellation),
}

impl Count {
    fn is_empty(&self) -> bool {
        match self {
            Self::Replay(found) => found.matched == 0,
            Self::Cancel(found) => found.matched == 0,
            Self::Retract(found) => found.matched_events == 0,
        }
    }

    fn is_lower_bound(&self) -> bool {
        match self {
            Self::Replay(found) => found.lower_bound,
            Self::Cancel(found) | Self::Retract(found) => found.lower_bound,
        }
    }
}

/// Takes the `retract` box out of a cancellation's form, which leaves its filter.
pub fn take_retract(form: &mut Form) -> bool {
    form.remove("retract") == "true"
}

pub async fn preview(admin: &Admin, mut form: Form, action: Action) -> PageResult {
    let v = &admin.v;
    let mut counted = None;
    if !form.fields.is_empty() {
        match count(admin, &form, action).await {
            Ok((filter, count)) => {
                let all = form.remove("all");
                let retract = form.remove("retract");
                form = filter_form::form_of(v, &filter);
                form.add("all", all);
                form.add("retract", retract);
                counted = Some((filter_form::as_counted(v, &filter), count));
            }
            Err(ops::Error::Fields(errors)) if errors.0.contains_key("all") => {
                form.errors.add(WHOLE, message!("filter-required"));
            }
            Err(ops::Error::Fields(mut errors)) => {
                // A cancellation's form has neither field to mark.
                if action == Action::Cancel {
                    for name in ["status", "reason"] {
                        for message in errors.0.remove(name).unwrap_or_default() {
                            form.show_above(v, name, &message);
                        }
                    }
                }
                filter_form::refuse(v, &mut form, errors);
            }
            Err(other) => return Err(other.into()),
        }
    }
    form.page(&Preview { v, form: &form, cancels: action == Action::Cancel, counted })
}

async fn count(admin: &Admin, form: &Form, action: Action) -> ops::Result<(Filter, Count)> {
    let mut form = form.clone();
    let retract = action == Action::Cancel && take_retract(&mut form);
    let bulk = Bulk::parse(filter_form::params(&form), admin.v.now)?;
    let permit = admin.ops.limiter.for_count().await?;
    let count = match action {
        Action::Replay => Count::Replay(replays::dry_run(&admin.ops, admin.scope, &bulk, &permit).await?),
        Action::Cancel => {
            let found =
                cancellations::count(&admin.ops, &cancellations::Request::new(&bulk, retract)?, &permit).await?;
            if retract { Count::Retract(found) } else { Count::Cancel(found) }
        }
    };
    Ok((bulk.filter().clone(), count))
}
