//! Every kind of job outlives its node, and one that withdraws deliveries lets none of them out meanwhile.

use serde_json::{Value, json};

use super::*;

const CANCELLATIONS: &str = "/api/admin/cancellations";
const REPLAYS: &str = "/api/admin/replays";
const KEEPS_ALL: (&str, &str) = ("PIXHOOK_RETENTION", "off");

/// Keeps every job from taking a step, as if each had been leased by a node that then died.
pub(super) const STALL_JOBS: &str = "ALTER TABLE jobs ALTER due_at SET DEFAULT now() + interval '1 hour'";
pub(super) const FREE_JOBS: &str = "UPDATE jobs SET due_at = now()";

/// Starts a command that makes a job, and kills it once the job is stored.
pub(super) async fn start_and_abandon(db: &Database, line: &str) -> String {
    let before = db.count("jobs").await;
    let mut process = db.pixhook(&line.split(' ').collect::<Vec<_>>()).spawn();
    db.wait_for_count("jobs", before + 1).await;
    process.end(Signal::KILL).await;
    db.value("SELECT max(id::text) FROM jobs").await
}

#[tokio::test]
async fn a_retraction_whose_node_is_killed_midway_sends_nothing_and_ends_by_itself() {
    // The lock below would stall the feeds of the other tests on a shared server.
    let db = Database::on_own_server(&[]).await;
    let (mut node, receiver) = (db.node(&[KEEPS_ALL]).await, Receiver::start().await);
    let (merchant, bystander) = (node.merchant().await, node.merchant().await);
    command(&db, "pause").await;
    seed(&db, &merchant.webhook(&receiver.url()).await, 0..12_000, "pending", "NULL").await;
    seed(&db, &bystander.webhook(&receiver.url()).await, 12_000..12_005, "pending", "NULL").await;

    let lock = format!("BEGIN; SELECT FROM delivery_queue WHERE delivery_id = '{}' FOR UPDATE", seeded_id(5_500));
    let blocker = db.pool.begin_with(sqlx::AssertSqlSafe(lock)).await.unwrap();
    let request = node.admin().post(CANCELLATIONS, json!({"account_id": merchant.account_id, "retract": true}));
    let killing = async {
        db.wait_for_count("withdrawn_events", 5_000).await;
        node.kill().await;
    };
    assert!(tokio::join!(request.try_send(), killing).0.is_err());
    blocker.rollback().await.unwrap();

    command(&db, "resume").await;
    let _node = db.node(&[]).await;
    db.wait_for_count("delivery_queue", 0).await;
    let job = command(&db, &format!("job show {} --wait", db.value::<String>("SELECT id::text FROM jobs").await)).await;
    assert_eq!(json!([job["state"], job["retracted"], job["cancelled"]]), json!(["done", 12_000, 12_000]));
    assert_eq!(delivery_ids(&receiver.requests()), (12_000..12_005).map(seeded_id).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_job_withholds_just_what_its_filter_matches_until_it_is_stopped() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let (db, merchant) = (&node.db, node.merchant().await);
    let webhook = merchant.webhook(&receiver.url()).await;
    db.execute(STALL_JOBS).await;
    command(db, "pause").await;
    let mut published = vec![];
    for name in ["end_to_end_id", "external_id", "transactionId", "txid"] {
        let mut event = paid_event(merchant.account_id);
        event["payload"][name] = json!("p1");
        published.push(node.delivery(&node.publish_event(event).await[0]).await);
    }
    let [first, second, third, fourth] = [0, 1, 2, 3].map(|n| text(&published[n]["id"]));
    let (event, time) = (text(&published[1]["event_id"]), text(&published[2]["inserted_at"]));
    let withheld =
        "SELECT coalesce(array_agg(delivery_id::text), '{}') FROM delivery_queue WHERE is_withheld(delivery_id)";
    for (flags, expected) in [
        ("--end-to-end-id p1".to_owned(), vec![&first]),
        ("--external-id p1 --retract".to_owned(), vec![&second]),
        ("--transaction-id p1".to_owned(), vec![&third, &fourth]),
        (format!("--event {event} --event-type pix.charge.paid"), vec![&second]),
        (format!("--webhook {} --since {time}", webhook.id), vec![&third, &fourth]),
        (format!("--account {} --until {time}", merchant.account_id), vec![&first, &second]),
    ] {
        let id = start_and_abandon(db, &format!("cancel --yes {flags}")).await;
        assert_eq!(sorted(db.value(withheld).await).iter().collect::<Vec<_>>(), expected, "{flags}");
        assert_eq!(command(db, &format!("job stop {id}")).await["state"], "cancelled");
    }

    let id = start_and_abandon(db, "cancel --yes --transaction-id p1").await;
    command(db, "resume").await;
    let later = node.publish(merchant.account_id).await;
    db.wait_for_count("delivery_queue", 2).await;
    assert_eq!(delivery_ids(&receiver.requests()), [first, second, later]);
    command(db, &format!("job stop {id}")).await;
    receiver.wait_for(5).await;
    assert_eq!(audit(&node, "cancellation.stop").await.len(), 7);
}

#[tokio::test]
async fn ending_the_first_of_an_ordering_key_releases_none_that_the_same_job_is_to_end() {
    for line in [
        "cancel --account ACCOUNT",
        "cancel --retract --account ACCOUNT",
        "erase --now --account ACCOUNT",
        "erase --now --containing 52998224725",
    ] {
        let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await;
        let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Status(500)).await);
        merchant.webhook_with(&receiver.url(), json!({"ordered": true})).await;
        merchant.webhook_with(NOWHERE, json!({"is_active": false, "events": ["pix.charge.created"]})).await;
        let event = |event_type: &str, key: usize| {
            let payload = json!({"external_id": key.to_string(), "cpf": "52998224725"});
            json!({"account_id": merchant.account_id, "event_type": event_type, "payload": payload})
        };
        let one_step: Vec<Value> = (0..10).map(|key| event("pix.charge.paid", key)).collect();
        node.publish_batch(&one_step).await;
        node.db.wait_for_count("delivery_attempts", 10).await;
        node.publish_many(event("pix.charge.created", 99), 5_500).await;
        node.publish_batch(&one_step).await;
        node.db.wait_for_count("delivery_queue WHERE blocked", 10).await;
        receiver.answer(Answer::Status(200));

        let line = line.replace("ACCOUNT", &merchant.account_id.to_string());
        assert_eq!(command(&node.db, &format!("{line} --yes")).await["state"], "done");
        assert_eq!((node.db.count("delivery_queue").await, receiver.requests().len()), (0, 10), "{line}");
    }
}

#[tokio::test]
async fn a_retracted_event_is_sent_only_by_its_id_and_with_consent() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let (db, merchant) = (&node.db, node.merchant().await);
    merchant.webhook(&receiver.url()).await;
    command(db, "pause").await;
    let ids = node.publish_many(paid_event(merchant.account_id), 5).await;
    command(db, "cancel --retract --all --yes").await;
    command(db, "resume").await;

    let bulk = node.admin().post(REPLAYS, json!({"reason": "cancelled"})).await.expect(202);
    assert_eq!(json!([bulk["matched"], bulk["cancelled"]]), json!([0, 5]));
    let listed =
        db.pixhook(&["replay", "--file", "ids", "--yes", "--json"]).file("ids", ids.join("\n")).run().await.json();
    assert_eq!(json!([listed["replayed"], listed["retracted"]]), json!([[], ids]));
    assert!(db.pixhook(&["replay", &ids[0]]).run().await.failure().contains("--send-retracted"));
    assert!(db.pixhook(&["replay", &ids[0], &ids[1], "--send-retracted"]).run().await.failure().contains("one id"));
    let path = format!("deliveries/{}/replay", ids[0]);
    assert!(
        text(&node.admin().post(&format!("/api/admin/{path}"), json!({})).await.expect(409)["detail"])
            .contains("retracted")
    );
    merchant.api.post(&format!("/api/external/{path}"), json!({"send_retracted": true})).await.expect(409);
    assert_eq!(db.count("webhook_deliveries WHERE manual_replay").await, 0);

    node.admin().post(&format!("/api/admin/{path}"), json!({"send_retracted": true})).await.expect(202);
    command(db, &format!("replay {} --send-retracted", ids[1])).await;
    assert_eq!(delivery_ids(&receiver.wait_for(2).await), ids[..2]);
}

#[tokio::test]
async fn a_retraction_counts_and_lists_all_that_has_arrived() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let (db, merchant) = (&node.db, node.merchant().await);
    merchant.webhook(&receiver.url()).await;
    let replayed = node.publish(merchant.account_id).await;
    node.wait_for_status(&replayed, "delivered").await;
    receiver.answer(Answer::Hold);
    let in_flight = node.publish(merchant.account_id).await;
    receiver.wait_for(2).await;
    command(db, "pause").await;
    command(db, &format!("replay {replayed}")).await;
    node.publish(merchant.account_id).await;

    let cancelled = node.admin().post(CANCELLATIONS, json!({"all": true})).await.expect(200);
    assert_eq!(json!([cancelled["cancelled"], cancelled["in_flight"]]), json!([3, 1]));
    receiver.release(200);
    node.wait_for_status(&in_flight, "delivered").await;
    for flag in ["--dry-run", "--yes"] {
        assert_eq!(command(db, &format!("cancel --retract --all {flag}")).await["already_delivered"], 2);
    }
    let told = command(db, "delivery list --retracted --status delivered").await;
    assert_eq!(each(&told["deliveries"], "id"), [in_flight, replayed]);
}

#[tokio::test]
async fn a_replay_stays_about_a_thousand_ahead_of_an_ordered_webhook() {
    let (node, receiver) = (Node::with(&[KEEPS_ALL]).await, Receiver::answering(Answer::Hold).await);
    let webhook = node.merchant().await.webhook_with(&receiver.url(), json!({"ordered": true})).await;
    seed(&node.db, &webhook, 0..4_000, "failed", "'attempts_exhausted'").await;
    node.db.execute("UPDATE events SET ordering_key = abs(hashtext(external_id)) % 5").await;

    let id = text(&node.admin().post(REPLAYS, json!({"all": true})).await.expect(202)["id"]);
    let is_stuck = "jobs WHERE waiting_for IS NOT NULL AND (SELECT count(*) < 10 FROM delivery_queue WHERE held)";
    node.db.wait_for_count(is_stuck, 1).await;
    let stopped = node.admin().delete(&format!("{REPLAYS}/{id}")).await.expect(200);
    assert!((1_000..=1_100).contains(&stopped["replayed"].as_i64().unwrap()), "{stopped}");

    // Those that wait behind a retry do not keep another replay from bringing it forward.
    until("the first of each key to fail", async || {
        receiver.release(500);
        node.db.count("delivery_queue WHERE step = 1").await == 5
    })
    .await;
    node.db.execute("UPDATE delivery_queue SET due_at = now() + interval '1 hour' WHERE step = 1").await;
    node.admin().post(REPLAYS, json!({"status": "pending"})).await.expect(202);
    receiver.wait_for(6).await;
}

#[tokio::test]
async fn every_kind_is_in_one_list_and_a_node_finishes_what_a_command_left() {
    let node = Node::with(&[KEEPS_ALL]).await;
    let (db, merchant) = (&node.db, node.merchant().await);
    let webhook = merchant.webhook_with(NOWHERE, json!({"is_active": false})).await;
    seed(db, &webhook, 0..3, "pending", "NULL").await;
    seed(db, &webhook, 3..4, "failed", "'attempts_exhausted'").await;
    db.execute(STALL_JOBS).await;
    for line in ["replay --all", "cancel --external-id order-0", "cancel --retract --external-id order-1"] {
        start_and_abandon(db, &format!("{line} --yes")).await;
    }
    let erasure = start_and_abandon(db, &format!("erase --yes --account {}", node.account().await)).await;
    assert!(db.pixhook(&["job", "stop", &erasure]).run().await.failure().contains("cannot be stopped"));

    db.execute(FREE_JOBS).await;
    db.wait_for_count("jobs WHERE state = 'done'", 4).await;
    let listed = command(db, "job list").await;
    assert_eq!(each(&listed["jobs"], "kind"), ["erasure", "retraction", "cancellation", "replay"]);
    assert_eq!(json!([listed["replays"][0]["replayed"], listed["jobs"][2]["cancelled"]]), json!([1, 1]));
    assert_eq!(each(&command(db, "erasure list").await["erasures"], "id"), [erasure.as_str()]);
    // No route shows a job of another kind, and a merchant sees only its own.
    node.admin().get(&format!("{REPLAYS}/{erasure}")).await.expect(404);
    assert_eq!(merchant.api.get("/api/external/replays").await.expect(200)["replays"], json!([]));
}

#[tokio::test]
async fn a_deleted_webhook_goes_with_its_last_delivery_and_no_import_brings_it_back() {
    let api = Node::with(&[NEVER_SENDS]).await;
    let (db, merchant) = (&api.db, api.merchant().await);
    let (unused, used) = (merchant.webhook("https://shop.example/old").await, merchant.webhook(NOWHERE).await);
    seed(db, &used, 0..1, "failed", "'attempts_exhausted'").await;
    let with_ids = db.pixhook(&["export", "webhooks", "--with-secrets"]).run().await.success();
    for webhook in [&unused, &used] {
        merchant.api.delete(&format!("/api/external/webhooks/{}", webhook.id)).await.expect(200);
    }
    db.execute(&format!(
        "INSERT INTO webhooks (id, account_id, dialect, events, secrets, shown_url, deleted_at)
         SELECT gen_random_uuid(), {}, 'owem', '{{}}', '', '', now() FROM generate_series(1, 2500);
         UPDATE webhooks SET deleted_at = now() - interval '2 minutes'",
        merchant.account_id
    ))
    .await;

    let _worker = db.node(&[]).await;
    db.wait_for_count("webhooks", 1).await;
    assert_eq!(api.delivery(&seeded_id(0)).await["url"], NOWHERE);
    assert_eq!(api.admin().post(REPLAYS, json!({"all": true})).await.expect(202)["matched"], 0);
    let by_url = format!(
        "account_id,url,events,secret\n{},https://shop.example/old,pix.charge.paid,secret\n",
        merchant.account_id
    );
    let by_id: String =
        with_ids.lines().filter(|line| !line.contains(&used.id)).map(|line| format!("{line}\n")).collect();
    for file in [by_url, by_id] {
        let refused = db.pixhook(&["import", "-"]).stdin(file).run().await;
        assert!(format!("{}{}", refused.stdout.clone(), refused.failure()).contains("deleted"));
    }
    assert_eq!(db.count("webhooks").await, 1);
}

#[tokio::test]
async fn a_match_that_the_job_has_not_reached_neither_fails_for_another_reason_nor_is_replayed() {
    let (node, receiver) = (Node::with(&[NO_RETRIES]).await, Receiver::answering(Answer::Hold).await);
    let (db, merchant) = (&node.db, node.merchant().await);
    merchant.webhook(&receiver.url()).await;
    let id = node.publish(merchant.account_id).await;
    receiver.wait_for(1).await;
    db.execute(STALL_JOBS).await;
    start_and_abandon(db, "cancel --retract --all --yes").await;

    receiver.release(500);
    assert_eq!(node.wait_for_status(&id, "failed").await["reason"], "cancelled");
    assert!(db.pixhook(&["replay", &id, "--send-retracted"]).run().await.failure().contains("is running"));
}
