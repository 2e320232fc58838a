//! An erasure takes that payer and nobody else, and costs no merchant the news of a payment.

use serde_json::{Value, json};

use super::erasure::{ERASURES, event_with};
use super::jobs::{FREE_JOBS, STALL_JOBS};
use super::retraction::feed;
use super::*;

async fn dry_run(node: &Node, mut selectors: Value) -> Value {
    selectors["dry_run"] = json!(true);
    node.admin().post(ERASURES, selectors).await.expect(200)
}

#[tokio::test]
async fn every_spelling_of_the_payer_goes_and_lookalikes_stay() {
    let node = Node::start().await;
    let account_id = node.account().await;
    let nested = json!({"raw": r#"{"name": "JO\u00c3O  DA SILVA"}"#}).to_string();
    let cases: [(&str, &str, &[&str], &[&str]); 5] = [
        ("52998224725", "cpf", &["529.982.247-25", "cpf-52998224725"], &["152998224725", "529982247.25"]),
        ("12abc34501de35", "cnpj", &["12.ABC.345/01DE-35"], &["912ABC34501DE35"]),
        ("(61) 98888-7777", "phone", &["+5561988887777", "61 9 8888 7777"], &["+5562988887777"]),
        ("ana@loja.example", "address", &["<Ana@Loja.example>", "?to=ana%40loja.example"], &["mariana@loja.example"]),
        ("João da Silva", "words", &[&nested], &["João da Silvana"]),
    ];
    for (containing, read_as, taken, kept) in cases {
        for (fate, value) in taken.iter().map(|one| ("taken", one)).chain(kept.iter().map(|one| ("kept", one))) {
            node.publish_event(event_with(account_id, json!({"external_id": fate, "payer": [value]}))).await;
        }
        assert_eq!(dry_run(&node, json!({"containing": containing})).await["read_as"], read_as);
        assert_eq!(erase(&node, json!({"containing": containing})).await["erased"], taken.len(), "{containing}");
        assert_eq!(node.db.count("events WHERE external_id = 'taken'").await, 0);
    }
    assert_eq!(node.db.count("events WHERE external_id = 'kept'").await, 6);
}

#[tokio::test]
async fn a_reply_that_names_the_payer_goes_and_the_strangers_event_stays() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let merchant = node.merchant().await;
    merchant.webhook(&receiver.url()).await;
    receiver.answer(Answer::with(200, &[], format!("last payer: {CPF}")));
    let id = node.publish_event(payer_event(merchant.account_id, "98765432100", "other")).await.remove(0);
    let mut expected = node.wait_for_status(&id, "delivered").await;

    let counted = dry_run(&node, json!({"containing": CPF})).await;
    assert_eq!(json!([counted["matched"], counted["replies"]]), json!([0, 1]));
    let done = erase(&node, json!({"containing": CPF})).await;
    assert_eq!(json!([done["erased"], done["replies"]]), json!([0, 1]));
    expected["attempts"][0]["response_excerpt"] = Value::Null;
    assert_eq!(node.delivery(&id).await, expected);
}

#[tokio::test]
async fn it_waits_for_a_merchant_that_is_down_and_erases_the_rest_meanwhile() {
    let (node, receiver) = (Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h,1h")]).await, Receiver::start().await);
    let (down, other) = (node.merchant().await, node.account().await);
    down.webhook(&receiver.url()).await;
    receiver.answer(Answer::Status(500));
    node.publish_event(payer_event(other, CPF, "unsubscribed")).await;
    let owed = node.publish_event(payer_event(down.account_id, CPF, "owed")).await.remove(0);
    let published_at = node.wait_for_attempts(&owed, 1).await["inserted_at"].clone();

    let counted = dry_run(&node, json!({"containing": CPF})).await;
    assert_eq!(counted["accounts"], json!([down.account_id, other]));
    assert_eq!(json!([counted["pending"], counted["never_arrived"]]), json!([1, 1]));
    assert!(text(&counted["first_published_at"]) < text(&counted["last_published_at"]));
    assert_eq!(text(&counted["last_published_at"])[..16], text(&published_at)[..16]);
    let asked = node.db.pixhook(&["erase", "--containing", CPF]).run().await.failure();
    assert!(asked.contains("1 delivery has never arrived") && asked.contains("waits for 1"), "{asked}");

    let started = node.admin().post(ERASURES, json!({"containing": CPF})).await.expect(202);
    node.db.wait_for_count("jobs WHERE waiting_for LIKE '1 event has pending deliveries%'", 1).await;
    assert_eq!(
        node.db.value::<Vec<String>>("SELECT array_remove(array_agg(txid), NULL) FROM events").await,
        ["tx-owed"]
    );
    assert_eq!(feed(&down, None, 1).await["events"].as_array().unwrap().len(), 1);

    receiver.answer(Answer::Status(200));
    node.db.make_due().await;
    let done = wait_for_erasure(&node, &started).await;
    assert_eq!(json!([done["erased"], done["never_arrived"]]), json!([2, 0]));
    assert!(receiver.requests()[1].text().contains(CPF));
    assert_eq!(node.delivery(&owed).await["status"], "delivered");
}

#[tokio::test]
async fn a_second_erasure_with_now_ends_the_wait_of_the_first() {
    let node = Node::start().await;
    let merchant = node.merchant().await;
    merchant.webhook_with(NOWHERE, json!({"is_active": false})).await;
    let held = node.publish_event(payer_event(merchant.account_id, CPF, "held")).await.remove(0);
    let first = node.admin().post(ERASURES, json!({"account_id": merchant.account_id})).await.expect(202);
    node.db.wait_for_count("jobs WHERE waiting_for LIKE '%pending deliveries%'", 1).await;

    let second = command(&node.db, &format!("erase --containing {CPF} --now --yes")).await;
    assert_eq!(json!([second["erased"], second["never_arrived"]]), json!([1, 1]));
    assert_eq!(wait_for_erasure(&node, &first).await["erased"], 0);
    assert_eq!(node.delivery(&held).await["reason"], "erased");
}

#[tokio::test]
async fn the_list_is_what_an_erasure_takes_in_the_same_period() {
    let node = Node::with(&[NEVER_SENDS]).await;
    seed(&node.db, &node.merchant().await.webhook(NOWHERE).await, 0..6, "delivered", "NULL").await;
    node.db
        .execute(&format!(r#"UPDATE events SET payload = '{{"cpf": "{CPF}"}}' WHERE external_id <> 'order-3'"#))
        .await;
    let flags = "--containing 123.456.789-09 --since 2026-01-01T00:00:00.001Z --until 2026-01-01T00:00:00.005Z";

    let first = command(&node.db, &format!("event list {flags} --limit 2")).await;
    assert_eq!(each(&first["events"], "external_id"), ["order-4", "order-2"]);
    let rest = command(&node.db, &format!("event list {flags} --cursor {}", text(&first["next_cursor"]))).await;
    assert_eq!(
        (each(&rest["events"], "external_id"), &rest["next_cursor"]),
        (vec!["order-1".to_owned()], &Value::Null)
    );
    let refused = node.db.pixhook(&["event", "list", "--containing", CPF, "--external-id", "x"]).run().await.failure();
    assert!(refused.contains("--external-id"), "{refused}");

    assert_eq!(command(&node.db, &format!("erase {flags} --yes")).await["erased"], 3);
    let left = "SELECT array_agg(external_id ORDER BY id) FROM events WHERE external_id IS NOT NULL";
    assert_eq!(node.db.value::<Vec<String>>(left).await, ["order-0", "order-3", "order-5"]);
    assert_eq!(command(&node.db, &format!("event list {flags}")).await["events"], json!([]));
}

#[tokio::test]
async fn a_job_takes_what_was_stored_before_it_whatever_the_clock_said() {
    for (line, counted) in [("erase --now", "erased"), ("cancel --retract", "retracted"), ("cancel", "cancelled")] {
        let (node, receiver) = (Node::start().await, Receiver::start().await);
        let (db, merchant) = (&node.db, node.merchant().await);
        merchant.webhook(&receiver.url()).await;
        command(db, "pause").await;
        node.publish(merchant.account_id).await;
        // It was stored while the clock was five minutes fast, so the next one gets a lower id.
        let ahead = "date_trunc('second', now() + interval '5 minutes')";
        let id = id_at(ahead);
        db.execute(&format!(
            "UPDATE events SET id = {id}, inserted_at = {ahead};
             UPDATE webhook_deliveries SET id = {id}, event_id = (SELECT id FROM events), inserted_at = {ahead};
             UPDATE delivery_queue SET delivery_id = (SELECT id FROM webhook_deliveries); {STALL_JOBS}"
        ))
        .await;
        let job = super::jobs::start_and_abandon(db, &format!("{line} --account {} --yes", merchant.account_id)).await;
        let later = node.publish(merchant.account_id).await;
        assert_eq!(db.count("delivery_queue WHERE is_withheld(delivery_id)").await, 1, "{line}");

        db.execute(FREE_JOBS).await;
        assert_eq!(command(db, &format!("job show {job} --wait")).await[counted], 1, "{line}");
        command(db, "resume").await;
        node.wait_for_status(&later, "delivered").await;
        assert_eq!(receiver.requests().len(), 1);
    }
}
