//! Whatever fails, each event is in the database or in the archive, and in the archive once.

use super::*;

pub const REFUSED: &str = "refused by the test";

/// Makes the archiver fail at each change of its open file that meets `condition`.
pub async fn refuse(db: &Database, change: &str, condition: &str) {
    db.execute(&format!(
        "CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE '{REFUSED}'; END $$;
         CREATE OR REPLACE TRIGGER refuse BEFORE {change} ON archive_open_file
         FOR EACH ROW WHEN ({condition}) EXECUTE FUNCTION refuse()"
    ))
    .await;
}

pub async fn allow(db: &Database) {
    db.execute("DROP TRIGGER refuse ON archive_open_file").await;
}

/// Sends the deliveries before any node archives, so that one file takes them all.
async fn deliver(shop: &Shop, count: usize) -> Vec<String> {
    let ids = shop.publish(count).await;
    let mut sender = shop.db.node(&[]).await;
    shop.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", count as i64).await;
    sender.stop().await;
    ids
}

#[tokio::test]
async fn each_step_is_resumed_after_a_kill_and_a_late_change_is_not_lost() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    let ids = deliver(&shop, 1_100).await;
    let kill_at_refusal = async || {
        let mut node = folder.worker(&shop.db).await;
        node.process.wait_for_output(REFUSED).await;
        node.kill().await;
    };

    // The file is written, and no event is removed.
    refuse(&shop.db, "UPDATE OF after_id", "true").await;
    kill_at_refusal().await;
    folder.assert_holds_once(&ids).await;
    assert_eq!(shop.db.count("events").await, 1_100);

    let (replayed, retracted) = (&ids[3], &ids[1_050]);
    shop.api.admin().post(&format!("/api/admin/deliveries/{replayed}/replay"), json!({})).await.expect(202);
    let retraction = json!({"event_id": shop.api.delivery(retracted).await["event_id"], "retract": true});
    shop.api.admin().post("/api/admin/cancellations", retraction).await.expect(200);

    // Some are removed.
    refuse(&shop.db, "UPDATE OF after_id", "OLD.kept <> '{}'").await;
    kill_at_refusal().await;
    assert_eq!(shop.db.count("events").await, 601);

    // All are removed but the two that changed, which have left the file. It is still open.
    refuse(&shop.db, "DELETE", "true").await;
    kill_at_refusal().await;
    assert_eq!(shop.db.count("events").await, 2);
    assert_eq!(folder.duckdb("SELECT count(*) AS events FROM archive").await[0]["events"], 1_098);

    allow(&shop.db).await;
    let _nodes = tokio::join!(folder.worker(&shop.db), folder.worker(&shop.db));
    shop.wait_until_archived().await;
    folder.assert_holds_once(&ids).await;
    let found = async |id| folder.find(&["--delivery", id, "--json"]).await.json()[0].take();
    assert_eq!(found(replayed).await["deliveries"][0]["attempt_count"], 2);
    assert_eq!(found(retracted).await["retracted"], true);
}

#[tokio::test]
async fn a_node_that_froze_while_it_read_a_files_events_changes_nothing_when_it_wakes() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    let mut ids = deliver(&shop, 20).await;

    let lock = shop.db.pool.begin_with("BEGIN; LOCK delivery_attempts").await.unwrap();
    let frozen = folder.worker(&shop.db).await;
    shop.db.wait_for_count("archive_open_file", 1).await;
    let waiting = "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    until("the read to wait", async || shop.db.count(waiting).await > 0).await;
    frozen.process.signal(Signal::STOP);
    lock.rollback().await.unwrap();

    let mut other = folder.worker(&shop.db).await;
    shop.wait_until_archived().await;
    other.stop().await;
    frozen.process.signal(Signal::CONT);
    ids.extend(shop.publish(5).await);
    shop.wait_until_archived().await;
    folder.assert_holds_once(&ids).await;
}

#[tokio::test]
async fn a_store_that_takes_no_writes_stops_removal_but_neither_sending_nor_replays() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    let node = folder.worker(&shop.db).await;
    shop.db.wait_for_count("archive WHERE id IS NOT NULL", 1).await;
    let staging = folder.path().join("staging");
    std::fs::remove_dir(&staging).unwrap();
    std::fs::write(&staging, "").unwrap();

    let mut ids = shop.publish(10).await;
    node.process.wait_for_output("cannot use the archive's store").await;
    shop.api.admin().post(&format!("/api/admin/deliveries/{}/replay", ids[0]), json!({})).await.expect(202);
    ids.extend(shop.publish(10).await);
    shop.receiver.wait_for(21).await;
    assert_eq!(shop.db.count("events").await, 20);

    std::fs::remove_file(&staging).unwrap();
    shop.wait_until_archived().await;
    folder.assert_holds_once(&ids).await;
}

#[tokio::test]
async fn a_restored_database_archives_its_events_again_and_a_search_shows_each_once() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    let ids = deliver(&shop, 3).await;
    shop.db.execute("CREATE TABLE saved_events AS TABLE events; CREATE TABLE saved AS TABLE webhook_deliveries").await;
    let _node = folder.worker(&shop.db).await;
    shop.wait_until_archived().await;

    shop.db.execute("INSERT INTO events TABLE saved_events; INSERT INTO webhook_deliveries TABLE saved").await;
    shop.wait_until_archived().await;
    folder.assert_holds_once(&[&ids[..], &ids[..]].concat()).await;
    assert_eq!(folder.find(&["--delivery", &ids[0], "--json"]).await.json().as_array().unwrap().len(), 1);
}
