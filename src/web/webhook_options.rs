//! A webhook's options, as its form and its page show them.

use super::view::View;
use crate::model::WebhookOptions;

pub struct OptionField {
    pub name: &'static str,
    pub label: &'static str,
    pub hint: &'static str,
    /// What the form's field holds. It is empty while the option is off.
    pub value: String,
}

pub fn fields(v: &View, options: &WebhookOptions) -> Vec<OptionField> {
    let WebhookOptions { max_concurrency } = *options;
    let number = |value: Option<i32>| value.map(|number| number.to_string()).unwrap_or_default();
    vec![OptionField {
        name: "max_concurrency",
        label: v.t("max-concurrency"),
        hint: v.t("max-concurrency-hint"),
        value: number(max_concurrency),
    }]
}
