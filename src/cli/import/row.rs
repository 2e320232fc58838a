//! One record's values, as databases export them and spreadsheets save them, read into a row to import.

use serde_json::Value;

use super::file::Record;
use crate::dialect;
use crate::model::{FieldErrors, Message, WebhookOptions, message};
use crate::ops::input::params::{Input, Params};
use crate::ops::merchants::import::Row;
use crate::ops::webhooks::NewWebhook;

/// The account's columns come first.
const COLUMNS: [&str; 14] = [
    "account_id",
    "account_name",
    "account_is_active",
    "signing_key",
    "webhook_id",
    "url",
    "events",
    "dialect",
    "secret",
    "unsigned",
    "description",
    "allow_insecure",
    "is_active",
    "headers",
];
const ACCOUNT_COLUMNS: usize = 4;

/// Exports write these words for an absent value. Taken as text, one would become a secret that no receiver knows.
const NOTHING: [&str; 9] = ["", "null", "\\n", "none", "nan", "na", "n/a", "#n/a", "-"];

/// Lists every column that a file may have, the webhook's options included.
pub fn columns() -> Vec<String> {
    let options = WebhookOptions::default().by_name().into_iter().map(|(name, _)| name);
    COLUMNS.into_iter().map(str::to_owned).chain(options).collect()
}

pub fn read(line: usize, mut record: Record) -> Result<Row, FieldErrors> {
    record.retain(|_, value| !is_nothing(value));
    let has_webhook = record.keys().any(|name| !COLUMNS[..ACCOUNT_COLUMNS].contains(&name.as_str()));
    let has_account_id = record.contains_key("account_id");
    let mut params = Params::from_import_row(record);
    if !has_account_id {
        params.refuse("account_id", message!("blank"));
    }
    let row = Row {
        line,
        account_id: params.get("account_id").unwrap_or_default(),
        account_name: params.get("account_name"),
        account_is_active: params.get("account_is_active"),
        signing_key: params.get("signing_key"),
        webhook: has_webhook.then(|| read_webhook(&mut params)),
    };

    let mut errors = FieldErrors::default();
    if let Some(name) = &row.account_name {
        errors.check_name("account_name", name);
    }
    if let Some(key) = &row.signing_key {
        errors.add_from("signing_key", check_not_rounded(key).and_then(|()| dialect::new_account_key(Some(key))));
    }
    params.refuse_others(errors);
    // The caller reports unknown columns, once for the whole file.
    params.finish_ignoring_others()?;
    Ok(row)
}

fn is_nothing(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => NOTHING.iter().any(|word| word.eq_ignore_ascii_case(text.trim())),
        _ => false,
    }
}

fn read_webhook(params: &mut Params) -> NewWebhook {
    let new = NewWebhook { id: params.get("webhook_id"), ..NewWebhook::read(params) };
    if let Some(Err(error)) = new.secret.as_deref().map(check_not_rounded) {
        params.refuse("secret", error);
    }
    // Under a dialect that could not be read, the events and the secret would be misjudged.
    if params.is_refused("dialect") {
        return new;
    }
    let mut errors = new.check();
    if new.secret.is_none() && !new.unsigned && !new.dialect.uses_account_key() {
        errors.add("secret", message!("import-needs-secret"));
    }
    params.refuse_others(errors);
    new
}

/// A spreadsheet turns a long run of digits into a number such as 1,23457E+19.
fn check_not_rounded(secret: &str) -> Result<(), Message> {
    let is_number = secret.replace(',', ".").parse::<f64>().is_ok();
    if is_number && secret.to_uppercase().contains("E+") { Err(message!("import-rounded")) } else { Ok(()) }
}
