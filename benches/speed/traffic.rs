//! Which events a load is made of.

use std::io::{Result, Write};
use std::sync::Arc;

use crate::rig::{event, scramble};

pub const RARE_TYPE: &str = "pix.charge.expired";
const PAYLOAD_BYTES: usize = 380;
const FIRST_NAMES: [&str; 8] = ["Ana", "Bruno", "Carla", "Davi", "Elisa", "Fabio", "Helena", "Joao"];
const LAST_NAMES: [&str; 8] = ["Silva", "Souza", "Lima", "Costa", "Rocha", "Alves", "Pereira", "Gomes"];

#[derive(Clone)]
pub enum Traffic {
    /// The accounts take turns, and keys and ids count upwards.
    Plain,
    /// The nth account gets 1/n of the first's events, and keys and ids are random. This holds the shares' running sum.
    Lifelike(Arc<[f64]>),
}

impl Traffic {
    pub fn lifelike(accounts: usize) -> Self {
        let add_share = |sum: &mut f64, rank: usize| {
            *sum += 1.0 / rank as f64;
            Some(*sum)
        };
        Self::Lifelike((1..=accounts).scan(0.0, add_share).collect())
    }

    /// Writes what a publisher posts for the event with this number.
    pub fn write(&self, out: &mut Vec<u8>, accounts: &[i64], number: u64) -> Result<()> {
        let Self::Lifelike(sums) = self else {
            return event::write(out, accounts[number as usize % accounts.len()], number, None);
        };
        let drawn = random(number, 0) as f64 / u64::MAX as f64 * sums[sums.len() - 1];
        let account_id = accounts[sums.partition_point(|sum| *sum < drawn)];
        let event_type = if is_rare(number) { RARE_TYPE } else { event::TYPE };
        let key = key(number);
        write!(out, r#"{{"account_id":{account_id},"event_type":"{event_type}","idempotency_key":"{key}","payload":"#)?;
        write_payload(out, number)?;
        out.write_all(b"}")
    }
}

/// One event in a thousand has the rare type, and a `txid`.
pub fn is_rare(number: u64) -> bool {
    number % 1_000 == 3
}

pub fn key(number: u64) -> String {
    format!("{:016x}{:016x}", random(number, 1), random(number, 2))
}

pub fn external_id(number: u64) -> String {
    format!("{:016x}{:016x}", random(number, 3), random(number, 4))
}

/// It names one of 50 banks, a minute that moves on with the traffic, and eleven random characters.
pub fn end_to_end_id(number: u64) -> String {
    format!("E{:08}{}{:011x}", bank(number), 202_601_150_000 + number / 20_000, random(number, 5) >> 20)
}

pub fn txid(number: u64) -> String {
    format!("{:016x}{:010x}", random(number, 6), random(number, 7) >> 24)
}

fn write_payload(out: &mut Vec<u8>, number: u64) -> Result<()> {
    let end = out.len() + PAYLOAD_BYTES - 2;
    let (amount, document) = (random(number, 8) % 500_000 * 100, random(number, 9) % 100_000_000_000);
    let name = |salt: u64, names: [&'static str; 8]| names[random(number, salt) as usize % names.len()];
    write!(out, r#"{{"external_id":"{}","end_to_end_id":"{}","#, external_id(number), end_to_end_id(number))?;
    write!(out, r#""amount":{amount},"fee_amount":400,"#)?;
    write!(out, r#""paid_at":"2026-01-15T12:{:02}:{:02}Z","#, number / 20_000 % 60, number / 334 % 60)?;
    write!(out, r#""counterparty_name":"{} {}","#, name(10, FIRST_NAMES), name(11, LAST_NAMES))?;
    write!(out, r#""payer_document":"{document:011}","payer_ispb":"{:08}","#, bank(number))?;
    if is_rare(number) {
        write!(out, r#""txid":"{}","#, txid(number))?;
    }
    // The receiver reads the event's number here. The rest fills the payload to its size.
    write!(out, r#""description":"{}"#, event::external_id(number))?;
    out.extend(b" pagamento de pedido".iter().cycle().take(end - out.len()));
    out.write_all(br#""}"#)
}

fn bank(number: u64) -> u64 {
    scramble(random(number, 12) % 50) % 100_000_000
}

fn random(number: u64, salt: u64) -> u64 {
    scramble(number << 4 | salt)
}
