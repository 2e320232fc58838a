//! What a publisher hands in, and what it is told.

use bytes::Bytes;
use serde::Serialize;
use uuid::Uuid;

use crate::model::{AccountId, Event, Message, PaymentIds};

/// An event that has passed its dialect's checks.
pub struct Publication {
    pub account_id: AccountId,
    pub event_type: String,
    pub idempotency_key: Option<String>,
    pub payload: Bytes,
    pub payment_ids: PaymentIds,
    /// The publisher gave the ordering key, so no dialect may name another.
    pub has_own_key: bool,
    pub chave: Option<String>,
}

/// A publication on its way, with the id that it keeps through every try.
pub struct Candidate {
    pub event: Event,
    pub idempotency_key: Option<String>,
    pub payment_ids: PaymentIds,
    pub has_own_key: bool,
    pub chave: Option<String>,
}

pub enum Published {
    New(Receipt),
    /// Its key and content were published before.
    Repeat(Receipt),
    /// Its key was published before, with other content.
    Conflict,
    UnknownAccount,
    /// The token was revoked, or the account kept changing.
    NotStored,
    /// Earlier events of its batch were stored, and then this went wrong.
    Failed(PublishError),
}

/// A stored event and its deliveries.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Receipt {
    pub id: Uuid,
    #[schema(inline)]
    pub deliveries: Vec<ReceiptLine>,
    /// The event is stored, and yet these may need a fix. The member is absent if there is none.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "in_english")]
    #[schema(value_type = Vec<String>, required = false)]
    pub warnings: Vec<Message>,
}

fn in_english<S: serde::Serializer>(messages: &[Message], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(messages.iter().map(Message::to_string))
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct ReceiptLine {
    pub id: Uuid,
    pub webhook_id: Uuid,
}

#[derive(Clone, Copy, Debug, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum PublishError {
    /// Nothing was stored.
    Overloaded,
    /// The events may have been stored.
    Database,
}

impl Publication {
    pub(super) fn with_id(self, id: Uuid) -> Candidate {
        let Self { account_id, event_type, idempotency_key, payload, payment_ids, has_own_key, chave } = self;
        Candidate {
            event: Event { id, account_id, event_type, payload },
            idempotency_key,
            payment_ids,
            has_own_key,
            chave,
        }
    }
}
