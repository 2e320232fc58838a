//! A reader's place in the event feed, as the opaque text that it keeps.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::Buf;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::model::AccountId;
use crate::store::history::feed::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub after: Place,
    /// In Unix milliseconds.
    pub issued_at: i64,
    /// The history of the server that issued it.
    pub history: [u8; 4],
    /// The account's furthest removed event at that time.
    pub floor: Uuid,
}

impl Cursor {
    pub fn encode(self, account_id: AccountId) -> String {
        let Self { after, issued_at, history, floor } = self;
        let (position, issued_at) = (after.feed_position.to_be_bytes(), issued_at.to_be_bytes());
        let fields = [&position[..], after.id.as_bytes(), &issued_at, &history, floor.as_bytes()].concat();
        BASE64_URL_SAFE_NO_PAD.encode([&fields[..], &checksum(account_id, &fields)].concat())
    }

    pub fn decode(text: &str, account_id: AccountId) -> Option<Self> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(text).ok()?;
        let (mut fields, sum) = bytes.split_last_chunk()?;
        if *sum != checksum(account_id, fields) {
            return None;
        }
        Some(Self {
            after: Place {
                feed_position: fields.try_get_i64().ok()?,
                id: Uuid::from_u128(fields.try_get_u128().ok()?),
            },
            issued_at: fields.try_get_i64().ok()?,
            history: fields.try_get_u32().ok()?.to_be_bytes(),
            floor: Uuid::from_u128(fields.try_get_u128().ok()?),
        })
    }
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
        fn cursor()(feed_position: i64, id: u128, issued_at: i64, history: [u8; 4], floor: u128) -> Cursor {
            Cursor { after: Place { feed_position, id: Uuid::from_u128(id) }, issued_at, history, floor: Uuid::from_u128(floor) }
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
