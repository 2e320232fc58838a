//! Reaching PostgreSQL, without ever waiting long on a link that has gone silent.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgConnection, PgPool, Postgres};

use crate::model::{Clock, Time};

pub type Transaction = sqlx::Transaction<'static, Postgres>;

/// How long a connection may take to be had or to answer a ping.
const PATIENCE: Duration = Duration::from_secs(3);

/// The queue swings between empty and millions of rows, so its statistics are always wrong and a
/// plan kept from one moment would ruin the next. These leave the planner only the indexes.
/// The time-outs free the rows that a frozen node has locked.
const BEGIN_QUEUE_WORK: &str = "
    BEGIN;
    SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
    SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;
    SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan;
    SET LOCAL statement_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = '5s'";

/// sqlx's unnamed statements break under PgBouncer outside a transaction, so this is how to plan afresh.
const BEGIN_LOOKUP: &str = "
    BEGIN READ ONLY;
    SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off;
    SET LOCAL statement_timeout = '30s'; SET LOCAL idle_in_transaction_session_timeout = '15s'";

#[derive(Clone)]
pub struct Db {
    pub pool: PgPool,
    pub clock: Arc<Clock>,
}

impl Db {
    pub async fn connect(options: PgConnectOptions, max_connections: u32) -> sqlx::Result<Self> {
        // PgBouncer refuses start-up parameters that it does not know, and a logged statement could hold a secret.
        let options = options.extra_float_digits(None).application_name("pixhook").disable_statement_logging();

        // The pool would retry a refused connection and then report only a time-out, so the first is made by hand.
        let mut first = within(PATIENCE * 3, options.connect()).await?;
        let clock = Arc::new(Clock::unset());
        within(PATIENCE * 3, read_time(&mut first, &clock)).await?;
        first.close().await?;

        let pool = PgPoolOptions::new()
            .max_connections(max_connections)
            .acquire_timeout(PATIENCE)
            // The pool's own ping on release has no time-out, so a silent link would keep its place for ever.
            .after_release(|connection, _| Box::pin(async { within(PATIENCE, connection.ping()).await.map(|()| true) }))
            .connect_lazy_with(options);
        Ok(Self { pool, clock })
    }

    pub(super) async fn begin_queue_work(&self) -> sqlx::Result<Transaction> {
        self.pool.begin_with(BEGIN_QUEUE_WORK).await
    }

    /// For reading the large tables: a plan kept from when they were small would read all of them.
    pub async fn begin_lookup(&self) -> sqlx::Result<Transaction> {
        self.pool.begin_with(BEGIN_LOOKUP).await
    }

    /// A connection outside the pool, for a task that must never wait behind others.
    pub async fn dedicated_connection(&self) -> sqlx::Result<PgConnection> {
        within(PATIENCE, self.pool.connect_options().connect()).await
    }

    pub async fn set_clock(&self) -> sqlx::Result<()> {
        read_time(&mut *self.pool.acquire().await?, &self.clock).await
    }

    pub async fn ping(&self) -> sqlx::Result<()> {
        self.pool.acquire().await.map(drop)
    }
}

async fn read_time(connection: &mut PgConnection, clock: &Clock) -> sqlx::Result<()> {
    let asked = Instant::now();
    let now: Time = sqlx::query_scalar("SELECT clock_timestamp()").fetch_one(connection).await?;
    clock.observe(asked, now);
    Ok(())
}

/// Gives up on `work` after `limit`, since a silent link never fails by itself.
pub async fn within<T>(limit: Duration, work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    let silence = |_| std::io::Error::new(std::io::ErrorKind::TimedOut, "the database did not answer in time");
    tokio::time::timeout(limit, work).await.map_err(silence)?
}
