//! A database that is out of reach, silent, restarting or held back.

use std::time::Duration;

use rustix::process::{Pid, kill_process};

use super::load::{Load, assert_all_arrive};
use super::{results, subscriber};
use crate::support::*;

/// Breaks the link while an attempt is in flight, lets its lease run out, and mends the link.
async fn survives(outage: fn(&Proxy)) {
    let db = Database::new().await;
    let link = db.proxy().await;
    let node = db.node(&[("DATABASE_URL", &link.url)]).await;
    let (account_id, receiver) = subscriber(&node, Answer::Status(200)).await;
    receiver.script([Answer::Hold]);
    let in_flight = node.publish(account_id).await;
    receiver.wait_for(1).await;

    outage(&link);
    receiver.release(200);
    let mut event = paid_event(account_id);
    event["idempotency_key"] = "sent-during-the-outage".into();
    let publish = || node.publisher().post("/api/internal/events", event.clone()).into_future();
    let get = |path| node.admin().get(path).into_future();
    let (published, listed, ready, alive) =
        tokio::join!(publish(), get("/api/admin/accounts"), get("/readyz"), get("/healthz"));
    assert_eq!([published.status, listed.status, ready.status, alive.status], [503, 503, 503, 200]);
    assert!(published.header("retry-after").is_some());
    node.process.wait_for_output("the database failed to").await;
    assert_eq!(db.count("delivery_attempts").await, 0);

    db.execute(&format!("UPDATE delivery_queue SET due_at = now() WHERE delivery_id = '{in_flight}'")).await;
    link.restore();
    let accepted = eventually("a publish", async || Some(publish().await).filter(|reply| reply.status != 503)).await;
    let acknowledged = [in_flight, text(&accepted.json["deliveries"][0]["id"])];
    assert_eq!(assert_all_arrive(&db, &receiver, &acknowledged).await, 0);
    assert_eq!(db.count("events").await, 2);
    assert_eq!(results(&node.delivery(&acknowledged[0]).await), ["success"]);
    get("/readyz").await.expect(200);
}

#[tokio::test]
async fn a_cut_link_gives_503_and_known_outcomes_are_written_afterwards() {
    survives(Proxy::cut).await;
}

#[tokio::test]
async fn a_silent_link_gives_503_and_known_outcomes_are_written_afterwards() {
    survives(Proxy::freeze).await;
}

#[tokio::test]
async fn metrics_answer_in_an_outage_to_a_token_that_was_good_when_last_seen() {
    for outage in [Proxy::cut, Proxy::freeze] {
        let db = Database::new().await;
        let link = db.proxy().await;
        let node = db.node(&[("DATABASE_URL", &link.url)]).await;
        node.viewer().get("/metrics").await.expect(200);
        node.admin().get("/metrics").await.expect(200);
        db.execute("UPDATE tokens SET revoked_at = now() WHERE role = 'admin'").await;
        node.admin().get("/metrics").await.expect(401);

        outage(&link);
        let scrape = |api: Api| api.get("/metrics").into_future();
        let (seen, revoked, unseen) =
            tokio::join!(scrape(node.viewer()), scrape(node.admin()), scrape(node.publisher()));
        assert_eq!([seen.status, revoked.status, unseen.status], [200, 503, 503]);
        assert!(seen.text.contains("pixhook_deliveries_pending NaN") && seen.text.contains("pixhook_build_info"));

        node.publisher().post("/api/internal/events", paid_event(1)).await.expect(503);
        let scraped = scrape(node.viewer()).await.text;
        assert!(scraped.contains(r#"pixhook_publishes_refused_total{cause="database"} 1"#), "{scraped}");
        assert!(scraped.contains("pixhook_paused NaN"), "the alert for an outage reads this");
    }
}

#[tokio::test]
async fn sigterm_ends_a_node_whose_database_is_silent() {
    let db = Database::new().await;
    let link = db.proxy().await;
    let mut node = db.node(&[("DATABASE_URL", &link.url), ("PIXHOOK_SHUTDOWN_GRACE", "100ms")]).await;
    let (account_id, receiver) = subscriber(&node, Answer::Hold).await;
    node.publish(account_id).await;
    receiver.wait_for(1).await;

    link.freeze();
    node.stop().await;
    assert!(node.logs().contains("their deliveries will be sent again"));
    assert_eq!(db.count("delivery_queue").await, 1);
}

#[tokio::test]
async fn a_crash_of_postgresql_under_load_loses_nothing() {
    let db = Database::on_own_server(&[]).await;
    let node = db.node(&[("PIXHOOK_OWEM_TIMEOUT", "3s"), ("PIXHOOK_OWEM_RETRY_DELAYS", "1s,1s,1s")]).await;
    let (account_id, receiver) = subscriber(&node, Answer::Slow(Duration::from_millis(20), 200)).await;
    let mut load = Load::start(&node, account_id);
    load.wait_for_more(30).await;

    // When one of its processes is killed, PostgreSQL ends them all and recovers from its log.
    let checkpointer = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'";
    kill_process(Pid::from_raw(db.value(checkpointer).await).unwrap(), Signal::KILL).unwrap();
    let log = db.server().data_dir().join("postgres.log");
    until("the recovery", async || std::fs::read_to_string(&log).unwrap().contains("redo done")).await;

    load.wait_for_more(30).await;
    assert_all_arrive(&db, &receiver, &load.stop().await).await;
}

#[tokio::test]
async fn delivery_goes_on_while_a_backup_holds_an_old_snapshot() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "10ms")]).await;
    let (account_id, receiver) = subscriber(&node, Answer::Status(200)).await;
    let as_pg_dump_does = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
        LOCK events, webhook_deliveries, delivery_queue, delivery_attempts IN ACCESS SHARE MODE; SELECT FROM events";
    let mut backup = node.db.pool.begin_with(as_pg_dump_does).await.unwrap();

    receiver.script([Answer::Status(500)]);
    let mut load = Load::start(&node, account_id);
    load.wait_for_more(60).await;
    assert_eq!(assert_all_arrive(&node.db, &receiver, &load.stop().await).await, 1);

    let seen: i64 = sqlx::query_scalar("SELECT count(*) FROM events").fetch_one(&mut *backup).await.unwrap();
    assert_eq!(seen, 0, "the snapshot is from before the load");
}
