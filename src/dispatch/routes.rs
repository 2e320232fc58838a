//! Each account's webhooks, cached and unsealed. Every statement that relies on them checks their version.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::{Context, anyhow};
use uuid::Uuid;

use super::lock;
use crate::dialect::Dialect;
use crate::model::{AccountId, Purpose, Time, Vault, WebhookOptions, WebhookSecrets};
use crate::ops::Ops;
use crate::outbound::Target;
use crate::store;

/// Past this many accounts, the cache starts again.
const MOST_ACCOUNTS: usize = 50_000;

pub struct Routes {
    pub account_version: i64,
    pub webhooks: Vec<Route>,
}

pub struct Route {
    pub webhook_id: Uuid,
    pub events: Vec<String>,
    /// Absent while it is paused, or unreadable to this node. Its deliveries are then held.
    pub endpoint: Option<Arc<Endpoint>>,
}

/// All that an attempt needs to know of its webhook.
pub struct Endpoint {
    pub webhook_id: Uuid,
    pub account_id: AccountId,
    pub account_version: i64,
    pub updated_at: Time,
    pub options: WebhookOptions,
    pub dialect: Dialect,
    pub target: Target,
    pub secrets: WebhookSecrets,
    pub account_key: Option<String>,
}

#[derive(Default)]
pub struct Cache(Mutex<HashMap<AccountId, Arc<Routes>>>);

impl Cache {
    pub fn get(&self, account_id: AccountId) -> Option<Arc<Routes>> {
        lock(&self.0).get(&account_id).cloned()
    }

    pub fn forget(&self, account_id: AccountId) {
        lock(&self.0).remove(&account_id);
    }

    /// Reads them afresh. Nothing means that there is no such account.
    pub async fn load(&self, ops: &Ops, account_id: AccountId) -> sqlx::Result<Option<Arc<Routes>>> {
        let Some(stored) = store::merchants::routes::load(&ops.db.pool, account_id).await? else { return Ok(None) };
        let account_version = stored.account_version;
        let route = |webhook: store::merchants::routes::Route| {
            let endpoint = (!webhook.paused).then(|| unseal(&ops.vault, account_id, account_version, &webhook));
            let endpoint = endpoint.transpose().unwrap_or_else(|error| {
                tracing::error!(webhook_id = %webhook.id, "cannot read a webhook, so its deliveries are held: {error:#}");
                None
            });
            Route { webhook_id: webhook.id, events: webhook.events, endpoint: endpoint.map(Arc::new) }
        };
        let routes = Arc::new(Routes { account_version, webhooks: stored.webhooks.into_iter().map(route).collect() });

        let mut accounts = lock(&self.0);
        if accounts.len() >= MOST_ACCOUNTS {
            accounts.clear();
        }
        accounts.insert(account_id, routes.clone());
        Ok(Some(routes))
    }
}

fn unseal(
    vault: &Vault,
    account_id: AccountId,
    account_version: i64,
    webhook: &store::merchants::routes::Route,
) -> anyhow::Result<Endpoint> {
    let secrets = vault.open_webhook(webhook.id, &webhook.secrets)?;
    let open_key = |sealed| vault.open_text(Purpose::SigningKey(account_id), sealed);
    Ok(Endpoint {
        webhook_id: webhook.id,
        account_id,
        account_version,
        updated_at: webhook.updated_at,
        options: webhook.options,
        dialect: webhook.dialect.parse().context("its dialect is unknown to this release")?,
        target: Target::parse(&secrets.url).map_err(|cause| anyhow!("its URL {cause}"))?,
        account_key: webhook.signing_key.as_deref().map(open_key).transpose()?,
        secrets,
    })
}
