//! `Idempotency-Key`.

use futures_util::future::join_all;
use serde_json::json;

use super::{WEBHOOKS, detail, new_webhook};
use crate::support::*;

#[tokio::test]
async fn a_key_acts_once_for_a_day() {
    let node = Node::start().await;
    let (merchant, other_node) = (node.merchant().await, node.db.node(&[("PIXHOOK_ROLE", "api")]).await);
    let apis = [merchant.api.clone(), other_node.anonymous().with_key(&merchant.client_id, &merchant.client_secret)];
    let create = |api: &Api, key: &str| api.post(WEBHOOKS, new_webhook()).header("idempotency-key", key);

    let repeats = join_all(apis.iter().cycle().take(20).map(|api| create(api, "same").into_future())).await;
    assert!(repeats.iter().all(|reply| (reply.status, &reply.text) == (201, &repeats[0].text)), "{repeats:?}");
    assert_eq!(repeats.iter().filter(|reply| reply.header("x-idempotent-replay") == Some("true")).count(), 19);
    assert_eq!(node.db.count("webhooks").await, 1);
    let camel = create(&merchant.api, "same").header("x-key-case", "camelCase").await.expect(201);
    assert_eq!(camel["createdAt"], repeats[0].json["created_at"]);

    // Another path and another API key each have their own.
    let rotate = format!("{WEBHOOKS}/{}/rotate-secret", text(&repeats[0].json["id"]));
    let rotated = merchant.api.post(&rotate, json!({})).header("idempotency-key", "same").await.expect(200);
    assert_ne!(rotated["secret"], repeats[0].json["secret"]);
    let second_key = Merchant::of(&node, merchant.account_id).await;
    assert_ne!(create(&second_key.api, "same").await.expect(201)["id"], repeats[0].json["id"]);

    let longest = "ç".repeat(256);
    merchant.api.post(WEBHOOKS, json!({})).header("idempotency-key", &longest).await.expect(400);
    assert_eq!(create(&merchant.api, &longest).await.expect(201)["worked"], true, "a refusal is not kept");
    assert!(detail(create(&merchant.api, "a\tb").await, 400).contains("Idempotency-Key"));

    node.db.execute("UPDATE idempotent_replies SET created_at = now() - interval '24 hours 1 minute'").await;
    let anew = create(&merchant.api, "same").await.expect(201);
    assert_ne!(anew["id"], repeats[0].json["id"]);
    assert_eq!(create(&merchant.api, "same").await.expect(201), anew);

    // A change whose reply cannot be kept is not made.
    let before = node.db.count("webhooks").await;
    node.db.execute("ALTER TABLE idempotent_replies ADD CHECK (key <> encode(sha256('lost'), 'hex'))").await;
    detail(create(&merchant.api, "lost").await, 503);
    assert_eq!(node.db.count("webhooks").await, before);
}
