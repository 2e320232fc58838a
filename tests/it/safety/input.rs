//! Every input is obeyed, or refused by name.

use http::Method;

use super::*;

const EVENTS: &str = "/api/internal/events";

#[track_caller]
fn assert_refuses(reply: &Reply, field: &str, cause: &str) {
    assert_has(&reply.expect(400)["errors"][field].to_string(), cause);
}

#[tokio::test]
async fn every_admin_post_honours_an_idempotency_key() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    let webhook = merchant.webhook("https://shop.example/").await;
    let account = format!("/accounts/{}", merchant.account_id);
    for (path, body) in [
        ("/accounts".to_owned(), json!({"name": "Twice"})),
        (format!("{account}/webhooks"), json!({"url": "https://shop.example/2", "events": ["pix.charge.paid"]})),
        (format!("{account}/api-keys"), json!({"allowed_ips": ["127.0.0.1"]})),
        (format!("{account}/signing-key"), json!({})),
        (format!("{account}/portal-links"), json!({"role": "viewer", "name": "Owner"})),
        (format!("/webhooks/{}/test", webhook.id), json!({})),
        ("/replays".to_owned(), json!({"all": true})),
        ("/cancellations".to_owned(), json!({"all": true})),
        ("/erasures".to_owned(), json!({"account_id": merchant.account_id})),
    ] {
        let post = |body: Value| node.admin().post(&format!("/api/admin{path}"), body).header("Idempotency-Key", "k");
        let first = post(body.clone()).await;
        assert!((200..300).contains(&first.status), "{path}: {}", first.text);
        let entries = node.db.count("audit_log").await;
        let repeat = post(body).await;
        assert_eq!((repeat.status, &repeat.text), (first.status, &first.text), "{path}");
        assert_eq!(repeat.header("x-idempotent-replay"), Some("true"));
        assert_has(&post(json!({"other": 1})).await.expect(409).to_string(), "another body");
        assert_eq!(node.db.count("audit_log").await, entries, "{path}");
    }
}

#[tokio::test]
async fn on_a_publish_the_header_is_the_events_key() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let event = paid_event(node.account().await);
    let mut keyed = event.clone();
    keyed["idempotency_key"] = json!("k");
    let post = |path: &str, body: &Value, key| node.publisher().post(path, body.clone()).header("Idempotency-Key", key);

    let first = post(EVENTS, &event, "k").await.expect(202);
    assert_eq!(post(EVENTS, &event, "k").await.expect(200), first);
    assert_eq!(node.publisher().post(EVENTS, keyed.clone()).await.expect(200), first);
    assert_refuses(&post(EVENTS, &keyed, "other").await, "idempotency_key", "differs");
    post(EVENTS, &event, "").await.expect(400);
    assert_refuses(&post(&format!("{EVENTS}?idempotency_key=q"), &event, "q").await, "idempotency_key", "unknown");

    let batch = json!({"events": [event, event, keyed]});
    for statuses in [[202, 202, 200], [200; 3]] {
        let reply = post(&format!("{EVENTS}/batch"), &batch, "b").await.expect(200);
        assert_eq!([0, 1, 2].map(|place| reply["results"][place]["status"].clone()), statuses);
    }
    assert_eq!(node.db.count("events").await, 3);
}

#[tokio::test]
async fn a_name_that_is_neither_writable_nor_in_the_reply_is_refused() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let (merchant, admin) = (node.merchant().await, node.admin());
    let oauth2 = json!({"token_url": "https://id.example/", "client_id": "a", "client_secret": "b"});
    let fields = json!({"oauth2": oauth2, "headers": [{"key": "X-Key", "value": "v"}]});
    let webhook = format!("{WEBHOOKS}/{}", merchant.webhook_with("https://shop.example/", fields).await.id);
    let account = format!("/api/admin/accounts/{}", merchant.account_id);
    let replay = format!("/api/admin/deliveries/{}/replay", node.publish(merchant.account_id).await);
    let misspelt = json!({"url": "https://shop.example/", "events": ["pix.charge.paid"], "is_activ": false});
    let entries = node.db.count("audit_log").await;

    for (call, field) in [
        (merchant.api.patch(&webhook, json!({"is_activ": false})), "is_activ"),
        (
            merchant.api.patch(
                &webhook,
                json!({"oauth2": {"token_url": "https://id.example/", "client_id": "a", "scopes": "x"}}),
            ),
            "oauth2.scopes",
        ),
        (merchant.api.patch(&webhook, json!({"headers": [{"key": "X-Key", "valeu": "new"}]})), "headers"),
        (merchant.api.patch(&format!("{webhook}?is_active=false"), json!({})), "is_active"),
        (merchant.api.post(&format!("{webhook}/rotate-secret"), json!({"new_secret": "mine"})), "new_secret"),
        (admin.patch(&account, json!({"is_activ": false})), "is_activ"),
        (admin.post(&format!("{account}/webhooks"), misspelt.clone()), "is_activ"),
        (admin.post(&format!("{account}/api-keys"), json!({"allowed_ips": ["::1"], "permission": []})), "permission"),
        (admin.get(&format!("{account}/webhooks?is_active=false")), "is_active"),
        (node.publisher().get("/api/internal/event-types?page=2"), "page"),
        (admin.post(&replay, json!({"dry_run": true})), "dry_run"),
    ] {
        assert_refuses(&call.await, field, "unknown");
    }
    let other_id = "0192a000-0000-7000-8000-000000000000";
    let hook_with =
        |name: &str, value: Value| json!({"url": "https://a.example/", "events": ["pix.charge.paid"], name: value});
    for (call, field, cause) in [
        (merchant.api.patch(&webhook, json!({"unsigned": true})), "unsigned", "give false"),
        (merchant.api.patch(&webhook, json!({"id": other_id})), "id", "can't be set"),
        (merchant.api.patch(&webhook, json!({"account_id": 77})), "account_id", "can't be set"),
        (merchant.api.patch(&webhook, json!({"headers": [{"key": "X-Key", "value": "***"}]})), "headers", "***"),
        (admin.patch(&account, json!({"id": 77})), "id", "can't be set"),
        (admin.post(&format!("{account}/webhooks"), hook_with("account_id", json!(77))), "account_id", "can't be set"),
        (admin.post(&format!("{account}/webhooks"), hook_with("id", json!(other_id))), "id", "import"),
    ] {
        assert_refuses(&call.await, field, cause);
    }
    assert_eq!(node.db.count("audit_log").await, entries);

    for (api, path) in [(&merchant.api, &webhook), (&admin, &account)] {
        api.patch(path, api.get(path).await.expect(200)).await.expect(200);
    }
    assert_eq!(merchant.api.post(WEBHOOKS, misspelt).await.expect(201)["ignored"], json!(["is_activ"]));
    merchant.api.get(&format!("{WEBHOOKS}?page=1")).await.expect(200);
    let disabled = admin.post("/api/admin/accounts", json!({"name": "Later", "is_active": false})).await.expect(201);
    assert_eq!(disabled["is_active"], false);
}

#[tokio::test]
async fn a_key_takes_the_directorys_form_on_every_way_in_and_its_pix_arrives() {
    let node = Node::start().await;
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let (account, url) = (merchant.account_id, receiver.url());
    let of_key = |chave| json!({"url": url, "allow_insecure": true, "dialect": "bacen", "events": ["bacen.pix"], "chave": chave});
    let import = async |chave| {
        let file =
            format!("account_id;url;allow_insecure;dialect;events;chave\n{account};{url};true;bacen;bacen.pix;{chave}");
        node.db.pixhook(&["import", "-"]).stdin(file).run().await
    };
    let token = merchant.api.post("/api/pix/oauth/token", json!({})).await.expect(200);
    let pix_api = node.anonymous().with_token(&text(&token["access_token"]));
    let put = |chave| {
        let body = json!({"webhookUrl": "https://shop.example/"}).to_string();
        pix_api.send(Method::PUT, &format!("/api/pix/v2/webhook/{chave}"), body)
    };

    assert_eq!(merchant.api.post(WEBHOOKS, of_key("123.456.789-09")).await.expect(201)["chave"], "12345678909");
    merchant.api.post(WEBHOOKS, of_key("12345678909")).await.expect(409);
    import("5561988887777").await.success();
    put("Pix@Shop.example").await.expect(200);
    assert_eq!(pix_api.get("/api/pix/v2/webhook/5561988887777").await.expect(200)["chave"], "+5561988887777");
    assert_eq!(node.db.count("webhooks WHERE chave = 'pix@shop.example'").await, 1);

    assert_refuses(&merchant.api.post(WEBHOOKS, of_key("61988887777")).await, "chave", "not a PIX key");
    assert_has(&import("1,23457E+13").await.failure(), "not a PIX key");
    assert_has(&text(&put("nokey").await.expect(400)["type"]), "WebhookOperacaoInvalida");

    // An earlier release stored keys as they were typed.
    node.db.execute("UPDATE webhooks SET chave = '123.456.789-09' WHERE chave = '12345678909'").await;
    let pix = |chave| {
        let payload = json!({"endToEndId": "E".repeat(32), "txid": "1", "valor": "30.00", "horario": "2026-12-25T12:00:00Z", "chave": chave});
        json!({"account_id": account, "event_type": "bacen.pix", "payload": payload})
    };
    for chave in ["12345678909", "+5561988887777"] {
        node.wait_for_status(&node.publish_event(pix(chave)).await[0], "delivered").await;
    }
    let warned = node.publisher().post(EVENTS, pix("1,23457E+13")).await.expect(202);
    assert_has(&warned["warnings"].to_string(), "payload.chave");
}

#[tokio::test]
async fn the_manuals_pix_and_its_refund_are_both_accepted() {
    let node = Node::with(&[NEVER_SENDS]).await;
    node.admin().post("/api/admin/accounts", json!({"id": 10014, "name": "Shop"})).await.expect(201);
    let blocks = include_str!("../../../docs/bacen.md").split("```json").skip(1);
    let examples: Vec<&str> = blocks.map(|rest| rest.split_once("```").unwrap().0).collect();
    assert!(examples.len() == 2 && examples[1].contains("DEVOLVIDO"));
    for example in examples {
        node.publisher().post_raw(EVENTS, example).await.expect(202);
    }
}

#[tokio::test]
async fn a_webhook_whose_requests_prove_nothing_says_so() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    let made = async |url: &str, dialect: &str, event: &str| {
        let id = merchant.webhook_with(url, json!({"dialect": dialect, "events": [event]})).await.id;
        format!("{WEBHOOKS}/{id}")
    };
    let shown = async |path: &str| {
        let webhook = merchant.api.get(path).await.expect(200);
        json!([webhook["unsigned"], webhook["authentication"]])
    };
    let fypay = made("https://shop.example/", "fypay", "CashIn").await;
    let bare = made("https://shop.example/?loja=1", "bacen", "bacen.rec").await;
    let by_query = made("http://shop.example/?hmac=s3cret&ignorar=", "bacen", "bacen.cobr").await;
    assert_eq!([shown(&fypay).await, shown(&bare).await], [json!([true, []]), json!([true, []])]);

    node.admin().post(&format!("/api/admin/accounts/{}/signing-key", merchant.account_id), json!({})).await.expect(201);
    assert_eq!(shown(&fypay).await, json!([false, ["account_key"]]));
    let pair = crate::outbound::Pair::self_signed("sender.example");
    let serve = node.db.pixhook(&["serve", "--client-cert-file=chain", "--client-key-file=key"]);
    Node::run(&node.db, serve.file("chain", pair.chain).file("key", pair.key)).await;
    assert_eq!(shown(&bare).await, json!([false, ["client_certificate"]]));
    assert_eq!(shown(&by_query).await, json!([false, ["url_query"]]));
}

#[tokio::test]
async fn a_file_takes_every_field_of_an_event() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let mut event = paid_event(node.account().await);
    event["ordering_key"] = json!("order-88");
    node.publish_event(event.clone()).await;
    let publish = pixhook(&["publish", "--file", "-", "--url", &node.url, "--token", &node.db.tokens.publisher]);
    publish.stdin(event.to_string()).run().await.success();
    assert_eq!(node.db.count("events WHERE ordering_key = (SELECT min(ordering_key) FROM events)").await, 2);
}

#[tokio::test]
async fn an_invisible_character_and_an_empty_header_are_refused_with_the_cause() {
    let node = Node::with(&[NEVER_SENDS]).await;
    let merchant = node.merchant().await;
    assert_has(&run(&node.db, "user create ana@shop.example\u{200b}").await.failure(), "U+200B");
    let account = format!("/api/admin/accounts/{}", merchant.account_id);
    let emails = json!({"alert_emails": ["ana@shop.example\u{200b}"]});
    assert_refuses(&node.admin().patch(&account, emails).await, "alert_emails", "U+200B");

    let headers = json!([{"key": "X-Key", "value": " "}]);
    let webhook = json!({"url": "https://shop.example/", "events": ["pix.charge.paid"], "headers": headers});
    assert_refuses(&merchant.api.post(WEBHOOKS, webhook).await, "headers", "no value for X-Key");
}
