//! The transactional outbox in `examples/`, with its relay killed at the worst moments.

use super::*;

fn relay(ledger: &Database, node: &Node, url: &str) -> Process {
    let relay = Program::new("python3").args([concat!(env!("CARGO_MANIFEST_DIR"), "/examples/outbox_relay.py")]);
    let relay = relay.env("OUTBOX_DATABASE_URL", &ledger.url).env("PIXHOOK_TOKEN", &node.db.tokens.publisher);
    relay.env("PIXHOOK_URL", url).spawn()
}

#[tokio::test]
async fn a_killed_relay_neither_loses_nor_doubles_an_event() {
    let (node, ledger, receiver) = (Node::start().await, Database::empty().await, Receiver::start().await);
    let merchant = node.merchant().await;
    merchant.webhook(&receiver.url()).await;
    ledger.execute(include_str!("../../../examples/outbox.sql")).await;
    let rows = r#"($, 'pix.charge.paid', '{"z":10.50,"a":"\u00e3"}'), ($, 'no.such.type', '{}')"#;
    let rows = rows.replace('$', &merchant.account_id.to_string());
    ledger.execute(&format!("INSERT INTO pixhook_outbox (account_id, event_type, payload) VALUES {rows}")).await;

    // The ledger has committed. A proxy answers 502, and the relay dies before its next request reaches pixhook.
    let proxy = Receiver::start().await;
    proxy.script([Answer::Status(502), Answer::Hold]);
    let mut first = relay(&ledger, &node, &proxy.url());
    proxy.wait_for(2).await;
    first.end(Signal::KILL).await;
    assert_eq!(node.db.count("events").await, 0);

    // Now pixhook stores the event, and the relay dies before it can delete the row.
    let mut blocker = ledger.pool.begin().await.unwrap();
    sqlx::query("LOCK pixhook_outbox IN SHARE MODE").execute(&mut *blocker).await.unwrap();
    let mut second = relay(&ledger, &node, &node.url);
    receiver.wait_for(1).await;
    second.end(Signal::KILL).await;
    blocker.rollback().await.unwrap();
    assert_eq!(ledger.count("pixhook_outbox WHERE refusal IS NULL").await, 2);

    let _third = relay(&ledger, &node, &node.url);
    ledger.wait_for_count("pixhook_outbox WHERE refusal IS NULL", 0).await;
    assert!(ledger.value::<String>("SELECT refusal FROM pixhook_outbox").await.contains("not a known event"));
    assert_eq!((node.db.count("events").await, receiver.requests().len()), (1, 1));
    assert!(receiver.requests()[0].text().ends_with(r#""z":10.50,"a":"\u00e3"}"#));
}
