//! One record's values, as databases export them and spreadsheets save them, read into a row to import.

use serde_json::Value;

use super::file::Record;
use crate::dialect::{self, Dialect};
use crate::model::{CustomHeader, FieldErrors, Message, message};
use crate::ops::merchants::import::Row;
use crate::ops::webhooks::NewWebhook;

pub const COLUMNS: [&str; 15] = [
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
    "max_concurrency",
];
const ACCOUNT_COLUMNS: usize = 4;
const HEADERS_EXAMPLE: &str = r#"[{"key": "X-Api-Key", "value": "abc"}]"#;

/// What exports write for an absent value. Taken as text, one would become a secret that no receiver knows.
const NOTHING: [&str; 9] = ["", "null", "\\n", "none", "nan", "na", "n/a", "#n/a", "-"];

pub fn read(line: usize, mut record: Record) -> Result<Row, FieldErrors> {
    let is_nothing = |text: &str| NOTHING.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
    record.retain(|_, value| !value.is_null() && !value.as_str().is_some_and(is_nothing));
    let has_webhook = COLUMNS[ACCOUNT_COLUMNS..].iter().any(|column| record.contains_key(*column));
    let mut cells = Cells { record, errors: FieldErrors::default() };
    if !cells.record.contains_key("account_id") {
        cells.errors.add("account_id", message!("blank"));
    }
    let row = Row {
        line,
        account_id: cells.take("account_id", positive).unwrap_or_default(),
        account_name: cells.take("account_name", text),
        account_is_active: cells.take("account_is_active", boolean),
        signing_key: cells.take("signing_key", |value| dialect::new_account_key(Some(&secret(value)?))),
        webhook: has_webhook.then(|| cells.webhook()),
    };
    if let Some(name) = &row.account_name {
        cells.errors.check_name("account_name", name);
    }
    cells.errors.into_result().map(|()| row)
}

struct Cells {
    record: Record,
    errors: FieldErrors,
}

impl Cells {
    fn take<T>(&mut self, column: &str, parse: impl FnOnce(Value) -> Result<T, Message>) -> Option<T> {
        parse(self.record.remove(column)?).map_err(|message| self.errors.add(column, message)).ok()
    }

    fn webhook(&mut self) -> NewWebhook {
        let new = NewWebhook {
            id: self.take("webhook_id", |value| text(value)?.trim().parse().map_err(|_| message!("not-uuid"))),
            url: self.take("url", text).unwrap_or_default(),
            events: self.take("events", events).unwrap_or_default(),
            dialect: self.take("dialect", dialect).unwrap_or_default(),
            secret: self.take("secret", secret),
            unsigned: self.take("unsigned", boolean).unwrap_or_default(),
            description: self.take("description", text),
            allow_insecure: self.take("allow_insecure", boolean).unwrap_or_default(),
            is_active: self.take("is_active", boolean),
            headers: self.take("headers", headers).unwrap_or_default(),
            max_concurrency: self.take("max_concurrency", positive),
        };
        // Under a dialect that could not be read, its events and secret would be misjudged.
        if self.errors.0.contains_key("dialect") {
            return new;
        }
        let mut errors = new.check();
        if new.secret.is_none() && !new.unsigned && !new.dialect.uses_account_key() {
            errors.add("secret", message!("import-needs-secret"));
        }
        errors.0.retain(|column, _| !self.errors.0.contains_key(column));
        self.errors.merge(errors);
        new
    }
}

fn text(value: Value) -> Result<String, Message> {
    match value {
        Value::String(text) => Ok(text),
        _ => Err(message!("import-not-text")),
    }
}

/// A number or a boolean, whether or not it is in quotes.
fn word(value: Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase())
}

fn secret(value: Value) -> Result<String, Message> {
    let secret = text(value)?;
    let is_rounded = secret.to_uppercase().contains("E+") && secret.replace(',', ".").parse::<f64>().is_ok();
    if is_rounded { Err(message!("import-rounded")) } else { Ok(secret) }
}

fn positive<T: TryFrom<u64>>(value: Value) -> Result<T, Message> {
    // Not 10.000, which in Brazil is ten thousand.
    let word = word(value);
    let digits = word.strip_suffix(".0").unwrap_or(&word);
    let number = digits.parse().ok().filter(|number| *number > 0).and_then(|number| T::try_from(number).ok());
    number.ok_or_else(|| message!("import-not-positive"))
}

fn boolean(value: Value) -> Result<bool, Message> {
    match word(value).as_str() {
        "true" | "t" | "yes" | "y" | "1" | "verdadeiro" | "sim" => Ok(true),
        "false" | "f" | "no" | "n" | "0" | "falso" | "não" | "nao" => Ok(false),
        _ => Err(message!("not-boolean")),
    }
}

fn dialect(value: Value) -> Result<Dialect, Message> {
    crate::ops::input::params::parse_word(&word(value))
}

/// A list, or text with any punctuation between the names: `a, b`, `a|b`, `{a,b}` or `["a","b"]`.
fn events(value: Value) -> Result<Vec<String>, Message> {
    let Value::String(text) = value else {
        return serde_json::from_value(value).map_err(|_| message!("import-not-events"));
    };
    let names = text.split(|c: char| c.is_whitespace() || ",;|{}[]\"'".contains(c));
    Ok(names.filter(|name| !name.is_empty()).map(str::to_owned).collect())
}

fn headers(value: Value) -> Result<Vec<CustomHeader>, Message> {
    let headers = match value {
        Value::String(text) => serde_json::from_str(&text),
        value => serde_json::from_value(value),
    };
    // The parser's own message could quote a header's value.
    headers.map_err(|_| message!("import-not-headers", example = HEADERS_EXAMPLE))
}
