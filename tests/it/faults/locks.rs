//! Locks that others hold, and servers that are set up in other ways than ours.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;
use tokio::task::JoinSet;

use super::{results, subscriber};
use crate::support::*;

const OUR_SESSIONS: &str = "pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'pixhook %'";

/// Clients that try again as soon as they are refused, until they are dropped.
struct Insisting {
    refusals: Arc<AtomicUsize>,
    _clients: JoinSet<()>,
}

impl Insisting {
    fn start(count: usize, call: impl Fn() -> Call + Clone + Send + 'static) -> Self {
        let refusals = Arc::new(AtomicUsize::new(0));
        let mut clients = JoinSet::new();
        for _ in 0..count {
            let (call, refusals) = (call.clone(), refusals.clone());
            clients.spawn(async move {
                while call().await.status == 503 {
                    refusals.fetch_add(1, SeqCst);
                }
            });
        }
        Self { refusals, _clients: clients }
    }

    /// Returns the most of these rows that were seen until the clients had been refused this often.
    async fn peak(&self, db: &Database, rows: &str, refusals: usize) -> i64 {
        let mut most = 0;
        until("more refusals", async || {
            most = most.max(db.count(rows).await);
            self.refusals.load(SeqCst) >= refusals
        })
        .await;
        most
    }
}

#[tokio::test]
async fn locked_tables_cost_no_more_sessions_than_promised_and_stop_no_retry() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await;
    let (account_id, receiver) = subscriber(&node, Answer::Status(200)).await;
    receiver.script([Answer::Status(500)]);
    let retried = node.publish(account_id).await;
    node.wait_for_attempts(&retried, 1).await;

    let lock = node.db.pool.begin_with("BEGIN; LOCK audit_log, events IN EXCLUSIVE MODE").await.unwrap();
    let (admin, publisher) = (node.admin(), node.publisher());
    let people = Insisting::start(20, move || admin.post("/api/admin/accounts", json!({"name": "Shop"})));
    let publishers = Insisting::start(20, move || publisher.post("/api/internal/events", paid_event(account_id)));
    assert!(people.peak(&node.db, OUR_SESSIONS, 60).await <= 18);
    assert!(publishers.peak(&node.db, OUR_SESSIONS, 40).await <= 18);

    node.db.make_due().await;
    node.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 1).await;
    node.anonymous().get("/readyz").await.expect(200);
    node.admin().get("/metrics").await.expect(200);

    drop((people, publishers, lock));
    node.wait_for_status(&node.publish(account_id).await, "delivered").await;
}

#[tokio::test]
async fn commits_that_wait_for_a_missing_standby_do_not_pile_up() {
    let db = Database::on_own_server(&[]).await;
    let node = db.node(&[]).await;
    let account_id = node.account().await;
    node.publish_event(paid_event(account_id)).await;
    db.execute("ALTER SYSTEM SET synchronous_standby_names = 'missing'").await;
    db.execute("SELECT pg_reload_conf()").await;

    let waiting = "pg_stat_activity WHERE application_name LIKE 'pixhook commits%' AND wait_event = 'SyncRep'";
    let publisher = node.publisher();
    let publish = move || publisher.post("/api/internal/events", paid_event(account_id));
    until("commits to stall", async || publish().await.status == 503).await;
    let publishers = Insisting::start(1, publish.clone());
    node.process.wait_for_output("waiting for a synchronous standby").await;
    assert!(publishers.peak(&db, waiting, 3).await <= 2);

    db.execute("ALTER SYSTEM RESET synchronous_standby_names").await;
    db.execute("SELECT pg_reload_conf()").await;
    until("commits to go on", async || publish().await.status == 202).await;
}

#[tokio::test]
async fn a_locked_queue_row_delays_no_other_outcome() {
    let node = Node::start().await;
    let (account_id, receiver) = subscriber(&node, Answer::Hold).await;
    let (locked, other) = (node.publish(account_id).await, node.publish(account_id).await);
    receiver.wait_for(2).await;
    let mut lock = node.db.pool.begin().await.unwrap();
    let select = sqlx::query("SELECT FROM delivery_queue WHERE delivery_id = $1::uuid FOR UPDATE");
    select.bind(&locked).execute(&mut *lock).await.unwrap();

    receiver.release(200);
    node.wait_for_status(&other, "delivered").await;
    assert_eq!(node.delivery(&locked).await["status"], "pending");

    lock.rollback().await.unwrap();
    assert_eq!(results(&node.wait_for_status(&locked, "delivered").await), ["success"]);
    assert_eq!(receiver.requests().len(), 2);
}

#[tokio::test]
async fn a_stricter_default_isolation_level_changes_nothing() {
    let db = Database::new().await;
    db.execute(&format!("ALTER DATABASE {} SET default_transaction_isolation = 'serializable'", db.name())).await;
    let node = db.node(&[]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let url = receiver.url();
    futures_util::future::join_all((0..24).map(|_| merchant.webhook(&url))).await;

    let publishes = (0..24).map(|_| node.publish_event(paid_event(merchant.account_id)));
    futures_util::future::join_all(publishes).await;
    db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 24 * 24).await;
    assert!(!node.logs().contains("ERROR"), "{}", node.logs());
}

/// An asynchronous failover leaves the database as it was before the last commits, while nodes remember them.
#[tokio::test]
async fn no_cache_survives_a_lost_commit() {
    let node = Node::start().await;
    let (merchant, lost, kept) = (node.merchant().await, Receiver::start().await, Receiver::start().await);
    let version: i64 = node.db.value("SELECT version FROM accounts WHERE id > 0").await;
    merchant.webhook(&lost.url()).await;
    node.wait_for_status(&node.publish(merchant.account_id).await, "delivered").await;

    let lose_the_webhook = format!(
        "BEGIN; SET LOCAL session_replication_role = replica;
         DELETE FROM webhooks; UPDATE accounts SET version = {version} WHERE id > 0; COMMIT"
    );
    node.db.execute(&lose_the_webhook).await;
    merchant.webhook(&kept.url()).await;

    kept.wait_for_delivery(&node.publish(merchant.account_id).await).await;
    assert_eq!(lost.requests().len(), 1);
}
