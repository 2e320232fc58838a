//! The APIs' description.

use serde_json::Value;

use crate::support::*;

fn references(json: &Value) -> Vec<&str> {
    match json {
        Value::Object(members) => members.values().flat_map(references).chain(json["$ref"].as_str()).collect(),
        Value::Array(items) => items.iter().flat_map(references).collect(),
        _ => vec![],
    }
}

#[tokio::test]
async fn the_description_holds_still_and_has_a_viewer() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let document = node.anonymous().get("/openapi.json").await.expect(200);
    for reference in references(&document) {
        assert!(document.pointer(&reference[1..]).is_some(), "{reference} leads nowhere");
    }
    crate::releases::interfaces::assert_api_is_kept(&document);
    insta::assert_snapshot!("openapi", serde_json::to_string_pretty(&document).unwrap());

    let page = node.anonymous().get("/docs/").await.text;
    assert!(page.contains("swagger-ui-bundle.js") && !page.contains("https://"), "{page}");
    let settings = node.anonymous().get("/docs/swagger-initializer.js").await.text;
    assert!(settings.contains("/openapi.json") && settings.contains(r#""validatorUrl": "none""#), "{settings}");
}

/// The node's role is `api`, so no generated URL is ever contacted.
#[cfg(feature = "external-tests")]
#[tokio::test]
async fn no_generated_request_gets_a_reply_outside_the_description() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let merchant = node.merchant().await;
    let webhook = merchant.webhook("https://shop.example/pix").await;
    let delivery = node.publish(merchant.account_id).await;
    let replay = serde_json::json!({"webhook_id": webhook.id, "status": "pending"});
    let replay = merchant.api.post("/api/external/replays", replay).await.expect(202);
    let granted = merchant.api.post("/api/pix/oauth/token", serde_json::json!({})).await.expect(200);
    let caller = serde_json::json!({
        "pix_token": granted["access_token"],
        "token": node.db.tokens.admin, "client_id": merchant.client_id, "client_secret": merchant.client_secret,
        "account_id": merchant.account_id, "webhooks": webhook.id, "deliveries": delivery, "replays": replay["id"],
    });

    let examples = std::env::var("SCHEMATHESIS_EXAMPLES").unwrap_or_else(|_| "6".to_owned());
    let checks = "not_a_server_error,status_code_conformance,content_type_conformance,\
        response_headers_conformance,response_schema_conformance";
    let mut schemathesis = Program::new("schemathesis")
        .args(["run", &format!("{}/openapi.json", node.url), "--checks", checks, "--max-examples", &examples])
        .args([
            "--phases=examples,fuzzing",
            "--seed=1",
            "--suppress-health-check=all",
            "--no-shrink",
            "--max-redirects=0",
        ])
        .file("hooks.py", include_str!("schemathesis_hooks.py"))
        .env("SCHEMATHESIS_HOOKS", "hooks.py")
        .env("CALLER", caller.to_string());
    // It takes longer than the deadline of a single step.
    let run = tokio::time::timeout(DEADLINE * 10, schemathesis.command.output()).await.unwrap().unwrap();
    assert!(run.status.success(), "{}{}", String::from_utf8_lossy(&run.stdout), String::from_utf8_lossy(&run.stderr));

    let signed_changes = node.db.count("audit_log WHERE actor_kind = 'api_key'").await;
    assert!(signed_changes > 2, "no generated request passed the merchant API's checks");
    assert_eq!(node.db.count("delivery_attempts").await, 0);
}
