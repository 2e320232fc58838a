//! The merchant's server in the demo's story. It checks signatures with its own few lines, as a merchant would.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use anyhow::{Context, ensure};
use axum::routing::post;
use hmac::{Hmac, KeyInit, Mac};
use http::{HeaderMap, StatusCode};
use sha2::Sha256;
use tokio::sync::mpsc;

use super::TIMEOUT;
use super::sandbox::Site;

pub struct Shop {
    pub url: String,
    is_down: Arc<AtomicBool>,
    requests: mpsc::UnboundedReceiver<Request>,
    _site: Site,
}

pub struct Request {
    headers: HeaderMap,
    pub body: String,
    pub answered: StatusCode,
}

impl Shop {
    pub async fn open() -> anyhow::Result<Self> {
        let is_down = Arc::new(AtomicBool::new(false));
        let (sender, requests) = mpsc::unbounded_channel();
        let outage = is_down.clone();
        let receive = move |headers: HeaderMap, body: String| async move {
            let answered = if outage.load(SeqCst) { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
            // Once the story is over, nobody is listening.
            let _ = sender.send(Request { headers, body, answered });
            answered
        };
        let site = Site::serve(axum::Router::new().route("/pix", post(receive))).await?;
        Ok(Self { url: site.url("/pix"), is_down, requests, _site: site })
    }

    pub fn set_down(&self, is_down: bool) {
        self.is_down.store(is_down, SeqCst);
    }

    /// Waits for the next request, which must be `delivery_id`'s and be signed with `secret`.
    pub async fn receive(&mut self, delivery_id: &str, secret: &str) -> anyhow::Result<Request> {
        let arrival = tokio::time::timeout(TIMEOUT, self.requests.recv()).await;
        let request = arrival.ok().flatten().context("no request reached the shop")?;
        let arrived_id = request.header("X-Owem-Event-Id")?;
        ensure!(arrived_id == delivery_id, "the shop expected delivery {delivery_id}, and got {arrived_id}");
        request.verify(secret)?;
        Ok(request)
    }
}

impl Request {
    pub fn header(&self, name: &str) -> anyhow::Result<&str> {
        Ok(self.headers.get(name).with_context(|| format!("the request has no {name}"))?.to_str()?)
    }

    fn verify(&self, secret: &str) -> anyhow::Result<()> {
        let signed = format!("{}.{}", self.header("X-Owem-Timestamp")?, self.body);
        let digits = self.header("X-Owem-Signature")?.strip_prefix("sha256=").context("the request is unsigned")?;
        let hmac = Hmac::<Sha256>::new_from_slice(secret.as_bytes())?.chain_update(signed);
        hmac.verify_slice(&hex::decode(digits)?).context("the signature does not match the body")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_a_changed_body_and_another_secret() {
        // printf '1700000000.{"amount":1}' | openssl dgst -sha256 -hmac secret
        let signature = "sha256=7b2617f55172441f331e1c5f19037cd674e949e013ecafcf54f587b9ac575c6e";
        let mut headers = HeaderMap::new();
        headers.insert("x-owem-timestamp", "1700000000".parse().unwrap());
        headers.insert("x-owem-signature", signature.parse().unwrap());
        let mut request = Request { headers, body: r#"{"amount":1}"#.to_owned(), answered: StatusCode::OK };
        request.verify("secret").unwrap();
        assert!(request.verify("other").is_err());
        request.body = r#"{"amount":2}"#.to_owned();
        assert!(request.verify("secret").is_err());
    }
}
