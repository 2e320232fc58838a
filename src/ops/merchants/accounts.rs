//! Merchants' accounts. The one that holds the operator's notices is never found here.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::json;
use utoipa::{IntoParams, ToSchema};

use crate::model::{AccountId, FieldErrors, email, limits, message, refuse_invisible};
use crate::ops::input::params::{Input, Params};
use crate::ops::{Change, Error, Ops, Result};
use crate::store;
use crate::store::history::audit::Entry;
pub use crate::store::merchants::accounts::Account;

#[derive(Default, ToSchema)]
pub struct NewAccount {
    #[schema(required, min_length = 1, max_length = 200, examples("Padaria Central"))]
    pub name: String,
    /// Give the id that your own systems know the merchant by. Without it, the next free one is taken.
    #[schema(value_type = Option<i64>, minimum = 1, examples(10014))]
    pub id: Option<AccountId>,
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
            is_active: params.get("is_active"),
            alert_emails: params.get("alert_emails").unwrap_or_default(),
        }
    }

    fn check(&self) -> FieldErrors {
        let mut errors = FieldErrors::default();
        errors.check_name("name", &self.name);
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
        errors.merge(parse_alert_emails(self.alert_emails.as_deref().unwrap_or_default()).err().unwrap_or_default());
        errors
    }
}

#[derive(Default, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AccountQuery {
    /// Give a whole id, or a part of a name. Letter case and accents do not count.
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
    let alert_emails = parse_alert_emails(&new.alert_emails)?;
    let account = store::merchants::accounts::insert(
        &mut change.tx,
        new.id,
        new.name.trim(),
        new.is_active.unwrap_or(true),
        &alert_emails,
    )
    .await?;
    let account = account.ok_or(Error::Conflict(message!("account-id-taken")))?;
    change.audit(entry("account.create", &account)).await?;
    Ok(account)
}

pub async fn get(ops: &Ops, id: AccountId) -> Result<Account> {
    let row = store::merchants::accounts::get(&ops.db.pool, id).await?;
    row.ok_or(Error::NotFound("account"))
}

/// Fails unless the account exists. It takes no lock, since an account is never removed.
pub async fn require(change: &mut Change, id: AccountId) -> Result<()> {
    store::merchants::accounts::get(&mut *change.tx, id).await?.map(drop).ok_or(Error::NotFound("account"))
}

/// Gives the names of those of the accounts that exist.
pub async fn names(ops: &Ops, ids: &[AccountId]) -> Result<HashMap<AccountId, String>> {
    Ok(store::merchants::accounts::names(&ops.db.pool, ids).await?.into_iter().collect())
}

/// Makes other changes to this account and its webhooks wait for this one.
pub async fn lock(change: &mut Change, id: AccountId) -> Result<Account> {
    let row = store::merchants::accounts::lock(&mut change.tx, id).await?;
    row.ok_or(Error::NotFound("account"))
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

    let rows = store::merchants::accounts::list(&ops.db.pool, search, after, limit + 1).await?;
    let mut accounts: Vec<Account> = rows;
    let more = accounts.len() as i64 > limit;
    accounts.truncate(limit as usize);
    let next_cursor = accounts.last().filter(|_| more).map(|last| last.id.to_string());
    Ok(AccountPage { accounts, next_cursor })
}

pub async fn update(change: &mut Change, id: AccountId, changes: AccountChanges) -> Result<Account> {
    let mut account = lock(change, id).await?;
    let mut errors = changes.check();
    errors.check_same("id", changes.id, id);
    errors.into_result()?;
    let before = entry("account.update", &account);
    account.name = changes.name.map_or(account.name, |name| name.trim().to_owned());
    account.is_active = changes.is_active.unwrap_or(account.is_active);
    if let Some(typed) = changes.alert_emails {
        account.alert_emails = parse_alert_emails(&typed)?;
    }
    let Account { name, is_active, alert_emails, .. } = &account;
    store::merchants::accounts::update(&mut change.tx, id, name, *is_active, alert_emails).await?;
    change.audit(entry("account.update", &account).compared_with(&before)).await?;
    Ok(account)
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

fn entry(action: &'static str, account: &Account) -> Entry {
    let details = json!({"name": account.name, "is_active": account.is_active, "alert_emails": account.alert_emails});
    Entry { action, account_id: Some(account.id), subject: Some(account.id.to_string()), details }
}
