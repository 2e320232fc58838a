//! An account with an API key.

use serde_json::{Value, json};

use super::{Api, Node, text};

pub struct Merchant {
    pub account_id: i64,
    pub client_id: String,
    pub client_secret: String,
    /// Sends the key, and the `hmac` header with each body.
    pub api: Api,
}

pub struct Webhook {
    pub id: String,
    /// Empty if it has none.
    pub secret: String,
}

impl Merchant {
    /// A new key for an account, usable from loopback.
    pub async fn of(node: &Node, account_id: i64) -> Self {
        let path = format!("/api/admin/accounts/{account_id}/api-keys");
        let key = node.admin().post(&path, json!({"allowed_ips": ["127.0.0.1"]})).await.expect(201);
        let (client_id, client_secret) = (text(&key["client_id"]), text(&key["client_secret"]));
        Self { account_id, api: node.anonymous().with_key(&client_id, &client_secret), client_id, client_secret }
    }

    /// An Owem webhook for `pix.charge.paid`.
    pub async fn webhook(&self, url: &str) -> Webhook {
        self.webhook_with(url, json!({})).await
    }

    /// As [`Merchant::webhook`], with these fields added or replaced.
    pub async fn webhook_with(&self, url: &str, fields: Value) -> Webhook {
        let mut body = json!({"url": url, "events": ["pix.charge.paid"], "allow_insecure": true});
        body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let made = self.api.post("/api/external/webhooks", body).await.expect(201);
        Webhook { id: text(&made["id"]), secret: made["secret"].as_str().unwrap_or_default().to_owned() }
    }
}
