//! The feed gives each event exactly once, whatever happens to the database.

use std::os::unix::fs::MetadataExt;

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
    let id = id_at("now()");
    let insert = sqlx::AssertSqlSafe(format!(
        "INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, payload)
         SELECT {id}, $1, epoch_start | pg_current_xact_id()::text::bigint, now(), 'pix.charge.paid', '{{}}'
         FROM feed RETURNING id::text"
    ));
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
        events.push(publish(&new, merchant.account_id).await);
        reader.assert_reads(&key_on(&new, &merchant), &events).await;
    }
}

/// A copy of a server's files, from which another server can start.
struct Backup(tempfile::TempDir);

impl Backup {
    async fn of(db: &Database) -> Self {
        let directory = tempfile::tempdir_in("/tmp").unwrap();
        let backup = postgres_program("pg_basebackup").args(["--checkpoint=fast", "--no-sync", "-d", &db.url, "-D"]);
        backup.args([directory.path().join("postgres")]).run().await.success();
        let owner = std::fs::metadata(db.server().data_dir().join("postgres")).unwrap().uid().to_string();
        Program::new("chown").args(["-R", &owner]).args([directory.path()]).run().await.success();
        Self(directory)
    }

    async fn start(&self, settings: &[&str]) -> Postgres {
        let server = Postgres::open_with(self.0.path(), &[settings, &["fsync=off"]].concat()).await.unwrap();
        until("recovery to end", async || sqlx::ConnectOptions::connect(&server.options()).await.is_ok()).await;
        server
    }

    /// Starts a server and a node on these files, publishes `count` events, lets the reader catch up, and stops both.
    async fn serve(&self, settings: &[&str], story: &mut Story, count: usize) {
        let server = self.start(settings).await;
        let mut node = story.node.db.node(&[NEVER_SENDS, ("DATABASE_URL", &server.url_of(story.node.db.name()))]).await;
        for _ in 0..count {
            story.events.push(publish(&node, story.merchant.account_id).await);
        }
        story.reader.assert_reads(&key_on(&node, &story.merchant), &story.events).await;
        node.stop().await;
        server.close().await;
    }
}

/// One merchant on a server of its own, with the events that its reader should have had so far.
struct Story {
    node: Node,
    merchant: Merchant,
    reader: Reader,
    events: Vec<String>,
}

impl Story {
    async fn begin() -> Self {
        let node = Database::on_own_server(&[]).await.node(&[NEVER_SENDS]).await;
        let mut story = Self { merchant: node.merchant().await, node, reader: Reader::default(), events: vec![] };
        story.publish_and_read(1).await;
        story
    }

    async fn publish_and_read(&mut self, count: usize) {
        for _ in 0..count {
            self.events.push(publish(&self.node, self.merchant.account_id).await);
        }
        self.reader.assert_reads(&self.merchant.api, &self.events).await;
    }
}

#[tokio::test]
async fn a_cursor_outlives_a_failover_that_lost_commits() {
    let mut story = Story::begin().await;
    let backup = Backup::of(&story.node.db).await;
    // Recovery ends where the copy's log does, on a new timeline, as a promotion or a restore to a point in time would.
    std::fs::write(backup.0.path().join("postgres/recovery.signal"), "").unwrap();
    use_up_transaction_ids(&story.node.db).await;
    story.publish_and_read(1).await;
    backup.serve(&["restore_command=false", "hot_standby=off"], &mut story, 1).await;
}

#[tokio::test]
async fn a_cursor_outlives_two_restores_of_the_same_files_and_restarts() {
    let mut story = Story::begin().await;
    let (first, second) = (Backup::of(&story.node.db).await, Backup::of(&story.node.db).await);
    story.publish_and_read(4).await;

    // The restored server gives the lost events' transaction ids out again, and goes past them.
    first.serve(&[], &mut story, 12).await;
    second.serve(&[], &mut story, 15).await;
    for published_after_the_restart in [0, 2] {
        second.serve(&[], &mut story, published_after_the_restart).await;
    }
}

#[tokio::test]
async fn a_later_backup_brings_the_events_that_an_earlier_one_lacked() {
    let mut story = Story::begin().await;
    let earlier = Backup::of(&story.node.db).await;
    let only_in_the_later = publish(&story.node, story.merchant.account_id).await;
    let later = Backup::of(&story.node.db).await;

    earlier.serve(&[], &mut story, 2).await;
    story.events.push(only_in_the_later);
    later.serve(&[], &mut story, 2).await;
}

#[tokio::test]
async fn a_cursor_gets_410_where_no_place_is_sure() {
    let mut story = Story::begin().await;
    let backup = Backup::of(&story.node.db).await;
    story.publish_and_read(1).await;
    let path = format!("{FEED}?cursor={}", story.reader.cursor.clone().unwrap());

    // A snapshot of a running machine loses events without a new start of the server.
    story.node.db.execute(&format!("DELETE FROM events WHERE id = '{}'", story.events[1])).await;
    publish(&story.node, story.merchant.account_id).await;
    assert!(text(&story.merchant.api.get(&path).await.expect(410)["detail"]).contains("restored"));

    // The reader has passed through two epochs that this server never had.
    for _ in 0..2 {
        backup.serve(&[], &mut story, 1).await;
    }
    story.merchant.api.get(&format!("{FEED}?cursor={}", story.reader.cursor.unwrap())).await.expect(410);
}

#[tokio::test]
async fn the_lag_behind_another_databases_transaction_is_shown() {
    let Story { node, merchant, mut reader, mut events } = Story::begin().await;
    let quiet = node.merchant().await;
    let lags = async || {
        let metrics = node.viewer().get("/metrics").await.text;
        let metric = metrics.lines().find_map(|line| line.strip_prefix("pixhook_feed_lag_seconds "));
        let overview = node.viewer().get("/api/admin/overview").await.expect(200);
        let page = merchant.api.get(FEED).await.expect(200);
        [metric.unwrap().parse().ok(), overview["feed_lag_seconds"].as_f64(), page["lag_seconds"].as_f64()]
    };
    until("no lag", async || lags().await == [Some(0.0); 3]).await;

    let mut neighbour = sqlx::ConnectOptions::connect(&node.db.server().options()).await.unwrap();
    sqlx::raw_sql("BEGIN; CREATE TABLE unrelated ()").execute(&mut neighbour).await.unwrap();
    events.push(publish(&node, merchant.account_id).await);
    events.push(publish(&node, merchant.account_id).await);
    // Only the first withheld event's age is the lag.
    let age =
        |id: &str, age: &str| format!("UPDATE events SET inserted_at = now() - interval '{age}' WHERE id = '{id}'");
    node.db.execute(&age(&events[0], "5 hours")).await;
    node.db.execute(&age(&events[1], "1 hour")).await;

    assert!(!reader.read(&merchant.api).await);
    for lag in lags().await {
        assert!((3_600.0..4_000.0).contains(&lag.unwrap()), "{lag:?}");
    }
    assert_eq!(quiet.api.get(FEED).await.expect(200)["lag_seconds"], 0.0);
    assert!(node.db.pixhook(&["status"]).run().await.success().contains("BEHIND by 1h"));

    sqlx::raw_sql("COMMIT").execute(&mut neighbour).await.unwrap();
    reader.assert_reads(&merchant.api, &events).await;
    assert_eq!(lags().await, [Some(0.0); 3]);
    assert!(node.db.pixhook(&["status"]).run().await.success().contains("up to date"));
}

#[tokio::test]
async fn a_standby_gives_no_horizon() {
    // Its own start time would make it call the primary's unfinished transactions final.
    let db = Database::on_own_server(&[]).await;
    let backup = Backup::of(&db).await;
    std::fs::write(backup.0.path().join("postgres/standby.signal"), "").unwrap();
    let standby = backup.start(&["max_connections=1000"]).await;
    let read = postgres_program("psql").args(["-c", "SELECT epoch_start FROM feed", &standby.url_of(db.name())]);
    assert!(read.run().await.failure().contains("cannot be used on a standby"));
    standby.close().await;
}
