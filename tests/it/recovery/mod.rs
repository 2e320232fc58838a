//! Finding out what happened, and putting it right.

#[cfg(feature = "external-tests")]
mod alerts;
mod bulk;
mod counts;
mod erasure;
mod erasure_jobs;
mod erasure_scope;
mod events;
mod evidence;
mod feed;
mod health;
mod incidents;
mod jobs;
mod locks;
mod notices;
mod odd_rows;
mod replay;
mod restore;
mod retention;
mod retraction;
mod search;
mod waiting;

use std::ops::Range;

use serde_json::Value;

use crate::support::*;

const NO_RETRIES: (&str, &str) = ("PIXHOOK_OWEM_RETRY_DELAYS", "none");
const NEVER_SENDS: (&str, &str) = ("PIXHOOK_ROLE", "api");
const NOWHERE: &str = "https://shop.example/never-sent";

/// The first millisecond of 2026.
const SEED_TIME: u64 = 1_767_225_600_000;

/// The id of the delivery that [`seed`] makes for a number.
fn seeded_id(number: u64) -> String {
    let id: uuid::Uuid = format!("{:012x}70008000000000000001", SEED_TIME + number).parse().unwrap();
    id.to_string()
}

/// Makes an event and its delivery for each number, that many milliseconds into 2026. `reason` is SQL.
async fn seed(db: &Database, webhook: &Webhook, numbers: Range<u64>, status: &str, reason: &str) {
    let (first, last, webhook_id) = (numbers.start, numbers.end - 1, &webhook.id);
    let insert = format!(
        "WITH seed AS (
             SELECT n, (lpad(to_hex({SEED_TIME} + n), 12, '0') || '70008000000000000001')::uuid AS id,
                    (lpad(to_hex({SEED_TIME} + n), 12, '0') || '70008000000000000000')::uuid AS event_id,
                    '2026-01-01Z'::timestamptz + n * interval '1 ms' AS at, webhooks.id AS webhook_id, account_id
             FROM generate_series({first}, {last}) n, webhooks WHERE webhooks.id = '{webhook_id}'
         ), event AS (
             INSERT INTO events (id, account_id, feed_position, inserted_at, event_type, external_id, payload)
             SELECT event_id, account_id, 1, at, 'pix.charge.paid', 'order-' || n % 100, '{{}}' FROM seed
         ), queued AS (
             INSERT INTO delivery_queue (delivery_id, webhook_id, due_at, held)
             SELECT id, webhook_id, now(), true FROM seed WHERE '{status}' = 'pending'
         )
         INSERT INTO webhook_deliveries (id, event_id, webhook_id, account_id, inserted_at, event_type, status, reason, finished_at)
         SELECT id, event_id, webhook_id, account_id, at, 'pix.charge.paid', '{status}', {reason},
                CASE WHEN '{status}' <> 'pending' THEN now() END
         FROM seed"
    );
    db.execute(&insert).await;
}

async fn command(db: &Database, line: &str) -> Value {
    db.pixhook(&line.split(' ').collect::<Vec<_>>()).args(["--json"]).run().await.json()
}

fn each(list: &Value, member: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| text(&item[member])).collect()
}

fn sorted(mut ids: Vec<String>) -> Vec<String> {
    ids.sort();
    ids
}

fn delivery_ids(requests: &[Received]) -> Vec<String> {
    sorted(requests.iter().map(|request| request.delivery_id().to_owned()).collect())
}

/// Returns the replay, once it has ended.
async fn wait_for_replay(api: &Api, path: &str) -> Value {
    let ended = async || Some(api.get(path).await.expect(200)).filter(|replay| replay["state"] != "running");
    eventually("the replay to end", ended).await
}

async fn audit(node: &Node, action: &str) -> Vec<Value> {
    let page = node.viewer().get(&format!("/api/admin/audit?action={action}")).await.expect(200);
    page["entries"].as_array().unwrap().clone()
}
