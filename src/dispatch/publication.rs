//! What a publisher hands in, and what it is told.

use bytes::Bytes;
use serde::Serialize;
use uuid::Uuid;

use crate::model::{AccountId, Event, PaymentIds};

/// An event that has passed its dialect's checks.
pub struct Publication {
    pub account_id: AccountId,
    pub event_type: String,
    pub idempotency_key: Option<String>,
    pub payload: Bytes,
    pub payment_ids: PaymentIds,
}

/// A publication on its way, with the id that it keeps through every try.
pub struct Candidate {
    pub event: Event,
    pub idempotency_key: Option<String>,
    pub payment_ids: PaymentIds,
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
        let Self { account_id, event_type, idempotency_key, payload, payment_ids } = self;
        Candidate { event: Event { id, account_id, event_type, payload }, idempotency_key, payment_ids }
    }
}
