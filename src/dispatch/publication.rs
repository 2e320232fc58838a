//! What a publisher hands in, and what it is told.

use serde::Serialize;
use uuid::Uuid;

use crate::model::{AccountId, Event, Message, PaymentIds};
use crate::outbound::Target;

/// An event that has passed its dialect's checks.
#[derive(Clone)]
pub struct Publication {
    /// It gets its id when it is handed in, and keeps that through every try. It gets its account then too, if it has
    /// an `account_reference`.
    pub event: Event,
    pub account_reference: Option<String>,
    /// The publisher has given this, beside the payload or in it.
    pub stated_account: Option<AccountId>,
    pub idempotency_key: Option<String>,
    pub payment_ids: PaymentIds,
    /// The publisher gave the ordering key, so no dialect may name another.
    pub has_own_key: bool,
    pub chave: Option<String>,
    pub callback_url: Option<Box<Target>>,
}

pub enum Published {
    New(Receipt),
    /// Its key and content were published before.
    Repeat(Receipt),
    /// Its key was published before, with other content.
    Conflict,
    UnknownAccount,
    /// Its reference is this account's, and its payload names another.
    OfAnotherAccount(AccountId),
    /// Its `callback_url` is `http`, and a webhook that would follow it does not allow that.
    InsecureCallback,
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
