//! The whole job in five steps. Each line is printed only after the thing that it tells was seen to happen.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde_json::json;

use super::TIMEOUT;
use super::caller::{Answer, Caller};
use super::sandbox::Sandbox;
use super::shop::Shop;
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
