//! Pages of a list that runs from the newest id to the oldest.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use uuid::Uuid;

use super::params::Params;
use crate::model::{FieldErrors, limits, message};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Paging {
    pub limit: i64,
    /// The page holds only ids below this.
    pub before: Uuid,
}

impl Default for Paging {
    fn default() -> Self {
        Self::first(limits::PAGE_DEFAULT)
    }
}

impl Paging {
    pub fn first(limit: i64) -> Self {
        Self { limit, before: Uuid::max() }
    }

    /// Reads the parameters of a list that has no filter.
    pub fn parse(mut params: Params) -> Result<Self, FieldErrors> {
        let paging = Self::take(&mut params);
        params.finish()?;
        Ok(paging)
    }

    /// Takes `limit` and `cursor`.
    pub fn take(params: &mut Params) -> Self {
        let parse = |text: &str| {
            let id = BASE64_URL_SAFE_NO_PAD.decode(text).ok().and_then(|bytes| Uuid::from_slice(&bytes).ok());
            id.ok_or_else(|| message!("bad-cursor"))
        };
        Self { limit: params.limit(), before: params.take("cursor", parse).unwrap_or(Uuid::max()) }
    }

    /// One row more than a page is fetched, which shows whether another follows.
    pub(in crate::ops) fn to_fetch(self) -> i64 {
        self.limit + 1
    }

    /// Cuts what was fetched down to the page, and gives the next page's cursor.
    pub(in crate::ops) fn cut<T>(self, rows: &mut Vec<T>, id: impl Fn(&T) -> Uuid) -> Option<String> {
        let more = rows.len() > self.limit as usize;
        rows.truncate(self.limit as usize);
        rows.last().filter(|_| more).map(|last| Self::cursor_after(id(last)))
    }

    pub(in crate::ops) fn cursor_after(id: Uuid) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(id)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn following_cursors_gives_each_row_once(ids in prop::collection::btree_set(0..u128::MAX, 0..40), limit in 1..9i64) {
            let all: Vec<Uuid> = ids.into_iter().rev().map(Uuid::from_u128).collect();
            let (mut seen, mut paging) = (vec![], Paging::first(limit));
            loop {
                let rest = all.iter().copied().filter(|id| *id < paging.before);
                let mut page: Vec<Uuid> = rest.take(paging.to_fetch() as usize).collect();
                let cursor = paging.cut(&mut page, |id| *id);
                prop_assert!(!page.is_empty() || all.is_empty());
                seen.extend(page);
                let Some(cursor) = cursor else { break };
                paging = Paging::take(&mut Params::from_query(&format!("limit={limit}&cursor={cursor}")));
            }
            prop_assert_eq!(seen, all);
        }

        #[test]
        fn a_cursor_cut_short_is_refused(id: u128, length in 1..22usize) {
            let cursor = Paging::first(1).cut(&mut vec![id, 0], |id| Uuid::from_u128(*id)).unwrap();
            let mut params = Params::new([("cursor", &cursor[..length])]);
            Paging::take(&mut params);
            prop_assert!(params.finish().unwrap_err().0.contains_key("cursor"));
        }
    }
}
