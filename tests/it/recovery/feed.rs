//! The feed gives each event exactly once, whatever happens to the database.

use pixhook::embedded::Postgres;
use serde_json::json;

use super::*;

const FEED: &str = "/api/external/events";

#[derive(Default)]
struct Reader {
    cursor: Option<String>,
    seen: Vec<String>,
}

impl Reader {
    /// Reads one short page, and says whether it held anything.
    async fn read(&mut self, api: &Api) -> bool {
        let cursor = self.cursor.as_ref().map(|cursor| format!("&cursor={cursor}")).unwrap_or_default();
        let page = api.get(&format!("{FEED}?limit=2{cursor}")).await.expect(200);
        self.cursor = Some(text(&page["next_cursor"]));
        self.seen.extend(each(&page["events"], "id"));
        page["events"] != json!([])
    }

    async fn assert_reads(&mut self, api: &Api, expected: &[String]) {
        until("the feed", async || !self.read(api).await && self.seen.len() >= expected.len()).await;
        assert_eq!(self.seen, expected);
    }
}

async fn publish(node: &Node, account_id: i64) -> String {
    text(&node.publisher().post("/api/internal/events", paid_event(account_id)).await.expect(202)["id"])
}

fn key_on(node: &Node, merchant: &Merchant) -> Api {
    node.anonymous().with_key(&merchant.client_id, &merchant.client_secret)
}

/// So that another server's transaction ids are lower than this one's.
async fn use_up_transaction_ids(db: &Database) {
    db.execute("DO $$ BEGIN FOR n IN 1..1000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$").await;
}

#[tokio::test]
async fn a_commit_that_lands_late_is_not_passed_over() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let (merchant, other) = (node.merchant().await, node.merchant().await);
    let (account_id, mut reader) = (merchant.account_id, Reader::default());
    reader.assert_reads(&merchant.api, &[]).await;

    let batch = json!({"events": vec![paid_event(account_id); 3]});
    let mut events =
        each(&node.publisher().post("/api/internal/events/batch", batch).await.expect(200)["results"], "id");
    publish(&node, other.account_id).await;
    reader.assert_reads(&merchant.api, &events).await;

    // Stands in for a node that is slow to commit.
    let mut slow = node.db.pool.begin().await.unwrap();
    let insert = "INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, payload)
                  SELECT gen_random_uuid(), $1, epoch_start | pg_current_xact_id()::text::bigint, now(), 'pix.charge.paid', '{}'
                  FROM feed RETURNING id::text";
    events.push(sqlx::query_scalar(insert).bind(account_id).fetch_one(&mut *slow).await.unwrap());
    events.push(publish(&node, account_id).await);
    assert!(!reader.read(&merchant.api).await);
    slow.commit().await.unwrap();
    reader.assert_reads(&merchant.api, &events).await;

    let cursor = reader.cursor.clone().unwrap();
    let large =
        json!({"account_id": account_id, "event_type": "pix.charge.paid", "payload": {"note": "x".repeat(250_000)}});
    let batch =
        node.publisher().post("/api/internal/events/batch", json!({"events": vec![large; 17]})).await.expect(200);
    let from_cursor = format!("{FEED}?cursor={cursor}");
    let page =
        async || Some(merchant.api.get(&from_cursor).await.expect(200)).filter(|page| page["events"][15].is_object());
    let page = eventually("the large events", page).await;
    assert_eq!(each(&page["events"], "id"), sorted(each(&batch["results"], "id"))[..16]);
    assert_eq!((&page["worked"], &page["events"][0]["body"]["status"]), (&json!(true), &json!("paid")));

    assert!(other.api.get(&from_cursor).await.expect(400)["errors"]["cursor"].is_array());
    assert!(
        merchant.api.get(&format!("{FEED}?cursor={}", &cursor[1..])).await.expect(400)["errors"]["cursor"].is_array()
    );
    assert!(merchant.api.get(&format!("{FEED}?since=2h")).await.expect(400)["errors"]["since"].is_array());
}

#[tokio::test]
async fn a_cursor_outlives_a_dump_and_restore() {
    let old = Node::with(&[NEVER_SENDS]).await;
    let (merchant, mut reader) = (old.merchant().await, Reader::default());
    use_up_transaction_ids(&old.db).await;
    let mut events = vec![publish(&old, merchant.account_id).await];
    reader.assert_reads(&merchant.api, &events).await;
    events.push(publish(&old, merchant.account_id).await);
    let dump = postgres_program("pg_dump").args(["--clean", "--if-exists", &old.db.url]).run().await.success();

    // The second time, the reader comes from a server that was restored from the same dump and got further.
    for first_time in [true, false] {
        let mut db = Database::on_own_server(&[]).await;
        postgres_program("psql").args(["-v", "ON_ERROR_STOP=1", &db.url]).stdin(dump.clone()).run().await.success();
        db.tokens = old.db.tokens.clone();
        if first_time {
            use_up_transaction_ids(&db).await;
        }
        let new = db.node(&[NEVER_SENDS]).await;
        events.push(publish(&new, merchant.account_id).await);
        reader.assert_reads(&key_on(&new, &merchant), &events).await;

        let _worker = db.node(&[("PIXHOOK_ROLE", "worker")]).await;
        db.wait_for_count("cluster WHERE feed_epoch = 1", 1).await;
        events.push(publish(&new, merchant.account_id).await);
        reader.assert_reads(&key_on(&new, &merchant), &events).await;
    }
}

#[tokio::test]
async fn a_cursor_outlives_a_failover_that_lost_commits() {
    use std::os::unix::fs::MetadataExt;

    let db = Database::on_own_server(&[]).await;
    let old = db.node(&[NEVER_SENDS]).await;
    let (merchant, mut reader) = (old.merchant().await, Reader::default());
    let mut events = vec![publish(&old, merchant.account_id).await];

    let directory = tempfile::tempdir_in("/tmp").unwrap();
    let copy = directory.path().join("postgres");
    let backup = postgres_program("pg_basebackup").args(["--checkpoint=fast", "--no-sync", "-d", &db.url, "-D"]);
    backup.args([&copy]).run().await.success();
    // Recovery ends where the copy's log does, on a new timeline, as a promotion would.
    std::fs::write(copy.join("recovery.signal"), "").unwrap();
    let owner = std::fs::metadata(db.server().data_dir().join("postgres")).unwrap().uid().to_string();
    Program::new("chown").args(["-R", &owner]).args([directory.path()]).run().await.success();

    use_up_transaction_ids(&db).await;
    events.push(publish(&old, merchant.account_id).await);
    reader.assert_reads(&merchant.api, &events).await;

    let promoted = Postgres::open_with(directory.path(), &["restore_command=false", "hot_standby=off", "fsync=off"]);
    let promoted = promoted.await.unwrap();
    until("recovery to end", async || sqlx::ConnectOptions::connect(&promoted.options()).await.is_ok()).await;
    let mut new = db.node(&[NEVER_SENDS, ("DATABASE_URL", &promoted.url_of(db.name()))]).await;
    events.push(publish(&new, merchant.account_id).await);
    reader.assert_reads(&key_on(&new, &merchant), &events).await;
    new.stop().await;
    promoted.close().await;
}
