//! The whole job in five steps. Each line is printed only after the thing that it tells was seen to happen.
//! The story's shop checks signatures with its own few lines, as a merchant would.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use axum::routing::post;
use hmac::{Hmac, KeyInit, Mac};
use http::{HeaderMap, StatusCode};
use serde_json::json;
use sha2::Sha256;
use tokio::sync::mpsc;

use super::sandbox::{Answer, Caller, Sandbox, Site, TIMEOUT};
use crate::cli::output::print;
use crate::model::{AccountId, Status};

pub const RETRY_DELAYS: &str = "50ms,100ms,150ms,200ms,250ms,300ms,350ms";

const ACCOUNT: AccountId = 10014;
const EVENT_TYPE: &str = "pix.charge.paid";

struct Story<'a> {
    sandbox: &'a Sandbox,
    shop: Shop,
    /// The webhook signs with this secret.
    secret: String,
}

pub async fn tell(sandbox: &Sandbox) -> anyhow::Result<()> {
    let merchant = open_account(&sandbox.operator).await?;
    let shop = Shop::open().await?;
    let secret = register(&merchant, &shop).await?;
    let mut story = Story { sandbox, shop, secret };
    story.deliver().await?;
    let failed_id = story.fail().await?;
    story.replay(&failed_id).await
}

async fn open_account(operator: &Caller) -> anyhow::Result<Caller> {
    print("\n1. You, the operator, open an account for a shop and give it an API key.\n")?;
    show(&operator.create_account(ACCOUNT, "Padaria Exemplo").await?, format!("account {ACCOUNT}"))?;
    let key = operator.create_api_key(ACCOUNT).await?;
    show(&key, key.text("/client_id")?)?;
    operator.merchant(&key)
}

async fn register(merchant: &Caller, shop: &Shop) -> anyhow::Result<String> {
    print("\n2. The shop registers its URL, and gets the secret that will sign what it receives.\n")?;
    let webhook = json!({"url": shop.url, "events": [EVENT_TYPE], "allow_insecure": true});
    let webhook = merchant.post("/api/external/webhooks", &webhook).await?;
    show(&webhook, format!("{EVENT_TYPE} to {}", shop.url))?;
    Ok(webhook.text("/secret")?.to_owned())
}

impl Story<'_> {
    async fn deliver(&mut self) -> anyhow::Result<()> {
        print("\n3. A customer pays R$ 30,00. Your ledger publishes the event, and the shop receives it.\n")?;
        let id = self.publish("order-88", 300_000).await?;
        let request = self.shop.receive(&id, &self.secret).await?;
        print("")?;
        for name in ["X-Owem-Event-Type", "X-Owem-Event-Id", "X-Owem-Timestamp", "X-Owem-Signature"] {
            print(format!("   │ {name}: {}", request.header(name)?))?;
        }
        print(format!("   │\n   │ {}\n", request.body))?;
        print("   ✓ The shop computed the same signature from its secret, and answered 200.")?;
        self.expect(&id, Status::Delivered, 1).await?;
        print("   ✓ The delivery is `delivered`.")
    }

    async fn fail(&mut self) -> anyhow::Result<String> {
        print("\n4. The shop's server goes down, and another customer pays. pixhook keeps trying.")?;
        print("   (The real waits run from 30 seconds to 4 hours. These are shortened.)\n")?;
        self.shop.set_down(true);
        let id = self.publish("order-89", 125_000).await?;
        let started = Instant::now();
        let attempts = attempts();
        print("")?;
        for number in 1..=attempts {
            let answered = self.shop.receive(&id, &self.secret).await?.answered;
            let seconds = started.elapsed().as_secs_f32();
            print(format!("   │ attempt {number} of {attempts}, at {seconds:.1} s: {answered}"))?;
        }
        let delivery = self.expect(&id, Status::Failed, attempts).await?;
        print(format!("\n   ✓ The delivery is `failed` ({}), and is kept.", delivery.text("/reason")?))?;
        Ok(id)
    }

    async fn replay(&mut self, id: &str) -> anyhow::Result<()> {
        print("\n5. The shop is back, and asks for the payment that it missed. You replay it.\n")?;
        self.shop.set_down(false);
        let replay = self.sandbox.operator.post(&format!("/api/admin/deliveries/{id}/replay"), &json!({})).await?;
        print(format!("   {}  {}", replay.request, replay.status.as_u16()))?;
        self.shop.receive(id, &self.secret).await?;
        print("\n   ✓ It arrived with the same X-Owem-Event-Id and a valid signature.")?;
        self.expect(id, Status::Delivered, attempts() + 1).await?;
        print(format!("   ✓ The delivery is `delivered`, with all {} attempts on record.", attempts() + 1))
    }

    /// Returns the id of the payment's delivery.
    async fn publish(&self, order: &str, amount: u32) -> anyhow::Result<String> {
        let payload = format!(r#"{{"amount":{amount},"external_id":"{order}"}}"#);
        let event = self.sandbox.publisher.publish(ACCOUNT, EVENT_TYPE, order, &payload).await?;
        let id = event.text("/deliveries/0/id")?;
        show(&event, format!("delivery {id}"))?;
        Ok(id.to_owned())
    }

    /// Waits for the delivery to end, which it must do as stated.
    async fn expect(&self, id: &str, expected: Status, attempts: usize) -> anyhow::Result<Answer> {
        let deadline = Instant::now() + TIMEOUT;
        loop {
            let delivery = self.sandbox.operator.get(&format!("/api/admin/deliveries/{id}")).await?;
            let status: Status = delivery.text("/status")?.parse()?;
            if status == Status::Pending && Instant::now() < deadline {
                tokio::time::sleep(Duration::from_millis(25)).await;
                continue;
            }
            let made = delivery.body["attempts"].as_array().context("the delivery lists no attempts")?.len();
            ensure!(
                (status, made) == (expected, attempts),
                "the delivery is {status} after {made} attempts, and should be {expected} after {attempts}"
            );
            return Ok(delivery);
        }
    }
}

fn attempts() -> usize {
    RETRY_DELAYS.split(',').count() + 1
}

fn show(answer: &Answer, result: impl std::fmt::Display) -> anyhow::Result<()> {
    print(format!("   {:<40} {}  {result}", answer.request, answer.status.as_u16()))
}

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
