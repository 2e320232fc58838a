//! Calling a node over HTTP.

use futures_util::future::BoxFuture;
use hmac::{Hmac, KeyInit, Mac};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use serde_json::Value;

use super::DEADLINE;

/// Follows no redirect, and uses no proxy.
pub fn http_client() -> reqwest::Client {
    #[expect(deprecated, reason = "ring is the provider that pixhook is built with")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = reqwest::Client::builder().tls_certs_only([]).no_proxy();
    builder.redirect(reqwest::redirect::Policy::none()).timeout(DEADLINE).build().unwrap()
}

pub fn hmac_sha512(secret: &str, message: impl AsRef<[u8]>) -> String {
    let mac = Hmac::<sha2::Sha512>::new_from_slice(secret.as_bytes()).unwrap();
    hex::encode(mac.chain_update(message).finalize().into_bytes())
}

/// A node as one caller sees it. Paths are whole: `/api/admin/accounts`.
#[derive(Clone)]
pub struct Api {
    client: reqwest::Client,
    base_url: String,
    authorization: Option<String>,
    client_secret: Option<String>,
}

impl Api {
    pub fn at(base_url: &str) -> Self {
        Self { client: http_client(), base_url: base_url.to_owned(), authorization: None, client_secret: None }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { authorization: Some(format!("Bearer {token}")), client_secret: None, ..self.clone() }
    }

    /// Also signs each body in the `hmac` header.
    pub fn with_key(&self, client_id: &str, client_secret: &str) -> Self {
        let authorization = Some(format!("ApiKey {client_id}:{client_secret}"));
        Self { authorization, client_secret: Some(client_secret.to_owned()), ..self.clone() }
    }

    pub fn get(&self, path: &str) -> Call {
        self.call(Method::GET, path)
    }

    pub fn delete(&self, path: &str) -> Call {
        self.call(Method::DELETE, path)
    }

    pub fn post(&self, path: &str, body: Value) -> Call {
        self.send(Method::POST, path, body.to_string())
    }

    pub fn patch(&self, path: &str, body: Value) -> Call {
        self.send(Method::PATCH, path, body.to_string())
    }

    /// Posts exactly these bytes, as `application/json`.
    pub fn post_raw(&self, path: &str, body: impl Into<Vec<u8>>) -> Call {
        self.send(Method::POST, path, body)
    }

    pub fn send(&self, method: Method, path: &str, body: impl Into<Vec<u8>>) -> Call {
        let body = body.into();
        let mut call = self.call(method, path).header("content-type", "application/json");
        if let Some(secret) = &self.client_secret {
            call = call.header("hmac", hmac_sha512(secret, &body));
        }
        *call.request.body_mut() = Some(body.into());
        call
    }

    /// A request with no body.
    pub fn call(&self, method: Method, path: &str) -> Call {
        let request = reqwest::Request::new(method, format!("{}{path}", self.base_url).parse().unwrap());
        let call = Call { client: self.client.clone(), request };
        match &self.authorization {
            Some(authorization) => call.header("authorization", authorization),
            None => call,
        }
    }
}

/// A request that is sent when awaited.
#[must_use]
pub struct Call {
    client: reqwest::Client,
    request: reqwest::Request,
}

impl Call {
    /// Sets a header, replacing any of that name.
    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        let value = HeaderValue::from_bytes(value.as_ref()).unwrap();
        self.request.headers_mut().insert(HeaderName::try_from(name).unwrap(), value);
        self
    }

    pub fn without(mut self, header: &str) -> Self {
        self.request.headers_mut().remove(header);
        self
    }

    /// For when the node may be gone.
    pub async fn try_send(self) -> reqwest::Result<Reply> {
        let response = self.client.execute(self.request).await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        Ok(Reply { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text })
    }
}

impl IntoFuture for Call {
    type Output = Reply;
    type IntoFuture = BoxFuture<'static, Reply>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { self.try_send().await.expect("no reply") })
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null if the body is not JSON.
    pub json: Value,
}

impl Reply {
    /// The JSON of a reply that must have this status.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "the reply was {}", self.text);
        self.json.clone()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }
}
