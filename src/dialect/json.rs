//! Reads and writes a JSON object's members as the bytes that they came with.
//!
//! Only the top level is taken apart. A nested value is one run of bytes, its spaces included.

use std::borrow::Cow;
use std::fmt;

use bytes::Bytes;
use serde::de::{self, Deserializer, MapAccess};
use serde_json::value::RawValue;

use crate::model::{Message, message};

pub(super) struct Member<'a> {
    /// With its escapes decoded, for comparing.
    pub name: Cow<'a, str>,
    raw_name: &'a str,
    pub value: &'a str,
}

pub(super) struct Object<'a> {
    members: Vec<Member<'a>>,
}

impl<'a> Object<'a> {
    /// The error is a message for the field that held `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Message> {
        let text = str::from_utf8(bytes).map_err(|error| message!("not-utf8", position = error.valid_up_to()))?;
        if !text.trim_start().starts_with('{') {
            return Err(message!("not-json-object"));
        }
        let mut reader = serde_json::Deserializer::from_str(text);
        let members = reader.deserialize_map(Members).and_then(|members| reader.end().map(|()| members));
        members.map(|members| Self { members }).map_err(|error| message!("not-json", cause = error))
    }

    pub fn members(&self) -> &[Member<'a>] {
        &self.members
    }

    pub fn get(&self, name: &str) -> Option<&Member<'a>> {
        self.members.iter().find(|member| member.name == name)
    }

    pub fn repeated_name(&self) -> Option<&str> {
        let mut names: Vec<&str> = self.members.iter().map(|member| &*member.name).collect();
        // Lengths nearly always differ, and cost less to compare than letters.
        names.sort_unstable_by_key(|name| (name.len(), *name));
        names.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
    }

    /// How many objects and arrays stand one inside another, this one included.
    pub fn depth(&self) -> usize {
        let nested = self.members.iter().filter(|member| member.value.starts_with(['{', '[']));
        1 + nested.map(|member| depth(member.value)).max().unwrap_or(0)
    }
}

impl<'a> Member<'a> {
    /// The value, if it is a string of whole Unicode characters.
    pub fn text(&self) -> Option<Cow<'a, str>> {
        unquote(self.value)
    }

    pub fn is_text(&self, expected: &str) -> bool {
        self.text().is_some_and(|text| text == expected)
    }

    pub fn is_number(&self) -> bool {
        self.value.starts_with(|first: char| first == '-' || first.is_ascii_digit())
    }
}

struct Members;

impl<'a> de::Visitor<'a> for Members {
    type Value = Vec<Member<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut members = Vec::with_capacity(16);
        while let Some((raw_name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let name = unquote(raw_name.get()).ok_or_else(|| de::Error::custom("a name holds a lone surrogate"))?;
            members.push(Member { name, raw_name: raw_name.get(), value: value.get() });
        }
        Ok(members)
    }
}

fn unquote(value: &str) -> Option<Cow<'_, str>> {
    let inside = value.strip_prefix('"')?.strip_suffix('"')?;
    if inside.contains('\\') { serde_json::from_str(value).ok().map(Cow::Owned) } else { Some(Cow::Borrowed(inside)) }
}

/// Fed each character of valid JSON in turn, says whether it stands outside every string.
fn outside_strings() -> impl FnMut(char) -> bool {
    let (mut inside, mut escaped) = (false, false);
    move |c| {
        if c == '"' && !escaped {
            inside = !inside;
        }
        escaped = c == '\\' && !escaped;
        !inside
    }
}

fn depth(json: &str) -> usize {
    let mut is_outside = outside_strings();
    let (mut depth, mut deepest) = (0, 0);
    for c in json.chars().filter(|&c| is_outside(c)) {
        match c {
            '{' | '[' => depth += 1,
            '}' | ']' => depth -= 1,
            _ => continue,
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// Whether valid JSON has a `\u` escape that is half a character.
pub(super) fn has_lone_surrogate(mut json: &str) -> bool {
    // Anything between two escapes stands as a 0, which parts them.
    let mut units = vec![];
    while let Some((before, escape)) = json.split_once('\\') {
        let digits = escape.strip_prefix('u').and_then(|digits| digits.get(..4));
        units.extend((!before.is_empty()).then_some(0));
        units.push(digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()).unwrap_or(0));
        json = escape.get(1 + digits.map_or(0, str::len)..).unwrap_or_default();
    }
    char::decode_utf16(units).any(|decoded| decoded.is_err())
}

/// Valid JSON without the spaces and line breaks between its tokens. Strings and numbers keep their spelling.
pub fn compact(json: &str) -> String {
    let mut is_outside = outside_strings();
    json.chars().filter(|&c| !(is_outside(c) && c.is_ascii_whitespace())).collect()
}

/// Writes an object with no spaces. Names and texts passed to it are our own, and need no escapes.
pub(super) struct Writer(String);

impl Writer {
    /// Room for the most that a dialect adds to an ordinary payload.
    const ADDED_BYTES: usize = 256;

    pub fn around(payload: &[u8]) -> Self {
        let mut json = String::with_capacity(payload.len() + Self::ADDED_BYTES);
        json.push('{');
        Self(json)
    }

    pub fn copy(&mut self, member: &Member) {
        self.push([member.raw_name, ":", member.value]);
    }

    pub fn copy_except(&mut self, payload: &Object, names: &[&str]) {
        for member in payload.members().iter().filter(|member| !names.contains(&&*member.name)) {
            self.copy(member);
        }
    }

    pub fn raw(&mut self, name: &str, value: &str) {
        self.push(["\"", name, "\":", value]);
    }

    pub fn text(&mut self, name: &str, text: &str) {
        self.push(["\"", name, "\":\"", text, "\""]);
    }

    /// The payload's own member of that name, or else `text`.
    pub fn copy_or_text(&mut self, payload: &Object, name: &str, text: &str) {
        match payload.get(name) {
            Some(member) => self.copy(member),
            None => self.text(name, text),
        }
    }

    pub fn object(&mut self, name: &str, fill: impl FnOnce(&mut Self)) {
        self.raw(name, "{");
        fill(self);
        self.0.push('}');
    }

    pub fn finish(mut self) -> Bytes {
        self.0.push('}');
        self.0.into()
    }

    fn push<const N: usize>(&mut self, parts: [&str; N]) {
        if !self.0.ends_with('{') {
            self.0.push(',');
        }
        self.0.extend(parts);
    }
}
