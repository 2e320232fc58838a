//! Pausing a webhook whose receiver has answered that it is gone for good.

use serde_json::json;
use uuid::Uuid;

use crate::model::{AccountId, Actor, Reason, Time};
use crate::ops::monitoring::notices;
use crate::ops::{Ops, Result};
use crate::store::history::audit::Entry;
use crate::store::merchants::routes;
use crate::store::monitoring::alerts;

/// A webhook that has been changed since `updated_at` is left alone, because the answer may be its old URL's.
pub async fn pause_gone(ops: &Ops, account_id: AccountId, webhook_id: Uuid, updated_at: Time) -> Result<()> {
    let mut change = ops.change(Actor::system()).await?;
    if routes::pause_unchanged(&mut change.tx, account_id, webhook_id, updated_at).await? {
        let entry = Entry {
            action: "webhook.pause",
            account_id: Some(account_id),
            subject: Some(webhook_id.to_string()),
            details: json!({"reason": Reason::EndpointGone}),
        };
        change.audit(entry).await?;
        notices::webhook_gone(&mut change, account_id, webhook_id).await?;
        alerts::note_gone(&mut change.tx, account_id, webhook_id).await?;
    }
    change.commit().await
}
