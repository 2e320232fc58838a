//! An event's way from its publisher to its receivers.
//!
//! 1. `ingest` finds each event's webhooks in `routes`, and hands it to the `committer`.
//! 2. The `committer` stores it, and starts an `attempt` for each delivery that the `scheduler` has a slot for.
//! 3. Every attempt ends in `outcomes`, which writes it, with the time of its retry if it failed.
//! 4. The `poller` makes each due retry a held delivery, and tells the `scheduler` which webhooks have any.
//! 5. In each webhook's turn, the `claimer` leases its held deliveries for the same `attempt`.

mod attempt;
mod cache;
mod claimer;
mod committer;
mod entry;
mod fair_share;
mod ingest;
mod leased;
mod memory;
mod outcomes;
mod poller;
mod publication;
mod reporter;
mod routes;
mod scheduler;
mod sweeper;
mod task_group;
mod writing;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use publication::{Publication, PublishError, Published, Receipt};
use tokio::sync::{Notify, Semaphore, mpsc};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::dialect::{Dialect, Schedules};
use crate::model::Vault;
use crate::outbound::Client;
use crate::store::registry::RegistryCache;
use crate::store::{Db, Share};
use task_group::TaskGroup;

/// A lease lasts this much longer than the request's time-out, to start the request and to record its outcome.
const LEASE_MARGIN: Duration = Duration::from_secs(8);
/// Background work waits this long for a silent database, which is longer than its statements may run.
const DATABASE_TIMEOUT: Duration = Duration::from_secs(12);
/// A stopping node waits this long for its last outcomes to be written.
const LAST_WRITE_TIMEOUT: Duration = Duration::from_secs(4);

/// `config/delivery.rs` has the flags that these come from.
#[derive(Clone)]
pub struct Settings {
    pub hold_limit: Duration,
    pub shutdown_grace: Duration,
    pub schedules: Schedules,
}

/// What the dispatcher shares with the rest of its node.
pub struct Shared {
    pub db: Db,
    pub vault: Arc<Vault>,
    pub registry: Arc<RegistryCache>,
    /// This is notified after each change, so that the poller looks for work before its next poll.
    pub changed: Arc<Notify>,
}

pub struct Dispatcher {
    /// This has the connections of the sending side.
    db: Db,
    changed: Arc<Notify>,
    /// This node's last attempt failed by a fault on our side, such as our own DNS.
    pub cannot_send: Arc<AtomicBool>,
    settings: Settings,
    client: Arc<Client>,
    publishing_routes: routes::Loader,
    sending_routes: routes::Loader,
    jobs: mpsc::UnboundedSender<committer::Job>,
    large_jobs: Semaphore,
    /// Long templates may have half of the processors.
    long_templates: Semaphore,
    registry: Arc<RegistryCache>,
    vault: Arc<Vault>,
    scheduler: Arc<scheduler::Scheduler>,
    memory: memory::MemoryBudget,
    outcomes: outcomes::OutcomeQueue,
    reporter: reporter::Reporter,
    /// The four groups stop in this order, so that each has heard the last of the one before.
    claiming: TaskGroup,
    committing: TaskGroup,
    sending: TaskGroup,
    recording: TaskGroup,
    broken: CancellationToken,
}

impl Dispatcher {
    /// `slots` is how many requests the node may have in flight. With none it only accepts.
    pub fn start(shared: Shared, settings: Settings, client: Arc<Client>, slots: usize) -> Arc<Self> {
        let (jobs, queued_jobs) = mpsc::unbounded_channel();
        let (outcomes, queued_outcomes) = outcomes::OutcomeQueue::new();
        let cache = Arc::new(Mutex::new(cache::Cache::new()));
        let this = Arc::new(Self {
            db: shared.db.share(Share::Sending),
            changed: shared.changed.clone(),
            cannot_send: Arc::default(),
            settings,
            client,
            publishing_routes: routes::Loader::new(Arc::clone(&cache), &shared, Share::Publishing),
            sending_routes: routes::Loader::new(cache, &shared, Share::Sending),
            jobs,
            large_jobs: Semaphore::new(ingest::LARGE_JOBS_AT_ONCE),
            long_templates: Semaphore::new(
                std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2)),
            ),
            registry: shared.registry.clone(),
            vault: shared.vault.clone(),
            scheduler: scheduler::Scheduler::new(slots),
            memory: memory::MemoryBudget::new(),
            outcomes,
            reporter: reporter::Reporter::new(),
            claiming: TaskGroup::default(),
            committing: TaskGroup::default(),
            sending: TaskGroup::default(),
            recording: TaskGroup::default(),
            broken: CancellationToken::new(),
        });
        this.keep_running(&this.committing, committer::run(this.clone(), queued_jobs));
        this.keep_running(&this.recording, outcomes::run(this.clone(), queued_outcomes));
        this.keep_running(&this.recording, reporter::run(this.clone()));
        if slots == 0 {
            this.keep_running(&this.claiming, poller::keep_time(this.clone()));
        } else {
            this.keep_running(&this.claiming, poller::run(this.clone()));
            this.keep_running(&this.claiming, claimer::run(this.clone()));
            this.keep_running(&this.claiming, sweeper::run(this.clone()));
        }
        this
    }

    /// Resolves if one of the loops has ended, after which the node must not go on looking healthy.
    pub async fn broken(&self) {
        self.broken.cancelled().await;
    }

    /// Takes no more work, lets attempts end within the grace, releases the rest, and writes all outcomes.
    pub async fn stop(&self, requests_answered: impl Future<Output = ()>) {
        self.scheduler.close();
        let winding_down = async {
            tokio::join!(self.claiming.stop(), requests_answered);
            self.committing.stop().await;
            self.sending.ended().await;
        };
        let _ = timeout(self.settings.shutdown_grace, winding_down).await;
        let recorded = async {
            for group in [&self.claiming, &self.committing, &self.sending, &self.recording] {
                group.stop().await;
            }
            reporter::flush(self).await;
        };
        if timeout(LAST_WRITE_TIMEOUT, recorded).await.is_err() {
            tracing::warn!("some outcomes could not be written; their deliveries will be sent again");
        }
    }

    fn keep_running(&self, group: &TaskGroup, task: impl Future<Output = ()> + Send + 'static) {
        let broken = self.broken.clone().drop_guard();
        group.spawn(async move {
            let _broken = broken;
            task.await;
        });
    }

    fn lease_for(&self, dialect: &Dialect) -> Duration {
        self.settings.schedules.timeout(dialect) + LEASE_MARGIN
    }
}
