//! Merchants' servers that fail, hang and drop connections, and note every request that reaches them.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use chrono::{DateTime, Utc};
use tokio::net::TcpStream;
use uuid::Uuid;

use crate::options::{Options, TIMEOUT};
use crate::rig::event;
use crate::rig::wire::{self, Message, Wire};
use crate::script::{Payer, Script};
use crate::tokens;

pub const CUSTOM_HEADER: &str = "X-Shop";

/// Each dialect puts the delivery's id in one of these.
const ID_HEADERS: [&str; 3] = ["x-owem-event-id", "webhook-id", "x-delivery-id"];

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
    #[strum(to_string = "answered 500 slowly")]
    FailSlowly,
    #[strum(to_string = "redirected")]
    Redirect,
    #[strum(to_string = "token refused")]
    RefuseToken,
    #[strum(to_string = "left hanging")]
    Hang,
    #[strum(to_string = "dropped")]
    Drop,
}

impl Reaction {
    pub fn accepts(self) -> bool {
        matches!(self, Self::Accept | Self::AcceptSlowly | Self::AcceptAndClose)
    }

    /// Whether pixhook may send the request again within the same attempt.
    pub fn invites_resending(self) -> bool {
        matches!(self, Self::Drop | Self::RefuseToken)
    }
}

/// Where a request went, and with which credentials.
#[derive(Hash)]
pub struct Envelope<'a> {
    pub host: SocketAddr,
    pub path: &'a str,
    pub authorization: Option<&'a str>,
    pub custom_header: Option<&'a str>,
}

impl Envelope<'_> {
    pub fn hashed(&self) -> u64 {
        hash(self)
    }
}

pub struct Visit {
    pub at: DateTime<Utc>,
    pub envelope_hash: u64,
    pub number: Option<u64>,
    pub body_hash: u64,
    /// The body holds that event's payload, byte for byte.
    pub is_intact: bool,
    pub reaction: Reaction,
}

/// By delivery id, in order. A request with no id is under the nil one.
pub type Visits = HashMap<Uuid, Vec<Visit>>;

#[derive(Clone, Copy)]
pub struct Hosts {
    pub webhooks: SocketAddr,
    pub callbacks: SocketAddr,
    pub tokens: SocketAddr,
}

pub struct Receiver {
    pub hosts: Hosts,
    log: Arc<Log>,
}

struct Log {
    seed: u64,
    script: Script,
    visits: Mutex<Visits>,
}

impl Receiver {
    pub fn start(options: &Options) -> std::io::Result<Self> {
        // Growing a map of millions would stall every receiver for seconds.
        let visits = Mutex::new(Visits::with_capacity(options.events as usize * 4 / 3));
        let log = Arc::new(Log { seed: options.seed, script: Script::new(options), visits });
        let (webhooks, callbacks) = (listen(log.clone())?, listen(log.clone())?);
        Ok(Self { hosts: Hosts { webhooks, callbacks, tokens: tokens::start(options.seed)? }, log })
    }

    pub fn visits(self) -> Visits {
        std::mem::take(&mut self.log.visits())
    }
}

fn listen(log: Arc<Log>) -> std::io::Result<SocketAddr> {
    let listener = wire::listen()?;
    let host = listener.local_addr()?;
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve(Wire::new(stream), host, log.clone()));
        }
    });
    Ok(host)
}

async fn serve(mut wire: Wire<TcpStream>, host: SocketAddr, log: Arc<Log>) -> std::io::Result<()> {
    loop {
        let (reaction, payer) = log.note(host, &wire.read().await?)?;
        match reaction {
            Reaction::Accept => wire.write(wire::OK).await?,
            Reaction::AcceptSlowly => {
                tokio::time::sleep(Duration::from_millis(300)).await;
                wire.write(&echo("200 OK", payer)).await?;
            }
            Reaction::AcceptAndClose => return wire.write(wire::OK).await,
            Reaction::Fail => wire.write(&echo("500 Internal Server Error", payer)).await?,
            Reaction::FailSlowly => {
                tokio::time::sleep(TIMEOUT.mul_f64(0.9)).await;
                wire.write(&echo("500 Internal Server Error", payer)).await?;
            }
            Reaction::Redirect => wire.write(&echo("302 Found", payer)).await?,
            Reaction::RefuseToken => wire.write(&echo("401 Unauthorized", payer)).await?,
            Reaction::Hang => {}
            Reaction::Drop => return Ok(()),
        }
    }
}

/// A reply that names the payer in a header and in its body. pixhook keeps both, and an erasure must find them.
fn echo(status: &str, payer: Payer) -> Vec<u8> {
    let body = format!("This is about {payer}.");
    format!("HTTP/1.1 {status}\r\nLocation: /payers/{payer}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).into()
}

impl Log {
    fn note(&self, host: SocketAddr, request: &Message) -> std::io::Result<(Reaction, Payer)> {
        let id = ID_HEADERS.iter().find_map(|name| request.header(name));
        let (path, number) = (request.subject(), event::number_in(request.body));
        let payload = self.script.payload(number.unwrap_or_default())?;
        let is_intact = wire::find(request.body, &payload[1..payload.len() - 1]).is_some();
        let (authorization, has_token_ended) = request.header("authorization").map(tokens::read).unzip();
        let envelope = Envelope { host, path, authorization, custom_header: request.header(CUSTOM_HEADER) };

        let mut visits = self.visits();
        let earlier = visits.entry(id.and_then(|id| id.parse().ok()).unwrap_or_default()).or_default();
        let reaction = match hash((self.seed, number, path, earlier.len())) % 1_000 {
            _ if has_token_ended == Some(true) => Reaction::RefuseToken,
            _ if number.is_some_and(|number| self.script.is_slow(number)) => Reaction::FailSlowly,
            _ if number.is_some_and(|number| self.script.is_doomed(number)) => Reaction::Fail,
            0..40 => Reaction::Fail,
            40..50 => Reaction::Redirect,
            50..55 => Reaction::Hang,
            55..75 => Reaction::Drop,
            75..95 => Reaction::AcceptSlowly,
            95..115 => Reaction::AcceptAndClose,
            _ => Reaction::Accept,
        };
        // Spare capacity would cost gigabytes in a run of ten million.
        earlier.reserve_exact(1);
        let (envelope_hash, body_hash) = (envelope.hashed(), hash(request.body));
        earlier.push(Visit { at: Utc::now(), envelope_hash, number, body_hash, is_intact, reaction });
        Ok((reaction, self.script.payer_of(number.unwrap_or_default())))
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
