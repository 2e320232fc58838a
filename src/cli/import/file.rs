//! A CSV or JSON Lines file as numbered records of named values.

use anyhow::{Context, bail, ensure};
use heck::ToSnakeCase;
use serde_json::{Map, Value};

/// Every record has this column, so it tells the header from the titles above.
const KEY_COLUMN: &str = "account_id";

/// Values by snake_case name. Those from CSV are all strings.
pub type Record = Map<String, Value>;

/// Each record under the number of its line, or why that line is not one.
pub type Records = Vec<(usize, Result<Record, String>)>;

pub fn parse(text: &str) -> anyhow::Result<Records> {
    match text.trim_start().chars().next() {
        None => bail!("the file is empty"),
        Some('[') => bail!("the file is a JSON array: write one object to a line, as `jq -c '.[]'` does"),
        Some('{') => Ok(json_lines(text)),
        Some(_) => table(text),
    }
}

fn json_lines(text: &str) -> Records {
    let record = |line: &str| match serde_json::from_str(line) {
        Ok(Value::Object(members)) => {
            Ok(members.into_iter().map(|(name, value)| (name.to_snake_case(), value)).collect())
        }
        Ok(_) => Err("is not a JSON object".to_owned()),
        Err(error) => Err(format!("is not a whole JSON object: {}", error.to_string().replace("line 1 ", ""))),
    };
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines.map(|(number, line)| (number, record(line))).collect()
}

fn table(text: &str) -> anyhow::Result<Records> {
    // The separator is the one under which a header appears.
    for separator in *b",;\t" {
        let mut rows = rows(text, separator)?.into_iter();
        let mut headers = rows.by_ref().map(|(_, cells)| cells.iter().map(str::to_snake_case).collect::<Vec<_>>());
        let Some(header) = headers.find(|names| names.iter().any(|name| name == KEY_COLUMN)) else { continue };
        for (index, name) in header.iter().enumerate() {
            ensure!(name.is_empty() || !header[..index].contains(name), "the header has two columns named {name}");
        }
        return Ok(rows.map(|(number, cells)| (number, record(&header, &cells, separator.into()))).collect());
    }
    bail!("no row is a header with an {KEY_COLUMN} column, separated by commas, semicolons or tabs")
}

fn rows(text: &str, separator: u8) -> anyhow::Result<Vec<(usize, csv::StringRecord)>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut rows = Vec::new();
    for cells in builder.from_reader(text.as_bytes()).records() {
        let cells = cells?;
        let start = cells.position().context("a row has no position")?;
        // The reader counts a row from the first of the blank lines above it.
        let blank_lines = text.as_bytes()[start.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        if cells.iter().any(|cell| !cell.is_empty()) {
            rows.push((start.line() as usize + blank_lines, cells));
        }
    }
    Ok(rows)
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
