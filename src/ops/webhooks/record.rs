//! A webhook with its secrets unsealed, and what of it a caller is shown.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;

use super::credentials::{OAuth2Summary, summaries};
use super::input::DialectName;
use crate::dialect::{Dialect, Registry, SignedWith};
use crate::model::{AccountId, Purpose, Time, VaultError, WebhookOptions, WebhookSecrets, message};
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::outbound::CertificateSummary;
use crate::store::merchants::webhooks::Row;

/// A URL, with the events that it wants.
#[derive(Clone, Serialize, ToSchema)]
pub struct Webhook {
    pub id: Uuid,
    #[schema(value_type = i64)]
    pub account_id: AccountId,
    /// An operator sees `***` in place of its password.
    pub url: String,
    pub events: Vec<String>,
    #[schema(value_type = DialectName)]
    pub dialect: String,
    /// There is none if only a newer release knows the dialect.
    #[serde(skip)]
    known_dialect: Option<Dialect>,
    /// Only a `bacen.pix` webhook has one.
    pub chave: Option<String>,
    pub description: Option<String>,
    /// This is false while the webhook is paused.
    pub is_active: bool,
    pub allow_insecure: bool,
    /// This is true for a legacy Owem webhook with no secret.
    pub unsigned: bool,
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
    /// The secret is shown only this once. It is null for a `fypay`, a `bacen` or an unsigned webhook.
    pub secret: Option<String>,
    /// The request had these fields, which pixhook does not know. Look here for a misspelt name.
    pub ignored: Vec<String>,
}

pub struct Unsealed {
    pub row: Row,
    pub dialect: Dialect,
    pub secrets: WebhookSecrets,
}

impl Webhook {
    /// Shows as much of a row as this node can read, so that an odd one fails no list.
    pub(super) fn from_row(ops: &Ops, registry: &Registry, row: Row, scope: Scope) -> Self {
        let secrets = ops.vault.open_webhook(row.id, &row.secrets).ok();
        Self::new(registry.dialect(&row.dialect).cloned(), row, secrets, scope)
    }

    fn new(known_dialect: Option<Dialect>, row: Row, secrets: Option<WebhookSecrets>, scope: Scope) -> Self {
        let needs_secret = known_dialect.as_ref().is_some_and(|dialect| dialect.signed_with() == SignedWith::Secret);
        let url = match &secrets {
            Some(secrets) if scope != Scope::Operator => secrets.url.clone(),
            _ => row.shown_url,
        };
        let headers = secrets.iter().flat_map(|secrets| &secrets.headers);
        let (oauth2, client_certificate) =
            secrets.as_ref().map(|secrets| summaries(&secrets.credentials)).unwrap_or_default();
        Self {
            id: row.id,
            account_id: row.account_id,
            url,
            events: row.events,
            description: row.description,
            is_active: row.is_active,
            allow_insecure: row.allow_insecure,
            unsigned: needs_secret && secrets.as_ref().is_some_and(|secrets| secrets.secret.is_none()),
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
        }
    }

    /// Fails if only a newer release can change this webhook.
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
        self.known_dialect.as_ref().map_or(&self.dialect, Dialect::title)
    }
}

impl Unsealed {
    pub fn open(ops: &Ops, registry: &Registry, row: Row) -> Result<Self> {
        let dialect = registry.dialect(&row.dialect).ok_or_else(|| unknown_dialect(&row.dialect))?.clone();
        Ok(Self { secrets: ops.vault.open_webhook(row.id, &row.secrets)?, dialect, row })
    }

    /// Brings the row up to date, ready to be written.
    pub(super) async fn seal(&mut self, change: &mut Change) -> Result<()> {
        let purpose = Purpose::Webhook(self.row.id);
        let plain = if self.row.secrets.is_empty() {
            serde_json::to_vec(&self.secrets)
        } else {
            with_changes(&change.ops.vault.open(purpose, &self.row.secrets)?, &self.secrets)
        };
        self.row.secrets = change.seal(purpose, &plain.map_err(|_| VaultError::Damaged)?).await?;
        Ok(())
    }

    pub fn shown_to(self, scope: Scope) -> Webhook {
        Webhook::new(Some(self.dialect), self.row, Some(self.secrets), scope)
    }
}

fn unknown_dialect(name: &str) -> Error {
    Error::Conflict(message!("webhook-dialect-unknown", name))
}

/// Rewrites only those members of the stored JSON that have changed, which keeps all that a newer release put there.
fn with_changes(stored: &[u8], secrets: &WebhookSecrets) -> serde_json::Result<Vec<u8>> {
    let mut members: BTreeMap<String, Box<RawValue>> = serde_json::from_slice(stored)?;
    let before = serde_json::to_value(serde_json::from_slice::<WebhookSecrets>(stored)?)?;
    let after = serde_json::to_value(secrets)?;
    for (name, value) in after.as_object().into_iter().flatten() {
        if before[name] != *value {
            members.insert(name.clone(), serde_json::value::to_raw_value(value)?);
        }
    }
    serde_json::to_vec(&members)
}
