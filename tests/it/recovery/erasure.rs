//! An erasure leaves nothing of its events but ids, times and outcomes, and touches no other event.

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::retraction::feed;
use super::*;

pub(super) const ERASURES: &str = "/api/admin/erasures";
const EVENTS: &str = "/api/internal/events";

pub(super) fn event_with(account_id: i64, payload: Value) -> Value {
    json!({"account_id": account_id, "event_type": "pix.charge.paid", "payload": payload})
}

#[tokio::test]
async fn no_trace_of_the_payer_is_left_in_a_dump() {
    let operator = Receiver::start().await;
    operator.answer_by(|notice| Answer::with(200, &[], &notice.body));
    let url = operator.url();
    let node =
        Node::with(&[("PIXHOOK_NOTICE_URL", &url), notices::SECRET, ("PIXHOOK_NOTICE_AFTER", "1s"), NO_RETRIES]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    let account_id = merchant.account_id;

    receiver.answer_by(|request| Answer::with(200, &[], &request.body));
    let neighbour = node.publish_event(payer_event(account_id, "98765432100", "other")).await.remove(0);
    let neighbour_before = node.wait_for_status(&neighbour, "delivered").await;
    receiver.answer_by(echo_everywhere);
    let failed = node.publish_event(payer_event(account_id, CPF, "erased")).await.remove(0);
    let before = node.wait_for_status(&failed, "failed").await;
    assert!(operator.wait_for(1).await[0].text().contains(CPF));
    node.db.wait_for_count("delivery_queue", 0).await;

    let unsubscribed = json!({"account_id": account_id, "event_type": "pix.charge.created", "payload": {"cpf": CPF}});
    node.publish_event(unsubscribed).await;
    for filter in [
        json!({"external_id": "order-erased"}),
        json!({"transaction_id": "tx-erased"}),
        json!({"external_id": "order-other"}),
    ] {
        node.admin().post("/api/admin/cancellations", filter.clone()).await.expect(200);
        let mut nothing = filter;
        nothing["status"] = json!("expired");
        merchant.api.post("/api/external/replays", nothing).await.expect(202);
    }
    // This one names no event that is still stored.
    node.admin().post("/api/admin/replays", json!({"external_id": format!("cpf-{CPF}")})).await.expect(202);

    let signature = receiver.requests()[1].header("X-Owem-Signature").unwrap().replace("sha256=", "");
    let traces = [CPF, "order-erased", "E2E-erased", "tx-erased", &signature];
    let dump = dump_of(&node.db).await;
    assert!(traces.iter().all(|trace| holds(&dump, trace)));

    let counted =
        node.admin().post(ERASURES, json!({"containing": CPF, "account_id": account_id, "dry_run": true})).await;
    assert_eq!(json!([counted.expect(200)["matched"], counted.json["lower_bound"]]), json!([2, false]));
    assert_eq!(node.db.count("jobs WHERE kind = 'erasure'").await + node.db.count("withdrawn_events").await, 0);
    // The notice is another account's event, so only its webhook leads to it.
    let done = erase(&node, json!({"containing": CPF, "account_id": account_id})).await;
    assert_eq!(json!([done["matched"], done["erased"], done["stage"]]), json!([2, 2, null]));
    assert_eq!(node.db.count("events WHERE account_id = 0 AND payload = '{}'").await, 1);
    assert_eq!(erase(&node, json!({"containing": CPF})).await["erased"], 0);

    let dump = dump_of(&node.db).await;
    for trace in traces {
        assert!(!holds(&dump, trace), "the dump still holds {trace}");
        assert!(!node.logs().contains(trace));
    }
    assert_eq!(node.db.count("jobs WHERE kind = 'erasure' AND sealed_text IS NOT NULL").await, 0);
    assert_eq!(node.db.count("events WHERE ordering_key IS NOT NULL").await, 1);
    assert_eq!(node.db.count("jobs WHERE kind = 'replay' AND filter->>'external_id' = 'order-other'").await, 1);
    assert_eq!(node.delivery(&neighbour).await, neighbour_before);

    let mut expected = before;
    expected["erased"] = json!(true);
    for gone in ["body", "end_to_end_id", "external_id"] {
        expected[gone] = Value::Null;
    }
    for gone in ["error", "response_excerpt", "request_headers", "response_headers"] {
        expected["attempts"][0][gone] = Value::Null;
    }
    assert_eq!(node.delivery(&failed).await, expected);
    assert_eq!(audit(&node, "erasure.create").await[1]["subject"], done["id"]);
}

#[tokio::test]
async fn an_event_must_meet_every_selector_and_escapes_hide_nothing() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let (first, second) = (node.account().await, node.account().await);
    let mut event_ids = vec![];
    for (account_id, payload) in [
        (first, r#"{"payer": {"names": ["Jo\u00e3o S\/A 12345678"]}}"#),
        (first, r#"{"payer": "João S/A", "document": 12345678}"#),
        (second, r#"{"payer": "João S/A"}"#),
    ] {
        let event = format!(r#"{{"account_id": {account_id}, "event_type": "pix.charge.paid", "payload": {payload}}}"#);
        event_ids.push(node.publisher().post_raw(EVENTS, event).await.expect(202)["id"].clone());
    }
    for (mut selectors, expected) in [
        (json!({"containing": "João S/A"}), 3),
        (json!({"containing": 12345678}), 2),
        (json!({"containing": "12.345.678"}), 0),
        (json!({"containing": "João S/A", "account_id": second}), 1),
        (json!({"account_id": first}), 2),
        (json!({"event_id": event_ids[2]}), 1),
        (json!({"event_id": event_ids[2], "account_id": first}), 0),
        (json!({"event_id": event_ids[2], "containing": "12345678"}), 0),
    ] {
        selectors["dry_run"] = json!(true);
        assert_eq!(
            node.admin().post(ERASURES, selectors.clone()).await.expect(200)["matched"],
            expected,
            "{selectors}"
        );
    }

    let erase = node.db.pixhook(&["erase", "--containing", "-", "--account", &first.to_string()]);
    assert!(erase.stdin("João S/A\n").run().await.failure().contains("Erase 2 events? This cannot be undone."));
    assert_eq!(node.db.count("jobs WHERE kind = 'erasure'").await, 0);
    let erase = node.db.pixhook(&["erase", "--containing", "-", "--account", &first.to_string(), "--yes"]);
    let said = erase.stdin("João S/A\n").run().await;
    assert!(!format!("{said:?}").contains("João") && said.success().contains("is done: it has erased 2 events"));
    assert_eq!(node.db.value::<i64>("SELECT account_id FROM events WHERE payload <> '{}'").await, second);
    assert_eq!(command(&node.db, &format!("erase --account {first} --dry-run")).await["matched"], 0);
    assert_eq!(each(&command(&node.db, "erasure list").await["erasures"], "state"), ["done"]);
}

#[tokio::test]
async fn an_erased_event_is_never_sent_again_and_releases_the_next_in_order() {
    let node = Node::with(&[("PIXHOOK_OWEM_RETRY_DELAYS", "1h")]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook_with(&receiver.url(), json!({"ordered": true})).await;
    let account_id = merchant.account_id;
    let delivered = node.publish_event(event_with(account_id, json!({"cpf": CPF}))).await.remove(0);
    node.wait_for_status(&delivered, "delivered").await;
    receiver.script([Answer::Status(500)]);
    let retrying = node.publish_event(event_with(account_id, json!({"cpf": CPF, "txid": "t"}))).await.remove(0);
    node.wait_for_attempts(&retrying, 1).await;
    let next = node.publish_event(event_with(account_id, json!({"txid": "t"}))).await.remove(0);
    node.db.wait_for_count("delivery_queue WHERE blocked", 1).await;

    erase(&node, json!({"containing": CPF, "now": true})).await;
    node.wait_for_status(&next, "delivered").await;
    for (id, outcome) in [(&delivered, json!(["delivered", null])), (&retrying, json!(["failed", "erased"]))] {
        let shown = merchant.api.get(&format!("/api/external/deliveries/{id}")).await.expect(200);
        assert_eq!(json!([shown["status"], shown["reason"]]), outcome);
        assert_eq!(json!([shown["erased"], shown["retracted"], shown["body"]]), json!([true, false, null]));
        merchant.api.post(&format!("/api/external/deliveries/{id}/replay"), json!({})).await.expect(410);
        node.admin().post(&format!("/api/admin/deliveries/{id}/replay"), json!({})).await.expect(410);
    }
    let by_ids = node.db.pixhook(&["replay", &delivered, &retrying]).run().await;
    assert_eq!(by_ids.stdout.matches("its event has been erased").count(), 2);
    for (filter, expected) in [("--status delivered,failed", 1), ("--reason erased", 0)] {
        let found = command(&node.db, &format!("replay {filter} --dry-run")).await;
        assert_eq!(json!([found["matched"], found["cancelled"]]), json!([expected, 0]));
    }
    assert_eq!(command(&node.db, "delivery list --retracted").await["deliveries"], json!([]));
    assert_eq!(command(&node.db, "cancel --retract --all --yes").await["retracted"], 3);
    node.admin().post(&format!("/api/admin/deliveries/{delivered}/replay"), json!({})).await.expect(410);
    assert_eq!(receiver.requests().len(), 3);
}

#[tokio::test]
async fn an_answer_that_comes_after_the_erasure_brings_nothing_back() {
    let node = Node::start().await;
    let (merchant, listener) = (node.merchant().await, tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
    merchant.webhook(&format!("http://{}/hook", listener.local_addr().unwrap())).await;
    let id = node.publish_event(payer_event(merchant.account_id, CPF, "erased")).await.remove(0);
    let (mut connection, _) = in_time("the request", listener.accept()).await.unwrap();
    connection.read_u8().await.unwrap();

    erase(&node, json!({"containing": CPF, "now": true})).await;
    let answer = format!("HTTP/1.1 302 Found\r\nLocation: /{CPF}\r\nContent-Length: 11\r\n\r\n{CPF}");
    connection.write_all(answer.as_bytes()).await.unwrap();
    node.db.wait_for_count("delivery_attempts WHERE response_status = 302", 1).await;
    let delivery = node.delivery(&id).await;
    let attempt = &delivery["attempts"][0];
    assert_eq!(
        json!([delivery["reason"], attempt["response_status"], attempt["request_headers"]]),
        json!(["erased", 302, null])
    );
    assert!(!holds(&dump_of(&node.db).await, CPF));
}

#[tokio::test]
async fn a_node_that_wakes_after_the_erasure_stores_no_last_error_that_quotes_it() {
    let node = Node::with(&[NO_RETRIES]).await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    receiver.answer_by(echo_everywhere);
    node.publish_event(payer_event(merchant.account_id, CPF, "erased")).await;
    // A node keeps a webhook's last error in memory for up to a second after it has logged the attempt.
    node.db.wait_for_count("delivery_attempts", 1).await;
    node.process.signal(Signal::STOP);
    assert_eq!(command(&node.db, &format!("erase --containing {CPF} --yes")).await["erased"], 1);
    node.process.signal(Signal::CONT);

    receiver.answer(Answer::Status(200));
    node.publish(merchant.account_id).await;
    node.db.wait_for_count("webhook_health WHERE last_success_at IS NOT NULL", 1).await;
    assert!(!holds(&dump_of(&node.db).await, CPF));
}

#[tokio::test]
async fn erased_events_leave_the_feed_and_their_keys_still_answer() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    merchant.webhook(&receiver.url()).await;
    let mut event = payer_event(merchant.account_id, CPF, "erased");
    event["idempotency_key"] = json!(format!("payment-of-{CPF}"));
    let receipt = node.publisher().post(EVENTS, event.clone()).await.expect(202);
    let at_an_erased_event = feed(&merchant, None, 1).await["next_cursor"].clone();
    node.publish_event(payer_event(merchant.account_id, CPF, "also")).await;
    let kept = text(&node.publisher().post(EVENTS, paid_event(merchant.account_id)).await.expect(202)["id"]);

    assert_eq!(erase(&node, json!({"containing": CPF})).await["keys_with_text"], 1);
    for cursor in [Some(&at_an_erased_event), None] {
        assert_eq!(each(&feed(&merchant, cursor, 1).await["events"], "id"), [kept.as_str()]);
    }
    assert_eq!(node.publisher().post(EVENTS, event).await.expect(200), receipt);
    assert!(!holds(&dump_of(&node.db).await, CPF));
    assert_eq!((node.db.count("events").await, node.db.count("events WHERE payload = '{}'").await), (3, 2));
}
