//! Merchants' accounts. The one that holds the operator's notices is never found here.

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use sqlx::PgExecutor;
use utoipa::{IntoParams, ToSchema};

use crate::model::{AccountId, FieldErrors, email, limits, message, refuse_invisible};
use crate::ops::input::params::{Input, Params};
use crate::ops::{Change, Error, Ops, Result, Scope};
use crate::store;
use crate::store::history::audit::Entry;
use crate::store::merchants::accounts as stored;
pub use crate::store::merchants::accounts::Account;

#[derive(Default, ToSchema)]
pub struct NewAccount {
    #[schema(required, min_length = 1, max_length = 200, examples("Padaria Central"))]
    pub name: String,
    /// Give the id that your own systems know the merchant by. Without it, the next free one is taken.
    #[schema(value_type = Option<i64>, minimum = 1, examples(10014))]
    pub id: Option<AccountId>,
    /// This is your own id of it, if that is not a number. It is unique, and has no comma or space.
    #[schema(min_length = 1, max_length = 200)]
    pub reference: Option<String>,
    /// This is true by default.
    pub is_active: Option<bool>,
    #[schema(required = false, max_items = 5, examples(json!(["alerts@shop.example"])))]
    pub alert_emails: Vec<String>,
}

impl Input for NewAccount {
    const ONLY_IN_REPLIES: &[&str] = &["created_at"];

    fn read(params: &mut Params) -> Self {
        Self {
            name: params.get("name").unwrap_or_default(),
            id: params.get("id"),
            reference: params.get("reference"),
            is_active: params.get("is_active"),
            alert_emails: params.get("alert_emails").unwrap_or_default(),
        }
    }

    fn check(&self) -> FieldErrors {
        let mut errors = FieldErrors::default();
        errors.check_name("name", &self.name);
        if let Some(reference) = &self.reference {
            errors.check_reference("reference", reference);
        }
        if self.id.is_some_and(|id| id < 1) {
            errors.add("id", message!("not-positive"));
        }
        errors.merge(parse_alert_emails(&self.alert_emails).err().unwrap_or_default());
        errors
    }
}

/// What is left out stays as it is.
#[derive(Default, ToSchema)]
pub struct AccountChanges {
    #[schema(min_length = 1, max_length = 200)]
    pub name: Option<String>,
    /// Null removes it.
    #[schema(value_type = Option<String>, min_length = 1, max_length = 200)]
    pub reference: Option<Option<String>>,
    pub is_active: Option<bool>,
    /// This replaces the whole list.
    #[schema(max_items = 5, examples(json!(["alerts@shop.example"])))]
    pub alert_emails: Option<Vec<String>>,
    /// It may only be sent back as it was read.
    #[serde(skip)]
    pub id: Option<AccountId>,
}

impl Input for AccountChanges {
    const ONLY_IN_REPLIES: &[&str] = &["created_at"];

    fn read(params: &mut Params) -> Self {
        Self {
            name: params.get("name"),
            reference: params.get_removable("reference"),
            is_active: params.get("is_active"),
            alert_emails: params.get("alert_emails"),
            id: params.get("id"),
        }
    }

    fn check(&self) -> FieldErrors {
        let mut errors = FieldErrors::default();
        if let Some(name) = &self.name {
            errors.check_name("name", name);
        }
        if let Some(Some(reference)) = &self.reference {
            errors.check_reference("reference", reference);
        }
        errors.merge(parse_alert_emails(self.alert_emails.as_deref().unwrap_or_default()).err().unwrap_or_default());
        errors
    }
}

#[derive(Default, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AccountQuery {
    /// Give a whole id or reference, or a part of a name. Letter case and accents do not count.
    pub search: Option<String>,
    /// Give the `next_cursor` of the page before.
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 100)]
    pub limit: Option<i64>,
}

#[derive(Serialize, ToSchema)]
pub struct AccountPage {
    pub accounts: Vec<Account>,
    /// This is null on the last page.
    pub next_cursor: Option<String>,
}

pub async fn create(change: &mut Change, new: NewAccount) -> Result<Account> {
    new.check().into_result()?;
    stored::lock_ids(&mut change.tx).await?;
    let id = match new.id {
        Some(id) => id,
        None => stored::next_free_id(&mut change.tx, 1, new.reference.is_some()).await?,
    };
    if !stored::get_all(&mut *change.tx, &[id]).await?.is_empty() {
        return Err(Error::Conflict(message!("account-id-taken")));
    }
    let account = Account {
        id,
        reference: new.reference,
        name: new.name.trim().to_owned(),
        is_active: new.is_active.unwrap_or(true),
        alert_emails: parse_alert_emails(&new.alert_emails)?,
        created_at: change.ops.db.clock.now(),
    };
    save(change, &account, None).await?;
    Ok(account)
}

async fn save(change: &mut Change, account: &Account, before: Option<&Account>) -> Result<()> {
    if let Some(reference) = &account.reference
        && stored::ids_of(&mut *change.tx, &[reference]).await?.values().any(|id| *id != account.id)
    {
        return Err(Error::Conflict(message!("reference-taken", reference)));
    }
    stored::put_all(&mut change.tx, &[account]).await?;
    change.audit(entry(account, before)).await
}

pub async fn get(ops: &Ops, id: AccountId) -> Result<Account> {
    the_one(stored::get_all(&ops.db.pool, &[id]).await?)
}

/// Fails unless the account exists. It takes no lock, since an account is never removed.
pub async fn require(change: &mut Change, id: AccountId) -> Result<()> {
    the_one(stored::get_all(&mut *change.tx, &[id]).await?).map(drop)
}

/// Makes other changes to this account and its webhooks wait for this one.
pub async fn lock(change: &mut Change, id: AccountId) -> Result<Account> {
    the_one(stored::lock_all(&mut change.tx, &[id]).await?)
}

fn the_one(mut found: Vec<Account>) -> Result<Account> {
    found.pop().ok_or(Error::NotFound("account"))
}

/// Gives the names of those of the accounts that exist.
pub async fn names(ops: &Ops, ids: &[AccountId]) -> Result<HashMap<AccountId, String>> {
    Ok(stored::get_all(&ops.db.pool, ids).await?.into_iter().map(|account| (account.id, account.name)).collect())
}

/// Fails with the ids that are no account's.
pub async fn require_all(ops: &Ops, ids: &[AccountId]) -> Result<()> {
    Ok(refuse_unknown_ids(ids, &stored::get_all(&ops.db.pool, ids).await?)?)
}

/// Turns a filter's `account_reference` into `account_id`. A merchant learns of no reference but its own.
///
/// No filter reads `account_reference` itself, so one that has not been through here is refused, and never widened.
pub async fn resolve(executor: impl PgExecutor<'_>, scope: Scope, mut params: Params) -> Result<Params> {
    const FIELD: &str = "account_reference";
    let Some(references) = params.account_references() else { return check_cohort(executor, scope, params).await };
    let references: Vec<&str> = references.iter().map(String::as_str).collect();
    let mut ids = stored::ids_of(executor, &references).await?;
    ids.retain(|_, id| scope.account_id().is_none_or(|own| own == *id));

    let unknown = references.into_iter().filter(|reference| !ids.contains_key(*reference));
    match refuse_unknown(FIELD, unknown.map(str::to_owned).collect()) {
        Ok(()) if !params.account_ids().is_empty() => params.refuse(FIELD, message!("reference-beside-id")),
        Ok(()) => params.add("account_id".to_owned(), as_list(ids.values())),
        Err(errors) => params.refuse_others(errors),
    }
    Ok(params)
}

/// A mistyped id among several would go unnoticed, since the others still match.
async fn check_cohort(executor: impl PgExecutor<'_>, scope: Scope, mut params: Params) -> Result<Params> {
    let ids = params.account_ids();
    if ids.len() > 1 && scope.account_id().is_none() {
        params
            .refuse_others(refuse_unknown_ids(&ids, &stored::get_all(executor, &ids).await?).err().unwrap_or_default());
    }
    if !ids.is_empty() {
        params.add("account_id".to_owned(), as_list(ids.iter()));
    }
    Ok(params)
}

fn as_list<'a>(ids: impl Iterator<Item = &'a AccountId>) -> String {
    ids.map(|id| format!("{id} ")).collect()
}

/// `known` is in the order of its ids.
fn refuse_unknown_ids(ids: &[AccountId], known: &[Account]) -> std::result::Result<(), FieldErrors> {
    let unknown = ids.iter().filter(|id| known.binary_search_by_key(*id, |account| account.id).is_err());
    refuse_unknown("account_id", unknown.map(AccountId::to_string).collect())
}

fn refuse_unknown(field: &str, unknown: Vec<String>) -> std::result::Result<(), FieldErrors> {
    if unknown.is_empty() {
        return Ok(());
    }
    Err(FieldErrors::one(field, message!("unknown-accounts", items = unknown.join(", "))))
}

/// Lists accounts in the order of their ids.
pub async fn list(ops: &Ops, query: &AccountQuery) -> Result<AccountPage> {
    let mut errors = FieldErrors::default();
    let search = query.search.as_deref().unwrap_or_default().trim();
    errors.check_line("search", search, limits::NAME_CHARS);
    let limit = query.limit.unwrap_or(limits::PAGE_DEFAULT);
    if !(1..=limits::PAGE_MAX).contains(&limit) {
        errors.add("limit", message!("out-of-range", min = 1, max = limits::PAGE_MAX));
    }
    let after = query.cursor.as_deref().unwrap_or("0").parse().map_err(|_| message!("bad-account-cursor"));
    let after = errors.add_from("cursor", after).unwrap_or_default();
    errors.into_result()?;

    let mut accounts = stored::list(&ops.db.pool, search, after, limit + 1).await?;
    let more = accounts.len() as i64 > limit;
    accounts.truncate(limit as usize);
    let next_cursor = accounts.last().filter(|_| more).map(|last| last.id.to_string());
    Ok(AccountPage { accounts, next_cursor })
}

pub async fn update(change: &mut Change, id: AccountId, changes: AccountChanges) -> Result<Account> {
    if changes.reference.is_some() {
        stored::lock_ids(&mut change.tx).await?;
    }
    let mut account = lock(change, id).await?;
    let mut errors = changes.check();
    errors.check_same("id", changes.id, id);
    errors.into_result()?;
    let before = account.clone();
    account.reference = changes.reference.unwrap_or(account.reference);
    account.name = changes.name.map_or(account.name, |name| name.trim().to_owned());
    account.is_active = changes.is_active.unwrap_or(account.is_active);
    if let Some(typed) = changes.alert_emails {
        account.alert_emails = parse_alert_emails(&typed)?;
    }
    save(change, &account, Some(&before)).await?;
    Ok(account)
}

/// Enables or disables those of the accounts that exist, and returns them as they were.
pub async fn set_active(change: &mut Change, ids: &[AccountId], is_active: bool) -> Result<Vec<Account>> {
    let before = stored::lock_all(&mut change.tx, ids).await?;
    let accounts: Vec<Account> = before.iter().map(|account| Account { is_active, ..account.clone() }).collect();
    stored::put_all(&mut change.tx, &Vec::from_iter(&accounts)).await?;
    change
        .audit_all(accounts.iter().zip(&before).map(|(account, before)| entry(account, Some(before))).collect())
        .await?;
    Ok(before)
}

/// Returns once none of these accounts has an attempt in flight. They must be inactive, or more would start.
pub async fn wait_for_attempts(ops: &Ops, ids: &[AccountId]) -> Result<()> {
    // A publish or a claim that began before they were disabled may still lease a delivery.
    store::wait_for_writers(&ops.db.pool, "delivery_queue").await?;
    while stored::any_in_flight(&ops.db, ids).await? {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(())
}

/// Returns each address once, as it is stored.
fn parse_alert_emails(typed: &[String]) -> std::result::Result<Vec<String>, FieldErrors> {
    if typed.len() > limits::ALERT_EMAILS {
        return Err(FieldErrors::one("alert_emails", message!("too-many-emails", max = limits::ALERT_EMAILS)));
    }
    let mut addresses = Vec::new();
    for text in typed {
        refuse_invisible(text).map_err(|cause| FieldErrors::one("alert_emails", cause))?;
        let invalid = |_| FieldErrors::one("alert_emails", message!("invalid-addresses", items = text));
        let address = email::parse_public(text).map_err(invalid)?;
        if !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    Ok(addresses)
}

/// Without `before`, the account is new.
pub(super) fn entry(account: &Account, before: Option<&Account>) -> Entry {
    let of = |action, Account { id, reference, name, is_active, alert_emails, .. }: &Account| {
        let mut details = json!({"name": name, "is_active": is_active, "alert_emails": alert_emails});
        if reference.is_some() {
            details["reference"] = json!(reference);
        }
        Entry { action, account_id: Some(*id), subject: Some(id.to_string()), details }
    };
    match before {
        Some(before) => of("account.update", account).compared_with(&of("account.update", before)),
        None => of("account.create", account),
    }
}
