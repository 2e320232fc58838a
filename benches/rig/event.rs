//! Numbered events. The number is in the payload, so a receiver can tell which one has arrived.

use std::io::Write;

use super::scramble;
use super::wire::find;

pub const TYPE: &str = "pix.charge.paid";

const ORDER: &str = "order-";
const DIGITS: usize = 10;

/// The members that bring a payload to 300 bytes.
const REST: &str = concat!(
    r#""amount":300000,"fee_amount":400,"paid_at":"2026-01-15T12:00:00Z","#,
    r#""counterparty_name":"Loja de Exemplo Comercio Digital Ltda","payer_document":"00000000000","#,
    r#""payer_ispb":"12345678","payer_bank_name":"Banco de Exemplo"}"#,
);

pub fn key(number: u64) -> impl std::fmt::Display {
    std::fmt::from_fn(move |out| write!(out, "ledger-{number:0DIGITS$}"))
}

pub fn external_id(number: u64) -> impl std::fmt::Display {
    std::fmt::from_fn(move |out| write!(out, "{ORDER}{number:0DIGITS$}"))
}

/// Shaped like a real one: a bank, a minute that moves on with the traffic, and eleven random characters.
pub fn end_to_end_id(number: u64) -> impl std::fmt::Display {
    let minute = 202_601_150_000 + number / 600_000;
    std::fmt::from_fn(move |out| write!(out, "E12345678{minute}{:011x}", scramble(number) >> 20))
}

pub fn write_payload(out: &mut Vec<u8>, number: u64) -> std::io::Result<()> {
    write!(out, r#"{{"external_id":"{}","end_to_end_id":"{}",{REST}"#, external_id(number), end_to_end_id(number))
}

/// What a publisher posts for one event. The events of one `payment` share an ordering key.
pub fn write(out: &mut Vec<u8>, account_id: i64, number: u64, payment: Option<u64>) -> std::io::Result<()> {
    write!(out, r#"{{"account_id":{account_id},"event_type":"{TYPE}","idempotency_key":"{}","payload":"#, key(number))?;
    write_payload(out, number)?;
    if let Some(payment) = payment {
        write!(out, r#","ordering_key":"payment-{payment}""#)?;
    }
    out.write_all(b"}")
}

/// What a publisher posts for several events.
pub fn write_batch<T>(
    out: &mut Vec<u8>,
    events: impl Iterator<Item = T>,
    write_one: impl Fn(&mut Vec<u8>, T) -> std::io::Result<()>,
) -> std::io::Result<()> {
    out.write_all(br#"{"events":["#)?;
    for (index, event) in events.enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        write_one(out, event)?;
    }
    out.write_all(b"]}")
}

/// The same as `write`, for a caller that changes it or sends it with an ordinary client.
pub fn to_json(account_id: i64, number: u64, payment: Option<u64>) -> std::io::Result<serde_json::Value> {
    let mut body = Vec::new();
    write(&mut body, account_id, number, payment)?;
    Ok(serde_json::from_slice(&body)?)
}

pub fn number_in(body: &[u8]) -> Option<u64> {
    let start = find(body, ORDER.as_bytes())? + ORDER.len();
    str::from_utf8(body.get(start..start + DIGITS)?).ok()?.parse().ok()
}
