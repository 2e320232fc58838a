//! Roles, accounts and keys.

use serde_json::{Value, json};

use super::{denial, detail, new_webhook, wrong_fields};
use crate::support::*;

const ACCOUNTS: &str = "/api/admin/accounts";

#[tokio::test]
async fn every_described_route_asks_for_its_credentials() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let key = node.merchant().await.api;
    let document = node.anonymous().get("/openapi.json").await.expect(200);
    let mut checked = 0;
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let path = path.replace("{account_id}", "1").replace("{id}", &uuid::Uuid::nil().to_string());
            let call = |api: Api| api.send(method.to_uppercase().parse().unwrap(), &path, "{}");
            if ["/healthz", "/readyz"].contains(&path.as_str()) {
                call(node.anonymous()).await.expect(200);
                continue;
            }
            if operation["tags"][0] == "pix" {
                call(node.anonymous()).await.expect(401);
                call(node.admin()).await.expect(401);
                continue;
            }
            denial(call(node.anonymous()).await, 401);
            denial(call(node.anonymous().with_token("pxh_wrong")).await, 401);
            if operation["tags"][0] == "admin" || path == "/metrics" {
                denial(call(key.clone()).await, 401);
                denial(call(node.publisher()).await, 403);
                assert_eq!(call(node.viewer()).await.status == 403, method != "get", "{method} {path}");
                checked += 1;
            }
        }
    }
    assert!(checked > 15, "{checked}");
}

#[tokio::test]
async fn accounts_and_their_keys() {
    let node = Node::with(&[("PIXHOOK_ROLE", "api")]).await;
    let admin = node.admin();
    let mut ids = vec![];
    for (name, id) in [(" Padaria 100% ", json!(2)), ("B", Value::Null), ("C", json!(i64::MAX)), ("D", Value::Null)] {
        ids.push(admin.post(ACCOUNTS, json!({"name": name, "id": id})).await.expect(201)["id"].as_i64().unwrap());
    }
    assert_eq!(ids, [2, 3, i64::MAX, 4]);
    detail(admin.post(ACCOUNTS, json!({"name": "E", "id": 2})).await, 409);
    assert_eq!(wrong_fields(admin.post(ACCOUNTS, json!({"name": " ", "id": 0})).await), ["id", "name"]);

    let listed = |page: &Value| -> Vec<i64> {
        page["accounts"].as_array().unwrap().iter().map(|account| account["id"].as_i64().unwrap()).collect()
    };
    let first = admin.get(&format!("{ACCOUNTS}?limit=3&cursor=-5")).await.expect(200);
    let last = admin.get(&format!("{ACCOUNTS}?limit=3&cursor={}", text(&first["next_cursor"]))).await.expect(200);
    assert_eq!((listed(&first), listed(&last), &last["next_cursor"]), (vec![2, 3, 4], vec![i64::MAX], &Value::Null));
    for (search, found) in [("PADARIA", vec![2]), ("%25", vec![2]), ("3", vec![3]), ("notices", vec![])] {
        assert_eq!(listed(&admin.get(&format!("{ACCOUNTS}?search={search}")).await.expect(200)), found, "{search}");
    }
    assert_eq!(wrong_fields(admin.get(&format!("{ACCOUNTS}?limit=1001&search=a%00")).await), ["limit", "search"]);

    // Account 0 exists, for the operator's notices.
    for id in ["0", "99", "-1", "1e3", "%ff"] {
        let path = |rest| format!("{ACCOUNTS}/{id}{rest}");
        let reads = ["", "/webhooks", "/api-keys", "/signing-key"].map(|rest| admin.get(&path(rest)));
        let writes = [
            admin.patch(&path(""), json!({"is_active": false})),
            admin.post(&path("/webhooks"), new_webhook()),
            admin.post(&path("/api-keys"), json!({"allowed_ips": ["127.0.0.1"]})),
            admin.post(&path("/signing-key"), json!({})),
        ];
        for call in reads.into_iter().chain(writes) {
            detail(call.await, 404);
        }
    }

    let keys = format!("{ACCOUNTS}/2/api-keys");
    assert_eq!(
        admin.post(&keys, json!({"allowed_ips": []})).await.expect(400)["errors"]["allowed_ips"][0],
        "can't be blank"
    );
    let wrong = json!({"allowed_ips": ["10.0.0.0/33"], "permissions": ["all"]});
    assert_eq!(wrong_fields(admin.post(&keys, wrong).await), ["allowed_ips", "permissions"]);
    let mut key = admin.post(&keys, json!({"allowed_ips": [" 10.1.2.3/8", "::1"]})).await.expect(201);
    assert!(text(&key["client_id"]).starts_with("cli_") && text(&key["client_secret"]).starts_with("sk_"));
    assert_eq!(key["allowed_ips"], json!(["10.0.0.0/8", "::1/128"]));
    key.as_object_mut().unwrap().retain(|name, _| !["client_secret", "worked", "warnings"].contains(&name.as_str()));
    assert_eq!(admin.get(&keys).await.expect(200)["api_keys"], json!([key]));
    detail(admin.delete(&format!("{keys}/cli_%00")).await, 404);

    let signing_key = format!("{ACCOUNTS}/2/signing-key");
    assert_eq!(detail(admin.get(&signing_key).await, 404), "signing key not found");
    let made = admin.post(&signing_key, json!({"key": "chave-de-produção"})).await.expect(201);
    assert_eq!(made["key"], "chave-de-produção");
    let shown = json!({"worked": true, "last4": "ução", "created_at": made["created_at"]});
    assert_eq!(admin.get(&signing_key).await.expect(200), shown);
    assert_eq!(admin.post(&signing_key, json!({"key": "tiny"})).await.expect(201)["last4"], "****");
}
