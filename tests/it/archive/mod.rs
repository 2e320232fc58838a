//! Retention with an archive.

#[cfg(feature = "external-tests")]
mod erasing;
#[cfg(feature = "external-tests")]
mod everywhere;
#[cfg(feature = "external-tests")]
mod faults;
mod finding;
mod folders;
mod identity;
#[cfg(feature = "external-tests")]
mod querying;
#[cfg(feature = "external-tests")]
mod s3;

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::*;

/// An empty folder for an archive.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.path().display())
    }

    /// Starts a sending node that keeps events for a second, and then archives them here.
    pub async fn worker(&self, db: &Database) -> Node {
        worker(db, &[("PIXHOOK_ARCHIVE_URL", &self.url())]).await
    }

    /// Runs `pixhook archive find`, with no database.
    pub async fn find(&self, flags: &[&str]) -> Finished {
        pixhook(&["archive", "find"]).args(flags).env("PIXHOOK_ARCHIVE_URL", self.url()).run().await
    }

    /// Runs a query with DuckDB in this folder, where `archive` is a view of all the files.
    #[cfg(feature = "external-tests")]
    pub async fn duckdb(&self, query: &str) -> Vec<Value> {
        const SCRIPT: &str = r#"
import duckdb, json, os, sys
os.chdir(sys.argv[1])
db = duckdb.connect(config={"autoinstall_known_extensions": False})
db.execute("CREATE VIEW archive AS FROM read_parquet('**/*.parquet')")
rows = db.execute(sys.argv[2]).fetchall()
print(json.dumps([dict(zip([column[0] for column in db.description], row)) for row in rows], default=str))
"#;
        let python = Program::new("python3").args(["-c", SCRIPT]).args([self.path()]).args([query]);
        serde_json::from_value(python.run().await.json()).unwrap()
    }

    /// Asserts that the archive holds these deliveries, each in one row, and no others.
    #[cfg(feature = "external-tests")]
    async fn assert_holds_once(&self, delivery_ids: &[String]) {
        let rows = self.duckdb("SELECT unnest(deliveries->>'$[*].id') AS id FROM archive ORDER BY 1").await;
        let mut expected = delivery_ids.to_vec();
        expected.sort();
        assert_eq!(rows.len(), expected.len());
        assert_eq!(rows.iter().map(|row| text(&row["id"])).collect::<Vec<_>>(), expected);
    }
}

async fn worker(db: &Database, settings: &[(&str, &str)]) -> Node {
    db.node(&[&[("PIXHOOK_ROLE", "worker"), ("PIXHOOK_RETENTION", "1s")], settings].concat()).await
}

/// A merchant with one webhook, on a node that only accepts.
struct Shop {
    api: Node,
    db: Database,
    merchant: Merchant,
    receiver: Receiver,
}

impl Shop {
    async fn open() -> Self {
        let api = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
        let (merchant, receiver) = (api.merchant().await, Receiver::start().await);
        merchant.webhook(&receiver.url()).await;
        Self { db: api.db.clone(), api, merchant, receiver }
    }

    /// Returns the deliveries' ids.
    async fn publish(&self, count: usize) -> Vec<String> {
        self.api.publish_many(paid_event(self.merchant.account_id), count).await
    }

    async fn wait_until_archived(&self) {
        self.db.wait_for_count("events", 0).await;
        self.db.wait_for_count("archive_open_file", 0).await;
    }
}
