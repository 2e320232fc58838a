//! The integration guide's code, run by Node as a merchant would copy it.

use serde_json::Value;

use super::*;
use crate::dialects::{acme_file, add, forward, sample_of};

/// Gives the guide's two functions each request, and prints what they say.
const HARNESS: &str = r#"
import { readFileSync } from "node:fs";
import * as guide from "./webhook.mjs";
const { secret, requests } = JSON.parse(readFileSync(0, "utf8"));
const judge = ({ url, headers, body, late }) => {
  const request = { url, headers, body: Buffer.from(body) };
  return { valid: guide.verify?.(request, secret, Date.now() + late) ?? null, key: guide.repeatKey?.(request) ?? null };
};
console.log(JSON.stringify(requests.map(judge)));
"#;

fn element(page: &Reply, id: &str) -> Option<String> {
    let (_, rest) = page.text.split_once(&format!("id=\"{id}\">"))?;
    let entities = [("&#60;", "<"), ("&#62;", ">"), ("&#34;", "\""), ("&#39;", "'"), ("&#38;", "&")];
    Some(entities.iter().fold(rest.split('<').next()?.to_owned(), |text, (entity, sign)| text.replace(entity, sign)))
}

fn as_json(request: &Received) -> Value {
    let headers: Value = request.headers.iter().map(|(name, value)| (name.to_lowercase(), json!(value))).collect();
    json!({"url": request.path, "headers": headers, "body": request.text(), "late": 0})
}

fn example_of(page: &Reply) -> Value {
    let head = element(page, "example-head").unwrap();
    let headers = head.lines().filter_map(|line| line.split_once(": "));
    let headers: Value = headers.map(|(name, value)| (name.to_lowercase(), json!(value))).collect();
    json!({"url": head.split_whitespace().nth(1), "headers": headers, "body": element(page, "example-body"), "late": 0})
}

async fn judge(page: &Reply, secret: &str, requests: &[Value]) -> Value {
    let node = Program::new("node").file("webhook.mjs", element(page, "code").unwrap()).file("run.mjs", HARNESS);
    node.args(["run.mjs"]).stdin(json!({"secret": secret, "requests": requests}).to_string()).run().await.json()
}

#[tokio::test]
async fn the_code_accepts_real_requests_refuses_forged_ones_and_keeps_equal_payments() {
    let node = Node::start().await;
    for name in ["acme", "asaas-style", "github-style", "mercado-pago-style", "stripe-style", "transfeera-style"] {
        add(
            &node,
            &std::fs::read_to_string(format!("{}/examples/dialects/{name}.toml", env!("CARGO_MANIFEST_DIR"))).unwrap(),
        )
        .await;
    }

    for (dialect, event_types, signs_body, signs_time) in [
        ("owem", ["pix.charge.paid"; 2], true, true),
        ("standard", ["pix.charge.paid"; 2], true, true),
        ("fypay", ["CashIn"; 2], true, false),
        ("fypay", ["MedCreated", "MedAccepted"], true, false),
        ("bacen", ["bacen.pix"; 2], false, false),
        ("acme", ["pix.charge.paid"; 2], true, true),
        ("asaas-style", ["PAYMENT_RECEIVED"; 2], false, false),
        ("github-style", ["invoice.paid"; 2], true, false),
        ("mercado-pago-style", ["payment.updated"; 2], false, true),
        ("stripe-style", ["charge.refunded"; 2], true, true),
        ("transfeera-style", ["pix.charge.paid"; 2], true, true),
    ] {
        let (merchant, receiver) = (node.merchant().await, Receiver::start().await);
        let account_id = merchant.account_id;
        let mut fields = json!({"dialect": dialect, "events": event_types});
        if dialect == "bacen" {
            fields["chave"] = sample_of(&node, "bacen.pix").await["chave"].clone();
        }
        let mut secret = merchant.webhook_with(&receiver.url(), fields).await.secret;
        if dialect == "fypay" {
            let path = format!("/api/admin/accounts/{account_id}/signing-key");
            secret = text(&node.admin().post(&path, json!({})).await.expect(201)["key"]);
        }
        // Two payments are equal in all but the ids that their format gives each payment.
        let mut ids = Vec::new();
        for (place, event_type) in event_types.into_iter().enumerate() {
            let mut payload = sample_of(&node, event_type).await;
            match event_type {
                "CashIn" => payload["transactionId"] = place.to_string().into(),
                "bacen.pix" => payload["endToEndId"] = format!("E{place:031}").into(),
                _ => {}
            }
            ids.extend(
                node.publish_event(json!({"account_id": account_id, "event_type": event_type, "payload": payload}))
                    .await,
            );
            node.wait_for_status(&ids[place], "delivered").await;
        }
        node.admin().post(&format!("/api/admin/deliveries/{}/replay", ids[0]), json!({})).await.expect(202);
        let mut requests: Vec<Value> = receiver.wait_for(3).await.iter().map(as_json).collect();
        let (mut changed, mut late, mut bare) = (requests[0].clone(), requests[0].clone(), requests[0].clone());
        changed["body"] = format!("{} ", text(&changed["body"])).into();
        late["late"] = 301_000.into();
        bare["headers"] = json!({});
        requests.extend([changed, late, bare]);

        let email = format!("dev@{account_id}.example");
        add_user(&node, &email, "viewer", Some(account_id)).await;
        let page = Tab::signed_in(&node, "/portal", &email).await.get("/guide").await;
        let said = judge(&page, &secret, &requests).await;
        assert!(said[0]["key"] == said[2]["key"] && said[0]["key"] != said[1]["key"], "{dialect}: {said}");
        assert_eq!(page.text.contains("The signature covers the body"), signs_body, "{dialect}");
        assert_eq!(page.text.contains("A 410 pauses"), dialect == "standard", "{dialect}");
        if dialect == "bacen" {
            assert!(said[0]["valid"].is_null());
            continue;
        }
        let valid: Value = said.as_array().unwrap().iter().map(|one| one["valid"].clone()).collect();
        assert_eq!(valid, json!([true, true, true, !signs_body, !signs_time, false]), "{dialect}");
        assert_eq!(judge(&page, "whsec_b3RoZXI=", &requests[..1]).await[0]["valid"], false, "{dialect}");
        let examples_secret = element(&page, "example-secret").unwrap();
        assert_eq!(judge(&page, &examples_secret, &[example_of(&page)]).await[0]["valid"], true, "{dialect}");
    }
}

#[tokio::test]
async fn the_code_follows_an_unusual_file_and_offers_no_rule_that_would_drop_a_payment() {
    let node = Node::start().await;
    let signing = r#"[query]
at = "{{ now }}"
[headers]
X-Ref = "{{ payload.city }}"
X-Proof = '''{% set key = secret[2:] | upper %}a/b "(`${x}`)" {{ (now ~ payload.city ~ "\n" ~ (body | sha256 | hex)) | hmac_sha512(key) | base64 | replace("=", "") }}'''"#;
    add(&node, &(acme_file("{{ payload }}", signing) + "sample = '{\"city\": \"São\"}'")).await;
    let account_id = node.account().await;
    add_user(&node, "dev@shop.example", "viewer", Some(account_id)).await;
    let page = Tab::signed_in(&node, "/portal", "dev@shop.example").await.get("/guide?dialect=acme").await;
    expect_page(&page, 200, &["Nothing in a request tells a repeat"]);

    let mut example = example_of(&page);
    // Node reads a header's bytes as Latin-1, and a webhook's own query comes first.
    example["headers"]["x-ref"] = "São".bytes().map(char::from).collect::<String>().into();
    example["url"] = text(&example["url"]).replace("?at=", "?at=mine&at=").into();
    let mut late = example.clone();
    late["late"] = 400_000.into();
    let said = judge(&page, &element(&page, "example-secret").unwrap(), &[example, late]).await;
    assert_eq!(said, json!([{"valid": true, "key": null}, {"valid": false, "key": null}]));
}

#[tokio::test]
async fn the_code_and_listen_take_either_secret_after_a_rotation() {
    let (node, receiver) = (Node::start().await, Receiver::start().await);
    let sign = |secret| format!("v1={{{{ body | hmac_sha256({secret}) | hex }}}}");
    let header = format!("{}{{% if previous_secret %}},{}{{% endif %}}", sign("secret"), sign("previous_secret"));
    let file = acme_file(r#"{"id":{{ event.id }}}"#, &format!("[headers]\nX-Sig = '{header}'"));
    add(&node, &file).await;
    let merchant = node.merchant().await;
    let fields = json!({"dialect": "acme", "events": ["paid"], "secret": "old-secret"});
    let path =
        format!("/api/external/webhooks/{}/rotate-secret", merchant.webhook_with(&receiver.url(), fields).await.id);
    merchant.api.post(&path, json!({"secret": "new-secret"})).await.expect(200);
    node.publish_event(json!({"account_id": merchant.account_id, "event_type": "paid", "payload": {}})).await;
    let request = receiver.wait_for(1).await.remove(0);
    add_user(&node, "dev@shop.example", "viewer", Some(merchant.account_id)).await;
    let page = Tab::signed_in(&node, "/portal", "dev@shop.example").await.get("/guide").await;

    for (secret, is_valid) in [("old-secret", true), ("new-secret", true), ("other-secret", false)] {
        assert_eq!(judge(&page, secret, &[as_json(&request)]).await[0]["valid"], is_valid, "{secret}");
        let listen = pixhook(&["listen", "--port", "0", "--secret", secret, "--dialect", "acme.toml"]);
        let listener = listen.file("acme.toml", &*file).spawn();
        let url = listener.wait_for_output("listening on ").await;
        forward(&request, &url, request.text()).await.expect(if is_valid { 200 } else { 401 });
    }
}
