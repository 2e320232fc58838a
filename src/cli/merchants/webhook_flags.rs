//! A webhook's fields and credentials, as `create` and `update` take them.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};

use crate::cli::input;
use crate::model::{CustomHeader, WebhookOptions};
use crate::ops::webhooks::{
    CertificateInput, CredentialChanges, HeaderChange, NewWebhook, OAuth2Input, OptionChanges, WebhookChanges,
};
use crate::outbound::pem;

#[derive(clap::Args)]
pub struct New {
    /// Where requests go
    #[arg(long)]
    url: String,
    /// The event types that it wants, with commas between. '*' and 'pix.payout.*' also take later ones
    #[arg(long, required = true, value_delimiter = ',', value_name = "TYPES")]
    events: Vec<String>,
    /// Whose way of writing, signing and retrying it expects, as `pixhook dialect list` names it. By default, owem
    #[arg(long)]
    dialect: Option<String>,
    /// The PIX key whose payments a bacen.pix webhook gets
    #[arg(long)]
    chave: Option<String>,
    /// The secret to sign with, or - to read it from standard input. Without it, a random one
    #[arg(long)]
    secret: Option<String>,
    /// Make a legacy Owem webhook, with no secret
    #[arg(long)]
    unsigned: bool,
    /// Permit an http URL
    #[arg(long)]
    allow_insecure: bool,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// A header to send with each request; may be repeated
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// The most requests in flight from each node
    #[arg(long, value_name = "NUMBER")]
    max_concurrency: Option<i32>,
    /// The most requests a second, from all nodes together
    #[arg(long, value_name = "NUMBER")]
    rate_limit: Option<i32>,
    /// Send deliveries with the same ordering key one at a time, oldest first
    #[arg(long)]
    ordered: bool,
    /// Send an event that has a callback_url there, in place of --url
    #[arg(long)]
    follows_callback_url: bool,
    #[command(flatten)]
    credentials: CredentialFlags,
}

impl New {
    pub fn read(self) -> anyhow::Result<NewWebhook> {
        Ok(NewWebhook {
            url: self.url,
            events: trimmed(self.events),
            dialect: self.dialect.map(|name| name.trim().to_lowercase()),
            chave: self.chave,
            secret: input::secret(self.secret)?,
            unsigned: self.unsigned,
            description: self.description,
            allow_insecure: self.allow_insecure,
            headers: headers(&self.headers)?,
            options: WebhookOptions {
                max_concurrency: self.max_concurrency,
                rate_limit: self.rate_limit,
                ordered: self.ordered,
                follows_callback_url: self.follows_callback_url,
            },
            credentials: self.credentials.read()?,
            ..NewWebhook::default()
        })
    }
}

#[derive(clap::Args, Default, PartialEq)]
pub struct Changes {
    /// Where requests go, those now pending included
    #[arg(long)]
    url: Option<String>,
    /// The event types that it wants from now on, with commas between
    #[arg(long, value_delimiter = ',', value_name = "TYPES")]
    events: Option<Vec<String>>,
    /// The PIX key whose payments a bacen.pix webhook gets; an empty text removes it
    #[arg(long)]
    chave: Option<String>,
    /// Permit an http URL; --allow-insecure=false forbids it again
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    allow_insecure: Option<bool>,
    /// What it is for; an empty text removes it
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// A header to send; may be repeated. Those given replace all the present ones
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// Remove every custom header
    #[arg(long, conflicts_with = "headers")]
    no_headers: bool,
    /// The most requests in flight from each node
    #[arg(long, value_name = "NUMBER")]
    max_concurrency: Option<i32>,
    /// Remove that ceiling
    #[arg(long, conflicts_with = "max_concurrency")]
    no_max_concurrency: bool,
    /// The most requests a second, from all nodes together
    #[arg(long, value_name = "NUMBER")]
    rate_limit: Option<i32>,
    /// Remove the rate limit
    #[arg(long, conflicts_with = "rate_limit")]
    no_rate_limit: bool,
    /// Send deliveries with the same ordering key one at a time, oldest first; --ordered=false stops that
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    ordered: Option<bool>,
    /// Send an event that has a callback_url there; --follows-callback-url=false stops that
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    follows_callback_url: Option<bool>,
    #[command(flatten)]
    credentials: CredentialFlags,
    /// Stop sending an OAuth 2 token
    #[arg(long, conflicts_with = "oauth2_token_url")]
    no_oauth2: bool,
    /// Remove the webhook's own client certificate
    #[arg(long, conflicts_with = "client_certificate")]
    no_client_certificate: bool,
}

impl Changes {
    pub fn read(self) -> anyhow::Result<WebhookChanges> {
        ensure!(self != Self::default(), "nothing to change: give --url, --events or another field");
        let headers = headers(&self.headers)?.into_iter();
        let headers: Vec<_> =
            headers.map(|CustomHeader { key, value }| HeaderChange { key, value: Some(value) }).collect();
        let given = self.credentials.read()?;
        Ok(WebhookChanges {
            url: self.url,
            events: self.events.map(trimmed),
            chave: self.chave.map(|text| Some(text).filter(|text| !text.is_empty())),
            description: self.description.map(|text| Some(text).filter(|text| !text.is_empty())),
            allow_insecure: self.allow_insecure,
            headers: (self.no_headers || !headers.is_empty()).then_some(headers),
            options: OptionChanges {
                max_concurrency: set_or_remove(self.max_concurrency, self.no_max_concurrency),
                rate_limit: set_or_remove(self.rate_limit, self.no_rate_limit),
                ordered: self.ordered,
                follows_callback_url: self.follows_callback_url,
            },
            credentials: CredentialChanges {
                oauth2: set_or_remove(given.oauth2.flatten(), self.no_oauth2),
                client_certificate: set_or_remove(given.client_certificate.flatten(), self.no_client_certificate),
            },
            ..WebhookChanges::default()
        })
    }
}

fn set_or_remove<T>(value: Option<T>, remove: bool) -> Option<Option<T>> {
    if remove { Some(None) } else { value.map(Some) }
}

fn trimmed(events: Vec<String>) -> Vec<String> {
    events.iter().map(|name| name.trim().to_owned()).collect()
}

/// Splits each `--header` at its colon. This is not left to clap, which would print a value that it refuses.
fn headers(lines: &[String]) -> anyhow::Result<Vec<CustomHeader>> {
    let header = |line: &String| {
        let (key, value) = line.split_once(':').context("--header must look like 'X-Api-Key: value'")?;
        Ok(CustomHeader { key: key.trim().to_owned(), value: value.trim().to_owned() })
    };
    lines.iter().map(header).collect()
}

#[derive(clap::Args, Default, PartialEq)]
struct CredentialFlags {
    /// Get an OAuth 2 token here, with client credentials, and send it with each request
    #[arg(long, value_name = "URL", requires = "oauth2_client_id")]
    oauth2_token_url: Option<String>,
    /// The client id for that
    #[arg(long, value_name = "ID", requires = "oauth2_token_url")]
    oauth2_client_id: Option<String>,
    /// The client secret for that, or - to read it from standard input
    #[arg(long, value_name = "SECRET", requires = "oauth2_token_url")]
    oauth2_client_secret: Option<String>,
    /// The scopes to ask for, with spaces between
    #[arg(long, value_name = "SCOPE", requires = "oauth2_token_url")]
    oauth2_scope: Option<String>,
    /// The API that the token is for, as Auth0 asks for it
    #[arg(long, value_name = "AUDIENCE", requires = "oauth2_token_url")]
    oauth2_audience: Option<String>,
    /// The same, as RFC 8707 asks for it
    #[arg(long, value_name = "URI", requires = "oauth2_token_url")]
    oauth2_resource: Option<String>,
    /// PEM file of a certificate and its chain, shown to this webhook in place of the operator's
    #[arg(long, value_name = "FILE", requires = "client_key")]
    client_certificate: Option<PathBuf>,
    /// PEM file of that certificate's private key, without a passphrase
    #[arg(long, value_name = "FILE", requires = "client_certificate")]
    client_key: Option<PathBuf>,
}

impl CredentialFlags {
    pub fn read(self) -> anyhow::Result<CredentialChanges> {
        let mut changes = CredentialChanges::default();
        if let (Some(token_url), Some(client_id)) = (self.oauth2_token_url, self.oauth2_client_id) {
            let client_secret = input::secret(self.oauth2_client_secret)?;
            let (scope, audience, resource) = (self.oauth2_scope, self.oauth2_audience, self.oauth2_resource);
            changes.oauth2 = Some(Some(OAuth2Input { token_url, client_id, client_secret, scope, audience, resource }));
        }
        if let (Some(certificate), Some(key)) = (self.client_certificate, self.client_key) {
            let (certificate, key) = (read_pem(&certificate)?, read_pem(&key)?);
            changes.client_certificate =
                Some(Some(CertificateInput { certificate: Some(certificate), key: Some(key) }));
        }
        Ok(changes)
    }
}

fn read_pem(path: &Path) -> anyhow::Result<String> {
    pem::text_of(&input::read(path)?).map_err(|cause| anyhow!("{} {cause}", path.display()))
}
