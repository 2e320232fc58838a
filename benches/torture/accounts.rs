//! The merchants, and which of them gets each event.

use std::io::Write;

use anyhow::Context;
use serde_json::json;
use uuid::Uuid;

use crate::options::{Options, RETRY_DELAYS, Stream, TIMEOUT};
use crate::receiver::Hosts;
use crate::rig::api::Api;
use crate::rig::{event, scramble};
use crate::script::{CONFIRMED, PAID, STEPS, Script, type_of};
use crate::webhooks::{self, FILE_DIALECT, Webhook};

/// This many have their webhooks from the start, and the first few of them have two.
const PROMPT_ACCOUNTS: usize = 20;
const SECOND_WEBHOOKS: usize = 5;
const CALLBACK_ONE_IN: u64 = 4;

/// The payer goes into a header too, which an erasure must then find among the attempts.
const TEMPLATES: &str = r#"
body = '{"event":{{ event.name }},"at":{{ event.time | unix_ms }},"payment":{{ payload }}}'

[headers]
X-Delivery-Id = "{{ delivery_id }}"
X-Payer = "{{ payload.payer_name | default('unknown') }}"
X-Signature = "{{ ((now | unix) ~ '.' ~ body) | hmac_sha256(secret) | hex }}"
"#;

pub struct Account {
    pub id: i64,
    pub webhooks: Vec<Webhook>,
    /// It has one webhook, which the operator adds in the middle of the run.
    pub is_late: bool,
}

pub struct Accounts {
    pub all: Vec<Account>,
    pub script: Script,
    pub hosts: Hosts,
}

impl Accounts {
    pub async fn add(options: &Options, admin: &Api, hosts: Hosts) -> anyhow::Result<Self> {
        admin.post("/api/admin/dialects", json!({"source": dialect_file()})).await?;
        let (mut random, late_accounts) = (options.random(Stream::Webhooks), options.milestones() as usize);
        let rate = options.events.div_ceil(options.seconds * (PROMPT_ACCOUNTS + late_accounts) as u64);

        let mut all = Vec::new();
        let mut drawn = webhooks::draw(&mut random, "prompt", PROMPT_ACCOUNTS + SECOND_WEBHOOKS, rate);
        for place in 0..PROMPT_ACCOUNTS {
            let webhooks = drawn.drain(..if place < SECOND_WEBHOOKS { 2 } else { 1 }).collect();
            let account = Account { id: admin.add_account().await?, webhooks, is_late: false };
            for webhook in &account.webhooks {
                let added = admin.post(&account.webhooks_path(), webhook.fields(hosts)).await?;
                let id: Uuid = added["id"].as_str().context("a new webhook has no id")?.parse()?;
                webhook.id.get_or_init(|| id);
            }
            all.push(account);
        }
        for webhook in webhooks::draw(&mut random, "late", late_accounts, rate) {
            // Under a limit that fits the live traffic, catching up would outlast the run.
            let webhooks = vec![Webhook { rate_limit: None, ..webhook }];
            all.push(Account { id: admin.add_account().await?, webhooks, is_late: true });
        }
        Ok(Self { all, script: Script::new(options), hosts })
    }

    pub fn of(&self, number: u64) -> &Account {
        &self.all[(number / STEPS) as usize % self.all.len()]
    }

    /// Some events have a callback URL, whether or not a webhook follows it. Its path names the payer.
    pub fn callback_path(&self, number: u64) -> Option<String> {
        let has_one = scramble(number).is_multiple_of(CALLBACK_ONE_IN);
        has_one.then(|| format!("/charges/{}", self.script.payer_of(number)))
    }

    /// What a publisher posts for one event.
    pub fn write_event(&self, out: &mut Vec<u8>, number: u64) -> std::io::Result<()> {
        write!(out, r#"{{"account_id":{},"event_type":"{}","#, self.of(number).id, type_of(number))?;
        write!(out, r#""idempotency_key":"{}","ordering_key":"payment-{}","#, event::key(number), number / STEPS)?;
        if let Some(path) = self.callback_path(number) {
            write!(out, r#""callback_url":"http://{}{path}","#, self.hosts.callbacks)?;
        }
        out.write_all(br#""payload":"#)?;
        out.write_all(&self.script.payload(number)?)?;
        out.write_all(b"}")
    }
}

impl Account {
    pub fn webhooks_path(&self) -> String {
        format!("/api/admin/accounts/{}/webhooks", self.id)
    }
}

fn dialect_file() -> String {
    let timeout = humantime::format_duration(TIMEOUT);
    let schedule = format!("timeout = '{timeout}'\nretry_delays = {RETRY_DELAYS:?}");
    format!("name = '{FILE_DIALECT}'\n{schedule}{TEMPLATES}[events.'{PAID}']\n[events.'{CONFIRMED}']")
}
