//! What the database and the archive say happened.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::RowAccessor;
use parquet::schema::parser::parse_message_type;
use serde::Deserialize;
use sqlx::{FromRow, PgConnection};
use uuid::Uuid;

use crate::rig::event;

#[derive(Default)]
pub struct Records {
    pub events: HashMap<Uuid, Event>,
    pub deliveries: HashMap<Uuid, Delivery>,
    pub queued: Vec<Uuid>,
    /// Each event that two files hold stands here with the time at which the later file was written.
    pub archived_twice: Vec<(Uuid, DateTime<Utc>)>,
}

#[derive(Default)]
pub struct Event {
    pub account_id: i64,
    pub is_in_database: bool,
    pub is_archived: bool,
    /// This is the number whose payload the archive has, byte for byte.
    pub archived_number: Option<u64>,
}

#[derive(FromRow, Deserialize)]
pub struct Delivery {
    pub id: Uuid,
    #[serde(skip)]
    pub event_id: Uuid,
    pub webhook_id: Uuid,
    pub status: Status,
    pub reason: Option<String>,
    pub inserted_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    #[sqlx(skip)]
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, sqlx::Type, strum::Display)]
#[serde(rename_all = "lowercase")]
#[sqlx(type_name = "text", rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Pending,
    Delivered,
    Failed,
    Expired,
}

#[derive(Deserialize)]
pub struct Attempt {
    pub started_at: DateTime<Utc>,
    pub duration_ms: i32,
    error_kind: Option<String>,
}

impl Attempt {
    /// Returns `success`, or the kind of error.
    pub fn result(&self) -> &str {
        self.error_kind.as_deref().unwrap_or("success")
    }
}

impl Records {
    /// No node may be running, or an event could move to the archive between the two readings.
    pub async fn read(database: &mut PgConnection, archive_folder: &Path) -> anyhow::Result<Self> {
        let mut records = Self::default();
        records.read_database(database).await?;
        records.read_archive(archive_folder)?;
        Ok(records)
    }

    async fn read_database(&mut self, database: &mut PgConnection) -> sqlx::Result<()> {
        const EVENTS: &str = "SELECT id, account_id FROM events";
        const DELIVERIES: &str =
            "SELECT id, event_id, webhook_id, status, reason, inserted_at, finished_at FROM webhook_deliveries";
        const ATTEMPTS: &str =
            "SELECT delivery_id, started_at, duration_ms, error_kind FROM delivery_attempts ORDER BY started_at";

        self.queued = sqlx::query_scalar("SELECT delivery_id FROM delivery_queue").fetch_all(&mut *database).await?;
        for (id, account_id) in sqlx::query_as(EVENTS).fetch_all(&mut *database).await? {
            self.events.insert(id, Event { account_id, is_in_database: true, ..Event::default() });
        }
        for delivery in sqlx::query_as::<_, Delivery>(DELIVERIES).fetch_all(&mut *database).await? {
            self.deliveries.insert(delivery.id, delivery);
        }
        let mut attempts = sqlx::query_as::<_, (Uuid, _, _, _)>(ATTEMPTS).fetch(database);
        while let Some((delivery_id, started_at, duration_ms, error_kind)) = attempts.try_next().await? {
            if let Some(delivery) = self.deliveries.get_mut(&delivery_id) {
                delivery.attempts.push(Attempt { started_at, duration_ms, error_kind });
            }
        }
        Ok(())
    }

    fn read_archive(&mut self, folder: &Path) -> anyhow::Result<()> {
        for (written_at, path) in archive_files(folder)? {
            for archived in read_archive_file(&path)? {
                let event = self.events.entry(archived.id).or_default();
                if event.is_archived {
                    self.archived_twice.push((archived.id, written_at.into()));
                }
                event.account_id = archived.account_id;
                event.is_archived = true;
                event.archived_number = archived.number;

                for mut delivery in archived.deliveries {
                    delivery.event_id = archived.id;
                    // Spare capacity would cost gigabytes in a run of ten million.
                    delivery.attempts.shrink_to_fit();
                    self.deliveries.insert(delivery.id, delivery);
                }
            }
        }
        Ok(())
    }
}

/// The archive's Parquet files are read as another program would read them, by their documented columns.
const COLUMNS: &str = "
    message event {
        required binary id (STRING);
        required int64 account_id;
        required binary payload (STRING);
        required binary deliveries (STRING);
    }";

struct ArchivedEvent {
    pub id: Uuid,
    pub account_id: i64,
    /// This is the event's number, if its payload is exactly that number's.
    pub number: Option<u64>,
    pub deliveries: Vec<Delivery>,
}

/// Lists each file with the time at which it was written, oldest first.
fn archive_files(folder: &Path) -> anyhow::Result<Vec<(SystemTime, PathBuf)>> {
    let mut files = Vec::new();
    for day in fs::read_dir(folder)? {
        let day = day?;
        if !day.file_name().to_string_lossy().starts_with("day=") {
            continue;
        }
        for file in fs::read_dir(day.path())? {
            let file = file?;
            files.push((file.metadata()?.modified()?, file.path()));
        }
    }
    files.sort();
    Ok(files)
}

/// A short run may end before its first event is old enough. The checker judges an archive that stays empty.
pub async fn wait_for_a_file(folder: &Path, limit: Duration) -> anyhow::Result<()> {
    let end = SystemTime::now() + limit;
    while archive_files(folder)?.is_empty() && SystemTime::now() < end {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(())
}

fn read_archive_file(path: &Path) -> anyhow::Result<Vec<ArchivedEvent>> {
    let file = SerializedFileReader::new(File::open(path)?).with_context(|| path.display().to_string())?;
    let mut events = Vec::new();
    for row in file.get_row_iter(Some(parse_message_type(COLUMNS)?))? {
        let row = row?;
        events.push(ArchivedEvent {
            id: row.get_string(0)?.parse()?,
            account_id: row.get_long(1)?,
            number: number_of(row.get_string(2)?.as_bytes())?,
            deliveries: serde_json::from_str(row.get_string(3)?)?,
        });
    }
    Ok(events)
}

fn number_of(payload: &[u8]) -> std::io::Result<Option<u64>> {
    let Some(number) = event::number_in(payload) else { return Ok(None) };
    let mut published = Vec::new();
    event::write_payload(&mut published, number)?;
    Ok((payload == published).then_some(number))
}
