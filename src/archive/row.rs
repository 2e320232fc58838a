//! One event in a file. `docs/retention.md` describes the columns for users.

use uuid::Uuid;

use crate::model::{AccountId, Time};

/// Files stay for years, so a later release may add a column but never change one.
pub(super) const SCHEMA: &str = "
    message event {
        required binary id (STRING);
        required int64 account_id;
        required binary event_type (STRING);
        required int64 inserted_at (TIMESTAMP(MICROS,true));
        optional binary idempotency_key (STRING);
        optional binary end_to_end_id (STRING);
        optional binary external_id (STRING);
        optional binary transaction_id (STRING);
        optional binary med_id (STRING);
        optional binary txid (STRING);
        required boolean retracted;
        required boolean erased;
        required binary payload (STRING);
        required binary deliveries (STRING);
        required int64 fan_out_seconds;
    }";

/// These columns have bloom filters. An id needs none, since a file is sorted by it.
pub(super) const PAYMENT_IDS: [&str; 5] = ["end_to_end_id", "external_id", "transaction_id", "med_id", "txid"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub id: Uuid,
    pub account_id: AccountId,
    pub event_type: String,
    pub inserted_at: Time,
    pub idempotency_key: Option<String>,
    pub end_to_end_id: Option<String>,
    pub external_id: Option<String>,
    pub transaction_id: Option<String>,
    pub med_id: Option<String>,
    pub txid: Option<String>,
    pub retracted: bool,
    pub erased: bool,
    pub payload: String,
    /// This is a JSON array.
    pub deliveries: String,
    /// The times in the event's id and in its deliveries' ids are at most this far apart.
    /// That tells a search which rows can hold a delivery, at far less cost than a column of their ids.
    pub fan_out_seconds: i64,
}
