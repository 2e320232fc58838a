//! The filters that a template may use.

use std::fmt::Write;
use std::ops::RangeInclusive;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use bigdecimal::BigDecimal;
use chrono::{DateTime, FixedOffset};
use hmac::{Hmac, KeyInit, Mac};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::value::{NOT_A_TIME, Outcome, Value, Work, fault, is_number};

const PLACES: RangeInclusive<i64> = 0..=18;
/// It takes a key with or without its padding, as receivers' libraries do.
const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Filter {
    HmacSha1,
    HmacSha256,
    HmacSha512,
    Sha256,
    Hex,
    Base64,
    Base64Decode,
    Unix,
    UnixMs,
    Strftime,
    Decimal,
    String,
    Default,
    Lower,
    Upper,
    Replace,
    Length,
}

impl Filter {
    pub fn is_hmac(self) -> bool {
        matches!(self, Self::HmacSha1 | Self::HmacSha256 | Self::HmacSha512)
    }

    /// Says how many arguments it takes between its brackets.
    pub fn arguments(self) -> RangeInclusive<usize> {
        match self {
            Self::Strftime => 1..=2,
            Self::Decimal | Self::Replace => 2..=2,
            Self::Default => 0..=2,
            _ if self.is_hmac() => 1..=1,
            _ => 0..=0,
        }
    }
}

impl<'a> Work<'a> {
    pub fn filter(&self, filter: Filter, value: Value<'a>, arguments: &[Value<'a>]) -> Outcome<Value<'a>> {
        match (filter, value) {
            (Filter::Default, _) => {
                let replaces_false = arguments.get(1).is_some_and(|flag| flag.is_true());
                let is_replaced = value.is_none() || (replaces_false && !value.is_true());
                Ok(if is_replaced { arguments.first().copied().unwrap_or(Value::Text("", None)) } else { value })
            }
            (Filter::HmacSha1, _) => self.hmac::<Hmac<Sha1>>(value, arguments[0]),
            (Filter::HmacSha256, _) => self.hmac::<Hmac<Sha256>>(value, arguments[0]),
            (Filter::HmacSha512, _) => self.hmac::<Hmac<Sha512>>(value, arguments[0]),
            (Filter::Sha256, _) => self.bytes(&Sha256::digest(self.bytes_of(value)?)),
            (Filter::Hex, _) => self.text(&hex::encode(self.bytes_of(value)?)),
            (Filter::Base64, _) => self.text(&BASE64_STANDARD.encode(self.bytes_of(value)?)),
            (Filter::Base64Decode, _) => match LENIENT_BASE64.decode(self.bytes_of(value)?) {
                Ok(bytes) => self.bytes(&bytes),
                Err(_) => fault("base64_decode was given what is not base64"),
            },
            (Filter::Length, Value::Text(text, _)) => self.integer(text.chars().count()),
            (Filter::Length, Value::List(list)) => self.integer(self.parts(list)?.len()),
            (Filter::Length, Value::Object(object)) => self.integer(self.parts(object)?.len() / 2),
            (Filter::Length, _) => value.unfit("has no length"),

            // The rest only put a value into another form, so a null stays one.
            (_, Value::Null) | (Filter::String, Value::Text(..)) => Ok(value),
            (Filter::Lower, _) => self.text(&self.text_of(value)?.to_lowercase()),
            (Filter::Upper, _) => self.text(&self.text_of(value)?.to_uppercase()),
            (Filter::Replace, _) => self.replace(value, arguments[0], arguments[1]),
            (_, Value::Nothing) => Ok(value),
            (Filter::String, _) => Ok(Value::Text(self.text_of(value)?, None)),
            (Filter::Unix, _) => self.integer(self.time(value)?.timestamp()),
            (Filter::UnixMs, _) => self.integer(self.time(value)?.timestamp_millis()),
            (Filter::Strftime, _) => self.strftime(value, arguments[0], arguments.get(1).copied()),
            (Filter::Decimal, _) => self.move_point(value, arguments[0], arguments[1]),
        }
    }

    fn bytes_of(&self, value: Value<'a>) -> Outcome<&'a [u8]> {
        if let Value::Bytes(bytes) = value { Ok(bytes) } else { self.text_of(value).map(str::as_bytes) }
    }

    fn hmac<M: Mac + KeyInit>(&self, value: Value<'a>, key: Value<'a>) -> Outcome<Value<'a>> {
        if key.is_none() {
            return key.unfit("is no key for an HMAC");
        }
        self.step(50)?;
        let mut mac = M::new_from_slice(self.bytes_of(key)?).expect("HMAC takes a key of any length");
        mac.update(self.bytes_of(value)?);
        self.bytes(&mac.finalize().into_bytes())
    }

    fn replace(&self, value: Value<'a>, old: Value<'a>, new: Value<'a>) -> Outcome<Value<'a>> {
        let (text, old, new) = (self.text_of(value)?, self.text_of(old)?, self.text_of(new)?);
        // The result may be far longer than its parts, so it is paid for before it is made.
        self.touch(text.matches(old).count().saturating_mul(new.len() + 4))?;
        self.text(&text.replace(old, new))
    }

    fn time(&self, value: Value<'a>) -> Outcome<DateTime<FixedOffset>> {
        DateTime::parse_from_rfc3339(self.text_of(value)?).or_else(|_| fault(NOT_A_TIME))
    }

    fn strftime(&self, value: Value<'a>, format: Value<'a>, offset: Option<Value<'a>>) -> Outcome<Value<'a>> {
        let offset = offset.map_or(Ok("+00:00"), |offset| self.text_of(offset))?;
        let Some(offset) = offset.parse::<FixedOffset>().ok().filter(|_| offset.len() <= "-03:00".len()) else {
            return fault("the offset of strftime must look like '-03:00'");
        };
        self.step(format.size())?;
        let mut text = String::new();
        match write!(text, "{}", self.time(value)?.with_timezone(&offset).format(self.text_of(format)?)) {
            Ok(()) => self.text(&text),
            Err(_) => fault("the format of strftime has an unknown % code"),
        }
    }

    /// Moves the decimal point `scale` places to the left, and writes `places` of them.
    fn move_point(&self, value: Value<'a>, scale: Value<'a>, places: Value<'a>) -> Outcome<Value<'a>> {
        let (scale, places) = (self.whole_number(scale)?, self.whole_number(places)?);
        if !PLACES.contains(&scale) || !PLACES.contains(&places) {
            return fault("the scale and the places of decimal are from 0 to 18");
        }
        let (digits, old_scale) = match value {
            Value::Number(json) => self.decimal(json)?.into_bigint_and_scale(),
            Value::Text(text, _) if is_number(text) => self.decimal(text)?.into_bigint_and_scale(),
            _ => return value.unfit("was given to decimal, and is not a number"),
        };
        let moved = BigDecimal::new(digits, old_scale + scale);
        let written = moved.with_scale(places);
        if written == moved { self.number(&written) } else { fault("decimal would have to round") }
    }
}
