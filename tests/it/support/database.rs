//! One PostgreSQL for the whole run, and a database on it for each test.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use pixhook::embedded::{self, Postgres};
use sqlx::postgres::PgPoolOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, PgPool};
use tokio::sync::OnceCell;

use super::{Node, Program, Proxy, pixhook, text, until};

pub const MASTER_KEY: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";

const THROWAWAY: &[&str] = &["fsync=off", "full_page_writes=off", "max_connections=1000"];
const TEMPLATE: &str = "migrated";

/// One of PostgreSQL's own programs, such as `pg_dump`.
pub fn postgres_program(name: &str) -> Program {
    static FOLDER: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| embedded::bin_dir().unwrap());
    Program::new(FOLDER.join(name))
}

/// Returns SQL that makes a new id for an event or a delivery: `id_at("now()")`.
///
/// A node reads a row's age from its UUIDv7. About one random UUID in 150 looks old enough for retention to remove.
pub fn id_at(time: &str) -> String {
    let millis = format!("lpad(to_hex((extract(epoch FROM {time}) * 1000)::bigint), 12, '0')");
    format!("({millis} || '70008' || left(md5(random()::text), 15))::uuid")
}

/// The server stops and its files go when this process ends, however it ends.
async fn shared_server() -> Arc<Postgres> {
    static SERVER: OnceCell<Arc<Postgres>> = OnceCell::const_new();
    SERVER.get_or_init(async || Arc::new(Postgres::temporary(THROWAWAY).await.unwrap())).await.clone()
}

async fn template_tokens() -> Tokens {
    static TOKENS: OnceCell<Tokens> = OnceCell::const_new();
    let make_template = async || {
        let server = shared_server().await;
        administer(&server, format!("DROP DATABASE IF EXISTS {TEMPLATE}")).await.unwrap();
        administer(&server, format!("CREATE DATABASE {TEMPLATE}")).await.unwrap();
        Tokens::create(&server.url_of(TEMPLATE)).await
    };
    TOKENS.get_or_init(make_template).await.clone()
}

async fn administer(server: &Postgres, statement: String) -> sqlx::Result<()> {
    let mut connection = server.options().connect().await?;
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await.map(drop)
}

/// A token of each role, named as its role is.
#[derive(Clone, Default)]
pub struct Tokens {
    pub admin: String,
    pub viewer: String,
    pub publisher: String,
}

impl Tokens {
    async fn create(url: &str) -> Self {
        let create = async |role| {
            let command = pixhook_on(url, &["token", "create", "--role", role, "--name", role, "--json"]);
            text(&command.run().await.json()["token"])
        };
        Self { admin: create("admin").await, viewer: create("viewer").await, publisher: create("publisher").await }
    }
}

fn pixhook_on(url: &str, arguments: &[&str]) -> Program {
    pixhook(arguments).settings(&[
        ("DATABASE_URL", url),
        ("PIXHOOK_MASTER_KEY", MASTER_KEY),
        ("PIXHOOK_ALLOW_NETWORKS", "127.0.0.0/8"),
        ("PIXHOOK_SHUTDOWN_DELAY", "0s"),
    ])
}

/// Clones are the same database.
#[derive(Clone)]
pub struct Database {
    pub url: String,
    pub pool: PgPool,
    pub tokens: Tokens,
    place: Arc<Place>,
}

struct Place {
    server: Arc<Postgres>,
    name: String,
}

impl Database {
    /// Migrated, with three tokens and nothing else.
    pub async fn new() -> Self {
        let tokens = template_tokens().await;
        Self { tokens, ..Self::copy(shared_server().await, TEMPLATE).await }
    }

    /// With no schema and no tokens.
    pub async fn empty() -> Self {
        Self::copy(shared_server().await, "template0").await
    }

    /// As [`Database::new`], on a server that the test may disturb. It costs a second or two.
    pub async fn on_own_server(settings: &[&str]) -> Self {
        let server = Postgres::temporary(&[THROWAWAY, settings].concat()).await.unwrap();
        let mut db = Self::copy(Arc::new(server), "template0").await;
        db.create_tokens().await;
        db
    }

    /// For a database that began empty.
    pub async fn create_tokens(&mut self) {
        self.tokens = Tokens::create(&self.url).await;
    }

    async fn copy(server: Arc<Postgres>, template: &str) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test_{}", MADE.fetch_add(1, Ordering::Relaxed));
        administer(&server, format!("CREATE DATABASE {name} TEMPLATE {template}")).await.unwrap();
        let pool = PgPoolOptions::new().max_connections(4).connect_lazy_with(server.options().database(&name));
        Self { url: server.url_of(&name), pool, tokens: Tokens::default(), place: Arc::new(Place { server, name }) }
    }

    pub fn server(&self) -> &Postgres {
        &self.place.server
    }

    pub fn name(&self) -> &str {
        &self.place.name
    }

    /// A command on this database, which lets webhooks reach loopback.
    pub fn pixhook(&self, arguments: &[&str]) -> Program {
        pixhook_on(&self.url, arguments)
    }

    /// Another node on this database. An empty value unsets its variable.
    pub async fn node(&self, settings: &[(&str, &str)]) -> Node {
        Node::run(self, self.pixhook(&["serve"]).settings(settings)).await
    }

    /// A link that the test can break. Give a node its `url` as `DATABASE_URL`.
    pub async fn proxy(&self) -> Proxy {
        Proxy::start(self.server().socket_path(), self.name()).await
    }

    /// Runs one statement or several, and returns how many rows they changed.
    pub async fn execute(&self, statements: &str) -> u64 {
        let done = sqlx::raw_sql(AssertSqlSafe(statements)).execute(&self.pool).await;
        done.unwrap_or_else(|error| panic!("{statements}: {error}")).rows_affected()
    }

    /// The first column of the first row.
    pub async fn value<T>(&self, query: &str) -> T
    where
        T: for<'row> sqlx::Decode<'row, sqlx::Postgres> + sqlx::Type<sqlx::Postgres> + Send + Unpin,
    {
        let found = sqlx::query_scalar(AssertSqlSafe(query)).fetch_one(&self.pool).await;
        found.unwrap_or_else(|error| panic!("{query}: {error}"))
    }

    /// `count("delivery_queue WHERE held")`
    pub async fn count(&self, rows: &str) -> i64 {
        self.value(&format!("SELECT count(*) FROM {rows}")).await
    }

    pub async fn wait_for_count(&self, rows: &str, expected: i64) {
        until(&format!("{expected} of {rows}"), async || self.count(rows).await == expected).await;
    }

    /// Makes each waiting retry due now, and returns how many there were.
    pub async fn make_due(&self) -> u64 {
        self.execute("UPDATE delivery_queue SET due_at = now() WHERE lease IS NULL AND NOT held").await
    }

    /// Lets each lease run out now, and returns how many there were.
    pub async fn expire_leases(&self) -> u64 {
        self.execute("UPDATE delivery_queue SET due_at = now() WHERE lease IS NOT NULL").await
    }
}

impl Drop for Place {
    /// Only saves disk during the run, so nothing waits for it.
    fn drop(&mut self) {
        let (server, statement) = (self.server.clone(), format!("DROP DATABASE {} (FORCE)", self.name));
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(administer(&server, statement))
        });
    }
}
