//! The values that a template works with, and the budget that bounds its work.
//!
//! A value from the payload points at the bytes that it came with, so writing it changes nothing.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};

use bigdecimal::BigDecimal;
use bumpalo::Bump;

use crate::model::json;

/// Reading or making this many bytes counts as one step.
const BYTES_IN_A_STEP: usize = 16;
/// A number that is computed with has at most this many digits, and this exponent. Any double fits.
const MOST_DIGITS: usize = 400;

pub const NOT_A_TIME: &str = "a time must be in RFC 3339, as in 2026-12-25T12:00:00Z";
pub const NUMBER_IN_TEXT: &str = "a number is held as text here: turn it into one with | decimal(0, places)";

#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// The payload lacks the member of this path. Only a test or `default` can use it.
    Absent(&'a str),
    /// It is written as `null` and joined as no text. An `if` with no `else` gives it, and so does `absent = "null"`.
    Nothing,
    Null,
    Bool(bool),
    /// This is the number in JSON.
    Number(&'a str),
    /// The second is the JSON string, if the text came from one.
    Text(&'a str, Option<&'a str>),
    Bytes(&'a [u8]),
    List(&'a Nested<'a>),
    Object(&'a Nested<'a>),
}

/// A list or an object, which is taken apart only if a template looks inside.
pub struct Nested<'a> {
    pub json: &'a str,
    parts: OnceCell<&'a [Value<'a>]>,
}

/// Why a value cannot be made. It never quotes a payload or a secret.
pub struct Fault {
    pub cause: Cow<'static, str>,
    /// It would not have happened with a payload that has every member.
    pub is_absence: bool,
}

pub type Outcome<T> = Result<T, Fault>;

pub fn fault<T>(cause: impl Into<Cow<'static, str>>) -> Outcome<T> {
    Err(Fault { cause: cause.into(), is_absence: false })
}

/// The steps that one request's templates may still take.
pub struct Budget(Cell<Option<usize>>);

impl Budget {
    /// This is so little that it may be spent on a thread that serves others.
    pub fn small() -> Self {
        Self(Cell::new(Some(10_000)))
    }

    /// A loop over the largest payload fits in this.
    pub fn whole() -> Self {
        Self(Cell::new(Some(1_000_000)))
    }

    pub fn has_run_out(&self) -> bool {
        self.0.get().is_none()
    }
}

/// What one rendering works with. All its values live in the arena, and go together.
pub struct Work<'a> {
    pub arena: &'a Bump,
    pub budget: &'a Budget,
    /// A member that is absent or null is [`Value::Nothing`].
    pub is_lenient: bool,
}

impl<'a> Work<'a> {
    pub fn step(&self, steps: usize) -> Outcome<()> {
        self.budget.0.set(self.budget.0.get().and_then(|left| left.checked_sub(steps)));
        if self.budget.has_run_out() { fault("it takes too many steps") } else { Ok(()) }
    }

    pub fn touch(&self, bytes: usize) -> Outcome<()> {
        self.step(bytes / BYTES_IN_A_STEP)
    }

    pub fn keep(&self, text: &str) -> Outcome<&'a str> {
        self.touch(text.len())?;
        Ok(self.arena.alloc_str(text))
    }

    pub fn text(&self, text: &str) -> Outcome<Value<'a>> {
        Ok(Value::Text(self.keep(text)?, None))
    }

    pub fn bytes(&self, bytes: &[u8]) -> Outcome<Value<'a>> {
        self.touch(bytes.len())?;
        Ok(Value::Bytes(self.arena.alloc_slice_copy(bytes)))
    }

    pub fn integer(&self, integer: impl ToString) -> Outcome<Value<'a>> {
        Ok(Value::Number(self.keep(&integer.to_string())?))
    }

    pub fn number(&self, number: &BigDecimal) -> Outcome<Value<'a>> {
        // Zero with an exponent would be written with leading zeros, which JSON forbids.
        let number = number.with_scale(number.fractional_digit_count().max(0));
        Ok(Value::Number(self.keep(&number.to_plain_string())?))
    }

    pub fn absent(&self, path: &'a str) -> Value<'a> {
        if self.is_lenient { Value::Nothing } else { Value::Absent(path) }
    }

    /// Takes valid JSON with no space around it.
    pub fn read(&self, json: &'a str) -> Value<'a> {
        let nested = || &*self.arena.alloc(Nested { json, parts: OnceCell::new() });
        match json.bytes().next() {
            Some(b'{') => Value::Object(nested()),
            Some(b'[') => Value::List(nested()),
            Some(b'"') => match json::unescape(&json[1..json.len() - 1]) {
                Cow::Borrowed(text) => Value::Text(text, Some(json)),
                Cow::Owned(text) => Value::Text(self.arena.alloc_str(&text), Some(json)),
            },
            Some(first @ (b't' | b'f')) => Value::Bool(first == b't'),
            Some(b'n') if self.is_lenient => Value::Nothing,
            Some(b'n') => Value::Null,
            _ => Value::Number(json),
        }
    }

    /// Returns a list's items, or an object's names and values in turn.
    pub fn parts(&self, nested: &'a Nested<'a>) -> Outcome<&'a [Value<'a>]> {
        if let Some(parts) = nested.parts.get() {
            return Ok(parts);
        }
        self.touch(nested.json.len())?;
        let parts: Vec<&str> = if nested.json.starts_with('[') {
            json::items(nested.json).unwrap_or_default()
        } else {
            let members = json::members(nested.json).unwrap_or_default();
            members.into_iter().flat_map(|member| [member.raw_name, member.value]).collect()
        };
        self.step(parts.len())?;
        Ok(nested.parts.get_or_init(|| self.arena.alloc_slice_fill_iter(parts.into_iter().map(|json| self.read(json)))))
    }

    /// Of two members with one name, the last counts, as it does for receivers.
    pub fn member(&self, object: &'a Nested<'a>, name: &str) -> Outcome<Option<Value<'a>>> {
        let parts = self.parts(object)?;
        self.touch(parts.len() * (1 + name.len() / BYTES_IN_A_STEP))?;
        let found = parts.chunks(2).rfind(|pair| matches!(pair[0], Value::Text(text, _) if text == name));
        Ok(found.map(|pair| pair[1]))
    }

    /// Reads a number's digits, or those of a text that [is one](is_number).
    pub fn decimal(&self, digits: &str) -> Outcome<BigDecimal> {
        let number: Option<BigDecimal> =
            Some(digits).filter(|text| text.len() <= MOST_DIGITS).and_then(|text| text.parse().ok());
        let exponent = |number: &BigDecimal| number.fractional_digit_count().unsigned_abs() as usize;
        let Some(number) = number.filter(|number| exponent(number) <= MOST_DIGITS) else {
            return fault(format!("a number has over {MOST_DIGITS} digits, so it can only be written"));
        };
        self.step(2 + digits.len() + exponent(&number))?;
        Ok(number)
    }

    /// Returns a value as it is joined to a text. A number is in plain digits.
    pub fn text_of(&self, value: Value<'a>) -> Outcome<&'a str> {
        Ok(match value {
            Value::Nothing => "",
            Value::Bool(true) => "true",
            Value::Bool(false) => "false",
            Value::Number(json) if json.contains(['e', 'E']) => self.text_of(self.number(&self.decimal(json)?)?)?,
            Value::Number(text) | Value::Text(text, _) => text,
            Value::List(nested) | Value::Object(nested) => nested.json,
            Value::Absent(_) | Value::Null | Value::Bytes(_) => return value.unfit("is not text"),
        })
    }

    pub fn write_json(&self, value: Value<'a>, output: &mut String) -> Outcome<()> {
        self.touch(value.size())?;
        match value {
            Value::Nothing | Value::Null => output.push_str("null"),
            Value::Number(json) | Value::Text(_, Some(json)) => output.push_str(json),
            Value::Text(text, None) => output.push_str(&serde_json::to_string(text).expect("any text is JSON")),
            _ => output.push_str(self.text_of(value)?),
        }
        Ok(())
    }

    /// Makes a list of items, or an object of names and values in turn.
    pub fn nest(&self, [open, close]: [char; 2], parts: &[Value<'a>]) -> Outcome<Value<'a>> {
        let mut json = String::from(open);
        for (index, &part) in parts.iter().enumerate() {
            let is_name = open == '{' && index % 2 == 0;
            if index > 0 {
                json.push(if open == '{' && !is_name { ':' } else { ',' });
            }
            let is_text = matches!(part, Value::Text(..));
            self.write_json(
                if is_name && !is_text { Value::Text(self.text_of(part)?, None) } else { part },
                &mut json,
            )?;
        }
        json.push(close);
        Ok(self.read(self.keep(&json)?))
    }
}

impl Value<'_> {
    pub fn is_true(self) -> bool {
        match self {
            Self::Absent(_) | Self::Nothing | Self::Null => false,
            Self::Bool(is_true) => is_true,
            Self::Number(json) => json.bytes().take_while(|byte| !b"eE".contains(byte)).any(|byte| byte > b'0'),
            Self::Text(..) | Self::Bytes(_) => self.size() > 0,
            Self::List(nested) | Self::Object(nested) => nested.json[1..].trim_start().len() > 1,
        }
    }

    pub fn is_none(self) -> bool {
        matches!(self, Self::Absent(_) | Self::Nothing | Self::Null)
    }

    pub fn size(self) -> usize {
        match self {
            Self::Number(text) | Self::Text(text, _) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::List(nested) | Self::Object(nested) => nested.json.len(),
            Self::Absent(_) | Self::Nothing | Self::Null | Self::Bool(_) => 0,
        }
    }

    /// Fails with the value's kind and then `why`, as in "a list is not a number".
    pub fn unfit<T>(self, why: &str) -> Outcome<T> {
        let cause = match self {
            Self::Absent(path) => format!("{path} is absent. If it may be, give it a default or test it with if"),
            Self::Nothing | Self::Null => format!("null {why}"),
            Self::Bool(_) => format!("a boolean {why}"),
            Self::Number(_) => format!("a number {why}"),
            Self::Text(..) => format!("a text {why}"),
            Self::Bytes(_) => format!("a digest {why}: add | hex or | base64"),
            Self::List(_) => format!("a list {why}"),
            Self::Object(_) => format!("an object {why}"),
        };
        Err(Fault { cause: cause.into(), is_absence: self.is_none() })
    }
}

/// Whether a text holds a number as a program writes one. The API Pix's amounts do.
pub fn is_number(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    // With no point or sign, as in "12e4", it is more likely an id in hex.
    let (digits, exponent) =
        unsigned.split_once(['e', 'E']).filter(|_| unsigned.contains(['.', '+', '-'])).unwrap_or((unsigned, "0"));
    digits.splitn(2, '.').all(is_digits) && is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
}

/// Returns the number that a person would read in a text, which may be written as in Brazil: "1.000,50".
pub fn number_in(text: &str) -> Option<Cow<'_, str>> {
    let digits: Cow<str> = if text.len() <= MOST_DIGITS && text.contains(',') {
        text.replace('.', "").replace(',', ".").into()
    } else {
        text.into()
    };
    Some(digits).filter(|digits| is_number(digits))
}
