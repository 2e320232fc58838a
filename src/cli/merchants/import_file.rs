//! Reads a CSV or JSON Lines file, as databases export it and spreadsheets save it, into rows to import.

use std::io::Cursor;

use anyhow::{Context, bail, ensure};
use heck::ToSnakeCase;
use serde_json::{Map, Value};

use crate::dialect::{self, Registry, SignedWith};
use crate::model::{FieldErrors, Message, WebhookOptions, message};
use crate::ops::Scope;
use crate::ops::input::params::{Input, Params};
use crate::ops::merchants::import::Row;
use crate::ops::webhooks::NewWebhook;

/// Every record has one of these columns, so they tell the header from the titles above.
const KEY_COLUMNS: [&str; 2] = ["account_id", "account_reference"];

/// Values by snake_case name. Those from CSV are all strings.
pub type Record = Map<String, Value>;

/// A file's records, each read when it is asked for, since together they would take many times the file's size.
pub struct Records<'a> {
    text: &'a str,
    /// This has each record's line and first byte, in order.
    starts: Vec<(usize, usize)>,
    /// There is none in JSON Lines.
    table: Option<Table<'a>>,
}

struct Table<'a> {
    reader: csv::Reader<Cursor<&'a str>>,
    header: Vec<String>,
    separator: char,
}

impl<'a> Records<'a> {
    pub fn of(text: &'a str) -> anyhow::Result<Self> {
        match text.trim_start().chars().next() {
            None => bail!("the file is empty"),
            Some('[') => bail!("the file is a JSON array: write one object to a line, as `jq -c '.[]'` does"),
            Some('{') => {
                let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
                let starts = lines.map(|(number, line)| (number, line.as_ptr().addr() - text.as_ptr().addr()));
                Ok(Self { text, starts: starts.collect(), table: None })
            }
            Some(_) => Self::of_table(text),
        }
    }

    fn of_table(text: &'a str) -> anyhow::Result<Self> {
        // The separator is the one under which a header appears.
        for separator in *b",;\t" {
            let mut builder = csv::ReaderBuilder::new();
            builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
            let mut reader = builder.from_reader(Cursor::new(text));
            let mut rows =
                reader.records().filter(|cells| !cells.as_ref().is_ok_and(|cells| cells.as_slice().is_empty()));
            let mut headers = rows.by_ref().flatten().map(|cells| Vec::from_iter(cells.iter().map(str::to_snake_case)));
            let Some(header) = headers.find(|names| names.iter().any(|name| KEY_COLUMNS.contains(&name.as_str())))
            else {
                continue;
            };
            for (index, name) in header.iter().enumerate() {
                ensure!(name.is_empty() || !header[..index].contains(name), "the header has two columns named {name}");
            }
            let mut starts = Vec::new();
            for cells in rows {
                let start = cells?.position().cloned().context("a row has no position")?;
                // The reader counts a row from the first of the blank lines above it.
                let blank_lines =
                    text.as_bytes()[start.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
                starts.push((start.line() as usize + blank_lines, start.byte() as usize));
            }
            return Ok(Self { text, starts, table: Some(Table { reader, header, separator: separator.into() }) });
        }
        bail!(
            "no row is a header with an account_id column or an account_reference one, separated by commas, semicolons or tabs"
        )
    }

    pub fn lines(&self) -> Vec<usize> {
        self.starts.iter().map(|(line, _)| *line).collect()
    }

    /// Returns the record that starts on one of [`Self::lines`], or why that line is not one.
    pub fn at(&mut self, line: usize) -> Result<Record, String> {
        let (_, start) = self.starts[self.starts.partition_point(|(other, _)| *other < line)];
        let Some(Table { reader, header, separator }) = &mut self.table else {
            return json_record(self.text[start..].lines().next().unwrap_or_default());
        };
        let (mut position, mut cells) = (csv::Position::new(), csv::StringRecord::new());
        position.set_byte(start as u64);
        reader.seek(position).and_then(|()| reader.read_record(&mut cells)).map_err(|error| error.to_string())?;
        record(header, &cells, *separator)
    }
}

fn json_record(line: &str) -> Result<Record, String> {
    match serde_json::from_str(line) {
        Ok(Value::Object(members)) => {
            Ok(members.into_iter().map(|(name, value)| (name.to_snake_case(), value)).collect())
        }
        Ok(_) => Err("is not a JSON object".to_owned()),
        Err(error) => Err(format!("is not a whole JSON object: {}", error.to_string().replace("line 1 ", ""))),
    }
}

fn record(header: &[String], cells: &csv::StringRecord, separator: char) -> Result<Record, String> {
    // A quote left open swallows the rows below it, unnoticed if its column is ignored.
    let looks_like_row = |line: &str| line.matches(separator).count() + 1 >= header.len().max(2);
    if cells.iter().any(|cell| cell.lines().skip(1).any(looks_like_row)) {
        return Err("has a quote that is not closed, so the next row became part of a value".to_owned());
    }
    // One cell too many or too few shifts the rest, and could turn a description into a secret.
    let named = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    if cells.len() < named || cells.len() > header.len() {
        return Err(format!(
            "has {} cells under a header of {named}. A value that holds the separator needs quotes, with no space before them",
            cells.len()
        ));
    }
    let named_cells = header.iter().zip(cells).filter(|(name, _)| !name.is_empty());
    Ok(named_cells.map(|(name, cell)| (name.clone(), cell.into())).collect())
}

/// The account's columns come first.
const COLUMNS: [&str; 20] = [
    "account_id",
    "account_reference",
    "account_name",
    "account_is_active",
    "signing_key",
    "webhook_id",
    "url",
    "events",
    "dialect",
    "chave",
    "secret",
    "previous_secret",
    "secret_rotated_at",
    "unsigned",
    "description",
    "allow_insecure",
    "is_active",
    "headers",
    "oauth2",
    "client_certificate",
];
const ACCOUNT_COLUMNS: usize = 5;
/// `pixhook export webhooks` writes these, which describe the row itself.
const ROW_COLUMNS: [&str; 2] = ["exact", "withheld"];

/// Exports write these words for an absent value. Taken as text, one would become a secret that no receiver knows.
const NOTHING: [&str; 9] = ["", "null", "\\n", "none", "nan", "na", "n/a", "#n/a", "-"];

/// Lists every column that a file may have, the webhook's options included.
pub fn columns() -> Vec<String> {
    let options = WebhookOptions::default().by_name().into_iter().map(|(name, _)| name);
    COLUMNS.into_iter().map(str::to_owned).chain(options).chain(ROW_COLUMNS.map(str::to_owned)).collect()
}

pub fn read_row(line: usize, mut record: Record, registry: &Registry) -> Result<Row, FieldErrors> {
    let is_exact = take_row_columns(&mut record)?;
    let columns = record.keys().cloned().collect();
    record.retain(|_, value| if is_exact { !value.is_null() } else { !is_nothing(value) });
    let has_webhook = record.keys().any(|name| !COLUMNS[..ACCOUNT_COLUMNS].contains(&name.as_str()));
    let has_account = KEY_COLUMNS.iter().any(|name| record.contains_key(*name));
    let mut params = Params::from_import_row(record);
    if !has_account {
        params.refuse("account_id", message!("blank"));
    }
    let row = Row {
        line,
        columns,
        account_id: params.get("account_id"),
        account_reference: params.get("account_reference"),
        account_name: params.get("account_name"),
        account_is_active: params.get("account_is_active"),
        signing_key: params.get("signing_key"),
        webhook: has_webhook.then(|| read_webhook(&mut params, registry)),
    };

    let mut errors = FieldErrors::default();
    if let Some(reference) = &row.account_reference {
        errors.check_reference("account_reference", reference);
    }
    if let Some(name) = &row.account_name {
        errors.check_name("account_name", name);
    }
    if let Some(key) = &row.signing_key {
        errors.add_from("signing_key", dialect::new_text_key(Some(key)));
    }
    if !is_exact {
        let secret = row.webhook.as_ref().and_then(|webhook| webhook.secret.as_deref());
        errors.add_from("secret", secret.map(check_not_rounded).transpose());
        errors.add_from("signing_key", row.signing_key.as_deref().map(check_not_rounded).transpose());
        errors.add_from("account_reference", row.account_reference.as_deref().map(check_not_rounded).transpose());
    }
    params.refuse_others(errors);
    // The caller reports unknown columns, once for the whole file.
    params.finish_ignoring_others()?;
    Ok(row)
}

/// Refuses a row that lacks its secrets, and says whether the row's values are to be taken exactly as they are.
fn take_row_columns(record: &mut Record) -> Result<bool, FieldErrors> {
    let cells = ROW_COLUMNS.iter().filter_map(|name| record.remove_entry(*name));
    let mut params = Params::from_import_row(cells.filter(|(_, value)| !is_nothing(value)).collect());
    let is_exact = params.get("exact").unwrap_or_default();
    let withheld: Vec<String> = params.get("withheld").unwrap_or_default();
    if !withheld.is_empty() {
        params.refuse("withheld", message!("import-withheld", columns = withheld.join(", ")));
    }
    params.finish().map(|()| is_exact)
}

fn is_nothing(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => NOTHING.iter().any(|word| word.eq_ignore_ascii_case(text.trim())),
        _ => false,
    }
}

fn read_webhook(params: &mut Params, registry: &Registry) -> NewWebhook {
    let secret_rotated_at =
        params.take("secret_rotated_at", |text| text.parse().map_err(|_| message!("import-not-time")));
    let previous_secret = params.get("previous_secret");
    if previous_secret.is_some() && secret_rotated_at.is_none() {
        params.refuse_others(FieldErrors::one("secret_rotated_at", message!("blank")));
    }
    let new =
        NewWebhook { id: params.get("webhook_id"), previous_secret, secret_rotated_at, ..NewWebhook::read(params) };
    // Under a dialect that could not be read, the events and the secret would be misjudged.
    if params.is_refused("dialect") {
        return new;
    }
    let mut errors = new.check_in(registry, Scope::Operator);
    let dialect = new.dialect_in(registry, Scope::Operator);
    let needs_secret = dialect.is_ok_and(|dialect| dialect.signed_with() == SignedWith::Secret);
    if needs_secret && new.secret.is_none() && !new.unsigned {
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
