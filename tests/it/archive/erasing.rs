//! An erasure reaches the archive too.

use super::faults::{REFUSED, allow, refuse};
use super::*;

const ERASURES: &str = "/api/admin/erasures";

/// Says whether any value of any row of any file holds the text, once it is decompressed.
async fn archive_holds(folder: &Folder, text: &str) -> bool {
    let rows = folder.duckdb("SELECT archive::varchar AS whole FROM archive").await;
    rows.iter().any(|row| row["whole"].as_str().unwrap().contains(text))
}

/// Publishes an event of the payer and one of a neighbour, to a receiver that echoes them.
async fn publish_two(shop: &Shop) -> [String; 2] {
    shop.receiver.answer_by(|request| Answer::with(200, &[], &request.body));
    let mut payers = payer_event(shop.merchant.account_id, CPF, "erased");
    payers["idempotency_key"] = json!(format!("paid-by-{CPF}"));
    let neighbours = payer_event(shop.merchant.account_id, "98765432100", "other");
    [shop.api.publish_event(payers).await.remove(0), shop.api.publish_event(neighbours).await.remove(0)]
}

#[tokio::test]
async fn no_file_holds_the_payer_afterwards_and_the_neighbours_row_is_unchanged() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    let [erased, neighbour] = publish_two(&shop).await;
    let mut worker = folder.worker(&shop.db).await;
    shop.wait_until_archived().await;
    worker.stop().await;
    let show = async |id: &str| folder.find(&["--delivery", id, "--json"]).await.json()[0].take();
    let (before, neighbour_before) = (show(&erased).await, show(&neighbour).await);
    let traces = [CPF, "order-erased", "E2E-erased", "tx-erased"];
    for trace in traces {
        assert!(archive_holds(&folder, trace).await);
    }

    // The API's node has no archive URL, so it cannot count there, and a node like it completes nothing.
    let started = shop.api.admin().post(ERASURES, json!({"containing": CPF})).await.expect(202);
    assert_eq!(started["lower_bound"], true);
    let mut without_archive = shop.db.node(&[]).await;
    shop.db.wait_for_count("jobs WHERE kind = 'erasure' AND waiting_for LIKE '%PIXHOOK_ARCHIVE_URL%'", 1).await;
    without_archive.stop().await;

    let dry_run = shop.db.pixhook(&["erase", "--containing", CPF, "--dry-run", "--json"]);
    let counted = dry_run.env("PIXHOOK_ARCHIVE_URL", folder.url()).run().await.json();
    assert_eq!(json!([counted["in_database"], counted["in_archive"], counted["lower_bound"]]), json!([0, 1, false]));

    let _worker = folder.worker(&shop.db).await;
    assert_eq!(wait_for_erasure(&shop.api, &started).await["erased_in_archive"], 1);
    for trace in traces {
        assert!(!archive_holds(&folder, trace).await, "the archive still holds {trace}");
        assert!(!holds(&dump_of(&shop.db).await, trace));
    }
    assert_eq!(show(&neighbour).await, neighbour_before);
    let after = show(&erased).await;
    assert_eq!(json!([after["erased"], after["payload"]]), json!([true, {}]));
    for kept in ["/id", "/inserted_at", "/deliveries/0/status", "/deliveries/0/attempts/0/response_status"] {
        assert_eq!(after.pointer(kept).unwrap(), before.pointer(kept).unwrap());
    }
}

#[tokio::test]
async fn an_erasure_waits_for_the_file_that_was_written_before_it() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    let ids = publish_two(&shop).await;
    let mut sender = shop.db.node(&[]).await;
    shop.db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 2).await;
    sender.stop().await;

    // The event is now both in the database and in the open file.
    refuse(&shop.db, "UPDATE OF after_id", "true").await;
    let worker = folder.worker(&shop.db).await;
    worker.process.wait_for_output(REFUSED).await;
    let started = shop.api.admin().post(ERASURES, json!({"containing": CPF})).await.expect(202);
    shop.db
        .wait_for_count(
            "jobs WHERE kind = 'erasure' AND counts->'erased' = '1' AND waiting_for LIKE '%finish the file%'",
            1,
        )
        .await;
    assert!(archive_holds(&folder, CPF).await);

    allow(&shop.db).await;
    wait_for_erasure(&shop.api, &started).await;
    shop.wait_until_archived().await;
    assert!(!archive_holds(&folder, CPF).await);
    folder.assert_holds_once(&ids).await;
}

#[tokio::test]
async fn an_event_that_is_archived_while_an_erasure_waits_is_spared() {
    let (shop, folder) = (Shop::open().await, Folder::new());
    let fields = json!({"is_active": false, "events": ["pix.charge.created"]});
    shop.merchant.webhook_with(&shop.receiver.url(), fields).await;
    let held = json!({"account_id": shop.merchant.account_id, "event_type": "pix.charge.created", "payload": {}});
    shop.api.publish_event(held).await;
    let _worker = folder.worker(&shop.db).await;
    let started = shop.api.admin().post(ERASURES, json!({"account_id": shop.merchant.account_id})).await.expect(202);
    shop.api.publish_event(payer_event(shop.merchant.account_id, CPF, "later")).await;
    shop.db.wait_for_count("events", 1).await;

    shop.api.admin().post("/api/admin/cancellations", json!({"all": true})).await.expect(200);
    assert_eq!(wait_for_erasure(&shop.api, &started).await["state"], "done");
    assert!(archive_holds(&folder, CPF).await);
}
