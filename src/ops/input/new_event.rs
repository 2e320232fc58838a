//! An event as a publisher writes it, to the API or in a file. Its payload is parsed into nothing that could change it.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::dialect::{Checked, Registry};
use crate::dispatch::Publication;
use crate::model::{AccountId, Event, FieldErrors, Message, OrderingKey, limits, message};
use crate::ops::input::value::Value;
use crate::outbound::Target;

/// One fact about a payment.
// A misspelt `idempotency_key` that went unnoticed would send a payment twice, so unknown fields are refused.
#[derive(Default, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields, expecting = "a JSON object")]
pub struct NewEvent<'a> {
    /// Give this or `account_reference`.
    #[serde(borrow)]
    #[schema(value_type = Option<i64>, example = 10014)]
    pub account_id: Option<&'a RawValue>,
    /// This is the `reference` of an account.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, min_length = 1, max_length = 200)]
    pub account_reference: Option<&'a RawValue>,
    /// This is any built-in event type but `webhook.test`, or one that the operator has added.
    #[serde(borrow)]
    #[schema(value_type = String, required, example = "pix.charge.paid")]
    pub event_type: Option<&'a RawValue>,
    /// The key is unique in its account. Always send one, and retry with it.
    #[serde(borrow)]
    #[schema(value_type = Option<String>, min_length = 1, max_length = 256, example = "ledger-7731")]
    pub idempotency_key: Option<&'a RawValue>,
    /// An `ordered` webhook gets the events of one key in order. Without it, the payload's payment id is the key.
    #[serde(borrow)]
    #[schema(value_type = Option<String>, min_length = 1, max_length = 256, example = "order-88")]
    pub ordering_key: Option<&'a RawValue>,
    /// A webhook with `follows_callback_url` gets the event here, in place of its own URL.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, min_length = 1, max_length = 2048)]
    pub callback_url: Option<&'a RawValue>,
    /// Each member reaches the receiver with the bytes that it has here.
    #[serde(borrow)]
    #[schema(value_type = Object, required, example = json!({"amount": 300000, "external_id": "order-88"}))]
    pub payload: Option<&'a RawValue>,
}

impl NewEvent<'_> {
    /// Returns the event, and the warnings about it. `outer_key` is an idempotency key that came beside it.
    pub fn check(
        self,
        registry: &Registry,
        outer_key: Option<&str>,
    ) -> Result<(Publication, Vec<Message>), FieldErrors> {
        let mut errors = FieldErrors::default();
        for (name, value) in [
            ("account_id", self.account_id.or(self.account_reference)),
            ("event_type", self.event_type),
            ("payload", self.payload),
        ] {
            if value.is_none() {
                errors.add(name, message!("blank"));
            }
        }
        // The values are read where they lie, since `Params` would copy each one.
        let account_id = self.account_id.and_then(|raw| {
            let id = Value::Json(raw.get()).read::<AccountId>();
            errors.add_from("account_id", id.map_err(|_| message!("not-integer")))
        });
        let mut string = |name, raw: Option<&RawValue>| errors.add_from(name, Value::Json(raw?.get()).read::<String>());
        let event_type = string("event_type", self.event_type);
        let idempotency_key = string("idempotency_key", self.idempotency_key);
        let ordering_key = string("ordering_key", self.ordering_key);
        let account_reference = string("account_reference", self.account_reference);
        let callback_url = string("callback_url", self.callback_url);
        let callback_url =
            callback_url.and_then(|url| errors.add_from("callback_url", Target::parse_new(&url))).map(Box::new);
        match &account_reference {
            Some(_) if self.account_id.is_some() => errors.add("account_reference", message!("reference-beside-id")),
            Some(reference) => errors.check_reference("account_reference", reference),
            None => {}
        }
        if idempotency_key.as_deref().zip(outer_key).is_some_and(|(own, outer)| own != outer) {
            errors.add("idempotency_key", message!("differs-from-key-header"));
        }
        let idempotency_key = idempotency_key.or(outer_key.map(str::to_owned));
        for (name, key, max_chars) in [
            ("idempotency_key", &idempotency_key, limits::IDEMPOTENCY_KEY_CHARS),
            ("ordering_key", &ordering_key, limits::ORDERING_KEY_CHARS),
        ] {
            match key.as_deref() {
                Some("") => errors.add(name, message!("blank")),
                Some(key) => errors.check_line(name, key, max_chars),
                None => {}
            }
        }

        let payload = self.payload.map_or("{}", RawValue::get).as_bytes();
        let event_type = event_type.unwrap_or_default();
        match registry.check_event(account_id, &event_type, payload) {
            Ok(Checked { account_id: stated_account, mut payment_ids, chave, warnings }) if errors.is_empty() => {
                let has_own_key = ordering_key.is_some();
                if let Some(key) = ordering_key {
                    payment_ids.ordering_key = Some(OrderingKey::of(&key));
                }
                // The payload is copied, so that one slow delivery does not keep a whole batch in memory.
                let payload = Bytes::copy_from_slice(payload);
                let event = Event { id: Uuid::nil(), account_id: account_id.unwrap_or_default(), event_type, payload };
                let publication = Publication {
                    event,
                    account_reference,
                    stated_account,
                    idempotency_key,
                    payment_ids,
                    has_own_key,
                    chave,
                    callback_url,
                };
                Ok((publication, warnings))
            }
            checked => {
                errors.merge_other_fields(checked.err().unwrap_or_default());
                Err(errors)
            }
        }
    }
}
