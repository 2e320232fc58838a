//! Many merchants at once.

use serde_json::Value;

use super::{Database, paid_event};

/// The accounts that [`import_merchants`] makes have ids from here on.
const FIRST_ID: i64 = 10_000;

/// Makes accounts that each have `webhooks_each` Owem webhooks at `url`, and returns a `pix.charge.paid` for each account.
pub async fn import_merchants(db: &Database, accounts: i64, webhooks_each: usize, url: &str) -> Vec<Value> {
    let account_ids = FIRST_ID..FIRST_ID + accounts;
    let mut file = "account_id,url,events,secret,allow_insecure\n".to_owned();
    for account_id in account_ids.clone() {
        for number in 0..webhooks_each {
            file += &format!("{account_id},{url}/{number},pix.charge.paid,secret,true\n");
        }
    }
    db.pixhook(&["import", "merchants.csv"]).file("merchants.csv", file).run().await.success();
    account_ids.map(paid_event).collect()
}
