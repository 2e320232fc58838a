//! A webhook with its secrets unsealed, and what of it a caller is shown.

use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::dialect::Dialect;
use crate::model::{AccountId, Purpose, Time, VaultError, WebhookOptions, WebhookSecrets};
use crate::ops::{Change, Ops, Result, Scope};
use crate::store::history::audit::Entry;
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
    pub dialect: Dialect,
    pub description: Option<String>,
    /// False while it is paused.
    pub is_active: bool,
    pub allow_insecure: bool,
    /// True for a legacy Owem webhook with no secret.
    pub unsigned: bool,
    pub headers: Vec<HeaderKey>,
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
    /// Shown only this once. Null for a `fypay` or an unsigned webhook.
    pub secret: Option<String>,
}

pub struct Unsealed {
    pub row: Row,
    pub dialect: Dialect,
    pub secrets: WebhookSecrets,
}

impl Unsealed {
    pub(super) fn open(ops: &Ops, row: Row) -> Result<Self> {
        let dialect = row.dialect.parse().map_err(|error| sqlx::Error::Decode(Box::new(error)))?;
        Ok(Self { secrets: ops.vault.open_webhook(row.id, &row.secrets)?, dialect, row })
    }

    /// Brings the row up to date, ready to be written.
    pub(super) async fn seal(&mut self, change: &mut Change) -> Result<()> {
        let plain = serde_json::to_vec(&self.secrets).map_err(|_| VaultError::Damaged)?;
        self.row.secrets = change.seal(Purpose::Webhook(self.row.id), &plain).await?;
        Ok(())
    }

    pub(super) fn entry(&self, action: &'static str) -> Entry {
        let row = &self.row;
        // A URL's query may be a secret too.
        let url = row.shown_url.split(['?', '#']).next();
        let headers: Vec<&str> = self.secrets.headers.iter().map(|header| header.key.as_str()).collect();
        let mut details = json!({
            "url": url, "dialect": self.dialect, "events": row.events, "is_active": row.is_active,
            "headers": headers,
        });
        for (name, value) in row.options.by_name() {
            details[name] = value;
        }
        Entry { action, account_id: Some(row.account_id), subject: Some(row.id.to_string()), details }
    }

    pub(super) fn shown_to(self, scope: Scope) -> Webhook {
        let Self { row, dialect, secrets } = self;
        Webhook {
            id: row.id,
            account_id: row.account_id,
            url: if scope == Scope::Operator { row.shown_url } else { secrets.url },
            events: row.events,
            dialect,
            description: row.description,
            is_active: row.is_active,
            allow_insecure: row.allow_insecure,
            unsigned: secrets.secret.is_none() && !dialect.uses_account_key(),
            headers: secrets.headers.into_iter().map(|header| HeaderKey { key: header.key }).collect(),
            options: row.options,
            created_at: row.created_at,
            updated_at: row.updated_at,
        }
    }
}
