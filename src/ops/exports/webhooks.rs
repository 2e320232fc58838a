//! Every account and webhook, as the rows that an import reads.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::json;
use uuid::Uuid;

use crate::dialect::SignedWith;
use crate::model::{AccountId, Actor, Credentials, Purpose, Time, WebhookOptions};
use crate::ops::merchants::accounts::Account;
use crate::ops::webhooks::Unsealed;
use crate::ops::{Ops, Result};
use crate::outbound::masks::without_query;
use crate::store;
use crate::store::history::audit::Entry;

const ACCOUNTS_IN_PAGE: i64 = 200;

/// One webhook with its account, or an account that has none. The members are the import's columns.
#[derive(Serialize)]
pub struct Row {
    account_id: AccountId,
    account_reference: Option<String>,
    account_name: String,
    account_is_active: bool,
    signing_key: Option<String>,
    #[serde(flatten)]
    webhook: Option<Webhook>,
    /// This is always true. It tells the import that a value such as `NA` is text, and not a blank.
    exact: bool,
    /// These columns lack a secret part. The import refuses a row that lists any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    withheld: Vec<&'static str>,
}

#[derive(Serialize)]
struct Webhook {
    webhook_id: Uuid,
    url: String,
    events: Vec<String>,
    dialect: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    chave: Option<String>,
    secret: Option<String>,
    previous_secret: Option<String>,
    secret_rotated_at: Option<Time>,
    unsigned: bool,
    description: Option<String>,
    allow_insecure: bool,
    is_active: bool,
    headers: Vec<Header>,
    #[serde(flatten)]
    credentials: Credentials,
    #[serde(flatten)]
    options: WebhookOptions,
    #[serde(skip)]
    url_without_secrets: String,
}

#[derive(Serialize)]
struct Header {
    key: String,
    value: Option<String>,
}

/// A walk through the accounts, in the order of their ids.
pub struct Export {
    ops: Ops,
    with_secrets: bool,
    /// These are sorted. With none, it takes every account.
    only: Vec<AccountId>,
    after: AccountId,
    pub accounts: usize,
    pub webhooks: usize,
    /// This names what was left out because this node cannot read it.
    pub unreadable: Vec<String>,
}

pub async fn start(ops: &Ops, actor: Actor, with_secrets: bool, only: Vec<AccountId>) -> Result<Export> {
    let mut change = ops.change(actor).await?;
    change.audit(Entry::of_accounts("webhook.export", &only, None, json!({"with_secrets": with_secrets}))).await?;
    change.commit().await?;
    Ok(Export { ops: ops.clone(), with_secrets, only, after: 0, accounts: 0, webhooks: 0, unreadable: Vec::new() })
}

impl Export {
    /// Returns the rows of the next few accounts, or nothing at the end.
    pub async fn next_page(&mut self) -> Result<Option<Vec<Row>>> {
        let pool = &self.ops.db.pool;
        let accounts = if self.only.is_empty() {
            store::merchants::accounts::list(pool, "", self.after, ACCOUNTS_IN_PAGE).await?
        } else {
            let next = self.only.iter().copied().filter(|id| *id > self.after).take(ACCOUNTS_IN_PAGE as usize);
            store::merchants::accounts::get_all(pool, &Vec::from_iter(next)).await?
        };
        let ids: Vec<AccountId> = accounts.iter().map(|account| account.id).collect();
        let Some(&last) = ids.last() else { return Ok(None) };
        self.after = last;

        let mut keys = self.signing_keys(&ids).await?;
        let mut webhooks = self.webhooks_by_account(&ids).await?;
        let mut rows = Vec::new();
        for account in accounts.into_iter() {
            let key = keys.remove(&account.id);
            let own = webhooks.remove(&account.id).unwrap_or_default();
            self.accounts += 1;
            self.webhooks += own.len();
            if own.is_empty() {
                rows.push(Row::new(&account, key.clone(), None));
            }
            rows.extend(own.into_iter().map(|webhook| Row::new(&account, key.clone(), Some(webhook))));
        }
        if !self.with_secrets {
            rows.iter_mut().for_each(Row::withhold_secrets);
        }
        Ok(Some(rows))
    }

    async fn signing_keys(&mut self, ids: &[AccountId]) -> Result<HashMap<AccountId, String>> {
        let mut keys = HashMap::new();
        for (id, sealed) in store::merchants::signing_key::sealed_of_accounts(&self.ops.db.pool, ids).await? {
            if let Ok(key) = self.ops.vault.open_text(Purpose::SigningKey(id), &sealed) {
                keys.insert(id, key);
            } else {
                self.unreadable.push(format!("the signing key of account {id}"));
            }
        }
        Ok(keys)
    }

    async fn webhooks_by_account(&mut self, ids: &[AccountId]) -> Result<HashMap<AccountId, Vec<Webhook>>> {
        let now = self.ops.db.clock.now();
        let registry = self.ops.registry().await?;
        let mut webhooks: HashMap<AccountId, Vec<Webhook>> = HashMap::new();
        for row in store::merchants::webhooks::of_accounts(&self.ops.db.pool, ids).await? {
            let (id, account_id) = (row.id, row.account_id);
            match Unsealed::open(&self.ops, &registry, row) {
                Ok(webhook) => webhooks.entry(account_id).or_default().push(Webhook::new(webhook, now)),
                Err(_) => self.unreadable.push(format!("webhook {id}")),
            }
        }
        Ok(webhooks)
    }
}

impl Row {
    fn new(account: &Account, signing_key: Option<String>, webhook: Option<Webhook>) -> Self {
        Self {
            account_id: account.id,
            account_reference: account.reference.clone(),
            account_name: account.name.clone(),
            account_is_active: account.is_active,
            signing_key,
            webhook,
            exact: true,
            withheld: Vec::new(),
        }
    }

    fn withhold_secrets(&mut self) {
        if self.signing_key.take().is_some() {
            self.withheld.push("signing_key");
        }
        let Some(webhook) = &mut self.webhook else { return };
        if webhook.url != webhook.url_without_secrets {
            webhook.url = webhook.url_without_secrets.clone();
            self.withheld.push("url");
        }
        if webhook.secret.take().is_some() {
            self.withheld.push("secret");
        }
        webhook.previous_secret = None;
        webhook.secret_rotated_at = None;
        for header in &mut webhook.headers {
            header.value = None;
        }
        if !webhook.headers.is_empty() {
            self.withheld.push("headers");
        }
        if webhook.credentials.oauth2.take().is_some() {
            self.withheld.push("oauth2");
        }
        if webhook.credentials.client_certificate.take().is_some() {
            self.withheld.push("client_certificate");
        }
    }
}

impl Webhook {
    fn new(Unsealed { row, dialect, secrets }: Unsealed, now: Time) -> Self {
        let previous = dialect.previous_secret_in_use(&secrets, now).cloned();
        let headers = secrets.headers.into_iter().map(|header| Header { key: header.key, value: Some(header.value) });
        Self {
            webhook_id: row.id,
            url: secrets.url,
            url_without_secrets: without_query(&row.shown_url).to_owned(),
            events: row.events,
            dialect: row.dialect,
            chave: row.chave,
            unsigned: secrets.secret.is_none() && dialect.signed_with() == SignedWith::Secret,
            secret: secrets.secret,
            secret_rotated_at: previous.as_ref().map(|previous| previous.replaced_at).or(row.secret_rotated_at),
            previous_secret: previous.map(|previous| previous.secret),
            description: row.description,
            allow_insecure: row.allow_insecure,
            is_active: row.is_active,
            headers: headers.collect(),
            credentials: secrets.credentials,
            options: row.options,
        }
    }
}
