//! Splitting what a publisher posts into its events.

use std::fmt;

use serde::de::{self, IgnoredAny, SeqAccess};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::dispatch::NewEvent;
use crate::model::limits;

/// Up to 1,000 events, each judged by itself.
#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields, expecting = "a JSON object")]
pub struct Batch<'a> {
    /// Each event is stored or refused by itself.
    // Reading stops at one event past the limit, which is enough to refuse the batch.
    #[serde(borrow, default, deserialize_with = "first_events")]
    #[schema(value_type = Vec<NewEvent>, required, max_items = 1_000)]
    pub events: Option<Vec<&'a RawValue>>,
}

/// Refuses an array, which serde would also take for a struct.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> serde_json::Result<T> {
    if json.trim_ascii_start().starts_with('[') {
        return Err(de::Error::custom("expected a JSON object, found an array"));
    }
    serde_json::from_str(json)
}

/// Keeps memory flat for a batch of millions of tiny items.
fn first_events<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<&'de RawValue>>, D::Error> {
    struct Visitor;
    impl<'de> de::Visitor<'de> for Visitor {
        type Value = Vec<&'de RawValue>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("`events` to be a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
            let mut events = vec![];
            while let Some(event) = items.next_element()? {
                events.push(event);
                if events.len() > limits::BATCH_EVENTS {
                    while items.next_element::<IgnoredAny>()?.is_some() {}
                    break;
                }
            }
            Ok(events)
        }
    }
    deserializer.deserialize_seq(Visitor).map(Some)
}
