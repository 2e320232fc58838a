//! Taking over another sender's accounts and webhooks. It only adds: what is already here must agree with the row.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::Serialize;
use uuid::Uuid;

use super::accounts::{self, NewAccount};
use super::signing_key;
use crate::dialect::{Registry, SignedWith};
use crate::model::{AccountId, FieldErrors, Message, chave, message};
use crate::ops::webhooks::{self, NewWebhook, Unsealed};
use crate::ops::{Change, Error, Result, Scope};
use crate::outbound::Target;
use crate::outbound::masks::without_query;
use crate::store;
use crate::store::merchants::webhooks::Row as WebhookRow;

pub struct Row {
    pub line: usize,
    pub account_id: AccountId,
    pub account_name: Option<String>,
    pub account_is_active: Option<bool>,
    pub signing_key: Option<String>,
    pub webhook: Option<NewWebhook>,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub accounts: Counts,
    pub signing_keys: Counts,
    pub webhooks: Counts,
    /// These accounts have a webhook that signs with the account's key, and no key.
    pub accounts_without_key: BTreeSet<AccountId>,
    /// This says what is wrong with each bad row, by line.
    #[serde(skip)]
    pub bad_rows: BTreeMap<usize, String>,
}

#[derive(Default, Serialize)]
pub struct Counts {
    pub new: usize,
    pub unchanged: usize,
}

/// Goes on past bad rows, to report them all. Commit only if there are none.
pub async fn apply(change: &mut Change, rows: Vec<Row>, mut progress: impl FnMut(usize)) -> Result<Report> {
    // Accounts are locked in the order of their ids, so that two imports cannot deadlock.
    let mut by_account: BTreeMap<AccountId, Vec<Row>> = BTreeMap::new();
    for row in rows {
        by_account.entry(row.account_id).or_default().push(row);
    }
    let registry = change.registry().await?;
    let mut import =
        Import { change, registry, report: Report::default(), webhook_lines: HashMap::new(), is_new_account: false };
    for (id, rows) in by_account {
        let count = rows.len();
        import.account(id, rows).await?;
        progress(count);
    }
    Ok(import.report)
}

struct Import<'a> {
    change: &'a mut Change,
    registry: Arc<Registry>,
    report: Report,
    /// This holds the line that first named each webhook.
    webhook_lines: HashMap<Uuid, usize>,
    /// This import has made the account of the present rows, so it has no past.
    is_new_account: bool,
}

impl Import<'_> {
    async fn account(&mut self, id: AccountId, rows: Vec<Row>) -> Result<()> {
        let (name, is_active) = self.account_fields(id, &rows).await?;
        let key = self.signing_key(id, &rows).await?;
        for row in rows {
            let differences = differing([
                ("account_name", row.account_name.is_some_and(|given| given.trim() != name)),
                ("account_is_active", row.account_is_active.is_some_and(|given| given != is_active)),
                ("signing_key", key.is_some() && row.signing_key.is_some() && row.signing_key != key),
            ]);
            let agreed = agree(&differences, |fields| message!("differs-from-account", fields, id));
            self.note(row.line, agreed)?;
            let Some(webhook) = row.webhook else { continue };
            let dialect = webhook.dialect_in(&self.registry, Scope::Operator);
            if key.is_none() && dialect.is_ok_and(|dialect| dialect.signed_with() == SignedWith::AccountKey) {
                self.report.accounts_without_key.insert(id);
            }
            let added = self.webhook(id, row.line, webhook).await;
            self.note(row.line, added)?;
        }
        Ok(())
    }

    /// Makes the account if it is new, and returns its name and whether it is active.
    async fn account_fields(&mut self, id: AccountId, rows: &[Row]) -> Result<(String, bool)> {
        let stored = store::merchants::accounts::lock(&mut self.change.tx, id).await?;
        self.is_new_account = stored.is_none();
        if let Some(account) = stored {
            self.report.accounts.unchanged += 1;
            return Ok((account.name, account.is_active));
        }
        let name = rows.iter().find_map(|row| row.account_name.clone()).unwrap_or_else(|| format!("Account {id}"));
        let is_active = rows.iter().find_map(|row| row.account_is_active);
        let new = NewAccount { id: Some(id), name, is_active, ..NewAccount::default() };
        let account = accounts::create(self.change, new).await?;
        self.report.accounts.new += 1;
        Ok((account.name, account.is_active))
    }

    /// Returns the account's key, after taking the rows' if it had none.
    async fn signing_key(&mut self, id: AccountId, rows: &[Row]) -> Result<Option<String>> {
        let stored = signing_key::reveal(self.change, id).await?;
        let Some(given) = rows.iter().find_map(|row| row.signing_key.as_deref()) else { return Ok(stored) };
        if stored.is_some() {
            self.report.signing_keys.unchanged += 1;
            return Ok(stored);
        }
        self.report.signing_keys.new += 1;
        Ok(Some(signing_key::replace(self.change, id, Some(given)).await?.key))
    }

    async fn webhook(&mut self, account_id: AccountId, line: usize, new: NewWebhook) -> Result<()> {
        let Some(stored) = self.find_stored(account_id, &new).await? else {
            let created = webhooks::create(self.change, Scope::Operator, account_id, new).await?;
            self.webhook_lines.insert(created.webhook.id, line);
            self.report.webhooks.new += 1;
            return Ok(());
        };
        let id = stored.row.id;
        let differences = differences(&stored, account_id, &new, &self.registry);
        if let Some(earlier) = self.webhook_lines.get(&id) {
            return agree(&differences, |fields| message!("differs-from-line", fields, line = earlier));
        }
        agree(&differences, |fields| message!("differs-from-webhook", fields, id))?;
        self.webhook_lines.insert(id, line);
        self.report.webhooks.unchanged += 1;
        Ok(())
    }

    /// Finds the webhook that a row means. With no id, it is one that already sends one of its events to its URL, for the same `chave`.
    async fn find_stored(&mut self, account_id: AccountId, new: &NewWebhook) -> Result<Option<Unsealed>> {
        if let Some(id) = new.id {
            if store::merchants::webhooks::was_deleted(&mut self.change.tx, id).await? {
                return Err(Error::Conflict(message!("webhook-id-taken")));
            }
            return match webhooks::lock(self.change, Scope::Operator, id).await {
                Err(Error::NotFound(_)) => Ok(None),
                found => found.map(Some),
            };
        }
        let target = Target::parse(&new.url).map_err(|message| FieldErrors::one("url", message))?;
        let stored = store::merchants::webhooks::list(&mut *self.change.tx, account_id).await?;
        let takes_an_event = |row: &&WebhookRow| {
            new.events.iter().any(|name| webhooks::is_for(row, &row.dialect, name, new.chave.as_deref()))
        };
        let masked = target.masked();
        for alike in stored.iter().filter(|row| row.shown_url == masked).filter(takes_an_event) {
            let webhook = webhooks::lock(self.change, Scope::Operator, alike.id).await?;
            if Target::parse(&webhook.secrets.url).is_ok_and(|own| own.without_password() == target.without_password())
            {
                return Ok(Some(webhook));
            }
        }
        if self.is_new_account {
            return Ok(None);
        }
        // An old file must not bring back what a merchant has removed.
        let url = without_query(&masked);
        match store::merchants::webhooks::find_former(&mut self.change.tx, account_id, url, &new.events).await? {
            Some(id) => Err(Error::Conflict(message!("import-removed-since", id))),
            None => Ok(None),
        }
    }

    /// Notes an error against its row. A fault of our own ends the import.
    fn note(&mut self, line: usize, result: Result<()>) -> Result<()> {
        match result {
            Ok(()) => {}
            Err(ours @ (Error::Database(_) | Error::Vault(_))) => return Err(ours),
            Err(error) => {
                let causes = self.report.bad_rows.entry(line).or_default();
                if !causes.is_empty() {
                    causes.push_str("; ");
                }
                causes.push_str(&error.to_string());
            }
        }
        Ok(())
    }
}

/// Names the fields in which a row differs from the stored webhook.
fn differences(stored: &Unsealed, account_id: AccountId, new: &NewWebhook, registry: &Registry) -> Vec<String> {
    let Unsealed { row, secrets, .. } = stored;
    // The id found the stored webhook, `unsigned` follows from the secret, and a previous secret soon lapses.
    let NewWebhook {
        id: _,
        unsigned: _,
        previous_secret: _,
        ignored: _,
        url: _,
        secret: _,
        headers: _,
        credentials: _,
        events,
        dialect,
        chave,
        description,
        allow_insecure,
        is_active,
        options,
    } = new;
    let given = new.secrets(&stored.dialect);
    let mut fields = differing([
        ("account_id", row.account_id != account_id),
        ("url", secrets.url != given.url),
        ("events", BTreeSet::from_iter(&row.events) != BTreeSet::from_iter(events)),
        ("dialect", row.dialect != *dialect.as_ref().unwrap_or(&registry.offer.default)),
        ("chave", row.chave.as_deref().map(chave::comparable) != chave.as_deref().map(chave::comparable)),
        // A dialect that signs nothing needs no secret in the row, and its webhook gets a random one.
        ("secret", (new.secret.is_some() || new.unsigned) && secrets.secret != given.secret),
        ("description", row.description != *description),
        ("allow_insecure", row.allow_insecure != *allow_insecure),
        ("is_active", row.is_active != is_active.unwrap_or(true)),
        ("headers", secrets.headers != given.headers),
        ("oauth2", secrets.credentials.oauth2 != given.credentials.oauth2),
        ("client_certificate", secrets.credentials.client_certificate != given.credentials.client_certificate),
    ]);
    let stored_options = row.options.by_name();
    for (name, value) in options.by_name() {
        if stored_options[&name] != value {
            fields.push(name);
        }
    }
    fields
}

fn differing<const N: usize>(fields: [(&str, bool); N]) -> Vec<String> {
    fields.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name.to_owned()).collect()
}

/// The error names the fields that differ and never their values, which may be secrets.
fn agree(differences: &[String], error: impl FnOnce(String) -> Message) -> Result<()> {
    if differences.is_empty() { Ok(()) } else { Err(Error::Conflict(error(differences.join(", ")))) }
}
