//! A webhook's life, its fields' rules, and whose it is.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{WEBHOOKS, detail, new_webhook, new_webhook_with, wrong_fields};
use crate::support::*;

#[tokio::test]
async fn each_change_reaches_the_receiver() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let merchant = node.merchant().await;
    let url = format!("http://shop:p%40ss@{}/pix", receiver.address);
    let fields = json!({"url": url, "allow_insecure": true, "headers": [{"key": "X-Shop", "value": "one"}]});
    let mut made = merchant.api.post(WEBHOOKS, new_webhook_with(fields)).await.expect(201);
    let secret = text(&made.as_object_mut().unwrap().remove("secret").unwrap());
    assert_eq!(secret.len(), 64);
    assert_eq!(made.as_object_mut().unwrap().remove("ignored"), Some(json!([])));
    assert!(text(&made["created_at"]).ends_with('Z'));
    let expected = json!({
        "worked": true, "id": made["id"], "account_id": merchant.account_id, "url": url, "events": ["pix.charge.paid"],
        "dialect": "owem", "description": null, "is_active": true, "allow_insecure": true, "unsigned": false,
        "headers": [{"key": "X-Shop"}], "max_concurrency": null, "rate_limit": null, "ordered": false, "unreadable": false,
        "created_at": made["created_at"], "updated_at": made["created_at"], "oauth2": null, "client_certificate": null, "chave": null,
        "authentication": ["secret", "url_password"], "follows_callback_url": false, "secret_rotated_at": null,
    });
    let id = text(&made["id"]);
    let path = format!("{WEBHOOKS}/{id}");
    assert_eq!((&made, &merchant.api.get(&path).await.expect(200)), (&expected, &expected));

    // An operator sends back what they were shown, and the password and the header's value survive.
    let admin_path = format!("/api/admin/accounts/{}/webhooks/{id}", merchant.account_id);
    let mut shown = node.admin().get(&admin_path).await.expect(200);
    assert_eq!(shown["url"], url.replace("p%40ss", "***"));
    (shown["description"], shown["max_concurrency"], shown["is_active"]) = (json!("Till"), json!(2), json!(false));
    node.admin().patch(&admin_path, shown).await.expect(200);
    let held = node.publish(merchant.account_id).await;
    node.db.wait_for_count("delivery_queue WHERE held", 1).await;

    let rotated = merchant.api.post(&format!("{path}/rotate-secret"), json!({"secret": "the new one"})).await;
    assert_eq!(rotated.expect(200), json!({"worked": true, "secret": "the new one"}));
    let resumed = merchant.api.patch(&path, json!({"is_active": true, "description": null})).await.expect(200);
    assert_eq!((&resumed["description"], &resumed["max_concurrency"]), (&Value::Null, &json!(2)));
    let request = receiver.wait_for_delivery(&held).await;
    assert_eq!((request.header("X-Shop"), request.header("Authorization")), (Some("one"), Some("Basic c2hvcDpwQHNz")));
    assert!(request.is_signed_with("the new one"));

    let test = node.admin().post(&format!("/api/admin/webhooks/{id}/test"), json!({})).await.expect(202);
    let request = receiver.wait_for_delivery(&text(&test["deliveries"][0]["id"])).await;
    assert_eq!(request.json()["event_type"], "webhook.test");

    assert_eq!(merchant.api.delete(&path).await.expect(200), json!({"worked": true}));
    detail(merchant.api.delete(&path).await, 404);
    assert_eq!(merchant.api.get(WEBHOOKS).await.expect(200), json!({"worked": true, "webhooks": []}));

    let legacy = new_webhook_with(json!({"url": receiver.url(), "allow_insecure": true, "unsigned": true}));
    assert_eq!(wrong_fields(merchant.api.post(WEBHOOKS, legacy.clone()).await), ["unsigned"]);
    let made =
        node.admin().post(&format!("/api/admin/accounts/{}/webhooks", merchant.account_id), legacy).await.expect(201);
    assert_eq!((&made["secret"], &made["unsigned"]), (&Value::Null, &json!(true)));
    let request = receiver.wait_for_delivery(&node.publish(merchant.account_id).await).await;
    assert_eq!(request.header("X-Owem-Signature"), Some("unsigned"));
}

#[tokio::test]
async fn fields_have_rules_and_limits() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api"), ("PIXHOOK_ALLOW_NETWORKS", "")]).await;
    let api = node.merchant().await.api;
    let create = |fields| api.post(WEBHOOKS, new_webhook_with(fields));
    let blank = json!({"errors": {"url": ["can't be blank"], "events": ["can't be blank"]}});
    assert_eq!(api.post(WEBHOOKS, json!({"events": [], "url": null})).await.expect(400), blank);
    let mixed = create(json!({"events": ["CashIn", "pix.charge.paid", "b"]})).await.expect(400);
    assert_eq!(mixed, json!({"errors": {"events": ["contains invalid events: CashIn, b"]}}));
    assert_eq!(detail(create(json!({"url": "http://shop.example/"})).await, 422), "URL must use HTTPS");
    for loopback in ["127.0.0.1", "2130706433", "[::ffff:7f00:1]"] {
        let refused = create(json!({"url": format!("https://{loopback}/"), "allow_insecure": true})).await;
        assert!(detail(refused, 422).contains("private or reserved"));
    }

    let sized = |extra: usize| {
        let headers: Vec<Value> =
            (0..5 + extra).map(|n| json!({"key": format!("X-{n}"), "value": "v".repeat(4_096)})).collect();
        let url = format!("https://shop.example/{}", "u".repeat(2_048 - 21 + extra));
        json!({"url": url, "description": "é".repeat(500 + extra), "secret": "s".repeat(256 + extra), "headers": headers})
    };
    assert_eq!(wrong_fields(create(sized(1)).await), ["description", "headers", "secret", "url"]);
    let path = format!("{WEBHOOKS}/{}", text(&create(sized(0)).await.expect(201)["id"]));
    assert_eq!(wrong_fields(create(json!({"dialect": "standard", "secret": "plain"})).await), ["secret"]);
    assert_eq!(wrong_fields(create(json!({"headers": [{"key": "hOsT", "value": "x"}]})).await), ["headers"]);

    let changes = json!({"dialect": "fypay", "secret": "x", "events": ["CashIn"], "headers": [{"key": "X-New"}]});
    assert_eq!(wrong_fields(api.patch(&path, changes).await), ["dialect", "events", "headers", "secret"]);
    assert_eq!(detail(api.patch(&path, json!({"url": "http://shop.example/"})).await, 422), "URL must use HTTPS");
    api.patch(&path, json!({"url": "http://shop.example/", "allow_insecure": true})).await.expect(200);
    assert_eq!(detail(api.patch(&path, json!({"allow_insecure": false})).await, 422), "URL must use HTTPS");

    let fypay = create(json!({"dialect": "fypay", "events": ["CashIn", "CashIn"]})).await.expect(201);
    assert_eq!(
        (&fypay["secret"], &fypay["unsigned"], &fypay["events"]),
        (&Value::Null, &json!(true), &json!(["CashIn"]))
    );
    for body in [json!({}), json!({"secret": "given"})] {
        detail(api.post(&format!("{WEBHOOKS}/{}/rotate-secret", text(&fypay["id"])), body).await, 422);
    }

    for _ in 2..46 {
        create(json!({})).await.expect(201);
    }
    let mut statuses: Vec<u16> = join_all((0..6).map(|_| async { create(json!({})).await.status })).await;
    statuses.sort();
    assert_eq!(statuses, [201, 201, 201, 201, 422, 422]);
    api.delete(&path).await.expect(200);
    create(json!({})).await.expect(201);
}

#[tokio::test]
async fn one_account_never_reaches_anothers() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let (owner, stranger) = (node.merchant().await, node.merchant().await);
    let id = text(&owner.api.post(WEBHOOKS, new_webhook()).await.expect(201)["id"]);
    let before = owner.api.get(WEBHOOKS).await.expect(200);

    let strangers_account = format!("/api/admin/accounts/{}", stranger.account_id);
    for (api, base) in [(&stranger.api, "/api/external"), (&node.admin(), strangers_account.as_str())] {
        let path = format!("{base}/webhooks/{id}");
        let rotate = api.post(&format!("{path}/rotate-secret"), json!({}));
        for call in [api.get(&path), api.patch(&path, json!({"is_active": false})), rotate, api.delete(&path)] {
            assert_eq!(detail(call.await, 404), "webhook not found");
        }
        assert_eq!(api.get(&format!("{base}/webhooks")).await.expect(200)["webhooks"], json!([]));
    }
    detail(node.admin().delete(&format!("{strangers_account}/api-keys/{}", owner.client_id)).await, 404);
    let claimed = new_webhook_with(json!({"account_id": owner.account_id, "id": id}));
    let made = stranger.api.post(WEBHOOKS, claimed).await.expect(201);
    assert!(made["account_id"] == stranger.account_id && made["id"] != id);
    assert_eq!(owner.api.get(WEBHOOKS).await.expect(200), before);
}
