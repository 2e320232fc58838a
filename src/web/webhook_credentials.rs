//! A webhook's OAuth 2 client and its client certificate, as its form takes them.

use super::form::Form;
use crate::ops::webhooks::{CertificateInput, CredentialChanges, OAuth2Input, Webhook};

const TOKEN_URL: &str = "oauth2.token_url";
const CLIENT_ID: &str = "oauth2.client_id";
const CLIENT_SECRET: &str = "oauth2.client_secret";
const SCOPE: &str = "oauth2.scope";
const CERTIFICATE: &str = "client_certificate.certificate";
const KEY: &str = "client_certificate.key";
const REMOVE_CERTIFICATE: &str = "client_certificate.remove";

/// An empty secret, certificate or key keeps the present one. Emptying all of OAuth 2's fields removes it.
pub fn read(form: &Form) -> CredentialChanges {
    let text = |name| form.text(name).map(str::to_owned);
    let is_any_filled = |names: &[&str]| names.iter().any(|name| form.text(name).is_some());
    let oauth2 = is_any_filled(&[TOKEN_URL, CLIENT_ID, CLIENT_SECRET, SCOPE]).then(|| OAuth2Input {
        token_url: text(TOKEN_URL).unwrap_or_default(),
        client_id: text(CLIENT_ID).unwrap_or_default(),
        client_secret: text(CLIENT_SECRET),
        scope: text(SCOPE),
    });
    let client_certificate = if is_any_filled(&[CERTIFICATE, KEY]) {
        Some(Some(CertificateInput { certificate: text(CERTIFICATE), key: text(KEY) }))
    } else {
        form.is_ticked(REMOVE_CERTIFICATE).then_some(None)
    };
    CredentialChanges { oauth2: Some(oauth2), client_certificate }
}

pub fn fill(form: &mut Form, webhook: &Webhook) {
    if let Some(oauth2) = &webhook.oauth2 {
        form.add(TOKEN_URL, &oauth2.token_url);
        form.add(CLIENT_ID, &oauth2.client_id);
        form.add(SCOPE, oauth2.scope.as_deref().unwrap_or_default());
    }
}

/// Tells whether any of the fields holds a value. That covers errors too, since an empty group has none.
pub fn is_used(form: &Form) -> bool {
    let fields = [TOKEN_URL, CLIENT_ID, CLIENT_SECRET, SCOPE, CERTIFICATE, KEY, REMOVE_CERTIFICATE];
    fields.iter().any(|name| form.text(name).is_some())
}
