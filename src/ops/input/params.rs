//! Named values from a query string, a JSON object, a form or flags, all read by one set of rules.
//! Nothing is ever ignored: a value that is unknown, blank or given twice could widen a bulk change.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use strum::VariantNames;
use uuid::Uuid;

use crate::model::{AccountId, FieldErrors, Message, Time, limits, message};

#[derive(Default)]
pub struct Params {
    values: BTreeMap<String, String>,
    asked_for: Vec<&'static str>,
    errors: FieldErrors,
}

impl Params {
    pub fn new<N: Into<String>, V: Into<String>>(pairs: impl IntoIterator<Item = (N, V)>) -> Self {
        let mut params = Self::default();
        for (name, value) in pairs {
            params.add(name.into(), value.into());
        }
        params
    }

    pub fn from_query(query: &str) -> Self {
        Self::new(form_urlencoded::parse(query.as_bytes()))
    }

    /// A browser sends the fields that were left empty too, so here alone a blank is no value.
    pub fn from_form<N: Into<String>, V: AsRef<str> + Into<String>>(pairs: impl IntoIterator<Item = (N, V)>) -> Self {
        Self::new(pairs.into_iter().filter(|(_, value)| !value.as_ref().trim().is_empty()))
    }

    fn add(&mut self, name: String, value: String) {
        if self.values.insert(name.clone(), value).is_some() {
            self.errors.add(name, message!("given-twice"));
        }
    }

    pub fn refuse(&mut self, name: &str, message: Message) {
        self.errors.add(name, message);
    }

    /// Takes one value. A bad one is noted for [`Params::finish`].
    pub fn take<T>(&mut self, name: &'static str, parse: impl FnOnce(&str) -> Result<T, Message>) -> Option<T> {
        self.asked_for.push(name);
        let value = self.values.remove(name)?;
        let parsed = match value.trim() {
            "" => Err(message!("blank")),
            value => parse(value),
        };
        parsed.map_err(|message| self.refuse(name, message)).ok()
    }

    pub fn text(&mut self, name: &'static str) -> Option<String> {
        let text = self.take(name, |text| Ok(text.to_owned()))?;
        self.errors.check_line(name, &text, limits::PAYMENT_ID_CHARS);
        Some(text)
    }

    pub fn flag(&mut self, name: &'static str) -> Option<bool> {
        self.take(name, |text| text.parse().map_err(|_| message!("not-boolean")))
    }

    pub fn id(&mut self, name: &'static str) -> Option<Uuid> {
        self.take(name, |text| text.parse().map_err(|_| message!("not-uuid")))
    }

    pub fn account_id(&mut self) -> Option<AccountId> {
        self.take("account_id", |text| text.parse().map_err(|_| message!("not-whole-number")))
    }

    pub fn limit(&mut self) -> i64 {
        let parse = |text: &str| {
            let limit = text.parse().ok().filter(|limit| (1..=limits::PAGE_MAX).contains(limit));
            limit.ok_or_else(|| message!("not-whole-number-in-range", min = 1, max = limits::PAGE_MAX))
        };
        self.take("limit", parse).unwrap_or(limits::PAGE_DEFAULT)
    }

    /// Fails with every bad value, and every name that nothing took.
    pub fn finish(mut self) -> Result<(), FieldErrors> {
        let known = self.asked_for.join(", ");
        let unknown =
            if known.is_empty() { message!("unknown-field-none-known") } else { message!("unknown-field", known) };
        for name in self.values.into_keys() {
            self.errors.add(name, unknown.clone());
        }
        self.errors.into_result()
    }
}

/// By hand, since a map would keep only the last of two members with one name.
impl<'de> serde::Deserialize<'de> for Params {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Params {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = members.next_entry::<String, Value>()? {
            match value {
                Value::String(text) => self.add(name, text),
                Value::Null => self.add(name, String::new()),
                Value::Bool(_) | Value::Number(_) => self.add(name, value.to_string()),
                Value::Array(_) | Value::Object(_) => self.refuse(&name, message!("not-single-value")),
            }
        }
        Ok(self)
    }
}

pub fn parse_word<T: FromStr + VariantNames>(text: &str) -> Result<T, Message> {
    text.trim().to_lowercase().parse().map_err(|_| message!("not-one-of", choices = T::VARIANTS.join(", ")))
}

/// RFC 3339; a date, or a date and time, in UTC; or a time before `now`, as in `2h`.
pub fn parse_time(text: &str, now: Time) -> Result<Time, Message> {
    const WITHOUT_ZONE: [&str; 4] =
        ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M"];
    let zoned = DateTime::parse_from_rfc3339(text).ok().map(|time| time.to_utc());
    let in_utc = || WITHOUT_ZONE.iter().find_map(|form| NaiveDateTime::parse_from_str(text, form).ok());
    let midnight = || Some(NaiveDate::parse_from_str(text, "%Y-%m-%d").ok()?.and_time(NaiveTime::MIN));
    let ago = || now.checked_sub_signed(TimeDelta::from_std(humantime::parse_duration(text).ok()?).ok()?);
    let time = zoned.or_else(|| in_utc().or_else(midnight).map(|time| time.and_utc())).or_else(ago);
    // A day-first date such as 25-12-26 would otherwise be the year 25, and match everything.
    time.filter(|time| (1970..=9999).contains(&time.year())).ok_or_else(|| message!("not-time"))
}

#[cfg(test)]
mod tests {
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
}
