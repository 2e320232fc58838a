//! A database that is far away.

use std::time::Duration;

use super::{results, subscriber};
use crate::support::*;

/// At one account a time, two round trips each would take far longer than a publish may.
#[tokio::test]
async fn a_fresh_node_reads_many_accounts_together() {
    let db = Database::new().await;
    let receiver = Receiver::start().await;
    let events = import_merchants(&db, 300, 1, &receiver.url()).await;
    let link = db.proxy().await;
    link.delay(Duration::from_millis(20));
    let api_node = [("DATABASE_URL", &*link.url), ("PIXHOOK_ROLE", "api")];

    db.node(&api_node).await.publish_batch(&events).await;

    let api = db.node(&api_node).await;
    futures_util::future::join_all(events.iter().map(|event| api.publish_event(event.clone()))).await;

    let worker = db.node(&[("DATABASE_URL", &link.url)]).await;
    db.wait_for_count("webhook_deliveries WHERE status = 'delivered'", 600).await;
    assert_eq!(receiver.requests().len(), 600);
    assert!(!worker.logs().contains("ERROR"), "{}", worker.logs());
}

#[tokio::test]
async fn a_dead_nodes_lease_is_taken_over_from_far_away_while_other_work_goes_on() {
    let mut dying = Node::start().await;
    let db = dying.db.clone();
    let (account_id, receiver) = subscriber(&dying, Answer::Status(200)).await;
    receiver.script([Answer::Hold]);
    let orphan = dying.publish(account_id).await;
    receiver.wait_for(1).await;
    dying.kill().await;

    let link = db.proxy().await;
    let survivor = db.node(&[("DATABASE_URL", &link.url)]).await;
    survivor.publish(account_id).await;
    link.delay(Duration::from_millis(200));
    let _load = super::load::Load::start(&survivor, account_id);
    receiver.wait_for(10).await;
    db.execute(&format!("UPDATE delivery_queue SET due_at = now() WHERE delivery_id = '{orphan}'")).await;

    db.wait_for_count(&format!("delivery_queue WHERE delivery_id = '{orphan}'"), 0).await;
    link.delay(Duration::ZERO);
    assert_eq!(results(&survivor.delivery(&orphan).await), ["interrupted", "success"]);
}
