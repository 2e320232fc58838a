//! A payer whose data is to be erased, and looking for what is left of it.

use serde_json::{Value, json};

use super::{Answer, Database, Node, Received, eventually, postgres_program, text};

pub const CPF: &str = "12345678909";

/// A request that publishes a payment of this payer. Each of its payment ids ends in `suffix`.
pub fn payer_event(account_id: i64, cpf: &str, suffix: &str) -> Value {
    let payload = json!({
        "payer": {"cpf": cpf},
        "external_id": format!("order-{suffix}"),
        "end_to_end_id": format!("E2E-{suffix}"),
        "txid": format!("tx-{suffix}"),
    });
    json!({"account_id": account_id, "event_type": "pix.charge.paid", "payload": payload})
}

/// Answers a [`payer_event`] with its CPF in a redirect, in another header and in the body.
pub fn echo_everywhere(request: &Received) -> Answer {
    let cpf = text(&request.json()["payer"]["cpf"]);
    Answer::with(302, &[("Location", &format!("/payers/{cpf}")), ("X-Payer", &cpf)], &request.body)
}

/// Returns the erasure, once it is done.
pub async fn erase(node: &Node, selectors: Value) -> Value {
    wait_for_erasure(node, &node.admin().post("/api/admin/erasures", selectors).await.expect(202)).await
}

pub async fn wait_for_erasure(node: &Node, erasure: &Value) -> Value {
    let path = format!("/api/admin/erasures/{}", text(&erasure["id"]));
    let done = async || Some(node.viewer().get(&path).await.expect(200)).filter(|erasure| erasure["state"] == "done");
    eventually("the erasure to end", done).await
}

pub async fn dump_of(db: &Database) -> String {
    postgres_program("pg_dump").args([&db.url]).run().await.success()
}

/// Says whether a dump has the text, as it is or in the hex digits of a `bytea`.
pub fn holds(dump: &str, text: &str) -> bool {
    dump.contains(text) || dump.contains(&hex::encode(text))
}
