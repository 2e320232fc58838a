//! The demo's operator, publisher and merchants. They reach pixhook as any client does, over HTTP.

use std::net::SocketAddr;

use anyhow::{Context, ensure};
use hmac::{Hmac, KeyInit, Mac};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{Method, StatusCode};
use serde_json::{Value, json};
use sha2::Sha512;

use crate::model::AccountId;
use crate::outbound;

#[derive(Clone)]
pub struct Caller {
    http: reqwest::Client,
    address: SocketAddr,
    pub authorization: String,
    /// A merchant signs each body with it.
    client_secret: Option<String>,
}

pub struct Answer {
    /// This holds the method and the path, as in `POST /api/admin/accounts`.
    pub request: String,
    pub status: StatusCode,
    pub body: Value,
}

impl Answer {
    /// Returns the string at a JSON pointer.
    pub fn text(&self, pointer: &str) -> anyhow::Result<&str> {
        let text = self.body.pointer(pointer).and_then(Value::as_str);
        text.with_context(|| format!("the reply to {} has no {pointer}", self.request))
    }
}

impl Caller {
    pub fn with_token(address: SocketAddr, token: &str) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder().tls_backend_preconfigured(outbound::tls_config(None)?);
        let http = http.no_proxy().timeout(super::TIMEOUT).build()?;
        Ok(Self { http, address, authorization: format!("Bearer {token}"), client_secret: None })
    }

    /// Returns the merchant who holds the API key in `key`.
    pub fn merchant(&self, key: &Answer) -> anyhow::Result<Self> {
        let client_id = key.text("/client_id")?;
        let client_secret = key.text("/client_secret")?;
        let authorization = format!("ApiKey {client_id}:{client_secret}");
        Ok(Self { authorization, client_secret: Some(client_secret.to_owned()), ..self.clone() })
    }

    pub fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    pub async fn create_account(&self, id: AccountId, name: &str) -> anyhow::Result<Answer> {
        self.post("/api/admin/accounts", &json!({"id": id, "name": name})).await
    }

    pub async fn create_api_key(&self, account_id: AccountId) -> anyhow::Result<Answer> {
        let key = json!({"allowed_ips": [self.address.ip()]});
        self.post(&format!("/api/admin/accounts/{account_id}/api-keys"), &key).await
    }

    pub async fn publish(
        &self,
        account_id: AccountId,
        event_type: &str,
        idempotency_key: &str,
        payload: &str,
    ) -> anyhow::Result<Answer> {
        // The JSON is written by hand, so that the payload's members keep their order.
        let event_type = json!(event_type);
        let key = json!(idempotency_key);
        let event = format!(
            r#"{{"account_id":{account_id},"event_type":{event_type},"idempotency_key":{key},"payload":{payload}}}"#
        );
        self.send(Method::POST, "/api/internal/events", Some(event)).await
    }

    pub async fn get(&self, path: &str) -> anyhow::Result<Answer> {
        self.send(Method::GET, path, None).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> anyhow::Result<Answer> {
        self.send(Method::POST, path, Some(body.to_string())).await
    }

    async fn send(&self, method: Method, path: &str, body: Option<String>) -> anyhow::Result<Answer> {
        let line = format!("{method} {path}");
        let mut request = self.http.request(method, format!("{}{path}", self.origin()));
        request = request.header(AUTHORIZATION, &self.authorization);
        if let Some(body) = body {
            if let Some(secret) = &self.client_secret {
                let hmac = Hmac::<Sha512>::new_from_slice(secret.as_bytes())?.chain_update(&body).finalize();
                request = request.header("hmac", hex::encode(hmac.into_bytes()));
            }
            request = request.header(CONTENT_TYPE, "application/json").body(body);
        }
        let response = request.send().await.with_context(|| format!("{line} got no answer"))?;
        let status = response.status();
        let text = response.text().await?;
        ensure!(status.is_success(), "{line} was answered {status}: {text}");
        Ok(Answer { request: line, status, body: serde_json::from_str(&text)? })
    }
}
