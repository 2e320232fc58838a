//! `import --update`, and an import of many rows.

use super::*;

const MOVED: &str = "6f1d2c3b-4a59-4e68-8f70-1a2b3c4d5e6f";

async fn import(db: &Database, flags: &str, file: &str) -> Finished {
    command(db, &format!("import old.csv {flags}")).file("old.csv", file).run().await
}

#[tokio::test]
async fn an_update_counts_asks_and_makes_the_rows_match_and_deletes_nothing() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let (db, url) = (&node.db, receiver.url());
    let header = "account_id,account_name,signing_key,webhook_id,url,events,secret,allow_insecure,description";
    let first = format!(
        "{header}\n1,Padaria,first-key,,{url}/1,pix.charge.paid,first-secret,true,Loja\n\
         2,Mercado,,{MOVED},{url}/2,pix.charge.paid,same,true,\n2,,,,{url}/dropped,pix.payout.failed,same,true,\n\
         3,Gone,,,{url}/3,pix.charge.paid,same,true,\n"
    );
    import(db, "--json", &first).await.success();
    run(db, &format!("webhook update {MOVED} --rate-limit 50 --header X-Set-Here:value")).await.success();
    let second = format!(
        "{header}\n1,Padaria Nova,second-key,,{url}/1,pix.*,second-secret,true,\n\
         2,Mercado,,{MOVED},{url}/moved,pix.charge.paid,same,true,\n4,New,,,{url}/4,pix.charge.paid,same,true,\n"
    );

    assert_has(&import(db, "--json", &second).await.failure(), "--update");
    let audited = db.count("audit_log").await;
    let question = import(db, "--update", &second).await.failure();
    assert_has(&question, "1 new, 2 changed");
    assert_has(&question, "--yes");
    assert!(!["first-secret", "second-secret", "second-key"].iter().any(|secret| question.contains(secret)));
    let counted = import(db, "--update --dry-run --json", &second).await.json();
    assert_eq!(db.count("audit_log").await, audited);

    let report = import(db, "--update --yes --json", &second).await.json();
    assert_eq!(report, counted);
    assert_eq!(["accounts", "signing_keys", "webhooks"].map(|kind| &report[kind]["changed"]), [1, 1, 2]);
    let lacking: Vec<&Value> = report["lacking"].as_array().unwrap().iter().map(|webhook| &webhook["url"]).collect();
    assert_eq!(lacking, [&format!("{url}/dropped"), &format!("{url}/3")]);
    assert_eq!(db.count("webhooks WHERE deleted_at IS NULL AND is_active").await, 5);
    assert_eq!(db.count("audit_log WHERE action = 'webhook.update' AND details->'changed' ? 'secret'").await, 1);

    assert!(receiver.wait_for_delivery(&node.publish(1).await).await.is_signed_with("second-secret"));
    let moved = receiver.wait_for_delivery(&node.publish(2).await).await;
    // The file has no column for what was set here.
    assert_eq!((&*moved.path, moved.header("X-Set-Here")), ("/hook/moved", Some("value")));
    assert_eq!(json(db, &format!("webhook show {MOVED}")).await["rate_limit"], 50);
    let shown = json(db, "account show 1").await;
    assert_eq!(
        [&shown["account"]["name"], &shown["webhooks"][0]["description"]],
        [&json!("Padaria Nova"), &Value::Null]
    );
    assert!(shown["webhooks"][0]["secret_rotated_at"].is_string());
    // With nothing to do, it asks nothing.
    assert_eq!(import(db, "--update --json", &second).await.json()["webhooks"]["unchanged"], 3);

    let other_account = second.replace("2,Mercado", "5,Mercado").replace("second-secret", "third-secret");
    assert_has(&import(db, "--update --yes", &other_account).await.failure(), "line 3: differs in account_id");
    assert!(receiver.wait_for_delivery(&node.publish(1).await).await.is_signed_with("second-secret"));
}

#[tokio::test]
async fn many_rows_take_short_transactions_scan_no_table_and_are_all_checked_first() {
    let db = Database::new().await;
    let rows = (1..=3_000).map(|id| format!("{id},https://shop.example/{id},pix.charge.paid,secret\n"));
    let file = format!("account_id,url,events,secret\n{}", rows.collect::<String>());

    assert_has(
        &import(&db, "--json", &format!("{file}3001,https://shop.example/,typo,s\n")).await.failure(),
        "line 3002",
    );
    assert_eq!(db.count("webhooks").await, 0);
    import(&db, "--json", &file).await.success();
    let largest = "SELECT max(count) FROM (SELECT count(*) FROM webhooks GROUP BY xmin::text) transactions";
    assert!(db.value::<i64>(largest).await <= 600);

    db.wait_for_count("pg_stat_user_tables WHERE relname = 'webhooks' AND n_tup_ins = 3000", 1).await;
    // Reading a whole index is no better than reading its table.
    let scanned = "
        SELECT sum(seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relid = tables.relid))::bigint
        FROM pg_stat_user_tables tables WHERE relname IN ('webhooks', 'audit_log')";
    assert_eq!(db.value::<i64>(scanned).await / 3_000, 0);
}

#[tokio::test]
async fn a_member_that_one_line_lacks_stays_whatever_the_other_lines_have() {
    let db = Database::new().await;
    let row = |id: i64, more: Value| {
        with(json!({"account_id": id, "url": "https://shop.example/", "events": ["*"], "secret": "s"}), more)
    };
    let paused = json!({"is_active": false, "headers": [{"key": "X-Key", "value": "v"}]});
    import(&db, "--json", &row(1, paused.clone()).to_string()).await.success();

    let file = format!("{}\n{}", row(1, json!({})), row(2, paused));
    let report = import(&db, "--update --yes --json", &file).await.json();
    assert_eq!(report["webhooks"], json!({"new": 1, "changed": 0, "unchanged": 1}));
}

#[tokio::test]
async fn an_account_that_has_only_a_reference_takes_no_id_that_a_provider_counts_up_to() {
    let db = Database::new().await;
    import(&db, "--json", "account_id\n7\n12345678000195").await.success();
    import(&db, "--json", "account_reference\nmer_1").await.success();
    run(&db, "account create Padaria --reference mer_2").await.success();
    let ids: Vec<i64> = db.value("SELECT array_agg(id ORDER BY id) FROM accounts WHERE reference IS NOT NULL").await;
    assert_eq!(ids, [2_000_000_001, 2_000_000_002]);
}
