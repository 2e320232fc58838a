//! The receiver's side of a file's dialect. It writes the signature again, from what the request itself shows.

use http::HeaderMap;
use subtle::ConstantTimeEq;
use uuid::Uuid;

use super::Version;
use crate::dialect::verification::is_recent;
use crate::dialect::{Rejection, Signing, samples};
use crate::model::{Time, WebhookSecrets};

/// A receiver has the first two, and can find the others in the headers.
const KNOWN_TO_RECEIVER: [&str; 4] = ["body", "secret", "now", "delivery_id"];
/// Each guess costs a signature.
const MOST_GUESSES: usize = 8;

pub fn verify(version: &Version, headers: &HeaderMap, body: &[u8], secret: &str, now: Time) -> Result<(), Rejection> {
    let mut signatures = version.headers.iter().filter(|(_, template)| template.uses("secret"));
    let checkable = signatures.find(|(_, template)| template.inputs().all(|name| KNOWN_TO_RECEIVER.contains(&name)));
    let (name, template) = checkable.ok_or(Rejection::NotCheckable)?;
    let given = headers.get(name).ok_or(Rejection::Unsigned)?;

    let event = &samples::sample_event(&version.catalogue()[0]);
    let secrets = &WebhookSecrets { secret: Some(secret.to_owned()), ..WebhookSecrets::default() };
    let times = guesses(headers, time_in, now);
    for delivery_id in guesses(headers, |word| word.parse().ok(), Uuid::nil()) {
        for &signed_at in &times {
            let signing = Signing { delivery_id, event, body, attempt: 1, now: signed_at, secrets, account_key: None };
            let expected = version.templates.render(template, &version.inputs(&signing)).unwrap_or_default();
            if bool::from(expected.trim_ascii().ct_eq(given.as_bytes())) {
                return if template.uses("now") { is_recent(signed_at.timestamp(), now) } else { Ok(()) };
            }
        }
    }
    Err(Rejection::WrongSignature)
}

/// Lists what `read` makes of the headers' words, and then `otherwise`.
fn guesses<T>(headers: &HeaderMap, read: impl Fn(&str) -> Option<T>, otherwise: T) -> Vec<T> {
    let values = headers.values().filter_map(|value| value.to_str().ok());
    let words = values.flat_map(|value| value.split([',', ';', '=', ' ']));
    words.filter_map(read).take(MOST_GUESSES).chain([otherwise]).collect()
}

fn time_in(word: &str) -> Option<Time> {
    match (word.parse(), word.len()) {
        (Ok(seconds), 10) => Time::from_timestamp(seconds, 0),
        (Ok(milliseconds), 13) => Time::from_timestamp_millis(milliseconds),
        _ => word.parse().ok(),
    }
}
