//! What the database and the archive say happened.

use std::collections::HashMap;
use std::path::Path;

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use serde::Deserialize;
use sqlx::{FromRow, PgConnection};
use uuid::Uuid;

use crate::archive;
use crate::receiver::hash;

#[derive(Default)]
pub struct Records {
    pub events: HashMap<Uuid, Event>,
    pub deliveries: HashMap<Uuid, Delivery>,
    pub queued: Vec<Uuid>,
    /// Each event that two files hold stands here with the time at which the later file was begun.
    pub archived_twice: Vec<(Uuid, DateTime<Utc>)>,
    /// The hash of each stored body, by its delivery's id. Only a dialect from a file has its bodies stored.
    pub bodies: Vec<(Uuid, u64)>,
}

#[derive(Default)]
pub struct Event {
    pub account_id: i64,
    pub is_in_database: bool,
    pub is_archived: bool,
    pub is_retracted: bool,
    pub is_erased: bool,
    pub archived_payload_hash: Option<u64>,
}

#[derive(FromRow, Deserialize)]
pub struct Delivery {
    pub id: Uuid,
    #[serde(skip)]
    pub event_id: Uuid,
    pub webhook_id: Uuid,
    pub status: Status,
    pub reason: Option<String>,
    pub manual_replay: bool,
    pub inserted_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    #[sqlx(skip)]
    pub attempts: Vec<Attempt>,
    /// The archive's copy passes through here on its way to [`Records::bodies`].
    #[sqlx(skip)]
    body: Option<Box<str>>,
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

    pub fn ended_at(&self) -> DateTime<Utc> {
        self.started_at + chrono::TimeDelta::milliseconds(self.duration_ms.into())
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
        const EVENTS: &str = "SELECT id, account_id, retracted_at IS NOT NULL, erased_at IS NOT NULL
                              FROM events LEFT JOIN withdrawn_events ON event_id = id";
        const DELIVERIES: &str =
            "SELECT id, event_id, webhook_id, status, reason, manual_replay, inserted_at, finished_at
             FROM webhook_deliveries";
        const ATTEMPTS: &str =
            "SELECT delivery_id, started_at, duration_ms, error_kind FROM delivery_attempts ORDER BY started_at";
        const BODIES: &str = "SELECT delivery_id, body FROM delivery_attempts WHERE body IS NOT NULL";

        self.queued = sqlx::query_scalar("SELECT delivery_id FROM delivery_queue").fetch_all(&mut *database).await?;
        for (id, account_id, is_retracted, is_erased) in sqlx::query_as(EVENTS).fetch_all(&mut *database).await? {
            self.events
                .insert(id, Event { account_id, is_retracted, is_erased, is_in_database: true, ..Event::default() });
        }
        for delivery in sqlx::query_as::<_, Delivery>(DELIVERIES).fetch_all(&mut *database).await? {
            self.deliveries.insert(delivery.id, delivery);
        }
        let bodies = sqlx::query_as::<_, (Uuid, Vec<u8>)>(BODIES).fetch(&mut *database);
        self.bodies = bodies.map_ok(|(id, body)| (id, hash(body.as_slice()))).try_collect().await?;
        let mut attempts = sqlx::query_as::<_, (Uuid, _, _, _)>(ATTEMPTS).fetch(database);
        while let Some((delivery_id, started_at, duration_ms, error_kind)) = attempts.try_next().await? {
            if let Some(delivery) = self.deliveries.get_mut(&delivery_id) {
                delivery.attempts.push(Attempt { started_at, duration_ms, error_kind });
            }
        }
        Ok(())
    }

    fn read_archive(&mut self, folder: &Path) -> anyhow::Result<()> {
        for (file_id, path) in archive::files(folder)? {
            archive::read(&path, |row| self.add_archived(file_id, row))?;
        }
        Ok(())
    }

    fn add_archived(&mut self, file_id: Uuid, row: archive::Row) -> anyhow::Result<()> {
        let event = self.events.entry(row.id).or_default();
        if event.is_archived {
            self.archived_twice.push((row.id, time_of(file_id)));
        }
        *event = Event {
            account_id: row.account_id,
            is_in_database: event.is_in_database,
            is_archived: true,
            is_retracted: row.is_retracted,
            is_erased: row.is_erased,
            archived_payload_hash: Some(hash(row.payload.as_bytes())),
        };
        for mut delivery in serde_json::from_str::<Vec<Delivery>>(row.deliveries)? {
            delivery.event_id = row.id;
            self.bodies.extend(delivery.body.take().map(|body| (delivery.id, hash(body.as_bytes()))));
            // Spare capacity would cost gigabytes in a run of ten million.
            delivery.attempts.shrink_to_fit();
            self.deliveries.insert(delivery.id, delivery);
        }
        Ok(())
    }
}

/// pixhook's ids begin with the millisecond in which they were made.
pub fn time_of(id: Uuid) -> DateTime<Utc> {
    DateTime::from_timestamp_millis((id.as_u128() >> 80) as i64).unwrap_or_default()
}
