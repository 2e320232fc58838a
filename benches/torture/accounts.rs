//! The merchants, and which of them gets each event.

use serde_json::json;
use uuid::Uuid;

use crate::options::{Options, RETRY_DELAYS, TIMEOUT};
use crate::receiver::Receiver;
use crate::rig::event;
use crate::rig::node::Node;

const ACCOUNTS: usize = 20;
/// A payment is this many events with consecutive numbers, all for one account.
pub const STEPS: u64 = 5;

const TEMPLATES: &str = r#"
body = '{"event":{{ event.name }},"at":{{ event.time | unix_ms }},"payment":{{ payload }}}'

[headers]
X-Delivery-Id = "{{ delivery_id }}"
X-Signature = "{{ ((now | unix) ~ '.' ~ body) | hmac_sha256(secret) | hex }}"
"#;

pub struct Account {
    pub id: i64,
    pub is_ordered: bool,
    /// Each webhook's id stands with its path at the receiver.
    pub webhooks: Vec<(Uuid, String)>,
}

pub fn account_of(accounts: &[Account], event_number: u64) -> &Account {
    &accounts[(event_number / STEPS) as usize % accounts.len()]
}

/// Every fourth account has a second webhook, in the standard dialect. Every third has ordered webhooks, every fifth
/// uses a dialect from a file, and two have a rate limit, of which one is ordered too.
pub async fn add(options: &Options, node: &Node, receiver: &Receiver) -> anyhow::Result<Vec<Account>> {
    node.admin.post("/api/admin/dialects", json!({"source": dialect_file()})).await?;
    // The limit is a quarter above an account's average rate, so each fault makes deliveries wait for it.
    let average_rate = options.events / options.seconds / ACCOUNTS as u64;
    let rate_limit = (average_rate + average_rate / 4).clamp(5, 10_000);

    let mut accounts = Vec::new();
    for index in 0..ACCOUNTS {
        let is_ordered = index % 3 == 0;
        let mut fields = json!({});
        if is_ordered {
            fields["ordered"] = json!(true);
        }
        if [2, 3].contains(&index) {
            fields["rate_limit"] = json!(rate_limit);
        }
        let mut dialects = vec![if index % 5 == 1 { "from-file" } else { "owem" }];
        if index % 4 == 0 {
            dialects.push("standard");
        }

        let mut account = Account { id: node.admin.add_account().await?, is_ordered, webhooks: Vec::new() };
        for dialect in dialects {
            let path = format!("/{index}/{dialect}");
            let url = format!("http://{}{path}", receiver.address);
            fields["dialect"] = json!(dialect);
            account.webhooks.push((node.admin.add_webhook(account.id, &url, &fields).await?, path));
        }
        accounts.push(account);
    }
    Ok(accounts)
}

fn dialect_file() -> String {
    let timeout = humantime::format_duration(TIMEOUT);
    let schedule = format!("timeout = '{timeout}'\nretry_delays = {RETRY_DELAYS:?}");
    format!("name = 'from-file'\n{schedule}{TEMPLATES}[events.'{}']", event::TYPE)
}
