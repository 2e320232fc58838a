//! `pixhook demo --serve`: merchants to look at, ways to sign in, and traffic until it is stopped.

use std::time::Duration;

use rand::seq::IndexedRandom;
use serde_json::json;

use super::merchants::{self, MERCHANTS, Merchant, Payment};
use super::sandbox::{Caller, Sandbox, Site};
use crate::cli::output::{self, print};
use crate::dialect::SignedWith;
use crate::model::{AccountId, Actor, Role};
use crate::ops::access::users::{self, NewPassword};

/// These are short enough that a visitor sees deliveries wait for a retry, and fail, within half a minute.
pub const SETTINGS: &[(&str, &str)] = &[
    ("owem-retry-delays", "1s,1s,2s,2s,3s,5s,10s"),
    ("fypay-retry-delays", "1s,2s,3s,5s,10s"),
    ("standard-retry-delays", "1s,2s,3s,5s,10s"),
    ("standard-timeout", "2s"),
];

/// This many are published at once, so that no page starts empty.
const OPENING_PAYMENTS: u64 = 80;

const VISITORS: [(&str, &str, Option<AccountId>, Role); 3] = [
    ("console", "operator@example.com", None, Role::Admin),
    ("console", "viewer@example.com", None, Role::Viewer),
    ("portal", "merchant@example.com", Some(MERCHANTS[0].id), Role::Admin),
];

/// Ends only by failing.
pub async fn run(sandbox: &Sandbox) -> anyhow::Result<()> {
    let site = Site::serve(merchants::servers()).await?;
    for merchant in MERCHANTS {
        register(&sandbox.operator, merchant, &site).await?;
    }
    let password = hex::encode(rand::random::<[u8; 8]>());
    add_visitors(sandbox, &password).await?;
    let mut orders = 5_001..;
    for number in orders.by_ref().take(OPENING_PAYMENTS as usize) {
        pay(sandbox, number).await?;
    }
    invite(&sandbox.operator, &password)?;
    for number in orders {
        tokio::time::sleep(Duration::from_millis(rand::random_range(100..1_500))).await;
        pay(sandbox, number).await?;
    }
    Ok(())
}

async fn register(operator: &Caller, merchant: &Merchant, site: &Site) -> anyhow::Result<()> {
    operator.create_account(merchant.id, merchant.name).await?;
    if merchant.dialect().signed_with() == SignedWith::AccountKey {
        operator.post(&format!("/api/admin/accounts/{}/signing-key", merchant.id), &json!({})).await?;
    }
    let caller = operator.merchant(&operator.create_api_key(merchant.id).await?)?;
    for endpoint in merchant.endpoints {
        let names = merchant.dialect().catalogue().iter().map(|kind| &kind.name);
        let webhook = json!({
            "url": site.url(endpoint.path),
            "events": names.filter(|name| name.starts_with(endpoint.event_prefix)).collect::<Vec<_>>(),
            "description": endpoint.description,
            "dialect": merchant.dialect().name(),
            "allow_insecure": true,
        });
        caller.post("/api/external/webhooks", &webhook).await?;
    }
    Ok(())
}

async fn add_visitors(sandbox: &Sandbox, password: &str) -> anyhow::Result<()> {
    let password = NewPassword::new(password).await?;
    let mut change = sandbox.ops().change(Actor::system()).await?;
    for (_, email, account_id, role) in VISITORS {
        let user = users::create(&mut change, email, account_id, role).await?;
        users::set_password(&mut change, user.id, &password).await?;
    }
    Ok(change.commit().await?)
}

fn invite(operator: &Caller, password: &str) -> anyhow::Result<()> {
    let origin = operator.origin();
    let rows = VISITORS.map(|(site, email, ..)| [format!("{origin}/{site}"), email.to_owned(), password.to_owned()]);
    print(format!(
        "\n{}\n\n\
         The portal is that of {}. Some merchants' servers fail on purpose, and retries are shortened.\n\
         Things to try: search the console for pedido-5001, open a failing endpoint, replay what failed.\n\
         For the APIs, which {origin}/openapi.json describes:\n\n  Authorization: {}\n\n\
         Ctrl-C stops the demo and removes its database.",
        output::table(["open", "sign in as", "password"], rows, ""),
        MERCHANTS[0].name,
        operator.authorization,
    ))
}

async fn pay(sandbox: &Sandbox, number: u64) -> anyhow::Result<()> {
    let merchant = MERCHANTS.choose_weighted(&mut rand::rng(), |merchant| merchant.weight)?;
    let payment = Payment::invent(merchant.dialect(), number, sandbox.ops().db.clock.now())?;
    for event_type in payment.event_types {
        let key = format!("{}/{event_type}", payment.order);
        sandbox.publisher.publish(merchant.id, event_type, &key, &payment.payload(event_type)?).await?;
    }
    Ok(())
}
