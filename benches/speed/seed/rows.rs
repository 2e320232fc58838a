//! The rows that pixhook would have stored for an event, in `COPY`'s binary format.

use std::io::Result;

use crate::rig::{event, scramble};
use crate::testbed::Merchant;

pub const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
pub const TRAILER: &[u8] = b"\xff\xff";

const DAY_MILLIS: i64 = 86_400_000;
const POSTGRES_EPOCH_MILLIS: i64 = 946_684_800_000;

/// One event with its one delivery.
pub struct Seeded {
    pub number: u64,
    pub merchant: Merchant,
    pub event_type: &'static str,
    pub outcome: Outcome,
}

#[derive(Clone, Copy)]
pub enum Outcome {
    Delivered,
    Failed,
    Expired,
    Held,
    RetryDue,
    RetryTomorrow,
}

pub struct Table {
    pub name: &'static str,
    pub columns: &'static str,
    pub write: fn(&mut Vec<u8>, &Seeded, Moment) -> Result<()>,
}

pub const TABLES: [Table; 4] = [
    Table {
        name: "events",
        columns: "id, account_id, feed_position, inserted_at, event_type, idempotency_key, end_to_end_id, external_id, payload",
        write: event_row,
    },
    Table {
        name: "webhook_deliveries",
        columns: "id, event_id, webhook_id, account_id, inserted_at, finished_at, event_type, status, reason",
        write: delivery_row,
    },
    Table {
        name: "delivery_attempts",
        columns: "delivery_id, started_at, duration_ms, response_status, error_kind, error, response_excerpt",
        write: attempt_row,
    },
    Table { name: "delivery_queue", columns: "delivery_id, webhook_id, due_at, step, held", write: queue_row },
];

/// An event's place among those seeded, and its time. Times are Unix milliseconds.
#[derive(Clone, Copy)]
pub struct Moment {
    pub index: u64,
    pub millis: i64,
    pub now: i64,
}

impl Moment {
    fn event_id(self) -> [u8; 16] {
        self.id(self.index * 2)
    }

    fn delivery_id(self) -> [u8; 16] {
        self.id(self.index * 2 + 1)
    }

    /// A UUIDv7 as `model::id` makes them, on a whole millisecond.
    fn id(self, salt: u64) -> [u8; 16] {
        uuid::Uuid::from_u64_pair(((self.millis as u64) << 16) | 0x7000, (0b10 << 62) | (scramble(salt) >> 2))
            .into_bytes()
    }
}

fn event_row(out: &mut Vec<u8>, seeded: &Seeded, moment: Moment) -> Result<()> {
    // Twenty events share a commit. Each position is below that of any event published later.
    let feed_position = moment.index / 20 + 1;
    let mut payload = Vec::with_capacity(320);
    event::write_payload(&mut payload, seeded.number)?;
    let fields: [Option<&[u8]>; _] = [
        Some(&moment.event_id()),
        Some(&seeded.merchant.account_id.to_be_bytes()),
        Some(&feed_position.to_be_bytes()),
        Some(&time(moment.millis)),
        Some(seeded.event_type.as_bytes()),
        Some(&event::key(seeded.number).to_string().into_bytes()),
        Some(&event::end_to_end_id(seeded.number).to_string().into_bytes()),
        Some(&event::external_id(seeded.number).to_string().into_bytes()),
        Some(&payload),
    ];
    row(out, &fields)
}

fn delivery_row(out: &mut Vec<u8>, seeded: &Seeded, moment: Moment) -> Result<()> {
    let (status, reason) = match seeded.outcome {
        Outcome::Delivered => ("delivered", None),
        Outcome::Failed => ("failed", Some("attempts_exhausted")),
        Outcome::Expired => ("expired", Some("expiry_guard")),
        Outcome::Held | Outcome::RetryDue | Outcome::RetryTomorrow => ("pending", None),
    };
    let at = time(moment.millis);
    let fields: [Option<&[u8]>; _] = [
        Some(&moment.delivery_id()),
        Some(&moment.event_id()),
        Some(seeded.merchant.webhook_id.as_bytes()),
        Some(&seeded.merchant.account_id.to_be_bytes()),
        Some(&at),
        (status != "pending").then_some(&at),
        Some(seeded.event_type.as_bytes()),
        Some(status.as_bytes()),
        reason.map(str::as_bytes),
    ];
    row(out, &fields)
}

fn attempt_row(out: &mut Vec<u8>, seeded: &Seeded, moment: Moment) -> Result<()> {
    const DURATION_MS: i32 = 20;
    let (attempts, status): (i64, i16) = match seeded.outcome {
        Outcome::Delivered => (1, 200),
        Outcome::Failed => (8, 500),
        Outcome::RetryDue | Outcome::RetryTomorrow => (1, 500),
        Outcome::Expired | Outcome::Held => return Ok(()),
    };
    (0..attempts).try_for_each(|attempt| {
        let fields: [Option<&[u8]>; _] = [
            Some(&moment.delivery_id()),
            Some(&time(moment.millis + attempt * 30_000)),
            Some(&DURATION_MS.to_be_bytes()),
            Some(&status.to_be_bytes()),
            (status != 200).then_some(b"http_status"),
            (status != 200).then_some(b"The server answered 500; only a 2xx counts as success."),
            Some(b""),
        ];
        row(out, &fields)
    })
}

fn queue_row(out: &mut Vec<u8>, seeded: &Seeded, moment: Moment) -> Result<()> {
    let (due_at, step, held): (i64, i16, bool) = match seeded.outcome {
        Outcome::Held => (moment.millis, 0, true),
        Outcome::RetryDue => (moment.millis, 1, false),
        Outcome::RetryTomorrow => (moment.now + DAY_MILLIS, 1, false),
        Outcome::Delivered | Outcome::Failed | Outcome::Expired => return Ok(()),
    };
    let fields: [Option<&[u8]>; _] = [
        Some(&moment.delivery_id()),
        Some(seeded.merchant.webhook_id.as_bytes()),
        Some(&time(due_at)),
        Some(&step.to_be_bytes()),
        Some(&[held.into()]),
    ];
    row(out, &fields)
}

fn time(unix_millis: i64) -> [u8; 8] {
    ((unix_millis - POSTGRES_EPOCH_MILLIS) * 1_000).to_be_bytes()
}

fn row(out: &mut impl std::io::Write, fields: &[Option<&[u8]>]) -> Result<()> {
    out.write_all(&(fields.len() as i16).to_be_bytes())?;
    fields.iter().try_for_each(|field| {
        out.write_all(&field.map_or(-1, |bytes| bytes.len() as i32).to_be_bytes())?;
        out.write_all(field.unwrap_or_default())
    })
}
