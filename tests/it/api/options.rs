//! A webhook's options, through the API, the commands and the import.

use serde_json::{Value, json};

use super::{WEBHOOKS, new_webhook, new_webhook_with};
use crate::support::*;

fn options(webhook: &Value) -> Value {
    json!([webhook["max_concurrency"], webhook["rate_limit"], webhook["ordered"]])
}

#[tokio::test]
async fn options_are_read_stored_shown_and_removed() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let api = node.merchant().await.api;
    assert_eq!(options(&api.post(WEBHOOKS, new_webhook()).await.expect(201)), json!([null, null, false]));

    let all = new_webhook_with(json!({"max_concurrency": 3, "rate_limit": 10_000, "ordered": true}));
    let made = api.post(WEBHOOKS, all).await.expect(201);
    assert_eq!(options(&made), json!([3, 10_000, true]));
    assert_eq!(node.db.count("webhooks WHERE max_concurrency = 3 AND rate_limit = 10000 AND ordered").await, 1);
    assert_eq!(node.db.count("audit_log WHERE details->>'rate_limit' = '10000'").await, 1);

    let path = format!("{WEBHOOKS}/{}", text(&made["id"]));
    for (changes, expected) in [
        (json!({"description": "other", "ordered": null}), json!([3, 10_000, true])),
        (json!({"rate_limit": 1}), json!([3, 1, true])),
        (json!({"rate_limit": null}), json!([3, null, true])),
        (json!({"ordered": false, "max_concurrency": null}), json!([null, null, false])),
    ] {
        api.patch(&path, changes.clone()).await.expect(200);
        assert_eq!(options(&api.get(&path).await.expect(200)), expected, "{changes}");
    }

    let errors = json!({"errors": {"rate_limit": ["must be from 1 to 10000"], "ordered": ["must be true or false"]}});
    for rate_limit in [0, -1, 10_001] {
        let wrong = new_webhook_with(json!({"rate_limit": rate_limit, "ordered": "yes"}));
        assert_eq!(api.post(WEBHOOKS, wrong.clone()).await.expect(400), errors);
        assert_eq!(api.patch(&path, wrong).await.expect(400), errors);
        api.patch(&path, json!({"rate_limit": rate_limit})).await.expect(400);
    }
}

#[tokio::test]
async fn the_commands_and_the_import_take_every_option() {
    let db = Database::new().await;
    let command = |line: &str| db.pixhook(&line.split(' ').collect::<Vec<_>>());
    let import = |cells: &str| {
        let header = "account_id,url,events,secret,max_concurrency,rate_limit,ordered";
        command("import -").stdin(format!("{header}\n7,https://shop.example/a,pix.charge.paid,old,{cells}\n")).run()
    };
    import("2,50,sim").await.success();
    assert_eq!(db.count("webhooks WHERE max_concurrency = 2 AND rate_limit = 50 AND ordered").await, 1);
    assert!(import("2,50.0,true").await.success().contains("0 new, 0 changed, 1 already here"));
    assert!(import("2,51,").await.failure().contains("differs in ordered, rate_limit from webhook"));
    assert!(import("2,10001,").await.failure().contains("rate_limit must be from 1 to 10000"));

    let create = "webhook create --account 7 --url https://shop.example/b --events pix.charge.paid";
    let made = command(&format!("{create} --rate-limit 20 --ordered --json")).run().await.json();
    assert_eq!(options(&made), json!([null, 20, true]));
    let id = text(&made["id"]);
    let shown = command(&format!("webhook show {id}")).run().await.success();
    let words = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("max concurrency - ordered true rate limit 20"), "{shown}");
    for (flags, expected) in [
        ("--rate-limit 30", json!([null, 30, true])),
        ("--no-rate-limit --ordered=false", json!([null, null, false])),
        ("--ordered", json!([null, null, true])),
    ] {
        assert_eq!(options(&command(&format!("webhook update {id} {flags} --json")).run().await.json()), expected);
    }
}
