//! An attempt's request headers in the few bytes that are stored of them.
//!
//! Each header is one byte, its place in [`KNOWN`] from 1, and then whatever that entry leaves open.
//! Any other header is a zero, its name and its value. A line feed ends each text.

use std::collections::BTreeMap;

use hex::FromHex;
use uuid::Uuid;

use crate::model::Headers;
use Value::*;

const MASK: &str = "***";

/// Stored rows hold places in this list, so entries are only ever added, at its end.
const KNOWN: &[(&str, Value)] = &[
    ("Host", Host),
    ("Accept", Fixed("*/*")),
    ("Content-Type", Fixed("application/json")),
    ("Content-Length", Text),
    ("Authorization", Fixed(MASK)),
    ("User-Agent", Fixed("Owem-Webhook/1.0")),
    ("User-Agent", Text),
    ("X-Owem-Signature", Digest("sha256=")),
    ("X-Owem-Timestamp", UnixTime),
    ("X-Owem-Event-Id", DeliveryId),
    ("X-Owem-Event-Type", EventType),
    ("X-Avista-Signature", Digest("")),
    ("host", Host),
    ("accept", Fixed("*/*")),
    ("content-type", Fixed("application/json")),
    ("content-length", Text),
    ("user-agent", Text),
    ("webhook-id", DeliveryId),
    ("webhook-timestamp", UnixTime),
    ("webhook-signature", Text),
];

#[derive(Clone, Copy)]
enum Value {
    Fixed(&'static str),
    Text,
    /// It is this prefix and then 32 bytes in lower-case hex.
    Digest(&'static str),
    Host,
    DeliveryId,
    EventType,
    UnixTime,
}

/// What the attempt's record says anyway. A header that repeats one of these costs no more than its place.
pub struct AttemptFacts<'a> {
    pub host: &'a str,
    pub delivery_id: Uuid,
    pub event_type: &'a str,
    pub unix_time: i64,
}

/// A sensitive value is masked.
pub fn pack_headers(headers: &Headers, facts: &AttemptFacts) -> Vec<u8> {
    let mut packed = Vec::with_capacity(64);
    for (name, value) in headers.iter() {
        let value = if value.is_sensitive() { MASK } else { value.to_str().unwrap_or(MASK) };
        let known = (1..).zip(KNOWN).find(|(_, (known, kind))| *known == name && kind.fits(value, facts));
        match known {
            Some((place, (_, kind))) => {
                packed.push(place);
                kind.write(value, &mut packed);
            }
            None => {
                packed.push(0);
                write_text(name, &mut packed);
                write_text(value, &mut packed);
            }
        }
    }
    packed
}

pub fn unpack_headers(mut packed: &[u8], facts: &AttemptFacts) -> BTreeMap<String, String> {
    std::iter::from_fn(|| read_header(&mut packed, facts)).collect()
}

fn read_header(packed: &mut &[u8], facts: &AttemptFacts) -> Option<(String, String)> {
    let place = *packed.split_off_first()?;
    if place == 0 {
        return Some((read_text(packed)?, read_text(packed)?));
    }
    let (name, kind) = KNOWN.get(usize::from(place) - 1)?;
    Some(((*name).to_owned(), kind.read(packed, facts)?))
}

impl Value {
    fn fits(self, value: &str, facts: &AttemptFacts) -> bool {
        match self {
            Fixed(fixed) => value == fixed,
            Text => true,
            Digest(prefix) => value.strip_prefix(prefix).is_some_and(is_digest),
            Host => value == facts.host,
            DeliveryId => value == facts.delivery_id.hyphenated().encode_lower(&mut Uuid::encode_buffer()),
            EventType => value == facts.event_type,
            UnixTime => value == facts.unix_time.to_string(),
        }
    }

    fn write(self, value: &str, packed: &mut Vec<u8>) {
        match self {
            Text => write_text(value, packed),
            Digest(prefix) => packed.extend(<[u8; 32]>::from_hex(&value[prefix.len()..]).unwrap_or_default()),
            Fixed(_) | Host | DeliveryId | EventType | UnixTime => {}
        }
    }

    fn read(self, packed: &mut &[u8], facts: &AttemptFacts) -> Option<String> {
        Some(match self {
            Fixed(fixed) => fixed.to_owned(),
            Text => read_text(packed)?,
            Digest(prefix) => prefix.to_owned() + &hex::encode(packed.split_off(..32)?),
            Host => facts.host.to_owned(),
            DeliveryId => facts.delivery_id.to_string(),
            EventType => facts.event_type.to_owned(),
            UnixTime => facts.unix_time.to_string(),
        })
    }
}

fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn write_text(text: &str, packed: &mut Vec<u8>) {
    packed.extend_from_slice(text.as_bytes());
    packed.push(b'\n');
}

fn read_text(packed: &mut &[u8]) -> Option<String> {
    let length = packed.iter().position(|byte| *byte == b'\n')?;
    let line = packed.split_off(..=length)?;
    Some(String::from_utf8_lossy(&line[..length]).into_owned())
}
