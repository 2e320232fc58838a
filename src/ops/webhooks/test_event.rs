//! Trying a webhook.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::ops::{Change, Result, Scope};
use crate::store;

/// A test event, with its one delivery.
#[derive(Serialize, ToSchema)]
pub struct TestEvent {
    pub id: Uuid,
    #[schema(value_type = Vec<TestDelivery>)]
    pub deliveries: [TestDelivery; 1],
}

#[derive(Serialize, ToSchema)]
pub struct TestDelivery {
    pub id: Uuid,
    pub webhook_id: Uuid,
}

/// Sends the test event to this webhook alone, subscribed or not.
pub async fn send_test(change: &mut Change, scope: Scope, webhook_id: Uuid) -> Result<TestEvent> {
    let webhook = super::lock(change, scope, webhook_id).await?;
    let clock = &change.ops.db.clock;
    let event = webhook.dialect.test_event(clock.new_id(), webhook.row.account_id, &webhook.row.events);
    let delivery = TestDelivery { id: clock.new_id(), webhook_id };
    let id = event.id;
    store::lifecycle::enqueue(&mut change.tx, webhook_id, &[(event, delivery.id)]).await?;
    change.audit(webhook.entry("webhook.test")).await?;
    Ok(TestEvent { id, deliveries: [delivery] })
}
