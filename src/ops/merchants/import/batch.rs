//! A few hundred rows of an import: reading what is stored of their accounts, comparing, and writing what differs.

use std::collections::{BTreeSet, HashMap};

use chrono::SubsecRound;

use super::report::Changed;
use super::{AccountName, Import, Pass, Report, Row};
use crate::dialect::{Registry, SignedWith};
use crate::model::{AccountId, KeyId, Message, Purpose, message};
use crate::ops::merchants::accounts::{self, Account};
use crate::ops::merchants::signing_key;
use crate::ops::webhooks::{self, NewWebhook, Unsealed};
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::outbound::Target;
use crate::outbound::masks::without_query;
use crate::store::history::audit::Entry;
use crate::store::merchants as store;
use crate::store::merchants::webhooks::Newcomer;

/// What there is to write.
#[derive(Default)]
pub struct Batch {
    accounts: Vec<Account>,
    keys: Vec<(AccountId, String)>,
    added: Vec<Added>,
    /// Each comes with whether its URL has changed.
    changed: Vec<(store::webhooks::Row, bool)>,
    entries: Vec<Entry>,
}

struct Added {
    line: usize,
    has_own_id: bool,
    row: store::webhooks::Row,
}

/// One account as it is stored, and then as the rows so far would leave it.
#[derive(Default)]
struct Present {
    account: Option<Account>,
    key: Option<String>,
    webhooks: Vec<store::webhooks::Row>,
}

struct Planner<'a> {
    ops: &'a Ops,
    import: &'a Import,
    registry: &'a Registry,
    sealing_key: KeyId,
    /// These are the stored accounts that have the rows' references.
    owners: HashMap<String, AccountId>,
    report: &'a mut Report,
    batch: Batch,
}

impl Batch {
    pub async fn plan(
        change: &mut Change,
        import: &Import,
        pass: Pass,
        accounts: Vec<(&AccountName, Vec<Row>)>,
        report: &mut Report,
    ) -> Result<Self> {
        if pass == Pass::Store {
            store::accounts::lock_ids(&mut change.tx).await?;
        }
        let rows = accounts.iter().flat_map(|(_, rows)| rows);
        let references: Vec<&str> = rows.filter_map(|row| row.account_reference.as_deref()).collect();
        let owners = store::accounts::ids_of(&mut *change.tx, &references).await?;
        // A check stores nothing, so its new accounts must not be taken for any that exist.
        let first_free = match pass {
            Pass::Check => AccountId::MIN,
            Pass::Store => store::accounts::next_free_id(&mut change.tx, accounts.len() as i64, true).await?,
        };
        let id_of = |(place, (name, _)): (usize, &(&AccountName, _))| match name {
            AccountName::Id(id) => *id,
            AccountName::Reference(reference) => owners.get(reference).copied().unwrap_or(first_free + place as i64),
        };
        let ids: Vec<AccountId> = accounts.iter().enumerate().map(id_of).collect();
        let mut stored = read_stored(change, pass, &ids).await?;

        let registry = change.registry().await?;
        // Asking for the active key takes a lock, and a check must write nothing.
        let sealing_key = if pass == Pass::Store { change.sealing_key().await? } else { change.ops.vault.current.id() };
        let mut planner = Planner {
            ops: &change.ops,
            import,
            registry: &registry,
            sealing_key,
            owners,
            report,
            batch: Self::default(),
        };
        for (id, (name, rows)) in ids.into_iter().zip(accounts) {
            planner.account(id, name, stored.remove(&id).unwrap_or_default(), rows)?;
        }
        let batch = planner.batch;
        batch.refuse_former(change, report).await?;
        Ok(batch)
    }

    /// An old file must not bring back what a merchant has removed.
    async fn refuse_former(&self, change: &mut Change, report: &mut Report) -> Result<()> {
        let newcomers = self.added.iter().map(|Added { line, has_own_id, row }| Newcomer {
            line: *line,
            id: has_own_id.then_some(row.id),
            account_id: row.account_id,
            url: without_query(&row.shown_url),
            events: &row.events,
        });
        for former in store::webhooks::find_former(&mut change.tx, &Vec::from_iter(newcomers)).await? {
            let (line, id) = (former.line as usize, former.id);
            let cause = if former.is_in_use {
                message!("differs-for-good", fields = "account_id", id)
            } else if self.added.iter().any(|added| added.row.id == id) {
                message!("webhook-id-taken")
            } else {
                message!("import-removed-since", id)
            };
            report.note(line, Err(Error::Conflict(cause)))?;
        }
        Ok(())
    }

    pub async fn store(self, change: &mut Change) -> Result<()> {
        store::accounts::put_all(&mut change.tx, &Vec::from_iter(&self.accounts)).await?;
        change.audit_all(self.entries).await?;
        signing_key::set_all(change, &self.keys).await?;

        for (row, has_new_url) in &self.changed {
            if *has_new_url {
                store::webhooks::note_new_url(&mut change.tx, row.id).await?;
            }
            store::webhooks::update(&mut change.tx, row).await?;
        }
        let rows: Vec<_> = self.added.iter().map(|added| &added.row).collect();
        if !rows.is_empty() && !store::webhooks::insert(&mut change.tx, &rows).await? {
            return Err(Error::Conflict(message!("webhook-id-taken")));
        }
        Ok(())
    }
}

async fn read_stored(change: &mut Change, pass: Pass, ids: &[AccountId]) -> Result<HashMap<AccountId, Present>> {
    let mut stored: HashMap<AccountId, Present> = HashMap::new();
    let accounts = match pass {
        Pass::Check => store::accounts::get_all(&mut *change.tx, ids).await?,
        Pass::Store => store::accounts::lock_all(&mut change.tx, ids).await?,
    };
    for account in accounts {
        stored.insert(account.id, Present { account: Some(account), ..Present::default() });
    }
    for (id, sealed) in store::signing_key::sealed_of_accounts(&mut *change.tx, ids).await? {
        stored.entry(id).or_default().key = Some(change.ops.vault.open_text(Purpose::SigningKey(id), &sealed)?);
    }
    for row in store::webhooks::of_accounts(&mut *change.tx, ids).await? {
        stored.entry(row.account_id).or_default().webhooks.push(row);
    }
    Ok(stored)
}

impl Planner<'_> {
    fn account(&mut self, id: AccountId, name: &AccountName, mut present: Present, rows: Vec<Row>) -> Result<()> {
        self.report.account_ids.insert(id);
        let (account, key) = self.account_fields(id, name, &present, &rows);
        for row in rows {
            let differences = differing([
                ("account_reference", row.account_reference.is_some() && row.account_reference != account.reference),
                ("account_name", row.account_name.is_some_and(|given| given.trim() != account.name)),
                ("account_is_active", row.account_is_active.is_some_and(|given| given != account.is_active)),
                ("signing_key", row.signing_key.is_some() && row.signing_key != key),
            ]);
            let agreed =
                match row.account_reference.filter(|given| self.owners.get(given).is_some_and(|owner| *owner != id)) {
                    Some(reference) => Err(Error::Conflict(message!("reference-taken", reference))),
                    None => agree(&differences, |fields| message!("differs-from-account", fields, id = name)),
                };
            self.report.note(row.line, agreed)?;

            let Some(new) = row.webhook else { continue };
            let dialect = new.dialect_in(self.registry, Scope::Operator);
            if key.is_none() && dialect.is_ok_and(|dialect| dialect.signed_with() == SignedWith::AccountKey) {
                self.report.accounts_without_key.insert(name.clone());
            }
            let planned = self.webhook(id, &mut present, row.line, &row.columns, new);
            self.report.note(row.line, planned)?;
        }
        Ok(())
    }

    /// Returns the account and its key as they are to be. Any one of the rows may give each field.
    fn account_fields(
        &mut self,
        id: AccountId,
        name: &AccountName,
        present: &Present,
        rows: &[Row],
    ) -> (Account, Option<String>) {
        let before = present.account.as_ref();
        let mut account = before.cloned().unwrap_or_else(|| Account {
            id,
            reference: None,
            name: format!("Account {name}"),
            is_active: true,
            alert_emails: Vec::new(),
            created_at: self.ops.db.clock.now(),
        });
        let updates = self.import.updates;
        if updates || before.is_none() {
            account.name =
                rows.iter().find_map(|row| Some(row.account_name.as_ref()?.trim().to_owned())).unwrap_or(account.name);
            account.is_active = rows.iter().find_map(|row| row.account_is_active).unwrap_or(account.is_active);
        }
        // What an account lacks is only added, so that needs no update.
        let given_reference = rows.iter().find_map(|row| row.account_reference.clone());
        let given_key = rows.iter().find_map(|row| row.signing_key.clone());
        let keep_or_take =
            |stored: Option<String>, given: Option<String>| if updates { given.or(stored) } else { stored.or(given) };
        account.reference = keep_or_take(account.reference, given_reference);
        let key = keep_or_take(present.key.clone(), given_key.clone());

        let entry = accounts::entry(&account, before);
        let mut fields: Vec<String> = changed_in(&entry).iter().map(|field| format!("account_{field}")).collect();
        if self.report.accounts.add(before.is_none(), !fields.is_empty()) {
            self.batch.accounts.push(account.clone());
            self.batch.entries.push(entry);
        }
        if given_key.is_some() && self.report.signing_keys.add(present.key.is_none(), key != present.key) {
            self.batch.keys.extend(key.clone().map(|key| (id, key)));
            fields.extend(present.key.as_ref().map(|_| "signing_key".to_owned()));
        }
        if let Some(first) = rows.first().filter(|_| !fields.is_empty()) {
            self.report.changes.push(Changed { line: first.line, account_id: id, webhook_id: None, fields });
        }
        (account, key)
    }

    fn webhook(
        &mut self,
        account_id: AccountId,
        present: &mut Present,
        line: usize,
        columns: &[String],
        new: NewWebhook,
    ) -> Result<()> {
        let (has_own_id, gives_secret) = (new.id.is_some(), new.secret.is_some() || new.unsigned);
        let mut wanted = Unsealed::new(self.ops, new.dialect_in(self.registry, Scope::Operator)?, account_id, new)?;
        let Some((place, before)) = self.find(present, &wanted, has_own_id)? else {
            if let Some(line) = self.report.webhook_lines.get(&wanted.row.id) {
                return Err(Error::Conflict(message!("differs-from-line", fields = "account_id", line)));
            }
            webhooks::require_allowed(self.ops, &wanted, None, present.webhooks.iter())?;
            self.report.webhook_lines.insert(wanted.row.id, line);
            self.report.webhooks.add(true, false);
            self.batch.entries.push(wanted.entry("webhook.create"));
            wanted.seal(&self.ops.vault, self.sealing_key)?;
            present.webhooks.push(wanted.row.clone());
            self.batch.added.push(Added { line, has_own_id, row: wanted.row });
            return Ok(());
        };

        let id = before.row.id;
        if wanted.row.dialect != before.row.dialect {
            return Err(Error::Conflict(message!("differs-for-good", fields = "dialect", id)));
        }
        let mut after = self.merged(&before, wanted, columns, gives_secret);
        let entry = after.update_entry(&before);
        let fields = changed_in(&entry);
        if let Some(line) = self.report.webhook_lines.get(&id) {
            return agree(&fields, |fields| message!("differs-from-line", fields, line));
        }
        if !self.import.updates {
            agree(&fields, |fields| message!("differs-from-webhook", fields, id))?;
        }
        webhooks::require_allowed(self.ops, &after, Some(&before), present.webhooks.iter())?;
        self.report.webhook_lines.insert(id, line);
        if self.report.webhooks.add(false, !fields.is_empty()) {
            self.report.changes.push(Changed { line, account_id, webhook_id: Some(id), fields });
            self.batch.entries.push(entry);
            after.seal(&self.ops.vault, self.sealing_key)?;
            present.webhooks[place] = after.row.clone();
            let has_new_url = after.secrets.url != before.secrets.url;
            self.batch.changed.push((after.row, has_new_url));
        }
        Ok(())
    }

    /// Finds the webhook that a row means. With no id, it is one that already sends one of its events to its URL, for the same `chave`.
    fn find(&self, present: &Present, wanted: &Unsealed, has_own_id: bool) -> Result<Option<(usize, Unsealed)>> {
        let shown =
            |webhook: &Unsealed| Target::parse(&webhook.secrets.url).map(|target| target.without_password().to_owned());
        let Unsealed { row: new, .. } = wanted;
        for (place, row) in present.webhooks.iter().enumerate() {
            let shares_an_event =
                || new.events.iter().any(|name| webhooks::is_for(row, &row.dialect, name, new.chave.as_deref()));
            let may_be_it =
                if has_own_id { row.id == new.id } else { row.shown_url == new.shown_url && shares_an_event() };
            if may_be_it {
                let stored = Unsealed::open(self.ops, self.registry, row.clone())?;
                if has_own_id || shown(&stored) == shown(wanted) {
                    return Ok(Some((place, stored)));
                }
            }
        }
        Ok(None)
    }

    /// Returns the stored webhook with the row's value in each column that the row has.
    fn merged(&self, before: &Unsealed, wanted: Unsealed, columns: &[String], gives_secret: bool) -> Unsealed {
        let has = |name: &str| columns.iter().any(|column| column == name);
        let mut after = before.clone();
        macro_rules! take {
            ($($column:literal => $($field:ident).+),+ $(,)?) => {
                $(if has($column) {
                    after.$($field).+ = wanted.$($field).+;
                })+
            };
        }
        take!(
            "url" => secrets.url,
            "url" => row.shown_url,
            "chave" => row.chave,
            "description" => row.description,
            "allow_insecure" => row.allow_insecure,
            "is_active" => row.is_active,
            "headers" => secrets.headers,
            "oauth2" => secrets.credentials.oauth2,
            "client_certificate" => secrets.credentials.client_certificate,
        );
        after.row.options = before.row.options.taking(wanted.row.options, has);
        after.row.updated_at = wanted.row.updated_at;
        if BTreeSet::from_iter(&before.row.events) != BTreeSet::from_iter(&wanted.row.events) {
            after.row.events = wanted.row.events;
        }
        // A dialect that signs nothing needs no secret in the row, and its webhook keeps the random one.
        match wanted.secrets.secret.filter(|_| gives_secret) {
            Some(secret) => after.replace_secret(secret, wanted.row.updated_at),
            None if gives_secret => (after.secrets.secret, after.secrets.previous) = (None, None),
            None => {}
        }
        // A previous secret soon lapses, so only an update minds it.
        if self.import.updates {
            after.secrets.previous = wanted.secrets.previous.or(after.secrets.previous);
            // The database keeps microseconds.
            after.row.secret_rotated_at =
                wanted.row.secret_rotated_at.map(|time| time.trunc_subsecs(6)).or(after.row.secret_rotated_at);
        }
        after
    }
}

fn changed_in(entry: &Entry) -> Vec<String> {
    entry.details["changed"].as_object().into_iter().flat_map(|changed| changed.keys().cloned()).collect()
}

fn differing<const N: usize>(fields: [(&str, bool); N]) -> Vec<String> {
    fields.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name.to_owned()).collect()
}

fn agree(differences: &[String], error: impl FnOnce(String) -> Message) -> Result<()> {
    if differences.is_empty() { Ok(()) } else { Err(Error::Conflict(error(differences.join(", ")))) }
}
