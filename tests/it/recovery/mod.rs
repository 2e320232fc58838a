//! Finding out what happened, and putting it right.

mod feed;
mod incidents;
mod notices;
mod replay;
mod restore;
mod retention;
mod search;

use serde_json::Value;

use crate::support::*;

const NO_RETRIES: (&str, &str) = ("PIXHOOK_OWEM_RETRY_DELAYS", "none");
const NEVER_SENDS: (&str, &str) = ("PIXHOOK_ROLE", "api");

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
