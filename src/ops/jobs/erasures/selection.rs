//! Which events an erasure is for.

use serde::Deserialize;
use uuid::Uuid;

use crate::model::{AccountId, ErrorKind, FieldErrors, NOTICES_ACCOUNT, json, limits, message};
use crate::ops::input::params::Params;

/// An event is selected if it meets every part that is set. This has no `Debug`, to keep the text out of logs.
#[derive(Clone)]
pub struct Selection {
    pub(super) event_id: Option<Uuid>,
    pub(super) account_id: Option<AccountId>,
    pub(super) containing: Option<String>,
    /// If set, the event must be a notice that quotes the receiver of one of these webhooks.
    quoting_webhooks: Option<Vec<Uuid>>,
}

/// The members of a notice's payload that say whose words it may hold.
#[derive(Deserialize)]
struct Notice {
    webhook_id: Uuid,
    last_error_kind: ErrorKind,
}

impl Selection {
    pub(super) fn new(event_id: Option<Uuid>, account_id: Option<AccountId>, containing: Option<String>) -> Self {
        Self { event_id, account_id, containing, quoting_webhooks: None }
    }

    pub(super) fn of_notices(quoting_webhooks: Vec<Uuid>) -> Self {
        Self { quoting_webhooks: Some(quoting_webhooks), ..Self::new(None, Some(NOTICES_ACCOUNT), None) }
    }

    pub fn parse(mut params: Params) -> Result<Self, FieldErrors> {
        let selection = Self::new(params.id("event_id"), params.account_id(), params.text("containing"));
        if selection.containing.as_ref().is_some_and(|text| text.chars().count() < limits::ERASED_TEXT_MIN_CHARS) {
            params.refuse("containing", message!("too-short", min = limits::ERASED_TEXT_MIN_CHARS));
        }
        params.finish()?;
        if selection.event_id.is_none() && selection.account_id.is_none() && selection.containing.is_none() {
            return Err(FieldErrors::one("containing", message!("erasure-needs-selector")));
        }
        Ok(selection)
    }

    pub(super) fn is_of_notices(&self) -> bool {
        self.quoting_webhooks.is_some()
    }

    /// Says whether an event's payload decides if it is selected.
    pub(super) fn searches_payloads(&self) -> bool {
        self.containing.is_some() || self.is_of_notices()
    }

    pub(super) fn takes(&self, event_id: Uuid, account_id: AccountId, payload: &str) -> bool {
        self.event_id.is_none_or(|id| id == event_id)
            && self.account_id.is_none_or(|id| id == account_id)
            && self.containing.as_ref().is_none_or(|text| json::unescape(payload).contains(text))
            && self.quoting_webhooks.as_ref().is_none_or(|webhook_ids| quotes_one_of(payload, webhook_ids))
    }

    /// Says whether the selection reaches a text that is stored apart from any event, and so may have outlived its own.
    pub(super) fn takes_trace(&self, account_id: Option<AccountId>, trace: &str) -> bool {
        self.event_id.is_none()
            && (self.account_id.is_none() || self.account_id == account_id)
            && self.containing.as_ref().is_none_or(|text| trace.contains(text))
    }

    pub(super) fn is_in_key(&self, idempotency_key: Option<&str>) -> bool {
        self.containing.as_ref().zip(idempotency_key).is_some_and(|(text, key)| key.contains(text))
    }
}

fn quotes_one_of(payload: &str, webhook_ids: &[Uuid]) -> bool {
    let Ok(notice) = serde_json::from_str::<Notice>(payload) else { return false };
    notice.last_error_kind == ErrorKind::QUOTES_RECEIVER && webhook_ids.contains(&notice.webhook_id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_sought_in_the_decoded_payload() {
        for (text, payload, is_taken) in [
            ("João da Silva", r#"{"payer": {"names": ["Jo\u00E3o da Silva"]}}"#, true),
            ("12.345.678/0001-95", r#"{"cnpj": "12.345.678\/0001-95"}"#, true),
            ("12345678909", r#"{"cpf": 12345678909}"#, true),
            ("12345678909", r#"{"by_cpf": {"\u00312345678909": true}}"#, true),
            ("Maria 😀 \"Mel\"", r#"{"note": "Maria \ud83d\ude00 \"Mel\""}"#, true),
            ("12345678909", r#"{"half": "\ud83d", "cpf": "12345678909"}"#, true),
            (r"C:\u0041na", r#"{"path": "C:\\u0041na"}"#, true),
            ("12345678909", r#"{"cpf": "123.456.789-09"}"#, false),
            ("joão da silva", r#"{"name": "João da Silva"}"#, false),
            ("00e3o da Silva", r#"{"name": "Jo\u00e3o da Silva"}"#, false),
        ] {
            let selection = Selection::new(None, None, Some(text.to_owned()));
            assert_eq!(selection.takes(Uuid::nil(), 1, payload), is_taken, "{text} in {payload}");
        }
    }
}
