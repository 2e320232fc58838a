//! An event's way from its publisher to its receivers.
//!
//! `ingest` hands events to the `committer`, which stores them and starts an `attempt` for each
//! delivery that the `gate` has a slot for. The rest wait in the database until the `worker` claims
//! them for the same `attempt`. Every attempt ends in `outcomes`.

mod attempt;
mod committer;
mod gate;
mod ingest;
mod outcomes;
mod routes;
mod sweeper;
mod tally;
mod worker;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use ingest::{Publication, Published, Receipt, Refusal};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::dialect::{Dialect, Schedules};
use crate::ops::Ops;
use crate::outbound::Client;

/// What a lease gives beyond the request's time-out, to start it and to record its outcome.
const LEASE_MARGIN: Duration = Duration::from_secs(8);
/// How long background work waits for a silent database. Longer than its statements may run.
const DATABASE_PATIENCE: Duration = Duration::from_secs(12);

/// `config/delivery.rs` has the flags that these come from.
#[derive(Clone)]
pub struct Settings {
    pub hold_limit: Duration,
    pub shutdown_grace: Duration,
    pub schedules: Schedules,
}

pub struct Dispatcher {
    ops: Ops,
    settings: Settings,
    client: Arc<Client>,
    routes: routes::Cache,
    jobs: mpsc::UnboundedSender<committer::Job>,
    gates: Arc<gate::Gates>,
    outcomes: outcomes::Backlog,
    tally: tally::Tally,
    /// Stopped in this order, so that each has heard the last of the one before.
    claiming: Stage,
    committing: Stage,
    sending: Stage,
    recording: Stage,
    broken: CancellationToken,
}

#[derive(Default)]
struct Stage {
    tasks: TaskTracker,
    stopping: CancellationToken,
}

impl Dispatcher {
    /// `slots` is how many requests the node may have in flight. With none it only accepts.
    pub fn start(ops: Ops, settings: Settings, client: Arc<Client>, slots: usize) -> Arc<Self> {
        let (jobs, queued_jobs) = mpsc::unbounded_channel();
        let (outcomes, queued_outcomes) = outcomes::Backlog::new();
        let this = Arc::new(Self {
            ops: ops.share(crate::store::Share::Sending),
            settings,
            client,
            routes: routes::Cache::default(),
            jobs,
            gates: Arc::new(gate::Gates::new(slots)),
            outcomes,
            tally: tally::Tally::new(),
            claiming: Stage::default(),
            committing: Stage::default(),
            sending: Stage::default(),
            recording: Stage::default(),
            broken: CancellationToken::new(),
        });
        this.keep_running(&this.committing, committer::run(this.clone(), queued_jobs));
        this.keep_running(&this.recording, outcomes::run(this.clone(), queued_outcomes));
        this.keep_running(&this.recording, tally::run(this.clone()));
        if slots == 0 {
            this.keep_running(&this.claiming, worker::keep_time(this.clone()));
        } else {
            this.keep_running(&this.claiming, worker::poll(this.clone()));
            this.keep_running(&this.claiming, worker::claim(this.clone()));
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
        self.gates.close();
        let winding_down = async {
            tokio::join!(self.claiming.stop(), requests_answered);
            self.committing.stop().await;
            self.sending.ended().await;
        };
        let _ = timeout(self.settings.shutdown_grace, winding_down).await;
        let recorded = async {
            for stage in [&self.claiming, &self.committing, &self.sending, &self.recording] {
                stage.stop().await;
            }
        };
        if timeout(Duration::from_secs(4), recorded).await.is_err() {
            tracing::warn!("some outcomes could not be written; their deliveries will be sent again");
        }
    }

    fn keep_running(&self, stage: &Stage, task: impl Future<Output = ()> + Send + 'static) {
        let broken = self.broken.clone().drop_guard();
        stage.tasks.spawn(async move {
            let _broken = broken;
            task.await;
        });
    }

    fn lease_for(&self, dialect: Dialect) -> Duration {
        self.settings.schedules.timeout(dialect) + LEASE_MARGIN
    }
}

impl Stage {
    async fn stop(&self) {
        self.stopping.cancel();
        self.ended().await;
    }

    async fn ended(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Sleeps, and says whether to go on.
    async fn rest(&self, duration: Duration) -> bool {
        self.stopping.run_until_cancelled(tokio::time::sleep(duration)).await.is_some()
    }
}

/// Nothing here can be left half changed by a panic, so a poisoned lock is still good.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
