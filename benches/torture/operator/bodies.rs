//! Reading what the API shows as deliveries' bodies. A built-in dialect's are on record nowhere else.

use serde::Deserialize;
use serde_json::value::RawValue;
use uuid::Uuid;

use super::Operator;
use crate::receiver::hash;

#[derive(Deserialize)]
struct Page {
    events: Vec<Event>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
struct Event {
    deliveries: Vec<Delivery>,
}

#[derive(Deserialize)]
struct Delivery {
    id: Uuid,
    body: Option<Box<RawValue>>,
}

impl Operator<'_> {
    /// Reads up to this many pages of a hundred events, from the newest.
    pub async fn read_bodies(&self, pages: usize) -> anyhow::Result<()> {
        let mut cursor = String::new();
        for _ in 0..pages {
            let page: Page = self.admin.get(&format!("/api/admin/events?limit=100{cursor}")).await?;
            let deliveries = page.events.into_iter().flat_map(|event| event.deliveries);
            let bodies = deliveries.map(|one| (one.id, one.body.map(|body| hash(body.get().as_bytes()))));
            self.acts.borrow_mut().shown_bodies.extend(bodies);
            let Some(next) = page.next_cursor else { break };
            cursor = format!("&cursor={next}");
        }
        Ok(())
    }
}
