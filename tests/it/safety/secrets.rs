//! A URL's query may be all that authenticates a request.

use super::*;

const QUERY: &str = "?hmac=s3cret-value&ignorar=";
const MASKED: &str = "?hmac=***&ignorar=";

#[tokio::test]
async fn only_those_who_may_change_a_webhook_see_its_query() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    receiver.answer_by(|request| {
        let echo = format!(
            "Cannot POST {} with {:?}, or s3cret%2Dvalue, s3cret-key",
            request.path,
            request.header("X-Shop-Key")
        );
        Answer::with(404, &[("X-Asked", &request.path)], echo)
    });
    let url = receiver.url() + QUERY;
    let headers = json!([{"key": "X-Shop-Key", "value": "s3cret-header"}]);
    let webhook = merchant.webhook_with(&url, json!({"headers": headers, "secret": "s3cret-key"})).await;
    let oauth2 = json!({"token_url": format!("https://id.example/{QUERY}"), "client_id": "a", "client_secret": "b"});
    merchant.webhook_with("https://shop.example/", json!({"oauth2": oauth2, "events": ["pix.payout.failed"]})).await;
    let id = node.publish(merchant.account_id).await;
    let delivery = node.wait_for_attempts(&id, 1).await;
    assert_eq!(receiver.requests()[0].path, format!("/hook{QUERY}"));
    assert_eq!(delivery["attempts"][0]["url"], receiver.url() + MASKED);
    assert!(!delivery.to_string().contains("s3cret"), "{delivery}");
    assert!(!holds(&dump_of(&node.db).await, "s3cret"));

    let of_account = format!("/api/admin/accounts/{}", merchant.account_id);
    let read_only = json!({"allowed_ips": ["127.0.0.1"], "permissions": ["webhook:read"]});
    let key = node.admin().post(&format!("{of_account}/api-keys"), read_only).await.expect(201);
    let reader = node.anonymous().with_key(&text(&key["client_id"]), &text(&key["client_secret"]));
    let as_operator = format!("{of_account}/webhooks");
    for (api, path, shown) in [
        (&merchant.api, WEBHOOKS, QUERY),
        (&node.admin(), &as_operator, QUERY),
        (&reader, WEBHOOKS, MASKED),
        (&node.viewer(), &as_operator, MASKED),
    ] {
        let listed = api.get(path).await.expect(200);
        assert_eq!(listed["webhooks"][0]["url"], receiver.url() + shown);
        assert_eq!(listed["webhooks"][1]["oauth2"]["token_url"], format!("https://id.example/{shown}"));
        assert_eq!(api.get(&format!("{path}/{}", webhook.id)).await.expect(200)["url"], receiver.url() + shown);
    }

    // A mask is never stored in place of the value that it stands for.
    let path = format!("{WEBHOOKS}/{}", webhook.id);
    assert_eq!(merchant.api.patch(&path, json!({"url": receiver.url() + MASKED})).await.expect(200)["url"], url);
    let as_read = reader.get(WEBHOOKS).await.expect(200)["webhooks"][1].clone();
    let sent_back = merchant.api.patch(&format!("{WEBHOOKS}/{}", text(&as_read["id"])), as_read).await.expect(200);
    assert_eq!(sent_back["oauth2"]["token_url"], format!("https://id.example/{QUERY}"));
    let elsewhere = merchant.api.patch(&path, json!({"url": format!("https://new.example/{MASKED}")})).await;
    assert_has(&elsewhere.expect(400)["errors"]["url"].to_string(), "***");
}

#[tokio::test]
async fn the_upgrade_masks_stored_queries_as_a_registration_does() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    let queries =
        [QUERY, "?s3cret-bare", "?czNjcmV0LXZhbHVlLTE=", "?s3cret==&a=b=c&&=x", "?t=s3cr%C3%A9t#s3cret", "?", "#a?b=c"];
    let mut urls = Vec::new();
    for query in queries {
        let url = format!("https://shop.example/{query}");
        urls.push((merchant.webhook(&url).await.id, url));
    }
    node.publish_event(paid_event(merchant.account_id)).await;
    let stored = async || node.db.value::<Vec<String>>("SELECT array_agg(shown_url ORDER BY id) FROM webhooks").await;
    let as_registered = stored().await;

    for (id, url) in urls {
        node.db.execute(&format!("UPDATE webhooks SET shown_url = '{url}' WHERE id = '{id}'")).await;
    }
    node.db
        .execute(
            r"INSERT INTO past_urls SELECT id, 1, 'https://old.example/?k=s3cret-older&j=s3cret%2Fa+b' FROM webhooks;
              INSERT INTO delivery_attempts (delivery_id, started_at, duration_ms, response_excerpt, response_headers)
              SELECT id, now(), 1, '\xff00'::bytea || convert_to('s3cret-older? s3cret\/a b ' || echo, 'UTF8'), 'x-asked: s3cret-older'
              FROM webhook_deliveries, LATERAL (
                  SELECT CASE WHEN shown_url ~ '%' THEN 's3crét' ELSE '' END AS echo FROM webhooks WHERE id = webhook_id
              ) decoded",
        )
        .await;
    node.db.execute(include_str!("../../../migrations/0037_url_queries.sql")).await;
    assert_eq!(stored().await, as_registered);
    assert!(!holds(&dump_of(&node.db).await, "s3cr"));
}
