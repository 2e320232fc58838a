//! Filters that name several accounts.

use super::*;

fn accounts_in(rows: &Value) -> Vec<i64> {
    let mut ids: Vec<i64> = rows.as_array().unwrap().iter().map(|row| row["account_id"].as_i64().unwrap()).collect();
    ids.sort();
    ids.dedup();
    ids
}

#[tokio::test]
async fn every_filter_takes_several_accounts_by_id_or_by_reference() {
    let node = Node::start().await;
    let db = &node.db;
    let events = import_merchants(db, 4, 1, "http://127.0.0.1:9/never-sent").await;
    run(db, "pause").await.success();
    db.execute("UPDATE accounts SET reference = 'mer_' || id WHERE id > 0").await;
    node.publish_batch(&events).await;

    for (route, rows) in
        [("deliveries", "deliveries"), ("events", "events"), ("webhooks", "webhooks"), ("audit", "entries")]
    {
        for query in ["account_id=10000,10002", "account_reference=mer_10002,mer_10000"] {
            let page = node.viewer().get(&format!("/api/admin/{route}?{query}")).await.expect(200);
            assert_eq!(accounts_in(&page[rows]), [10000, 10002], "{route}?{query}");
        }
        for query in [
            "account_id=10000,,x",
            "account_id=10000,99",
            "account_reference=mer_10000,typo",
            "account_id=1&account_reference=mer_10000",
        ] {
            node.viewer().get(&format!("/api/admin/{route}?{query}")).await.expect(400);
        }
    }
    let merchant = Merchant::of(&node, 10000).await;
    let own = merchant.api.get("/api/external/deliveries?account_id=10000,10001").await.expect(200);
    assert_eq!(accounts_in(&own["deliveries"]), [10000]);
    let refusal = async |reference| {
        let reply = merchant.api.get(&format!("/api/external/deliveries?account_reference={reference}")).await;
        reply.expect(400).to_string().replace(reference, "")
    };
    assert_eq!(refusal("mer_10001").await, refusal("nobody").await);

    assert_has(&run(db, "cancel --account 10000,99 --yes").await.failure(), "99");
    assert_has(&run(db, "cancel --account-reference mer_10000,typo --yes").await.failure(), "typo");
    node.admin().post("/api/admin/cancellations", json!({"account_id": [], "all": true})).await.expect(400);
    node.admin().post("/api/admin/cancellations", json!({"account_id": [10000, 99]})).await.expect(400);
    assert_eq!(json(db, "cancel --account 10000 --account 10001 --yes").await["cancelled"], 2);
    for (accounts, count) in [("10001", 1), ("10000,10001", 1), ("10002", 0)] {
        let audited = json(db, &format!("audit --account {accounts} --action deliveries.cancel")).await;
        assert_eq!(audited["entries"].as_array().unwrap().len(), count, "{accounts}");
    }
    let retraction = json!({"account_reference": ["mer_10001", "mer_10002"], "retract": true});
    let retracted = node.admin().post("/api/admin/cancellations", retraction).await.expect(200);
    assert_eq!([&retracted["retracted"], &retracted["cancelled"]], [2, 1]);
    assert_eq!(accounts_in(&json(db, "delivery list --status pending").await["deliveries"]), [10003]);
    assert_eq!(json(db, "replay --account 10000,10001,10003 --reason cancelled --yes").await["replayed"], 1);

    // A claim obeys a running job's list, and takes no id for a part of another.
    db.execute(
        r#"INSERT INTO jobs (id, kind, filter, due_at)
           VALUES ('ffffffff-0000-0000-0000-000000000000', 'cancellation', '{"account_id": "1000,10003"}', now() + '1h')"#,
    )
    .await;
    let withheld = "SELECT array_agg(account_id) FROM webhook_deliveries WHERE is_withheld(id)";
    assert_eq!(db.value::<Vec<i64>>(withheld).await, [10003]);
    assert_has(&run(db, "erase --account 10000,10001 --yes").await.failure(), "--account-id");
}

#[tokio::test]
async fn a_cohorts_pages_are_in_order_and_whole_however_its_traffic_is_spread() {
    let node = Node::start().await;
    let mut events = import_merchants(&node.db, 31, 1, "http://127.0.0.1:9/never-sent").await;
    run(&node.db, "pause").await.success();
    let outsider = events.pop().unwrap();
    let mut expected = node.publish_batch(&[&events[..], &vec![events[3].clone(); 90], &events[..]].concat()).await;
    node.publish_event(outsider).await;
    expected.sort_by(|one, other| other.cmp(one));
    let cohort = (10000..10030).map(|id| id.to_string()).collect::<Vec<_>>().join(",");

    for more in ["", "&status=failed"] {
        let (mut listed, mut cursor) = (Vec::new(), String::new());
        loop {
            let path = format!("/api/admin/deliveries?account_id={cohort}&limit=20{more}{cursor}");
            let page = node.viewer().get(&path).await.expect(200);
            listed.extend(page["deliveries"].as_array().unwrap().iter().map(|delivery| text(&delivery["id"])));
            let Some(next) = page["next_cursor"].as_str() else { break };
            cursor = format!("&cursor={next}");
        }
        assert_eq!(listed, expected, "{more}");
        run(&node.db, "cancel --all --yes").await.success();
    }
}

#[tokio::test]
async fn disabling_names_those_that_were_disabled_already_and_a_replay_that_would_queue_more() {
    let db = Database::new().await;
    import_merchants(&db, 100, 1, "http://127.0.0.1:9/never-sent").await;
    run(&db, "account disable 10000").await.success();
    assert_has(&run(&db, "account disable 10000 10001").await.success(), "Disabled already: 10000");

    let job = "ffffffff-0000-0000-0000-000000000000";
    db.execute(&format!(
        r#"INSERT INTO jobs (id, kind, filter) VALUES ('{job}', 'replay', '{{"account_id": "10001"}}')"#
    ))
    .await;
    let many = (10000..10100).map(|id| id.to_string()).collect::<Vec<_>>().join(",");
    run(&db, &format!("export webhooks --account {many}")).await.success();
    assert_has(&run(&db, "audit --action webhook.export").await.success(), "…");
    run(&db, "account disable 10002 --wait").await.success();
    assert_has(&run(&db, "account disable 10000 10001 --wait").await.failure(), job);
}
