//! What a bulk replay counts, how it lists a large number of matches, and how many may run.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::*;

const REPLAYS: &str = "/api/external/replays";
const ADMIN_REPLAYS: &str = "/api/admin/replays";

fn counts(reply: &Value) -> Value {
    json!([reply["matched"], reply["retrying"], reply["cancelled"], reply["lower_bound"]])
}

fn members(reply: &Value) -> Vec<&String> {
    reply.as_object().unwrap().keys().collect()
}

#[tokio::test]
async fn a_dry_run_and_a_real_one_count_what_is_sent_and_what_is_left_out() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    let (kept, deleted) = (merchant.webhook(NOWHERE).await, merchant.webhook(NOWHERE).await);
    seed(&node.db, &kept, 0..7, "failed", "'attempts_exhausted'").await;
    seed(&node.db, &kept, 10..15, "pending", "NULL").await;
    seed(&node.db, &kept, 20..23, "failed", "'cancelled'").await;
    seed(&node.db, &kept, 30..32, "delivered", "NULL").await;
    seed(&node.db, &deleted, 40..44, "failed", "'attempts_exhausted'").await;
    merchant.api.delete(&format!("/api/external/webhooks/{}", deleted.id)).await.expect(200);

    for (api, path, mut filter, expected) in [
        (&merchant.api, REPLAYS, json!({"all": true}), json!([7, 5, 3, false])),
        (&merchant.api, REPLAYS, json!({"status": "failed,pending"}), json!([12, 0, 3, false])),
        (&merchant.api, REPLAYS, json!({"reason": "cancelled"}), json!([0, 0, 3, false])),
        (&node.admin(), ADMIN_REPLAYS, json!({"status": "failed"}), json!([7, 5, 3, false])),
        (&node.admin(), ADMIN_REPLAYS, json!({"reason": "attempts_exhausted"}), json!([7, 0, 0, false])),
        (&node.admin(), ADMIN_REPLAYS, json!({"reason": "cancelled"}), json!([3, 0, 0, false])),
    ] {
        let real = api.post(path, filter.clone()).await.expect(202);
        filter["dry_run"] = json!(true);
        let dry = api.post(path, filter.clone()).await.expect(200);
        assert_eq!((counts(&real), counts(&dry)), (expected.clone(), expected.clone()), "{filter}");
        assert_eq!(members(&dry), members(&real));
        assert_eq!(counts(&api.get(&format!("{path}/{}", text(&real["id"]))).await.expect(200)), expected);
    }
}

#[tokio::test]
async fn a_large_replay_is_listed_in_the_background_without_what_came_to_match_later() {
    let api = Node::with(&[NEVER_SENDS]).await;
    let merchant = api.merchant().await;
    let (paused, other) = (merchant.webhook(NOWHERE).await, merchant.webhook(NOWHERE).await);
    api.admin().post("/api/admin/pause", json!({})).await.expect(200);
    seed(&api.db, &paused, 0..11_000, "failed", "'attempts_exhausted'").await;
    seed(&api.db, &other, 11_000..11_010, "failed", "'attempts_exhausted'").await;
    seed(&api.db, &other, 11_010..11_011, "pending", "NULL").await;
    seed(&api.db, &other, 11_011..11_012, "delivered", "NULL").await;

    let replay = merchant.api.post(REPLAYS, json!({"all": true})).await.expect(202);
    assert_eq!(counts(&replay), json!([11_010, 1, 0, false]));
    assert_eq!(api.db.count("replay_items").await, 5_000);
    let with_pending = json!({"status": "failed,pending"});
    let with_pending = merchant.api.post(REPLAYS, with_pending).await.expect(202);

    // One fails and one is queued too late to match, and one that matched gets through.
    let (too_late, queued_late, got_through) = (seeded_id(11_010), seeded_id(11_011), seeded_id(11_000));
    merchant.api.post(&format!("/api/external/deliveries/{queued_late}/replay"), json!({})).await.expect(202);
    let finish = "UPDATE webhook_deliveries SET finished_at = now(), (status, reason) =";
    let changes = format!(
        "DELETE FROM delivery_queue WHERE delivery_id = '{too_late}';
         {finish} ('failed', 'attempts_exhausted') WHERE id = '{too_late}';
         {finish} ('delivered', NULL) WHERE id = '{got_through}'"
    );
    api.db.execute(&changes).await;

    let worker = [("PIXHOOK_ROLE", "worker"), ("PIXHOOK_RETENTION", "99years")];
    let workers = tokio::join!(api.db.node(&worker), api.db.node(&worker));
    api.db.wait_for_count("jobs WHERE resume_after IS NOT NULL", 0).await;
    let listed = async |replay: &Value| {
        api.db
            .value::<i64>(&format!("SELECT (counts->'listed')::bigint FROM jobs WHERE id = '{}'", text(&replay["id"])))
            .await
    };
    // The second job takes the one that was pending when it was made, and not the one that was delivered then.
    assert_eq!((listed(&replay).await, listed(&with_pending).await), (11_009, 11_010));

    // A webhook that takes nothing does not keep the job from another's matches.
    api.db.wait_for_count(&format!("delivery_queue WHERE bulk AND webhook_id = '{}'", other.id), 10).await;
    let unaccounted = "jobs WHERE (counts->'matched')::int - (counts->'replayed')::int - (counts->'skipped')::int
         <> (SELECT count(*) FROM replay_items WHERE replay_id = id)";
    assert_eq!(api.db.count(unaccounted).await, 0);

    drop(workers);
    for job in [&replay, &with_pending] {
        merchant.api.delete(&format!("{REPLAYS}/{}", text(&job["id"]))).await.expect(200);
    }
    assert!(api.db.count("replay_items").await > 0, "a stop removed all its items in one transaction");
    let _worker = api.db.node(&worker).await;
    api.db.wait_for_count("replay_items", 0).await;
}

#[tokio::test]
async fn of_32_replays_started_at_once_on_two_nodes_five_run() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let second = node.db.node(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    seed(&node.db, &merchant.webhook(NOWHERE).await, 0..300, "failed", "'attempts_exhausted'").await;

    let apis = [merchant.api.clone(), second.anonymous().with_key(&merchant.client_id, &merchant.client_secret)];
    let start = |n: usize| apis[n % 2].post(REPLAYS, json!({"all": true})).header("Idempotency-Key", n.to_string());
    let replies = join_all((0..32).map(|n| start(n).into_future())).await;
    let answered = |status| replies.iter().filter(|reply| reply.status == status).count();
    assert_eq!((answered(202), answered(409)), (5, 27));
    assert_eq!(node.db.count("jobs WHERE kind = 'replay'").await, 5);
}

#[tokio::test]
async fn one_accounts_stuck_requests_take_only_its_share_of_the_connections() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let (greedy, other) = (node.merchant().await, node.merchant().await);
    let mut lock = node.db.pool.begin().await.unwrap();
    sqlx::raw_sql("LOCK TABLE webhook_deliveries").execute(&mut *lock).await.unwrap();

    let dry_run = || greedy.api.post(REPLAYS, json!({"all": true, "dry_run": true})).into_future();
    let stuck = tokio::spawn(join_all((0..32).map(|_| dry_run())));
    let waiting = "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    until("the dry runs to wait", async || node.db.count(waiting).await >= 2).await;
    for _ in 0..5 {
        other.api.get("/api/external/webhooks").await.expect(200);
        node.anonymous().get("/readyz").await.expect(200);
        assert!(node.db.count(waiting).await <= 2);
    }

    lock.rollback().await.unwrap();
    let replies = stuck.await.unwrap();
    // Those at the head may have given up on the lock. The others waited in memory.
    assert!(replies.iter().filter(|reply| reply.status == 200).count() >= 16);
}
