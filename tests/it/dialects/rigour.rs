//! A file's request is right, or it is not sent and the operator is told.

use super::*;

#[tokio::test]
async fn numbers_compare_by_their_value_and_keep_their_bytes() {
    let node = Node::start().await;
    let body =
        r#"[{{ "REFUNDED" if payload.refunded > 0 else "PAID" }},{{ payload.a < 100.00 }},{{ payload.refunded }}]"#;
    add(&node, &acme_file(body, "")).await;
    let (merchant, receiver) = acme_shop(&node).await;
    publish_paid(&node, &merchant, r#"{"refunded":0.00,"a":9.50}"#).await;
    assert_eq!(receiver.wait_for(1).await[0].text(), r#"["PAID",true,0.00]"#);
}

#[tokio::test]
async fn a_renamed_member_sends_nothing_and_the_operator_is_told() {
    let operator = Receiver::start().await;
    let secret = ("PIXHOOK_NOTICE_SECRET", "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz");
    let node = Node::with(&[("PIXHOOK_NOTICE_URL", &operator.url()), secret]).await;
    add(&node, &acme_file(r#"{"valor":{{ payload.centavos }}}"#, "")).await;
    let (merchant, receiver) = acme_shop(&node).await;

    let id = publish_paid(&node, &merchant, r#"{"cents":3000}"#).await;
    let failed = node.wait_for_status(&id, "failed").await;
    assert_eq!(failed["reason"], "bad_template");
    assert!(text(&failed["attempts"][0]["error"]).contains("payload.centavos is absent"), "{failed}");
    assert_eq!(operator.wait_for(1).await[0].json()["type"], "pixhook.deliveries.bad_template");
    let unwritten = async || node.viewer().get("/api/admin/overview").await.expect(200)["bad_templates"].clone();
    assert_eq!(unwritten().await, 1);
    assert!(node.db.pixhook(&["status"]).run().await.success().contains("--reason bad_template"));
    assert_eq!(feed_of(&merchant, 1).await[0]["body"], Value::Null);

    publish_paid(&node, &merchant, r#"{"centavos":null}"#).await;
    assert_eq!(receiver.wait_for(1).await[0].text(), r#"{"valor":null}"#);

    add(&node, &acme_file(r#"{"valor":{{ payload.cents | default(payload.centavos) }}}"#, "")).await;
    assert_eq!(feed_of(&merchant, 1).await[0]["body"], json!({"valor": 3000}));
    replay(&node, &id).await;
    assert_eq!(receiver.wait_for(2).await[1].text(), r#"{"valor":3000}"#);
    assert_eq!(unwritten().await, 0);
}

#[tokio::test]
async fn check_refuses_a_misspelt_member_and_warns_of_what_it_cannot_prove() {
    let check = |source: String| pixhook(&["dialect", "check", "-"]).stdin(source).run();
    let with_sample = |body| acme_file(body, "") + r#"sample = '{"centavos": 3000}'"#;

    let refusal = check(with_sample("[{{ payload.centavo }}]")).await.failure();
    assert!(refusal.contains("line 4: payload.centavo is absent"), "{refusal}");
    let warned = check(with_sample("[{{ payload.centavo | default(0) }}]")).await.success();
    assert!(warned.contains("No sample has payload.centavo") && warned.contains("tell a repeat"), "{warned}");
    let unproved = check(acme_file("[{{ event.id }},{{ payload.centavo > 0 }}]", "")).await.success();
    assert!(unproved.contains("paid has no sample") && !unproved.contains("tell a repeat"), "{unproved}");
}
