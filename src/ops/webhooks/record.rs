//! A webhook with its secrets unsealed, what of it a caller is shown, and what the audit log says of it.
//! The log never holds a secret.

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::credentials::{OAuth2Summary, has_authorization_header, summaries};
use super::input::{DialectName, NewWebhook, without_repeats};
use crate::dialect::{Dialect, Registry, SignedWith};
use crate::model::{
    AccountId, CustomHeader, FieldErrors, KeyId, PreviousSecret, Purpose, Time, Vault, VaultError, WebhookOptions,
    WebhookSecrets, chave, message, word_enum,
};
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::outbound::masks::{SHORTEST_SECRET, query_values, without_query};
use crate::outbound::{CertificateSummary, Target};
use crate::store::history::audit::Entry;
use crate::store::merchants::webhooks::{Row, SharedCredentials, shared_credentials};

/// A header whose name starts so proves nothing, since anyone can guess its value.
const PUBLIC_HEADERS: [&str; 4] = ["accept", "cache-control", "content-", "user-agent"];

/// A URL, with the events that it wants.
#[derive(Clone, Serialize, ToSchema)]
pub struct Webhook {
    pub id: Uuid,
    #[schema(value_type = i64)]
    pub account_id: AccountId,
    /// A caller who may not change it sees `***` in place of its query's values. Only its merchant sees its password.
    pub url: String,
    /// This is the URL, and the token URL, for a caller who may change them.
    #[serde(skip)]
    editable_urls: Option<(String, Option<String>)>,
    pub events: Vec<String>,
    #[schema(value_type = DialectName)]
    pub dialect: String,
    /// There is none if the dialect's stored file cannot be read.
    #[serde(skip)]
    known_dialect: Option<Dialect>,
    /// Only a `bacen.pix` webhook has one.
    pub chave: Option<String>,
    pub description: Option<String>,
    /// This is false while the webhook is paused.
    pub is_active: bool,
    pub allow_insecure: bool,
    /// This is true if its requests lack their dialect's signature. In a dialect that has none, it is true if
    /// `authentication` is empty.
    pub unsigned: bool,
    /// What its requests carry, by which a receiver can tell who sends them.
    pub authentication: Vec<Proof>,
    /// This is true if its secrets are damaged or its dialect is unknown to this node, which then holds its deliveries.
    pub unreadable: bool,
    pub headers: Vec<HeaderKey>,
    pub oauth2: Option<OAuth2Summary>,
    pub client_certificate: Option<CertificateSummary>,
    #[serde(flatten)]
    pub options: WebhookOptions,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Time,
    /// When its secret was last replaced; null if it never was.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub secret_rotated_at: Option<Time>,
}

word_enum! {
    /// Something by which a receiver can tell who is calling.
    Proof {
        Secret,
        AccountKey,
        ClientCertificate,
        Oauth2,
        UrlPassword,
        UrlQuery,
        Headers,
    }
}

/// A custom header. Its value is never shown.
#[derive(Clone, Serialize, ToSchema)]
pub struct HeaderKey {
    pub key: String,
}

#[derive(Serialize, ToSchema)]
pub struct CreatedWebhook {
    #[serde(flatten)]
    pub webhook: Webhook,
    /// The secret is shown only this once. It is null if the dialect has none, or the webhook is unsigned.
    pub secret: Option<String>,
    /// The request had these fields, which pixhook does not know. Look here for a misspelt name.
    pub ignored: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct UpdatedWebhook {
    #[serde(flatten)]
    pub webhook: Webhook,
    /// This is there only if the change resumed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_while_paused: Option<FailedWhilePaused>,
}

/// Resuming a webhook sends what it holds, but not what has failed meanwhile.
#[derive(Serialize, ToSchema)]
pub struct FailedWhilePaused {
    pub count: i64,
    /// There may be more, since counting stops at the newest 100,000 that are undelivered.
    pub lower_bound: bool,
    /// Post this to `/replays` to send them. It is null if there are none.
    pub replay: Option<ReplayOfPause>,
}

#[derive(Serialize, ToSchema)]
pub struct ReplayOfPause {
    pub webhook_id: Uuid,
    #[schema(value_type = String, format = DateTime)]
    pub since: Time,
}

#[derive(Clone)]
pub struct Unsealed {
    pub row: Row,
    pub dialect: Dialect,
    pub secrets: WebhookSecrets,
}

impl Webhook {
    /// Shows as much of a row as this node can read, so that an odd one fails no list.
    pub(super) fn from_row(ops: &Ops, registry: &Registry, row: Row, shared: SharedCredentials, scope: Scope) -> Self {
        let secrets = ops.vault.open_webhook(row.id, &row.secrets).ok();
        Self::new(registry.dialect(&row.dialect).cloned(), row, secrets, shared, scope)
    }

    fn new(
        known_dialect: Option<Dialect>,
        row: Row,
        secrets: Option<WebhookSecrets>,
        shared: SharedCredentials,
        scope: Scope,
    ) -> Self {
        let mut editable_urls = None;
        let mut authentication = Vec::new();
        let mut unsigned = false;
        if let (Some(secrets), Some(dialect)) = (&secrets, &known_dialect)
            && let Ok(target) = Target::parse(&secrets.url)
        {
            let url = if scope == Scope::Operator { target.without_password() } else { target.as_str() };
            let token_url = secrets.credentials.oauth2.as_ref().map(|oauth2| oauth2.token_url.clone());
            editable_urls = Some((url.to_owned(), token_url));
            authentication = proofs(dialect, secrets, shared);
            unsigned = is_unsigned(dialect, &authentication);
        }
        let headers = secrets.iter().flat_map(|secrets| &secrets.headers);
        let (oauth2, client_certificate) =
            secrets.as_ref().map(|secrets| summaries(&secrets.credentials)).unwrap_or_default();
        Self {
            id: row.id,
            account_id: row.account_id,
            url: row.shown_url,
            editable_urls,
            events: row.events,
            description: row.description,
            is_active: row.is_active,
            allow_insecure: row.allow_insecure,
            unsigned,
            authentication,
            unreadable: secrets.is_none() || known_dialect.is_none(),
            dialect: row.dialect,
            known_dialect,
            chave: row.chave,
            headers: headers.map(|header| HeaderKey { key: header.key.clone() }).collect(),
            oauth2,
            client_certificate,
            options: row.options,
            created_at: row.created_at,
            updated_at: row.updated_at,
            secret_rotated_at: row.secret_rotated_at,
        }
    }

    /// Unmasks the URLs' queries, if the caller may change this webhook.
    pub fn revealed_if(mut self, may_change: bool) -> Self {
        if let Some((url, token_url)) = self.editable_urls.take().filter(|_| may_change) {
            self.url = url;
            self.oauth2 = self.oauth2.zip(token_url).map(|(oauth2, token_url)| OAuth2Summary { token_url, ..oauth2 });
        }
        self
    }

    /// Fails if the dialect's stored file cannot be read.
    pub fn known_dialect(&self) -> Result<&Dialect> {
        self.known_dialect.as_ref().ok_or_else(|| unknown_dialect(&self.dialect))
    }

    pub fn uses_account_key(&self) -> bool {
        self.known_dialect.as_ref().is_some_and(|dialect| dialect.signed_with() == SignedWith::AccountKey)
    }

    pub fn uses_secret(&self) -> bool {
        self.known_dialect.as_ref().is_some_and(|dialect| dialect.signed_with() == SignedWith::Secret)
    }

    pub fn dialect_title(&self) -> &str {
        self.known_dialect.as_ref().map_or(&self.dialect, |dialect| &dialect.profile.title)
    }
}

impl Unsealed {
    pub fn open(ops: &Ops, registry: &Registry, row: Row) -> Result<Self> {
        let dialect = registry.dialect(&row.dialect).ok_or_else(|| unknown_dialect(&row.dialect))?.clone();
        Ok(Self { secrets: ops.vault.open_webhook(row.id, &row.secrets)?, dialect, row })
    }

    /// Makes a webhook of a registration that has passed its check. It is not stored yet.
    pub fn new(ops: &Ops, dialect: &Dialect, account_id: AccountId, new: NewWebhook) -> Result<Self> {
        let target = Target::parse(&new.url).map_err(|message| FieldErrors::one("url", message))?;
        let (secrets, now) = (new.secrets(dialect), ops.db.clock.now());
        let row = Row {
            id: new.id.unwrap_or_else(|| ops.db.clock.new_id()),
            account_id,
            dialect: dialect.to_string(),
            chave: new.chave.as_deref().map(chave::comparable),
            shown_url: target.masked(),
            secrets: Vec::new(),
            events: without_repeats(new.events),
            description: new.description,
            allow_insecure: new.allow_insecure,
            is_active: new.is_active.unwrap_or(true),
            options: new.options,
            created_at: now,
            updated_at: now,
            secret_rotated_at: new.secret_rotated_at,
        };
        Ok(Self { row, dialect: dialect.clone(), secrets })
    }

    /// The old secret becomes the previous one. A repeated request must not push out one that receivers may still be using.
    pub fn replace_secret(&mut self, secret: String, now: Time) {
        if self.secrets.secret.as_ref() != Some(&secret) {
            self.secrets.previous =
                self.secrets.secret.replace(secret).map(|secret| PreviousSecret { secret, replaced_at: now });
            self.row.secret_rotated_at = Some(now);
        }
    }

    /// Brings the row up to date, ready to be written.
    pub fn seal(&mut self, vault: &Vault, key: KeyId) -> Result<()> {
        let plain = serde_json::to_vec(&self.secrets).map_err(|_| VaultError::Damaged)?;
        self.row.secrets = vault.seal(key, Purpose::Webhook(self.row.id), &plain)?;
        Ok(())
    }

    /// Shows it to the author of a change.
    pub async fn shown_to(self, change: &mut Change, scope: Scope) -> Result<Webhook> {
        let shared = shared_credentials(&mut *change.tx, self.row.account_id).await?;
        Ok(Webhook::new(Some(self.dialect), self.row, Some(self.secrets), shared, scope).revealed_if(true))
    }
}

pub(super) fn is_unsigned(dialect: &Dialect, proofs: &[Proof]) -> bool {
    match dialect.signed_with() {
        SignedWith::Secret => !proofs.contains(&Proof::Secret),
        SignedWith::AccountKey => !proofs.contains(&Proof::AccountKey),
        SignedWith::Nothing => proofs.is_empty(),
    }
}

pub(super) fn proofs(dialect: &Dialect, secrets: &WebhookSecrets, shared: SharedCredentials) -> Vec<Proof> {
    let Ok(target) = Target::parse(&secrets.url) else { return Vec::new() };
    let signed_with = dialect.signed_with();
    let has_certificate = secrets.credentials.client_certificate.is_some() || shared.operator_certificate;
    let is_named = |header: &CustomHeader, start: &&str| header.key.to_lowercase().starts_with(start);
    let may_be_secret = |header: &CustomHeader| {
        header.value.len() >= SHORTEST_SECRET && !PUBLIC_HEADERS.iter().any(|start| is_named(header, start))
    };
    let proofs = [
        (Proof::Secret, signed_with == SignedWith::Secret && secrets.secret.is_some()),
        (Proof::AccountKey, signed_with == SignedWith::AccountKey && shared.account_key),
        (Proof::ClientCertificate, has_certificate && target.is_https()),
        (Proof::Oauth2, secrets.credentials.oauth2.is_some()),
        (Proof::UrlPassword, target.has_credentials() && !has_authorization_header(secrets)),
        (Proof::UrlQuery, query_values(target.as_str()).any(|value| value.len() >= SHORTEST_SECRET)),
        (Proof::Headers, secrets.headers.iter().any(may_be_secret)),
    ];
    proofs.into_iter().filter(|(_, is_sent)| *is_sent).map(|(proof, _)| proof).collect()
}

fn unknown_dialect(name: &str) -> Error {
    Error::Conflict(message!("webhook-dialect-unknown", name))
}

impl Unsealed {
    pub fn entry(&self, action: &'static str) -> Entry {
        entry_of_row(action, &self.row, Some(&self.secrets))
    }

    /// A change to a part that the log may not hold is named, without its values.
    pub fn update_entry(&self, before: &Self) -> Entry {
        let mut entry = self.entry("webhook.update").compared_with(&before.entry("webhook.update"));
        let (old, new) = (&before.secrets, &self.secrets);
        let changed = &mut entry.details["changed"];
        for (name, differs) in [
            ("url", old.url != new.url),
            ("headers", old.headers != new.headers),
            ("oauth2", old.credentials.oauth2 != new.credentials.oauth2),
            ("client_certificate", old.credentials.client_certificate != new.credentials.client_certificate),
            ("chave", before.row.chave != self.row.chave),
            ("secret", old.secret != new.secret),
            ("previous_secret", old.secret == new.secret && old.previous != new.previous),
            (
                "secret_rotated_at",
                old.secret == new.secret && before.row.secret_rotated_at != self.row.secret_rotated_at,
            ),
        ] {
            if differs && changed.get(name).is_none() {
                changed[name] = json!({});
            }
        }
        entry
    }
}

pub(super) fn entry_of_row(action: &'static str, row: &Row, secrets: Option<&WebhookSecrets>) -> Entry {
    // A URL's query may be a secret too.
    let url = without_query(&row.shown_url);
    let headers = secrets.iter().flat_map(|secrets| &secrets.headers);
    let header_names: Vec<&str> = headers.map(|header| header.key.as_str()).collect();
    let mut details = json!({
        "url": url, "dialect": row.dialect, "events": row.events, "is_active": row.is_active,
        "headers": header_names, "description": row.description, "allow_insecure": row.allow_insecure,
    });
    let (oauth2, certificate) = secrets.map(|secrets| summaries(&secrets.credentials)).unwrap_or_default();
    if let Some(oauth2) = oauth2 {
        let token_url = without_query(&oauth2.token_url).to_owned();
        details["oauth2"] = json!(OAuth2Summary { token_url, ..oauth2 });
    }
    if let Some(certificate) = certificate {
        details["client_certificate"] = json!(certificate);
    }
    for (name, value) in row.options.by_name() {
        details[name] = value;
    }
    Entry { action, account_id: Some(row.account_id), subject: Some(row.id.to_string()), details }
}
