//! The open connections, and which of them gives way when a node has as many as it allows.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::model::{LogThrottle, lock};

/// A client has at least this long to send its next request, however full the node is.
const SHORTEST_IDLE: Duration = Duration::from_millis(500);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(50);
const WARN_EVERY: Duration = Duration::from_secs(10);

pub struct Clients {
    limit: usize,
    places: Arc<Semaphore>,
    open: Mutex<HashMap<u64, Arc<Activity>>>,
    next_id: AtomicU64,
    newcomer_waits: AtomicBool,
    warnings: LogThrottle<()>,
}

/// One connection's place among the clients. Dropping it frees the place.
pub struct Place {
    pub activity: Arc<Activity>,
    clients: Arc<Clients>,
    id: u64,
    _permit: OwnedSemaphorePermit,
}

/// Whether a connection is waiting for its client or for the node.
pub struct Activity {
    /// The connection must close when this is cancelled.
    pub evicted: CancellationToken,
    /// When the connection was accepted, or its latest request began or was answered.
    since: Mutex<Instant>,
    has_request: AtomicBool,
    waits_for_body: AtomicBool,
}

impl Clients {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self {
            limit,
            places: Arc::new(Semaphore::new(limit)),
            open: Mutex::default(),
            next_id: AtomicU64::new(0),
            newcomer_waits: AtomicBool::new(false),
            warnings: LogThrottle::new(WARN_EVERY),
        })
    }

    /// Finds a place for a new connection, at another's cost if none is free.
    pub async fn admit(self: &Arc<Self>) -> Place {
        let permit = match self.places.clone().try_acquire_owned() {
            Ok(permit) => permit,
            Err(_) => self.free_a_place().await,
        };
        let activity = Arc::new(Activity {
            evicted: CancellationToken::new(),
            since: Mutex::new(Instant::now()),
            has_request: AtomicBool::new(false),
            waits_for_body: AtomicBool::new(false),
        });
        let id = self.next_id.fetch_add(1, Relaxed);
        lock(&self.open).insert(id, activity.clone());
        Place { activity, clients: self.clone(), id, _permit: permit }
    }

    /// Says yes to one caller when a newcomer waits and no connection is idle. That caller closes after its response.
    pub fn should_give_way(&self) -> bool {
        self.newcomer_waits.load(Relaxed) && self.newcomer_waits.swap(false, Relaxed)
    }

    async fn free_a_place(&self) -> OwnedSemaphorePermit {
        if self.warnings.allows(()) {
            tracing::warn!(limit = self.limit, "all client connections are taken; closing the longest idle ones");
        }
        loop {
            match self.longest_idle() {
                Some(activity) => activity.evicted.cancel(),
                None => self.newcomer_waits.store(true, Relaxed),
            }
            if let Ok(Ok(permit)) = timeout(LOOK_AGAIN_AFTER, self.places.clone().acquire_owned()).await {
                self.newcomer_waits.store(false, Relaxed);
                return permit;
            }
        }
    }

    fn longest_idle(&self) -> Option<Arc<Activity>> {
        let open = lock(&self.open);
        let idle = open.values().filter_map(|activity| Some((activity.idle_since()?, activity)));
        let (since, activity) = idle.min_by_key(|(since, _)| *since)?;
        (since.elapsed() >= SHORTEST_IDLE).then(|| activity.clone())
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        lock(&self.clients.open).remove(&self.id);
    }
}

impl Activity {
    pub fn begin_request(self: &Arc<Self>, body: Incoming) -> WatchedBody {
        *lock(&self.since) = Instant::now();
        self.waits_for_body.store(false, Relaxed);
        self.has_request.store(true, Relaxed);
        WatchedBody { body, activity: self.clone() }
    }

    pub fn end_request(&self) {
        *lock(&self.since) = Instant::now();
        self.has_request.store(false, Relaxed);
    }

    /// A request that is still arriving counts as idle since it began, so that trickling bytes keeps no place.
    fn idle_since(&self) -> Option<Instant> {
        let node_is_working = self.has_request.load(Relaxed) && !self.waits_for_body.load(Relaxed);
        if node_is_working { None } else { Some(*lock(&self.since)) }
    }
}

/// A request's body, which notes when its reader has to wait for the client.
pub struct WatchedBody {
    body: Incoming,
    activity: Arc<Activity>,
}

impl Body for WatchedBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let polled = Pin::new(&mut self.body).poll_frame(context);
        self.activity.waits_for_body.store(polled.is_pending(), Relaxed);
        polled
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
