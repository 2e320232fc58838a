//! A webhook's options, as its form and its page show them.

use super::view::View;
use crate::model::WebhookOptions;

pub struct OptionField {
    pub name: &'static str,
    pub label: &'static str,
    pub hint: &'static str,
    /// The form's field holds this text. It is empty while the option is off.
    pub value: String,
    /// The form shows a box to tick, in place of a number.
    pub is_switch: bool,
}

pub fn fields(v: &View, options: &WebhookOptions) -> Vec<OptionField> {
    let WebhookOptions { max_concurrency, rate_limit, ordered } = *options;
    vec![
        number("max_concurrency", v.t("max-concurrency"), v.t("max-concurrency-hint"), max_concurrency),
        number("rate_limit", v.t("rate-limit"), v.t("rate-limit-hint"), rate_limit),
        switch("ordered", v.t("ordered"), v.t("ordered-hint"), ordered),
    ]
}

fn number(name: &'static str, label: &'static str, hint: &'static str, value: Option<i32>) -> OptionField {
    let value = value.map(|number| number.to_string()).unwrap_or_default();
    OptionField { name, label, hint, value, is_switch: false }
}

fn switch(name: &'static str, label: &'static str, hint: &'static str, is_on: bool) -> OptionField {
    let value = if is_on { "true" } else { "" };
    OptionField { name, label, hint, value: value.to_owned(), is_switch: true }
}
