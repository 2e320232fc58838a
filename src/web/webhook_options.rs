//! A webhook's options, its OAuth 2 client and its client certificate, as its form and its page show them.

use super::form::Form;
use super::view::View;
use crate::model::WebhookOptions;
use crate::ops::webhooks::{CertificateInput, CredentialChanges, OAuth2Input, Webhook};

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
    let WebhookOptions { max_concurrency, rate_limit, ordered, follows_callback_url } = *options;
    vec![
        number("max_concurrency", v.t("max-concurrency"), v.t("max-concurrency-hint"), max_concurrency),
        number("rate_limit", v.t("rate-limit"), v.t("rate-limit-hint"), rate_limit),
        switch("ordered", v.t("ordered"), v.t("ordered-hint"), ordered),
        switch(
            "follows_callback_url",
            v.t("follows-callback-url"),
            v.t("follows-callback-url-hint"),
            follows_callback_url,
        ),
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

const TOKEN_URL: &str = "oauth2.token_url";
const CLIENT_ID: &str = "oauth2.client_id";
const CLIENT_SECRET: &str = "oauth2.client_secret";
const SCOPE: &str = "oauth2.scope";
const AUDIENCE: &str = "oauth2.audience";
const RESOURCE: &str = "oauth2.resource";
const OAUTH2: [&str; 6] = [TOKEN_URL, CLIENT_ID, CLIENT_SECRET, SCOPE, AUDIENCE, RESOURCE];
const CERTIFICATE: &str = "client_certificate.certificate";
const KEY: &str = "client_certificate.key";
const REMOVE_CERTIFICATE: &str = "client_certificate.remove";

/// An empty secret, certificate or key keeps the present one. Emptying all of OAuth 2's fields removes it.
pub fn read_credentials(form: &Form) -> CredentialChanges {
    let text = |name| form.text(name).map(str::to_owned);
    let is_any_filled = |names: &[&str]| names.iter().any(|name| form.text(name).is_some());
    let oauth2 = is_any_filled(&OAUTH2).then(|| OAuth2Input {
        token_url: text(TOKEN_URL).unwrap_or_default(),
        client_id: text(CLIENT_ID).unwrap_or_default(),
        client_secret: text(CLIENT_SECRET),
        scope: Some(form.typed(SCOPE).to_owned()),
        audience: Some(form.typed(AUDIENCE).to_owned()),
        resource: Some(form.typed(RESOURCE).to_owned()),
    });
    let client_certificate = if is_any_filled(&[CERTIFICATE, KEY]) {
        Some(Some(CertificateInput { certificate: text(CERTIFICATE), key: text(KEY) }))
    } else {
        form.is_ticked(REMOVE_CERTIFICATE).then_some(None)
    };
    CredentialChanges { oauth2: Some(oauth2), client_certificate }
}

pub fn fill_credentials(form: &mut Form, webhook: &Webhook) {
    if let Some(oauth2) = &webhook.oauth2 {
        form.add(TOKEN_URL, &oauth2.token_url);
        form.add(CLIENT_ID, &oauth2.client_id);
        for (name, value) in [(SCOPE, &oauth2.scope), (AUDIENCE, &oauth2.audience), (RESOURCE, &oauth2.resource)] {
            form.add(name, value.as_deref().unwrap_or_default());
        }
    }
}

/// Tells whether any of the fields holds a value. That covers errors too, since an empty group has none.
pub fn uses_credentials(form: &Form) -> bool {
    OAUTH2.iter().chain(&[CERTIFICATE, KEY, REMOVE_CERTIFICATE]).any(|name| form.text(name).is_some())
}
