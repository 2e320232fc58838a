//! Each account's webhooks, cached and unsealed. Every statement that relies on them checks their version.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use anyhow::{Context, anyhow};
use uuid::Uuid;

use super::Shared;
use super::cache::Cache;
use super::publication::Publication;
use super::scheduler::WebhookLimits;
use crate::dialect::{Dialect, Registry};
use crate::model::{
    AccountId, ErrorKind, Failure, KeyId, Lane, Purpose, Time, Vault, VaultError, WebhookOptions, WebhookSecrets,
    chave, lock, message,
};
use crate::outbound::{Authentication, Target};
use crate::store::merchants::accounts;
use crate::store::merchants::routes::{self as stored, AccountRow, WebhookRow};
use crate::store::registry::RegistryCache;
use crate::store::{Db, Share};

pub struct Routes {
    pub account_version: i64,
    pub reference: Option<String>,
    /// A callback URL is sealed under this.
    pub sealing_key: KeyId,
    webhooks: Vec<Route>,
}

pub struct Route {
    pub webhook_id: Uuid,
    events: Vec<String>,
    chave: Option<String>,
    pub is_ordered: bool,
    pub dialect: String,
    pub allow_insecure: bool,
    /// Only a webhook that follows callback URLs has this, which is its own URL, masked.
    pub follower_url: Option<String>,
    /// There is none while the webhook is paused, or unreadable to this node. Its deliveries are then held.
    pub endpoint: Option<Arc<Endpoint>>,
}

/// All that an attempt needs to know of its webhook.
#[derive(Clone)]
pub struct Endpoint {
    pub webhook_id: Uuid,
    pub account_id: AccountId,
    pub account_reference: Option<String>,
    pub account_version: i64,
    pub updated_at: Time,
    pub options: WebhookOptions,
    pub dialect: Dialect,
    pub target: Target,
    allow_insecure: bool,
    /// The target is an event's `callback_url`.
    pub is_callback: bool,
    /// No request may be made, for this cause.
    pub refusal: Option<Box<Failure>>,
    pub url_revision: i32,
    pub secrets: WebhookSecrets,
    pub authentication: Authentication,
    pub account_key: Option<String>,
    /// The account's webhooks share this, and hold it while a long template is rendered.
    pub long_template: Arc<tokio::sync::Mutex<()>>,
}

impl Routes {
    /// A pattern takes only the types that its dialect has in this registry.
    pub fn subscribed_to<'a>(
        &'a self,
        candidate: &'a Publication,
        registry: &'a Registry,
    ) -> impl Iterator<Item = &'a Route> {
        let event_type = &candidate.event.event_type;
        self.webhooks.iter().filter(move |route| {
            let by_pattern =
                || registry.dialect(&route.dialect).is_some_and(|dialect| dialect.sends(&route.events, event_type));
            let has_pattern = || route.events.iter().any(|name| name.ends_with('*'));
            (route.events.contains(event_type) || (has_pattern() && by_pattern()))
                && route.chave.as_ref().is_none_or(|own| candidate.chave.as_ref() == Some(own))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.webhooks.is_empty()
    }

    fn endpoint(&self, webhook_id: Uuid) -> Option<Arc<Endpoint>> {
        self.webhooks.iter().find(|route| route.webhook_id == webhook_id)?.endpoint.clone()
    }
}

impl Endpoint {
    /// Returns what the scheduler needs to know of one of the webhook's lanes.
    pub fn limits(&self, lane: Lane) -> WebhookLimits {
        let max_concurrency = self.options.max_concurrency.map(|most| most as usize);
        WebhookLimits::new(self.webhook_id, lane, self.account_id, max_concurrency)
    }

    /// Returns the same webhook with an event's callback URL in place of its own.
    pub fn at_callback(&self, url: Result<String, VaultError>) -> Self {
        let mut endpoint = Self { is_callback: true, ..self.clone() };
        let refuse = |kind, cause| Some(Box::new(Failure::new(kind, cause)));
        let Some(target) = url.ok().and_then(|url| Target::parse(&url).ok()) else {
            return Self { refusal: refuse(ErrorKind::Internal, message!("callback-unreadable")), ..endpoint };
        };
        // The webhook may have allowed it when the event was published.
        if !target.is_https() && !self.allow_insecure {
            endpoint.refusal = refuse(ErrorKind::BlockedAddress, message!("callback-https-required"));
        }
        // Whoever makes a charge chooses its URL, and must not get the webhook's credentials by that.
        if target.origin() != self.target.origin() {
            endpoint.secrets.headers.clear();
            endpoint.authentication = Authentication::default();
        }
        Self { target, ..endpoint }
    }
}

/// Fills the cache through one share of the connections. Accounts that are missed together are read together.
pub struct Loader {
    cache: Arc<Mutex<Cache<Routes>>>,
    db: Db,
    vault: Arc<Vault>,
    registry: Arc<RegistryCache>,
    missed: Mutex<HashSet<AccountId>>,
    turn: tokio::sync::Mutex<()>,
}

impl Loader {
    pub fn new(cache: Arc<Mutex<Cache<Routes>>>, shared: &Shared, share: Share) -> Self {
        let (db, vault, registry) = (shared.db.share(share), shared.vault.clone(), shared.registry.clone());
        Self { cache, db, vault, registry, missed: Mutex::default(), turn: tokio::sync::Mutex::default() }
    }

    /// Returns each account's routes in order, and nothing for an account that does not exist.
    pub async fn get(&self, account_ids: &[AccountId]) -> sqlx::Result<Vec<Option<Arc<Routes>>>> {
        let cached = self.cached_or_missed(account_ids);
        if cached.iter().all(Option::is_some) {
            return Ok(cached);
        }
        // This is boxed, because it is rare and its future is large.
        Box::pin(self.load_missed(account_ids)).await
    }

    /// Returns the account that has each of these references, where one does.
    pub async fn resolve(&self, references: &[&str]) -> sqlx::Result<HashMap<String, AccountId>> {
        let (mut ids, mut missed) = (HashMap::new(), Vec::new());
        for &reference in references {
            match lock(&self.cache).account_of(reference) {
                Some(id) => drop(ids.insert(reference.to_owned(), id)),
                None => missed.push(reference),
            }
        }
        if !missed.is_empty() {
            let mut tx = self.db.begin_lookup().await?;
            let found = accounts::ids_of(&mut *tx, &missed).await?;
            tx.commit().await?;
            // Routes that are cached without the reference are stale.
            found.values().for_each(|id| self.forget(*id));
            ids.extend(found);
        }
        Ok(ids)
    }

    /// Takes pairs of an account and one of its webhooks. Returns nothing for a webhook that may not be sent to.
    pub async fn endpoints(&self, webhooks: &[(AccountId, Uuid)]) -> sqlx::Result<Vec<Option<Arc<Endpoint>>>> {
        let account_ids: Vec<AccountId> = webhooks.iter().map(|(account_id, _)| *account_id).collect();
        let routes = self.get(&account_ids).await?;
        let endpoints = routes.into_iter().zip(webhooks).map(|(routes, (_, webhook_id))| routes?.endpoint(*webhook_id));
        Ok(endpoints.collect())
    }

    pub fn forget(&self, account_id: AccountId) {
        lock(&self.cache).remove(account_id);
    }

    pub fn forget_unless_at(&self, account_id: AccountId, version: i64) {
        let mut cache = lock(&self.cache);
        if cache.get(account_id).is_some_and(|routes| routes.account_version != version) {
            cache.remove(account_id);
        }
    }

    /// Returns what the cache has, and notes each account that it lacks for the next load.
    fn cached_or_missed(&self, account_ids: &[AccountId]) -> Vec<Option<Arc<Routes>>> {
        let mut cache = lock(&self.cache);
        let mut cached = Vec::with_capacity(account_ids.len());
        for &account_id in account_ids {
            let routes = cache.get(account_id);
            if routes.is_none() {
                lock(&self.missed).insert(account_id);
            }
            cached.push(routes);
        }
        cached
    }

    async fn load_missed(&self, account_ids: &[AccountId]) -> sqlx::Result<Vec<Option<Arc<Routes>>>> {
        let _turn = self.turn.lock().await;
        // The caller before this one may have read them.
        let cached = self.cached_or_missed(account_ids);
        if cached.iter().all(Option::is_some) {
            return Ok(cached);
        }

        let missed: Vec<AccountId> = lock(&self.missed).drain().collect();
        let mut loaded = HashMap::new();
        let accounts = stored::load(&self.db, &missed).await?;
        let registry = self.registry_for(&accounts).await?;
        for account in accounts {
            let (id, bytes) = (account.id, estimate_bytes(&account));
            let routes = Arc::new(unseal_account(&self.vault, &registry, account));
            lock(&self.cache).insert(id, routes.reference.clone(), routes.clone(), bytes);
            loaded.insert(id, routes);
        }
        let mut routes = Vec::with_capacity(account_ids.len());
        for (account_id, from_cache) in account_ids.iter().zip(cached) {
            routes.push(loaded.get(account_id).cloned().or(from_cache));
        }
        Ok(routes)
    }

    /// Only a dialect from a file is worth another query.
    async fn registry_for(&self, accounts: &[AccountRow]) -> sqlx::Result<Arc<Registry>> {
        let is_built_in = |webhook: &WebhookRow| Dialect::built_in(&webhook.dialect).is_some();
        if accounts.iter().all(|account| account.webhooks.iter().all(is_built_in)) {
            return Ok(self.registry.last_read());
        }
        self.registry.current(&self.db.pool).await
    }
}

/// A webhook's URL and certificate are kept both as text and parsed, so what is sealed counts several times.
fn estimate_bytes(account: &AccountRow) -> usize {
    let of_webhook = |webhook: &WebhookRow| {
        let events: usize = webhook.events.iter().map(|name| size_of::<String>() + name.len()).sum();
        size_of::<Route>() + size_of::<Endpoint>() + events + 4 * webhook.secrets.len()
    };
    4 * size_of::<Routes>() + account.webhooks.iter().map(of_webhook).sum::<usize>()
}

fn unseal_account(vault: &Vault, registry: &Registry, mut account: AccountRow) -> Routes {
    let mut webhooks = Vec::with_capacity(account.webhooks.len());
    let long_template = Arc::default();
    for webhook in std::mem::take(&mut account.webhooks) {
        let mut endpoint = None;
        if account.is_active && webhook.is_active {
            match unseal(vault, registry, &account, &webhook, &long_template) {
                Ok(unsealed) => endpoint = Some(Arc::new(unsealed)),
                Err(error) => {
                    let webhook_id = webhook.id;
                    tracing::error!(%webhook_id, "cannot read a webhook, so its deliveries are held: {error:#}");
                }
            }
        }
        webhooks.push(Route {
            webhook_id: webhook.id,
            events: webhook.events,
            chave: webhook.chave.as_deref().map(chave::comparable),
            is_ordered: webhook.options.ordered,
            dialect: webhook.dialect,
            allow_insecure: webhook.allow_insecure,
            follower_url: webhook.options.follows_callback_url.then_some(webhook.shown_url),
            endpoint,
        });
    }
    Routes {
        account_version: account.version,
        reference: account.reference,
        sealing_key: account.sealing_key,
        webhooks,
    }
}

fn unseal(
    vault: &Vault,
    registry: &Registry,
    account: &AccountRow,
    webhook: &WebhookRow,
    long_template: &Arc<tokio::sync::Mutex<()>>,
) -> anyhow::Result<Endpoint> {
    let secrets = vault.open_webhook(webhook.id, &webhook.secrets)?;
    let open_key = |sealed| vault.open_text(Purpose::SigningKey(account.id), sealed);
    Ok(Endpoint {
        webhook_id: webhook.id,
        account_id: account.id,
        account_reference: account.reference.clone(),
        account_version: account.version,
        updated_at: webhook.updated_at,
        options: webhook.options,
        dialect: registry.dialect(&webhook.dialect).context("its dialect is unknown to this release")?.clone(),
        target: Target::parse(&secrets.url).map_err(|cause| anyhow!("its URL {cause}"))?,
        allow_insecure: webhook.allow_insecure,
        is_callback: false,
        refusal: None,
        url_revision: webhook.url_revision,
        account_key: account.signing_key.as_deref().map(open_key).transpose()?,
        authentication: Authentication::new(&secrets.credentials)?,
        secrets,
        long_template: long_template.clone(),
    })
}
