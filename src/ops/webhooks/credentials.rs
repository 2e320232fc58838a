//! Reads, checks and changes a webhook's OAuth 2 client and its client certificate.

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::{ClientCertificate, Credentials, FieldErrors, OAuth2, Time, WebhookSecrets, limits, message};
use crate::ops::input::params::{Input, Params};
use crate::ops::{Error, Ops, Result};
use crate::outbound::masks::mask_query;
use crate::outbound::{Certificate, CertificateError, CertificateSummary, Target};

const TOKEN_URL: &str = "oauth2.token_url";

/// A member that is `None` here stays as it is.
#[derive(Clone, Default, ToSchema)]
pub struct CredentialChanges {
    /// A token from here goes with each request, as `Authorization: Bearer`. Null removes it.
    #[schema(value_type = Option<OAuth2Input>)]
    pub oauth2: Option<Option<OAuth2Input>>,
    /// It is shown to this webhook alone, in place of the operator's. Null removes it.
    #[schema(value_type = Option<CertificateInput>)]
    pub client_certificate: Option<Option<CertificateInput>>,
}

/// The settings of OAuth 2's client-credentials grant. While `token_url` stays the same, a change keeps the members
/// that it leaves out. Null or an empty text removes one of the last three.
#[derive(Clone, Default, ToSchema)]
pub struct OAuth2Input {
    #[schema(min_length = 1, max_length = 2048)]
    pub token_url: String,
    #[schema(min_length = 1, max_length = 2048)]
    pub client_id: String,
    #[schema(min_length = 1, max_length = 2048)]
    pub client_secret: Option<String>,
    /// Spaces stand between several scopes.
    #[schema(max_length = 2048)]
    pub scope: Option<String>,
    /// The API that the token is for, as Auth0 asks for it.
    #[schema(max_length = 2048)]
    pub audience: Option<String>,
    /// The same, as RFC 8707 asks for it.
    #[schema(max_length = 2048)]
    pub resource: Option<String>,
}

/// Both members are PEM. A change that has neither keeps the present pair.
#[derive(Clone, Default, ToSchema)]
pub struct CertificateInput {
    /// The certificate comes first, and then its chain.
    #[schema(max_length = 16384)]
    pub certificate: Option<String>,
    /// It has no passphrase.
    #[schema(max_length = 16384)]
    pub key: Option<String>,
}

/// What is shown of a webhook's OAuth 2 client. Its secret never is.
#[derive(Clone, Serialize, ToSchema)]
pub struct OAuth2Summary {
    pub token_url: String,
    pub client_id: String,
    pub scope: Option<String>,
    pub audience: Option<String>,
    pub resource: Option<String>,
}

impl Input for CredentialChanges {
    fn read(params: &mut Params) -> Self {
        Self { oauth2: params.get_object("oauth2"), client_certificate: params.get_object("client_certificate") }
    }
}

impl Input for OAuth2Input {
    fn read(params: &mut Params) -> Self {
        Self {
            token_url: params.get("token_url").unwrap_or_default(),
            client_id: params.get("client_id").unwrap_or_default(),
            client_secret: params.get("client_secret"),
            scope: params.get_removable("scope").map(Option::unwrap_or_default),
            audience: params.get_removable("audience").map(Option::unwrap_or_default),
            resource: params.get_removable("resource").map(Option::unwrap_or_default),
        }
    }
}

impl Input for CertificateInput {
    const ONLY_IN_REPLIES: &[&str] = &["subject", "expires_at"];

    fn read(params: &mut Params) -> Self {
        Self { certificate: params.get("certificate"), key: params.get("key") }
    }
}

impl CredentialChanges {
    /// Gives the credentials that result, and what is wrong with those that changed.
    pub fn applied_to(&self, present: &Credentials) -> (Credentials, FieldErrors) {
        let mut changed = present.clone();
        let mut errors = FieldErrors::default();
        if let Some(wanted) = &self.oauth2 {
            changed.oauth2 = wanted.as_ref().map(|wanted| wanted.applied_to(present.oauth2.as_ref()));
        }
        if let Some(wanted) = &self.client_certificate {
            let present = present.client_certificate.as_ref();
            changed.client_certificate = wanted.as_ref().map(|wanted| wanted.applied_to(present));
        }

        if let Some(oauth2) = new_value(&changed.oauth2, &present.oauth2) {
            errors.merge_under("oauth2", check_oauth2(oauth2));
        }
        if let Some(pair) = new_value(&changed.client_certificate, &present.client_certificate) {
            errors.merge_under("client_certificate", check_certificate(pair, chrono::Utc::now()));
        }
        (changed, errors)
    }
}

impl OAuth2Input {
    fn applied_to(&self, present: Option<&OAuth2>) -> OAuth2 {
        let given = self.token_url.trim();
        let unmasked = present.map(|present| present.token_url.as_str()).filter(|url| mask_query(url) == given);
        let token_url = unmasked.unwrap_or(given).to_owned();
        // Kept for another URL, the secret could be read by whoever chose that URL.
        let kept = present.filter(|present| present.token_url == token_url);
        let given_or_kept = |given: &Option<String>, kept: Option<&String>| {
            Some(given.as_ref().or(kept)?.trim().to_owned()).filter(|text| !text.is_empty())
        };
        OAuth2 {
            token_url,
            client_id: self.client_id.trim().to_owned(),
            client_secret: self
                .client_secret
                .as_ref()
                .or(kept.map(|kept| &kept.client_secret))
                .cloned()
                .unwrap_or_default(),
            scope: given_or_kept(&self.scope, kept.and_then(|kept| kept.scope.as_ref())),
            audience: given_or_kept(&self.audience, kept.and_then(|kept| kept.audience.as_ref())),
            resource: given_or_kept(&self.resource, kept.and_then(|kept| kept.resource.as_ref())),
        }
    }
}

impl CertificateInput {
    fn applied_to(&self, present: Option<&ClientCertificate>) -> ClientCertificate {
        match (self.clone(), present) {
            (Self { certificate: None, key: None }, Some(present)) => present.clone(),
            (Self { certificate, key }, _) => {
                ClientCertificate { certificate: certificate.unwrap_or_default(), key: key.unwrap_or_default() }
            }
        }
    }
}

/// Gives what may be shown of each credential.
pub(super) fn summaries(credentials: &Credentials) -> (Option<OAuth2Summary>, Option<CertificateSummary>) {
    let oauth2 = credentials.oauth2.clone();
    let oauth2 = oauth2.map(|OAuth2 { token_url, client_id, scope, audience, resource, .. }| OAuth2Summary {
        token_url: mask_query(&token_url),
        client_id,
        scope,
        audience,
        resource,
    });
    let pair = credentials.client_certificate.as_ref();
    (oauth2, pair.and_then(|pair| CertificateSummary::from_pem(&pair.certificate)))
}

/// Applies the rules that tie the credentials to the rest of a webhook.
pub(super) fn require_usable(secrets: &WebhookSecrets, allow_insecure: bool) -> Result<()> {
    let Some(oauth2) = &secrets.credentials.oauth2 else { return Ok(()) };

    if has_authorization_header(secrets) || Target::parse(&secrets.url).is_ok_and(|target| target.has_credentials()) {
        return Err(FieldErrors::one("oauth2", message!("oauth2-beside-authorization")).into());
    }
    if !allow_insecure && Target::parse(&oauth2.token_url).is_ok_and(|target| !target.is_https()) {
        return Err(Error::UnprocessableField(TOKEN_URL, message!("token-url-https-required")));
    }
    Ok(())
}

pub(super) fn has_authorization_header(secrets: &WebhookSecrets) -> bool {
    secrets.headers.iter().any(|header| header.key.eq_ignore_ascii_case("authorization"))
}

/// Only a changed token URL is judged, so that a webhook on a network that is no longer allowed can still be paused.
pub(super) fn require_permitted(ops: &Ops, changed: &Credentials, present: &Credentials) -> Result<()> {
    let target = new_value(&changed.oauth2, &present.oauth2).map(|oauth2| Target::parse(&oauth2.token_url));
    match target {
        Some(Ok(target)) => {
            ops.guard.check(&target).map_err(|failure| Error::UnprocessableField(TOKEN_URL, failure.coded))
        }
        _ => Ok(()),
    }
}

fn new_value<'a, T: PartialEq>(changed: &'a Option<T>, present: &Option<T>) -> Option<&'a T> {
    changed.as_ref().filter(|_| changed != present)
}

fn check_oauth2(oauth2: &OAuth2) -> FieldErrors {
    let OAuth2 { token_url, client_id, client_secret, .. } = oauth2;
    let mut errors = FieldErrors::default();
    if errors.add_from("token_url", Target::parse_new(token_url)).is_some_and(|target| target.has_credentials()) {
        errors.add("token_url", message!("token-url-with-password"));
    }
    for (field, text) in [("client_id", client_id), ("client_secret", client_secret)] {
        if text.trim().is_empty() {
            errors.add(field, message!("blank"));
        }
        errors.check_line(field, text, limits::OAUTH2_FIELD_CHARS);
    }
    for (field, text) in oauth2.parameters() {
        errors.check_line(field, text, limits::OAUTH2_FIELD_CHARS);
    }
    errors
}

fn check_certificate(ClientCertificate { certificate, key }: &ClientCertificate, now: Time) -> FieldErrors {
    let mut errors = FieldErrors::default();
    for (field, text) in [("certificate", certificate), ("key", key)] {
        if text.trim().is_empty() {
            errors.add(field, message!("blank"));
        } else if text.len() > limits::PEM_BYTES {
            errors.add(field, message!("too-long", max = limits::PEM_BYTES));
        }
    }
    if !errors.is_empty() {
        return errors;
    }
    match Certificate::from_new_pem(certificate, key).map(|loaded| loaded.summary.expires_at) {
        Ok(expiry) if expiry <= now => {
            errors.add("certificate", message!("certificate-expired-on", date = expiry.date_naive()));
        }
        Ok(_) => {}
        Err(CertificateError::Chain(cause)) => errors.add("certificate", cause),
        Err(CertificateError::Key(cause)) => errors.add("key", cause),
    }
    errors
}
