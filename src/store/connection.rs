//! Reaching PostgreSQL. The server ends every statement that runs too long, and the node never waits
//! long on a link that has gone silent.

use std::sync::Arc;
use std::time::{Duration, Instant};

use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, PgConnection, PgPool, Postgres};
use tokio::sync::Mutex;

use super::error::within;
use super::migrations::session_name;
use super::pools::{self, CONNECT_TIMEOUT, PoolUsage, Pools, Share};
use crate::model::{Clock, Time};

pub type Transaction = sqlx::Transaction<'static, Postgres>;

/// The queue swings between empty and millions of rows, so its statistics are always wrong and a
/// plan kept from one moment would ruin the next. These settings leave the planner only the indexes.
/// In each kind of transaction, the last time-out frees the rows that a frozen node has locked.
const BEGIN_QUEUE_WORK: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
    SET LOCAL enable_nestloop = off; SET LOCAL enable_mergejoin = off;
    SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan;
    SET LOCAL statement_timeout = '5s'; SET LOCAL lock_timeout = '2s';
    SET LOCAL idle_in_transaction_session_timeout = '5s'";

/// sqlx's unnamed statements break under PgBouncer outside a transaction, so this is how to plan afresh.
const BEGIN_LOOKUP: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY;
    SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off;
    SET LOCAL statement_timeout = '10s'; SET LOCAL lock_timeout = '2s';
    SET LOCAL idle_in_transaction_session_timeout = '15s'";

/// An expression that makes its transaction's commit wait for the disk, unless the server asks for that or more.
/// It is not a setting of the session, which PgBouncer would lose.
macro_rules! commit_durably {
    () => {
        "CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END"
    };
}
pub(super) use commit_durably;

/// A plan that was made for an empty table would read all of it, however many rows the transaction has added since.
/// That holds for the plans of triggers and foreign keys too.
const BEGIN_CHANGE: &str = concat!(
    "BEGIN ISOLATION LEVEL READ COMMITTED;
     SET LOCAL enable_seqscan = off; SET LOCAL jit = off;
     SET LOCAL statement_timeout = '10s'; SET LOCAL lock_timeout = '2s';
     SET LOCAL idle_in_transaction_session_timeout = '15s'; SELECT ",
    commit_durably!()
);

/// Leaves the planner only the indexes, until the transaction ends.
pub(super) const USE_INDEXES: &str = "
    SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
    SET LOCAL enable_sort = off;
    SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off";

/// The database, as one kind of work reaches it.
#[derive(Clone)]
pub struct Db {
    pub pool: PgPool,
    pub clock: Arc<Clock>,
    pools: Arc<Pools>,
    last_ping: Arc<Mutex<Option<Ping>>>,
}

struct Ping {
    ended_at: Instant,
    result: Result<(), String>,
}

impl Db {
    /// Returns the pool for the APIs and the pages. [`Db::share`] gives the others.
    pub async fn connect(options: PgConnectOptions, pool_size: u32) -> sqlx::Result<Self> {
        // PgBouncer refuses start-up parameters that it does not know, and a logged statement could hold a secret.
        let options =
            options.extra_float_digits(None).application_name(&session_name("start")).disable_statement_logging();

        // A pool would retry a refused connection and then report only a time-out, so the first is made by hand.
        let clock = Arc::new(Clock::unset());
        let mut first = within(CONNECT_TIMEOUT * 3, options.connect()).await?;
        within(CONNECT_TIMEOUT * 3, pools::prepare(&mut first)).await?;
        within(CONNECT_TIMEOUT * 3, read_time(&mut first, &clock)).await?;
        first.close().await?;

        let pools = Arc::new(Pools::new(&options, pool_size));
        Ok(Self { pool: pools.of(Share::People).clone(), clock, pools, last_ping: Arc::default() })
    }

    /// The same database, through the connections of another kind of work.
    pub fn share(&self, share: Share) -> Self {
        Self { pool: self.pools.of(share).clone(), ..self.clone() }
    }

    pub(super) async fn begin_queue_work(&self) -> sqlx::Result<Transaction> {
        self.pool.begin_with(BEGIN_QUEUE_WORK).await
    }

    /// For reading the large tables: a plan kept from when they were small would read all of them.
    pub async fn begin_lookup(&self) -> sqlx::Result<Transaction> {
        self.pool.begin_with(BEGIN_LOOKUP).await
    }

    /// For a change that someone has asked for.
    pub async fn begin_change(&self) -> sqlx::Result<Transaction> {
        self.pool.begin_with(BEGIN_CHANGE).await
    }

    pub async fn set_clock(&self) -> sqlx::Result<()> {
        read_time(&mut *self.pool.acquire().await?, &self.clock).await
    }

    /// Checks that the database answers and takes writes, or says why not. Callers that wait together share one check.
    pub async fn ping(&self) -> Result<(), String> {
        let asked_at = Instant::now();
        let mut last_ping = self.last_ping.lock().await;
        if let Some(ping) = last_ping.as_ref().filter(|ping| ping.ended_at > asked_at) {
            return ping.result.clone();
        }
        let is_read_only = sqlx::query_scalar("SELECT current_setting('transaction_read_only')::boolean");
        let result = match within(CONNECT_TIMEOUT, is_read_only.fetch_one(self.pools.of(Share::Probes))).await {
            Ok(false) => Ok(()),
            Ok(true) => Err(pools::READ_ONLY.to_owned()),
            Err(error) => Err(super::describe_error(&error)),
        };
        *last_ping = Some(Ping { ended_at: Instant::now(), result: result.clone() });
        result
    }

    pub fn usage(&self) -> PoolUsage {
        self.pools.usage()
    }

    /// Closes the connections of every share.
    pub async fn close(&self) {
        self.pools.close().await;
    }
}

pub(super) async fn use_indexes(connection: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::raw_sql(USE_INDEXES).execute(connection).await.map(drop)
}

/// Returns once each transaction that was writing to the table has ended. Unlike a lock, it holds up no later one.
pub async fn wait_for_writers(pool: &PgPool, table: &str) -> sqlx::Result<()> {
    let mut writers: Option<Vec<String>> = None;
    loop {
        let select = sqlx::query_scalar(
            "SELECT array_agg(virtualtransaction) FROM pg_locks
             WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
               AND relation = $1::regclass AND mode = 'RowExclusiveLock' AND (virtualtransaction = ANY ($2)) IS NOT FALSE",
        );
        writers = select.bind(table).bind(&writers).fetch_one(pool).await?;
        if writers.is_none() {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

async fn read_time(connection: &mut PgConnection, clock: &Clock) -> sqlx::Result<()> {
    let asked = Instant::now();
    let now: Time = sqlx::query_scalar("SELECT clock_timestamp()").fetch_one(connection).await?;
    clock.observe(asked, now);
    Ok(())
}

/// Gives a statement's parameters names, so that two of them cannot be swapped unseen.
///
/// `named!(sqlx::query, "SELECT {id}::uuid", id = delivery_id)` numbers the parameters and binds each value.
/// A name that is missing from the statement or from the list does not compile.
macro_rules! named {
    ($query:path, $sql:expr, $($name:ident = $value:expr),+ $(,)?) => {{
        static SQL: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
            let mut numbers = (1..).map(|number: u32| format!("${number}"));
            format!($sql, $($name = numbers.next().unwrap_or_default()),+)
        });
        $query(SQL.as_str())$(.bind($value))+
    }};
}
pub(super) use named;
