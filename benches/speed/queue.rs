//! Looking at the delivery queue from outside.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use sqlx::PgPool;
use uuid::Uuid;

/// Some webhooks' part of the queue.
#[derive(Clone)]
pub struct Queue {
    pub pool: PgPool,
    pub webhooks: Arc<[Uuid]>,
}

impl Queue {
    pub async fn wait_until_empty(&self) -> anyhow::Result<()> {
        const WAITING: &str = "
            SELECT EXISTS (SELECT FROM delivery_queue WHERE held AND webhook_id = ANY ($1))
                OR EXISTS (SELECT FROM delivery_queue WHERE NOT held AND webhook_id = ANY ($1))";
        let began = Instant::now();
        while sqlx::query_scalar(WAITING).bind(&*self.webhooks).persistent(false).fetch_one(&self.pool).await? {
            ensure!(began.elapsed() < Duration::from_secs(45), "deliveries that have arrived are still pending");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(())
    }
}
