//! The fields that searches and lists have in common, and the pages of a list that runs from
//! the newest id to the oldest.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use uuid::Uuid;

use super::params::Params;
use crate::model::{AccountId, FieldErrors, Message, Time, duration, limits, message};

impl Params {
    /// Takes one short line to search for.
    pub fn text(&mut self, name: &'static str) -> Option<String> {
        let text: String = self.get(name)?;
        self.errors.check_line(name, &text, limits::PAYMENT_ID_CHARS);
        Some(text)
    }

    pub fn flag(&mut self, name: &'static str) -> Option<bool> {
        self.get(name)
    }

    pub fn id(&mut self, name: &'static str) -> Option<Uuid> {
        self.get(name)
    }

    /// Returns the ids sorted, and each once. There are none if the filter takes every account.
    pub fn account_ids(&mut self) -> Vec<AccountId> {
        let read = |word: &str| word.parse().map_err(|_| message!("not-whole-number"));
        let ids = self.take("account_id", |list| accounts_in(list)?.into_iter().map(read).collect());
        Vec::from_iter::<BTreeSet<AccountId>>(ids.unwrap_or_default())
    }

    pub fn account_references(&mut self) -> Option<Vec<String>> {
        let read = |word: &str| {
            // PostgreSQL refuses NUL.
            if word.contains(char::is_control) { Err(message!("control-character")) } else { Ok(word.to_owned()) }
        };
        self.take("account_reference", |list| accounts_in(list)?.into_iter().map(read).collect())
    }

    /// Takes `since` and `until`. An age such as `2h` counts back from `now`.
    pub fn period(&mut self, now: Time) -> (Option<Time>, Option<Time>) {
        let since = self.take("since", |text| parse_time(text, now));
        let until = self.take("until", |text| parse_time(text, now));
        if since.zip(until).is_some_and(|(since, until)| until < since) {
            self.refuse("until", message!("before-since"));
        }
        (since, until)
    }

    pub fn limit(&mut self) -> i64 {
        let parse = |text: &str| {
            let limit = text.parse().ok().filter(|limit| (1..=limits::PAGE_MAX).contains(limit));
            limit.ok_or_else(|| message!("not-whole-number-in-range", min = 1, max = limits::PAGE_MAX))
        };
        self.take("limit", parse).unwrap_or(limits::PAGE_DEFAULT)
    }
}

/// Splits a list that was typed, or pasted from a file with a line for each account.
fn accounts_in(list: &str) -> Result<Vec<&str>, Message> {
    let is_separator = |letter: char| letter == ',' || letter == '\u{feff}' || letter.is_whitespace();
    let words: Vec<&str> = list.split(is_separator).filter(|word| !word.is_empty()).collect();
    match words.len() {
        0 => Err(message!("blank")),
        1..=limits::ACCOUNTS_IN_FILTER => Ok(words),
        _ => Err(message!("too-many-accounts", max = limits::ACCOUNTS_IN_FILTER)),
    }
}

/// Reads RFC 3339; a date, or a date and time, in UTC; or a time before `now`, as in `2h`.
fn parse_time(text: &str, now: Time) -> Result<Time, Message> {
    let time = parse_date(text).or_else(|| parse_age(text, now));
    // A day-first date such as 25-12-26 would otherwise be the year 25, and match everything.
    time.filter(|time| (1970..=9999).contains(&time.year())).ok_or_else(|| message!("not-time"))
}

fn parse_date(text: &str) -> Option<Time> {
    if let Ok(time) = DateTime::parse_from_rfc3339(text) {
        return Some(time.to_utc());
    }
    for form in ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M"] {
        if let Ok(time) = NaiveDateTime::parse_from_str(text, form) {
            return Some(time.and_utc());
        }
    }
    let day = NaiveDate::parse_from_str(text, "%Y-%m-%d").ok()?;
    Some(day.and_time(NaiveTime::MIN).and_utc())
}

fn parse_age(text: &str, now: Time) -> Option<Time> {
    let age = duration::parse(text).ok()?;
    now.checked_sub_signed(TimeDelta::from_std(age).ok()?)
}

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

    #[test]
    fn reads_times_as_people_write_them() {
        let now: Time = "2026-03-01T12:00:00Z".parse().unwrap();
        for (text, expected) in [
            ("2h", "2026-03-01T10:00:00Z"),
            ("1d 30m", "2026-02-28T11:30:00Z"),
            ("2026-02-03", "2026-02-03T00:00:00Z"),
            ("2026-02-03T04:05", "2026-02-03T04:05:00Z"),
            ("2026-02-03 04:05:06", "2026-02-03T04:05:06Z"),
            ("2026-02-03T04:05:06.5-03:00", "2026-02-03T07:05:06.5Z"),
        ] {
            assert_eq!(parse_time(text, now), Ok(expected.parse().unwrap()), "{text}");
        }
        for text in ["yesterday", "2026-02-30", "03/02/2026", "25-12-26", "1772366400", "-2h", "999999999y"] {
            assert!(parse_time(text, now).is_err(), "{text}");
        }
    }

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
