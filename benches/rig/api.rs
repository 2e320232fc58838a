//! Calls with a bearer token, for setting things up and looking at them.

use std::time::Duration;

use anyhow::{Context, ensure};
use reqwest::{Client, RequestBuilder};
use rustls::{ClientConfig, RootCertStore};
use serde_json::{Value, json};
use uuid::Uuid;

use super::event;

pub fn client() -> reqwest::Result<Client> {
    // reqwest asks for a TLS configuration even when it speaks only plain HTTP.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, which loopback does not need")]
    let tls = ClientConfig::builder().with_root_certificates(RootCertStore::empty()).with_no_client_auth();
    let builder =
        Client::builder().no_proxy().tls_backend_preconfigured(tls).redirect(reqwest::redirect::Policy::none());
    builder.pool_idle_timeout(Duration::from_secs(10)).timeout(Duration::from_secs(60)).build()
}

pub struct Api {
    client: Client,
    origin: String,
    token: String,
}

impl Api {
    pub fn new(origin: &str, token: &str) -> reqwest::Result<Self> {
        Ok(Self { client: client()?, origin: origin.trim_end_matches('/').to_owned(), token: token.to_owned() })
    }

    pub async fn get(&self, path: &str) -> anyhow::Result<String> {
        self.call(path, self.client.get(format!("{}{path}", self.origin))).await
    }

    pub async fn post(&self, path: &str, body: Value) -> anyhow::Result<Value> {
        let request = self.client.post(format!("{}{path}", self.origin)).json(&body);
        Ok(serde_json::from_str(&self.call(path, request).await?)?)
    }

    pub async fn add_account(&self) -> anyhow::Result<i64> {
        let account = self.post("/api/admin/accounts", json!({"name": "Loja de Exemplo"})).await?;
        account["id"].as_i64().context("a new account has no id")
    }

    pub async fn add_webhook(&self, account_id: i64, url: &str, options: &Value) -> anyhow::Result<Uuid> {
        let mut fields = options.clone();
        fields["url"] = json!(url);
        if fields["events"].is_null() {
            fields["events"] = json!([event::TYPE]);
        }
        fields["allow_insecure"] = json!(true);
        let webhook = self.post(&format!("/api/admin/accounts/{account_id}/webhooks"), fields).await?;
        Ok(webhook["id"].as_str().context("a new webhook has no id")?.parse()?)
    }

    async fn call(&self, path: &str, request: RequestBuilder) -> anyhow::Result<String> {
        let reply = request.bearer_auth(&self.token).send().await?;
        let (status, body) = (reply.status(), reply.text().await?);
        ensure!(status.is_success(), "{path} answered {status}: {body}");
        Ok(body)
    }
}
