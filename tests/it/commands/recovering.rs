//! Finding, replaying, holding and cancelling deliveries.

use serde_json::json;

use super::{assert_has, command, json, run};
use crate::support::*;

const UNKNOWN: &str = "019b57aa-0000-7000-8000-00000000000a";

/// One account whose deliveries have all failed, and whose receiver is back.
struct Outage {
    account: i64,
    ids: Vec<String>,
    receiver: Receiver,
}

async fn node() -> Node {
    Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "none")]).await
}

async fn outage(node: &Node, deliveries: usize) -> Outage {
    let (merchant, receiver) = (node.merchant().await, Receiver::answering(Answer::Status(503)).await);
    merchant.webhook(&receiver.url()).await;
    let mut ids = Vec::new();
    for order in 0..deliveries {
        let mut event = paid_event(merchant.account_id);
        event["payload"]["external_id"] = json!(format!("order-{order}"));
        ids.extend(node.publish_event(event).await);
        node.wait_for_status(&ids[order], "failed").await;
    }
    receiver.answer(Answer::Status(200));
    Outage { account: merchant.account_id, ids, receiver }
}

async fn replayed(node: &Node) -> i64 {
    node.db.count("webhook_deliveries WHERE manual_replay").await
}

#[tokio::test]
async fn deliveries_are_found_and_replayed_by_id_and_by_a_merchants_file() {
    let node = node().await;
    let (db, Outage { account, ids, receiver }, other) = (&node.db, outage(&node, 3).await, outage(&node, 1).await);

    let found = run(db, &format!("delivery list --account {account} --external-id order-1 --since 2h")).await.success();
    assert_eq!(found.lines().skip(1).map(|line| &line[..36]).collect::<Vec<_>>(), [&ids[1]]);
    let first_page = run(db, "delivery list --limit 3").await.success();
    let cursor = first_page.trim_end().rsplit_once("--cursor ").unwrap().1;
    assert_eq!(json(db, &format!("delivery list --cursor {cursor}")).await["deliveries"][0]["id"], ids[0]);
    assert_has(&run(db, &format!("delivery show {}", ids[0])).await.success(), "failed (attempts_exhausted)");

    assert_eq!(run(db, &format!("replay {}", ids[0])).await.success(), "Replayed 1 delivery.\n");
    node.wait_for_status(&ids[0], "delivered").await;
    let unknown = run(db, &format!("replay {UNKNOWN}")).await;
    assert_has(&unknown.stdout, &format!("{UNKNOWN}  no such delivery"));
    unknown.failure();

    let (upper, cut_short, foreign) = (ids[1].to_uppercase(), &ids[0][..30], &other.ids[0]);
    let rows = format!("\r\n\"{upper}\";x\r\n\r\n{0}\r\n{0}\r\n{UNKNOWN}\r\n{foreign}\r\n{cut_short}\r\n", ids[2]);
    let file = [b"X-Owem-Event-Id;Descri\xe7\xe3o", rows.as_bytes()].concat();
    let replay =
        |flags| command(db, &format!("replay --file ids.csv --account {account} {flags}")).file("ids.csv", &file);
    assert_has(&replay("--json").run().await.failure(), "Found 2 deliveries; 3 ids are unknown");
    assert_has(&replay("--dry-run").run().await.success(), "Found 2 deliveries, and replayed none");
    assert_has(&replay("--yes --since 1h").run().await.failure(), "by no other filter");
    assert_eq!(replayed(&node).await, 1);

    let report = replay("--yes --json").run().await.json();
    assert_eq!((&report["unknown"], &report["damaged"]), (&json!([UNKNOWN, foreign]), &json!([cut_short])));
    db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 3).await;
    assert_eq!((receiver.requests().len(), replayed(&node).await), (6, 3));
}

#[tokio::test]
async fn a_bulk_change_states_its_count_and_is_never_wider_than_its_filter() {
    let node = node().await;
    let (db, ours, other) = (&node.db, outage(&node, 2).await, outage(&node, 1).await);
    let account = ours.account;
    for (line, cause) in [
        ("replay --yes", "or --all"),
        ("cancel --yes", "or --all"),
        ("replay --yes --all --since 25/12/2026", "--since must be a time"),
        ("replay --yes --all --external-id=", "--external-id can't be blank"),
        ("replay --yes --all --status lost", "--status must be one of"),
        ("cancel --yes --retract --account 7", "names no account: 7"),
        ("replay --yes --account 7", "names no account: 7"),
        ("cancel --yes --status failed", "--status must be pending"),
        ("replay --all", "Replay 3 deliveries?"),
    ] {
        assert_has(&run(db, line).await.failure(), cause);
    }
    assert_eq!(json(db, "replay --all --dry-run").await["matched"], 3);
    assert_eq!(json(db, "replay --until 2020-01-01 --yes").await["matched"], 0);
    assert_eq!(replayed(&node).await, 0);

    let job = json(db, &format!("replay --account {account} --since 1h --yes")).await;
    assert_eq!((&job["state"], &job["replayed"]), (&json!("done"), &json!(2)));
    db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 2).await;
    assert_eq!(replayed(&node).await, 2);
    assert_has(&run(db, "job list").await.success(), &text(&job["id"]));

    assert_has(&run(db, "pause").await.success(), "PAUSED");
    let (false_event, true_event) = (node.publish(account).await, node.publish(other.account).await);
    assert_has(&run(db, "status").await.success(), "PAUSED since");
    assert_has(&run(db, &format!("cancel --account {account}")).await.failure(), "Cancel 1 pending delivery?");
    assert_eq!(json(db, &format!("cancel --account {account} --yes")).await["cancelled"], 1);
    assert_eq!(json(db, "resume").await["paused"], false);
    node.wait_for_status(&true_event, "delivered").await;
    assert_eq!(node.delivery(&false_event).await["reason"], "cancelled");
    assert_eq!(ours.receiver.requests().len(), 4);
}

#[tokio::test]
async fn a_replay_can_be_left_stopped_and_finished_with_no_node_running() {
    let mut node = node().await;
    outage(&node, 2).await;
    node.stop().await;
    let start = async || text(&json(&node.db, "replay --all --yes --no-wait").await["id"]);
    assert_eq!(json(&node.db, &format!("job stop {}", start().await)).await["state"], "cancelled");
    assert_eq!(replayed(&node).await, 0);
    let finished = run(&node.db, &format!("job show {} --wait", start().await)).await.success();
    assert_has(&finished, "is done: it has queued 2 of 2 deliveries");
}

/// util-linux's `script` gives the command a terminal.
#[cfg(feature = "external-tests")]
#[tokio::test]
async fn on_a_terminal_only_a_yes_goes_ahead() {
    let node = node().await;
    outage(&node, 1).await;
    for (answer, expected) in [("\n", 0), ("n\n", 0), ("Y\n", 1)] {
        let terminal = Program::new("script").args(["-qec", r#""$PIXHOOK" replay --all"#, "typescript"]).settings(&[
            ("PIXHOOK", env!("CARGO_BIN_EXE_pixhook")),
            ("DATABASE_URL", &node.db.url),
            ("PIXHOOK_MASTER_KEY", MASTER_KEY),
        ]);
        assert_has(&terminal.stdin(answer).run().await.stdout, "Replay 1 delivery? [y/N]");
        assert_eq!(replayed(&node).await, expected, "{answer:?}");
    }
}
