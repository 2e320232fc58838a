//! The options that say how a webhook's deliveries are sent. `docs/contributing.md` tells how to add one.

use serde::Serialize;

/// Each option is a column of `webhooks`, a member of the APIs' webhook and a column of the import, under one name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, sqlx::FromRow, utoipa::ToSchema)]
pub struct WebhookOptions {
    /// Each node has at most this many requests in flight.
    #[schema(minimum = 1)]
    pub max_concurrency: Option<i32>,
    /// All nodes together send at most this many requests a second.
    #[schema(minimum = 1, maximum = 10_000)]
    pub rate_limit: Option<i32>,
    /// Deliveries with the same ordering key go one at a time, oldest first.
    #[schema(required = false)]
    pub ordered: bool,
}

impl WebhookOptions {
    /// Gives each option's name and value, for code that treats them all alike.
    pub fn by_name(&self) -> serde_json::Map<String, serde_json::Value> {
        match serde_json::json!(self) {
            serde_json::Value::Object(options) => options,
            _ => unreachable!("a struct is written as an object"),
        }
    }
}
