//! A reader's place in the event feed, as the opaque text that it keeps.

use std::cmp::Ordering;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::{Buf, BufMut};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::model::AccountId;
use crate::store::history::feed::Place;

/// Merchants keep cursors for ever, so fields are only ever added at the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// This is the last event that the reader got.
    pub after: Place,
    /// The cursor was issued at this time, in Unix milliseconds.
    pub issued_at: i64,
    /// This is a short hash of the history of that event's epoch.
    pub history: [u8; 4],
    /// This was the account's furthest removed event when the cursor was issued.
    pub floor: Uuid,
    /// This is the last event that the reader got from an earlier epoch, if that is known.
    pub before_epoch: Option<Place>,
}

impl Cursor {
    pub fn moved_to(self, place: Place) -> Self {
        let before_epoch = match place.epoch().cmp(&self.after.epoch()) {
            Ordering::Greater => Some(self.after),
            Ordering::Equal => self.before_epoch,
            Ordering::Less => None,
        };
        Self { after: place, before_epoch, ..self }
    }

    pub fn encode(self, account_id: AccountId) -> String {
        let mut bytes = Vec::new();
        put_place(&mut bytes, self.after);
        bytes.put_i64(self.issued_at);
        bytes.put_slice(&self.history);
        bytes.put_u128(self.floor.as_u128());
        if let Some(place) = self.before_epoch {
            put_place(&mut bytes, place);
        }
        let sum = checksum(account_id, &bytes);
        bytes.put_slice(&sum);
        BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }

    pub fn decode(text: &str, account_id: AccountId) -> Option<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(text).ok()?;
        let (mut fields, sum) = bytes.split_last_chunk()?;
        if *sum != checksum(account_id, fields) {
            return None;
        }
        Some(Self {
            after: take_place(&mut fields)?,
            issued_at: fields.try_get_i64().ok()?,
            history: fields.try_get_u32().ok()?.to_be_bytes(),
            floor: Uuid::from_u128(fields.try_get_u128().ok()?),
            before_epoch: take_place(&mut fields),
        })
    }
}

fn put_place(bytes: &mut Vec<u8>, place: Place) {
    bytes.put_i64(place.feed_position);
    bytes.put_u128(place.id.as_u128());
}

fn take_place(fields: &mut &[u8]) -> Option<Place> {
    Some(Place { feed_position: fields.try_get_i64().ok()?, id: Uuid::from_u128(fields.try_get_u128().ok()?) })
}

/// A damaged cursor, or another account's, would skip events without a sign. This is no secret and guards no access.
fn checksum(account_id: AccountId, fields: &[u8]) -> [u8; 5] {
    let digest = Sha256::new().chain_update(account_id.to_be_bytes()).chain_update(fields).finalize();
    std::array::from_fn(|i| digest[i])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    prop_compose! {
        fn place()(feed_position: i64, id: u128) -> Place {
            Place { feed_position, id: Uuid::from_u128(id) }
        }
    }

    prop_compose! {
        fn cursor()(after in place(), before_epoch in prop::option::of(place()), issued_at: i64, history: [u8; 4], floor: u128) -> Cursor {
            Cursor { after, issued_at, history, floor: Uuid::from_u128(floor), before_epoch }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn comes_back_only_for_its_account(cursor in cursor(), account_id: i64) {
            let text = cursor.encode(account_id);
            prop_assert_eq!(form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>(), text.clone());
            prop_assert_eq!(Cursor::decode(&text, account_id), Some(cursor));
            prop_assert_eq!(Cursor::decode(&text, account_id ^ 1), None);
        }

        #[test]
        fn any_damage_is_noticed(cursor in cursor(), at: prop::sample::Index, other in ".{0,2}") {
            let text = cursor.encode(7);
            let at = at.index(text.len());
            let changed = format!("{}{other}{}", &text[..at], &text[at + 1..]);
            prop_assert_eq!(Cursor::decode(&changed, 7).is_some(), changed == text);
            prop_assert_eq!(Cursor::decode(&text[..at], 7), None);
        }
    }
}
