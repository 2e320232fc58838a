//! What commands print. Text from merchants and receivers passes through here, and cannot steer the terminal.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Context;
use serde::Serialize;

use crate::model::Time;

#[derive(clap::Args, Clone, Copy)]
pub struct Format {
    /// Print JSON, for scripts
    #[arg(long, global = true, help_heading = None, display_order = 100)]
    pub json: bool,
}

impl Format {
    /// Prints a command's result: `value` for a script, `text` for a person.
    pub fn print(self, value: &impl Serialize, text: impl Display) -> anyhow::Result<()> {
        if self.json { print_json(value) } else { print(text) }
    }
}

/// Prints to standard output. Line breaks stay, so put others' text through [`clean`] first.
pub fn print(text: impl Display) -> anyhow::Result<()> {
    write_line(&clean_lines(&text.to_string()))
}

/// Tells the person at the terminal something that is no part of the result.
pub fn note(text: impl Display) {
    // With standard error gone, there is nowhere to say so.
    let _ = writeln!(io::stderr(), "{}", clean_lines(&text.to_string()));
}

fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    // JSON already escapes the controls below a space. The others can only stand inside its strings.
    write_line(&escape(&serde_json::to_string_pretty(value)?, |c| c >= ' ' && steers_terminal(c)))
}

/// Prints text of our own making as it is.
pub fn write_line(text: &str) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        // The reader has seen enough, as `head` does. The work must still be finished.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Returns one line of text, with each control character and change of writing direction spelt out.
pub fn clean(text: &str) -> String {
    escape(text, steers_terminal)
}

fn clean_lines(text: &str) -> String {
    escape(text, |c| c != '\n' && steers_terminal(c))
}

fn steers_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, is_unsafe: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if !is_unsafe(c) => escaped.push(c),
            '\n' | '\r' | '\t' => escaped.extend(c.escape_default()),
            _ => escaped.push_str(&format!("\\u{:04x}", u32::from(c))),
        }
    }
    escaped
}

/// Lays out aligned columns under a header, or `when_empty` if there is no row.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    when_empty: &str,
) -> String {
    let mut table = columns(rows);
    if table.is_empty() {
        return when_empty.to_owned();
    }
    table.set_header(header.map(str::to_uppercase));
    render(table)
}

/// Lays out one record, a field to a line.
pub fn fields(fields: impl IntoIterator<Item = (impl Into<String>, String)>) -> String {
    render(columns(fields.into_iter().map(|(name, value)| [name.into(), value])))
}

/// Lays out a record that holds a new secret.
pub fn shown_once(record: impl IntoIterator<Item = (impl Into<String>, String)>) -> String {
    format!("{}\n\nCopy the secret now. It is not shown again.", fields(record))
}

fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> comfy_table::Table {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).add_rows(rows.into_iter().map(|row| row.map(|cell| clean(&cell))));
    table
}

fn render(mut table: comfy_table::Table) -> String {
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// Writes a time in the form that `--since` and `--until` take back.
pub fn time(time: Time) -> String {
    time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    or_dash((!items.is_empty()).then(|| items.join(", ")))
}

pub fn deliveries(number: impl TryInto<u64>) -> String {
    count(number, "delivery", "deliveries")
}

pub fn events(number: impl TryInto<u64>) -> String {
    count(number, "event", "events")
}

/// Writes a count with its noun, as in "1 delivery" and "80,000 deliveries".
pub fn count(count: impl TryInto<u64>, one: &str, many: &str) -> String {
    let count = count.try_into().unwrap_or(0);
    format!("{} {}", indicatif::HumanCount(count), if count == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_cannot_steer_the_terminal_or_add_a_row() {
        let rows = [["São\x1b[2J\u{9b}\u{202e}\r\nPaulo".to_owned(), "1".to_owned()]];
        assert_eq!(
            table(["name", "id"], rows, "none"),
            "NAME                               ID\nSão\\u001b[2J\\u009b\\u202e\\r\\nPaulo  1"
        );
    }
}
