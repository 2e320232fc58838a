//! Merchants' servers that fail, hang and drop connections, and note every request that reaches them.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use chrono::{DateTime, Utc};
use tokio::net::TcpStream;
use uuid::Uuid;

use crate::rig::event;
use crate::rig::wire::{self, Message, Wire};

const ERROR: &[u8] = b"HTTP/1.1 500 Internal Server Error\r\nContent-Length: 0\r\n\r\n";

/// Each dialect puts the delivery's id in one of these.
const ID_HEADERS: [&str; 3] = ["x-owem-event-id", "webhook-id", "x-delivery-id"];

/// One event in this many is refused every time, so that some schedules run out.
const DOOMED_ONE_IN: u64 = 199;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Reaction {
    #[strum(to_string = "accepted")]
    Accept,
    #[strum(to_string = "accepted slowly")]
    AcceptSlowly,
    /// Without saying so, which leaves a dead connection in the sender's pool.
    #[strum(to_string = "accepted, then closed")]
    AcceptAndClose,
    #[strum(to_string = "answered 500")]
    Fail,
    #[strum(to_string = "left hanging")]
    Hang,
    #[strum(to_string = "dropped")]
    Drop,
}

impl Reaction {
    pub fn accepts(self) -> bool {
        matches!(self, Self::Accept | Self::AcceptSlowly | Self::AcceptAndClose)
    }
}

pub struct Visit {
    pub at: DateTime<Utc>,
    pub path_hash: u64,
    pub number: Option<u64>,
    pub body_hash: u64,
    /// The body holds that event's payload, byte for byte.
    pub is_intact: bool,
    pub reaction: Reaction,
}

/// By delivery id, in order. A request with no id is under the nil one.
pub type Visits = HashMap<Uuid, Vec<Visit>>;

pub struct Receiver {
    pub address: SocketAddr,
    log: Arc<Log>,
}

struct Log {
    seed: u64,
    visits: Mutex<Visits>,
}

impl Receiver {
    pub fn start(seed: u64, events: u64) -> std::io::Result<Self> {
        let listener = wire::listen()?;
        // Growing a map of millions would stall every receiver for seconds.
        let visits = Mutex::new(Visits::with_capacity(events as usize * 4 / 3));
        let receiver = Self { address: listener.local_addr()?, log: Arc::new(Log { seed, visits }) };
        let log = receiver.log.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve(Wire::new(stream), log.clone()));
            }
        });
        Ok(receiver)
    }

    pub fn visits(self) -> Visits {
        std::mem::take(&mut self.log.visits())
    }
}

async fn serve(mut wire: Wire<TcpStream>, log: Arc<Log>) -> std::io::Result<()> {
    loop {
        match log.note(&wire.read().await?)? {
            Reaction::Accept => wire.write(wire::OK).await?,
            Reaction::AcceptSlowly => {
                tokio::time::sleep(Duration::from_millis(300)).await;
                wire.write(wire::OK).await?;
            }
            Reaction::AcceptAndClose => return wire.write(wire::OK).await,
            Reaction::Fail => wire.write(ERROR).await?,
            Reaction::Hang => {}
            Reaction::Drop => return Ok(()),
        }
    }
}

impl Log {
    fn note(&self, request: &Message) -> std::io::Result<Reaction> {
        let id = ID_HEADERS.iter().find_map(|name| request.header(name));
        let (path_hash, number) = (hash(request.subject()), event::number_in(request.body));
        let mut payload = Vec::new();
        event::write_payload(&mut payload, number.unwrap_or_default())?;
        let is_intact = wire::find(request.body, &payload[1..payload.len() - 1]).is_some();

        let mut visits = self.visits();
        let earlier = visits.entry(id.and_then(|id| id.parse().ok()).unwrap_or_default()).or_default();
        let reaction = match hash((self.seed, number, path_hash, earlier.len())) % 1_000 {
            _ if number.is_some_and(|number| number.is_multiple_of(DOOMED_ONE_IN)) => Reaction::Fail,
            0..50 => Reaction::Fail,
            50..55 => Reaction::Hang,
            55..75 => Reaction::Drop,
            75..95 => Reaction::AcceptSlowly,
            95..115 => Reaction::AcceptAndClose,
            _ => Reaction::Accept,
        };
        // Spare capacity would cost gigabytes in a run of ten million.
        earlier.reserve_exact(1);
        earlier.push(Visit { at: Utc::now(), path_hash, number, body_hash: hash(request.body), is_intact, reaction });
        Ok(reaction)
    }

    fn visits(&self) -> MutexGuard<'_, Visits> {
        self.visits.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
