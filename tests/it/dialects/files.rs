//! Dialects that the operator writes as a file.

use super::*;

/// The file that `docs/dialect-files.md` begins with.
pub const ACME: &str = include_str!("../../../examples/dialects/acme.toml");

async fn subscriber(node: &Node, events: Value) -> (Merchant, Webhook, Receiver) {
    let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
    let url = format!("{}?shop=1", receiver.url());
    let webhook = merchant.webhook_with(&url, json!({"dialect": "acme", "events": events})).await;
    (merchant, webhook, receiver)
}

fn is_signed(request: &Received, secret: &str) -> bool {
    let (time, digest) = request.header("X-Acme-Signature").unwrap()["t=".len()..].split_once(",v1=").unwrap();
    digest == hex::encode(hmac_sha256(secret, &format!("{time}.{}", request.text())))
}

#[tokio::test]
async fn a_provider_moves_in_with_its_own_events_and_secrets() {
    assert!(include_str!("../../../docs/dialect-files.md").contains(ACME));
    let node = Node::with(&[("PIXHOOK_DEFAULT_DIALECT", "acme")]).await;
    node.process.wait_for_output("names acme, which is no dialect yet").await;
    add(&node, &format!("\u{feff}{}", ACME.replace('\n', "\r\n"))).await;

    let receiver = Receiver::start().await;
    let rows =
        (1..=200).map(|id| format!("{id},{}?shop={id},boleto.paid pix.charge.paid,old-{id},true\n", receiver.url()));
    let csv = format!("account_id,url,events,secret,allow_insecure\n{}", rows.collect::<String>());
    for already_here in [0, 200] {
        let import = node.db.pixhook(&["import", "-", "--json"]).env("PIXHOOK_DEFAULT_DIALECT", "acme").stdin(&*csv);
        assert_eq!(import.run().await.json()["webhooks"]["unchanged"], already_here);
    }

    let payload = r#"{"id":"b 1/\u00e7","amount":10.50}"#;
    let boleto = format!(r#"{{"account_id":77,"event_type":"boleto.paid","payload":{payload}}}"#);
    let receipt = node.publisher().post_raw("/api/internal/events", boleto).await.expect(202);
    let request = receiver.wait_for(1).await.remove(0);
    assert_eq!(request.text(), format!(r#"{{"id":{},"event":"BOLETO_PAGO","payment":{payload}}}"#, receipt["id"]));
    assert!(request.path.ends_with("?shop=77&id=b+1%2F%C3%A7") && is_signed(&request, "old-77"), "{request:?}");
    assert_eq!(request.header("User-Agent"), Some("Acme/2"));
    let delivery = node.wait_for_status(&text(&receipt["deliveries"][0]["id"]), "delivered").await;
    assert_eq!(delivery["body"], request.json());

    node.publish(78).await;
    assert!(receiver.wait_for(2).await[1].text().ends_with(r#""event":"PIX_RECEBIDO","value":30.00}"#));
    let test = format!("/api/admin/webhooks/{}/test", text(&delivery["webhook_id"]));
    node.admin().post(&test, json!({})).await.expect(202);
    let test = receiver.wait_for(3).await[2].json();
    assert_eq!((&test["event"], &test["payment"]), (&json!("webhook.test"), &Value::Null));
}

#[tokio::test]
async fn a_new_version_changes_headers_at_once_and_only_later_bodies() {
    let node = Node::start().await;
    add(&node, ACME).await;
    let (merchant, webhook, receiver) = subscriber(&node, json!(["pix.charge.paid"])).await;
    receiver.script([Answer::Status(204)]);
    let first = node.publish(merchant.account_id).await;
    let waiting = node.wait_for_attempts(&first, 1).await;
    assert!(text(&waiting["attempts"][0]["error"]).contains("only 200, 201 counts"), "{waiting}");
    assert_eq!(wait_of(&waiting).round(), 30.0);

    add(&node, &ACME.replace("PIX_RECEBIDO", "PIX_IN").replace("Acme/2", "Acme/3")).await;
    node.db.make_due().await;
    let retry = receiver.wait_for(2).await.remove(1);
    assert_eq!((retry.header("User-Agent"), &retry.json()["event"]), (Some("Acme/3"), &json!("PIX_RECEBIDO")));
    assert!(is_signed(&retry, &webhook.secret));

    add(&node, &ACME.replace("PIX_RECEBIDO", "PIX_3")).await;
    node.publish(merchant.account_id).await;
    assert_eq!(receiver.wait_for(3).await[2].json()["event"], "PIX_3");
    assert_eq!(node.wait_for_status(&first, "delivered").await["body"]["event"], "PIX_RECEBIDO");
    replay(&node, &first).await;
    assert_eq!(receiver.wait_for(4).await[3].json()["event"], "PIX_RECEBIDO");

    let without_pix = ACME.split("[events.\"pix.charge.paid\"]").next().unwrap();
    let refused = node.admin().post("/api/admin/dialects", json!({"source": without_pix})).await.expect(409);
    assert!(text(&refused["detail"]).contains("pix.charge.paid"));
    let shown = node.db.pixhook(&["dialect", "show", "acme"]).run().await.success();
    let again = node.admin().post("/api/admin/dialects", json!({"source": shown})).await.expect(200);
    assert_eq!(again["version"], 3);
}

#[tokio::test]
async fn a_request_that_cannot_be_written_fails_and_its_replay_takes_the_newest_version() {
    let node = Node::start().await;
    add(&node, ACME).await;
    let (merchant, _, receiver) = subscriber(&node, json!(["pix.charge.paid"])).await;
    let half_a_cent = event(merchant.account_id, "pix.charge.paid", json!({"amount": 300050}));
    let id = node.publish_event(half_a_cent).await.remove(0);
    let failed = node.wait_for_status(&id, "failed").await;
    assert_eq!((&failed["reason"], &failed["body"]), (&json!("bad_template"), &Value::Null));
    assert!(text(&failed["attempts"][0]["error"]).contains("decimal would have to round"), "{failed}");
    assert_eq!(node.db.count("webhook_health WHERE failing_since IS NOT NULL").await, 0);

    add(&node, &ACME.replace("decimal(4, 2)", "decimal(4, 4)")).await;
    add(&node, &ACME.replace("decimal(4, 2)", "decimal(4, 3)")).await;
    node.admin().post("/api/admin/replays", json!({"reason": "bad_template"})).await.expect(202);
    node.wait_for_status(&id, "delivered").await;
    add(&node, &ACME.replace("decimal(4, 2)", "decimal(4, 5)")).await;
    replay(&node, &id).await;
    for request in receiver.wait_for(2).await {
        assert!(request.text().ends_with(r#""value":30.005}"#));
    }
}

#[tokio::test]
async fn merchants_choose_only_what_is_offered() {
    let settings =
        [("PIXHOOK_DIALECTS", "acme, standard"), ("PIXHOOK_DEFAULT_DIALECT", "acme"), ("PIXHOOK_ROLE", "api")];
    let node = Node::with(&settings).await;
    add(&node, ACME).await;
    let merchant = node.merchant().await;
    let mut fields = json!({"url": "https://shop.example/", "events": ["pix.charge.paid"]});
    assert_eq!(merchant.api.post("/api/external/webhooks", fields.clone()).await.expect(201)["dialect"], "acme");

    fields["headers"] = json!([{"key": "x-acme-signature", "value": "mine"}]);
    assert!(
        merchant.api.post("/api/external/webhooks", fields.clone()).await.expect(400)["errors"]["headers"].is_array()
    );
    fields["dialect"] = json!("owem");
    let refused = merchant.api.post("/api/external/webhooks", fields.clone()).await.expect(400);
    assert_eq!(refused["errors"], json!({"dialect": ["must be one of standard, acme"]}));
    node.admin().post(&format!("/api/admin/accounts/{}/webhooks", merchant.account_id), fields).await.expect(201);

    let contradiction = node.db.pixhook(&["status"]).env("PIXHOOK_DIALECTS", "acme").run().await.failure();
    assert!(contradiction.contains("PIXHOOK_DEFAULT_DIALECT"), "{contradiction}");
}

#[tokio::test]
async fn check_needs_no_database_and_shows_the_line_of_a_mistake() {
    let check = |source: &str| pixhook(&["dialect", "check", "-"]).env("DATABASE_URL", "not a URL").stdin(source).run();
    let printed = check(ACME).await.success();
    for expected in ["POST https://shop.example/hook?id=b-1", "X-Acme-Signature: t=", r#""event":"BOLETO_PAGO""#] {
        assert!(printed.contains(expected), "{printed}");
    }
    let refusal = check(&ACME.replace("success", "sucess")).await.failure();
    assert!(refusal.contains("line 5: unknown field `sucess`") && refusal.contains("5 | sucess = [200"), "{refusal}");
}
