//! Reading what a publisher posts: splitting it into its events, and bounding the memory that publishes take
//! from their first byte until they are answered.
//!
//! Room is taken as bytes arrive, so a client that stalls holds only what it has sent. Small and
//! large requests have a share each, so that large batches never keep single events waiting.

use std::fmt;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use serde::de::{self, IgnoredAny, SeqAccess};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout};

use crate::inbound::{BodyError, BodyReader};
use crate::model::limits;
use crate::ops::input::new_event::NewEvent;

/// Up to 1,000 events, each judged by itself.
#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields, expecting = "a JSON object")]
pub struct Batch<'a> {
    /// Each event is stored or refused by itself.
    // Reading stops at one event past the limit, which is enough to refuse the batch.
    #[serde(borrow, default, deserialize_with = "first_events")]
    #[schema(value_type = Vec<NewEvent>, required, max_items = 1_000)]
    pub events: Option<Vec<&'a RawValue>>,
}

/// Refuses an array, which serde would also take for a struct.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
    if json.trim_ascii_start().starts_with('[') {
        return Err(de::Error::custom("expected a JSON object, found an array"));
    }
    serde_json::from_str(json)
}

/// Keeps memory flat for a batch of millions of tiny items.
fn first_events<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<&'de RawValue>>, D::Error> {
    struct Visitor;
    impl<'de> de::Visitor<'de> for Visitor {
        type Value = Vec<&'de RawValue>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("`events` to be a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
            let mut events = vec![];
            while let Some(event) = items.next_element()? {
                events.push(event);
                if events.len() > limits::BATCH_EVENTS {
                    while items.next_element::<IgnoredAny>()?.is_some() {}
                    break;
                }
            }
            Ok(events)
        }
    }
    deserializer.deserialize_seq(Visitor).map(Some)
}

const SHARE_BYTES: usize = limits::BATCH_BYTES;
/// A request that is being stored costs about this much, however short its body is.
const SMALLEST_REQUEST_BYTES: usize = 8 * 1024;

pub struct BodyMemory {
    small: Share,
    large: Share,
}

struct Share {
    bytes: Semaphore,
    /// Half-read requests could fill the share and then wait for each other. So one at a time may go beyond it.
    overdraft: Semaphore,
    /// One request may wait this long for room, in all.
    longest_wait: Duration,
}

/// The room that one request holds. Dropping it gives the room back.
pub struct Reservation<'a> {
    share: &'a Share,
    bytes: Option<SemaphorePermit<'a>>,
    overdraft: Option<SemaphorePermit<'a>>,
    waited: Duration,
}

pub enum NotRead {
    Body(BodyError),
    NoRoom,
}

impl BodyMemory {
    pub fn new() -> Self {
        let share =
            |longest_wait| Share { bytes: Semaphore::new(SHARE_BYTES), overdraft: Semaphore::new(1), longest_wait };
        Self { small: share(Duration::from_secs(1)), large: share(Duration::from_secs(10)) }
    }

    /// Reads a body of at most `limit` bytes.
    pub async fn read(&self, body: Body, limit: usize) -> Result<(Bytes, Reservation<'_>), NotRead> {
        let largest_size = body.size_hint().exact().unwrap_or(limit as u64);
        let share = if largest_size <= limits::EVENT_BYTES as u64 { &self.small } else { &self.large };
        let mut reservation = Reservation { share, bytes: None, overdraft: None, waited: Duration::ZERO };

        let mut reader = BodyReader::new(body, limit);
        while let Some(arrived) = reader.read_chunk().await.map_err(NotRead::Body)? {
            match reservation.grow(arrived).await {
                Ok(waited) => reader.extend_deadline(waited),
                Err(no_room) => {
                    reader.discard_rest();
                    return Err(no_room);
                }
            }
        }
        let bytes = reader.into_bytes();
        reservation.grow(SMALLEST_REQUEST_BYTES.saturating_sub(bytes.len())).await?;
        Ok((bytes, reservation))
    }
}

impl<'a> Reservation<'a> {
    /// Returns how long it had to wait.
    async fn grow(&mut self, bytes: usize) -> Result<Duration, NotRead> {
        if self.overdraft.is_some() {
            return Ok(Duration::ZERO);
        }
        match self.share.bytes.try_acquire_many(bytes as u32) {
            Ok(permit) => {
                self.keep(permit);
                Ok(Duration::ZERO)
            }
            // Waiting is rare, and boxing it keeps every request's future small.
            Err(_) => Box::pin(self.wait_for(bytes)).await,
        }
    }

    async fn wait_for(&mut self, bytes: usize) -> Result<Duration, NotRead> {
        let share = self.share;
        let began = Instant::now();
        let time_left = share.longest_wait.saturating_sub(self.waited);
        let either = async {
            tokio::select! {
                biased;
                permit = share.bytes.acquire_many(bytes as u32) => self.keep(permit.expect("it is never closed")),
                permit = share.overdraft.acquire() => self.overdraft = permit.ok(),
            }
        };
        timeout(time_left, either).await.map_err(|_| NotRead::NoRoom)?;
        let waited = began.elapsed();
        self.waited += waited;
        Ok(waited)
    }

    fn keep(&mut self, permit: SemaphorePermit<'a>) {
        match &mut self.bytes {
            Some(held) => held.merge(permit),
            None => self.bytes = Some(permit),
        }
    }
}
