//! Deliveries as a CSV that Excel opens in Brazil, where the comma is the decimal mark and the semicolon parts cells.

use std::borrow::Cow;
use std::collections::BTreeMap;

use chrono::SecondsFormat;

use crate::model::{ErrorKind, Time, limits};
use crate::ops::history::deliveries::{Delivery, DeliveryDetail, LoggedAttempt};

/// Without it, Excel does not read the file as UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";
/// Excel holds 32,767 characters in a cell. It spills the rest into new rows, where a formula would run.
const CELL_BYTES: usize = 32_000;
/// Excel shows a longer number as 1,23457E+11, and loses the digits after the fifteenth.
const PLAIN_NUMBER_DIGITS: usize = 11;

const DELIVERY_COLUMNS: [&str; 14] = [
    "delivery_id",
    "event_id",
    "account_id",
    "webhook_id",
    "event_type",
    "end_to_end_id",
    "external_id",
    "status",
    "reason",
    "manual_replay",
    "retracted",
    "erased",
    "inserted_at",
    "finished_at",
];
const ATTEMPT_COLUMNS: [&str; 11] = [
    "url",
    "attempt",
    "started_at",
    "duration_ms",
    "remote_address",
    "request_headers",
    "response_status",
    "response_headers",
    "response_excerpt",
    "error_kind",
    "error",
];
/// This many cells have room for the largest body. One may end a few bytes early, before a character.
const BODY_CELLS: usize = limits::BODY_BYTES.div_ceil(CELL_BYTES - 3);
/// These stand after the first few of them.
const LATER_COLUMNS: [&str; 2] = ["resent_after", "held_reason"];
const FIRST_BODY_CELLS: usize = 9;

type Cell<'a> = Cow<'a, str>;

pub fn header() -> Vec<u8> {
    let further: Vec<String> = (2..=BODY_CELLS).map(|number| format!("body_{number}")).collect();
    let further: Vec<&str> = further.iter().map(String::as_str).collect();
    let (first, further) = further.split_at(FIRST_BODY_CELLS - 1);
    let names = [&DELIVERY_COLUMNS[..], &ATTEMPT_COLUMNS, &["body"], first, &LATER_COLUMNS, further].concat();
    format!("{BYTE_ORDER_MARK}{}\r\n", names.join(";")).into_bytes()
}

/// Writes a row for each attempt, and one for a delivery that has none.
pub fn rows(deliveries: &[DeliveryDetail]) -> Vec<u8> {
    const IN_MEMORY: &str = "rows of equal length can be written to memory";
    let mut writer =
        csv::WriterBuilder::new().delimiter(b';').terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    let no_body = body_cells("null");
    for DeliveryDetail { delivery, body, attempts } in deliveries {
        let before = delivery_cells(delivery);
        let body = body_cells(body.text());
        let mut write_row = |middle: [Cell; ATTEMPT_COLUMNS.len()], resent_after: Cell, body: &[Cell]| {
            let (first, further) = body.split_at(FIRST_BODY_CELLS);
            let later = [resent_after, written(delivery.held_reason)];
            let cells = before.iter().chain(&middle).chain(first).chain(&later).chain(further);
            writer.write_record(cells.map(|cell| cell.as_bytes())).expect(IN_MEMORY);
        };
        if attempts.is_empty() {
            let mut only_url: [Cell; _] = Default::default();
            only_url[0] = text(&delivery.url);
            write_row(only_url, Cell::default(), &body);
        }
        for attempt in attempts {
            let sent = if attempt.error_kind == Some(ErrorKind::BadTemplate) { &no_body } else { &body };
            write_row(attempt_cells(attempt), written(attempt.resent_after.as_ref()), sent);
        }
    }
    writer.into_inner().expect(IN_MEMORY)
}

fn delivery_cells(delivery: &Delivery) -> [Cell<'_>; DELIVERY_COLUMNS.len()] {
    [
        delivery.id.to_string().into(),
        delivery.event_id.to_string().into(),
        written(Some(delivery.account_id)),
        delivery.webhook_id.to_string().into(),
        text(&delivery.event_type),
        optional(&delivery.end_to_end_id),
        optional(&delivery.external_id),
        written(Some(&delivery.status)),
        written(delivery.reason.as_ref()),
        delivery.manual_replay.to_string().into(),
        delivery.retracted.to_string().into(),
        delivery.erased.to_string().into(),
        time(delivery.inserted_at),
        delivery.finished_at.map(time).unwrap_or_default(),
    ]
}

fn attempt_cells(attempt: &LoggedAttempt) -> [Cell<'_>; ATTEMPT_COLUMNS.len()] {
    [
        optional(&attempt.url),
        written(Some(attempt.number)),
        time(attempt.started_at),
        written(Some(attempt.duration_ms)),
        written(attempt.remote_address.as_ref()),
        headers(attempt.request_headers.as_ref()),
        written(attempt.response_status),
        headers(attempt.response_headers.as_ref()),
        optional(&attempt.response_excerpt),
        written(attempt.error_kind.as_ref()),
        optional(&attempt.error),
    ]
}

/// A body that is too long for one cell goes on in the next.
fn body_cells(mut body: &str) -> [Cell<'_>; BODY_CELLS] {
    std::array::from_fn(|_| {
        let (part, rest) = body.split_at(body.floor_char_boundary(CELL_BYTES));
        body = rest;
        text(part)
    })
}

fn time(time: Time) -> Cell<'static> {
    time.to_rfc3339_opts(SecondsFormat::Micros, true).into()
}

fn headers(headers: Option<&BTreeMap<String, String>>) -> Cell<'static> {
    headers.and_then(|headers| serde_json::to_string(headers).ok()).unwrap_or_default().into()
}

fn optional(value: &Option<String>) -> Cell<'_> {
    text(value.as_deref().unwrap_or_default())
}

fn written(value: Option<impl ToString>) -> Cell<'static> {
    value.map(|value| text(&value.to_string()).into_owned()).unwrap_or_default().into()
}

/// Puts an apostrophe before text that a spreadsheet would run or convert. Text that starts with one gets
/// another, so that a program can always take the first away.
fn text(text: &str) -> Cell<'_> {
    let is_unprintable = |c: char| c < ' ' && !matches!(c, '\t' | '\r' | '\n');
    let mut cell = Cell::from(text);
    if text.is_empty() {
        return cell;
    }
    // No byte of a longer character is below a space, so a body need not be decoded.
    if text.bytes().any(|byte| is_unprintable(byte.into())) {
        cell = text.replace(is_unprintable, "\u{fffd}").into();
    }
    if may_run(text) || may_convert(text.trim()) || text.starts_with('\'') {
        cell = format!("'{cell}").into();
    }
    cell
}

/// Some spreadsheets pass over leading space, and some take the full-width signs too.
fn may_run(text: &str) -> bool {
    text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Says whether the text may be read as a number, a date or a time, and then be shown as something else.
fn may_convert(text: &str) -> bool {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.len() > PLAIN_NUMBER_DIGITS || (text.len() > 1 && text.starts_with('0'));
    }
    // This comes first, so that a body is passed over at its opening brace, and is not copied.
    let is_in_number = |c: char| c.is_alphanumeric() || "+-.,/:%$€() \u{a0}".contains(c);
    if !text.chars().all(is_in_number) {
        return false;
    }
    let text = text.to_lowercase();
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    let mut words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    // An end-to-end id begins with an E, which is no exponent there.
    let is_numeric = has_digit && !text.starts_with('e') && words.all(may_be_in_number);
    // An IP address is safe unless its dots could be Brazilian thousands separators, as in 200.147.100.200.
    let is_safe_address = || text.split('.').count() == 4 && text.split('.').skip(1).any(|group| group.len() < 3);
    (is_numeric && !is_safe_address()) || ["true", "false", "verdadeiro", "falso"].contains(&text.as_str())
}

/// These are an exponent's letter, a currency's, a time's, and the months of both languages, whole or cut short.
fn may_be_in_number(word: &str) -> bool {
    const MONTHS: &str = "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro \
        january february march april may june july august september october november december";
    ["e", "r", "us", "am", "pm", "de"].contains(&word)
        || (word.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_would_run_or_be_converted_gets_an_apostrophe() {
        let formulas = ["=1+1", "+55 11", "-1", "@SUM(A1)", " =1", "\t1", "\r=1", "＝1", "'quoted"];
        let numbers = ["123456789012", "007", "12e45", "10,50", "1.000", "03/02", "2026-03-01", "200.147.100.200"];
        let with_words = ["SET/2026", "(12)", "12-mar", "1 de março de 2026", "R$ 10", "3 PM", "Dec 25", "TRUE"];
        for unsafe_text in formulas.into_iter().chain(numbers).chain(with_words) {
            assert_eq!(text(unsafe_text), format!("'{unsafe_text}"));
        }
        for safe in
            ["", "0", "12345678901", "E12345678202603011430", "order-88", "203.0.113.7", "a=b", "{}", "SET", "marca-1"]
        {
            assert_eq!(text(safe), safe);
        }
        assert_eq!(text("\0=1\x1b"), "\u{fffd}=1\u{fffd}");
    }

    #[test]
    fn the_largest_body_fits_its_cells() {
        let body = format!("{{{}", "€".repeat(limits::BODY_BYTES / 3));
        let cells = body_cells(&body);
        assert_eq!(cells.concat(), body);
        assert!(cells.iter().all(|cell| cell.len() <= CELL_BYTES));
    }
}
