//! Checks and writes a payload's members as the bytes that they came with.

use bytes::Bytes;

use crate::model::json::{self, Member};
use crate::model::{Message, message};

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
        let members = json::members(text).map_err(|error| message!("not-json", cause = error))?;
        Ok(Self { members })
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

    /// Counts how many objects and arrays stand one inside another, this one included.
    pub fn depth(&self) -> usize {
        let nested = self.members.iter().filter(|member| member.value.starts_with(['{', '[']));
        1 + nested.map(|member| depth(member.value)).max().unwrap_or(0)
    }
}

/// The function is fed each character of valid JSON in turn, and says whether it stands outside every string.
fn outside_strings() -> impl FnMut(char) -> bool {
    let mut inside = false;
    let mut escaped = false;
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
    let mut depth = 0;
    let mut deepest = 0;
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

/// Tells whether valid JSON has a `\u` escape that is half a character.
pub(super) fn has_lone_surrogate(mut json: &str) -> bool {
    // Anything between two escapes stands as a 0, which parts them.
    let mut units = vec![];
    while let Some((before, escape)) = json.split_once('\\') {
        let digits = escape.strip_prefix('u').and_then(|digits| digits.get(..4));
        if !before.is_empty() {
            units.push(0);
        }
        units.push(digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()).unwrap_or(0));
        json = escape.get(1 + digits.map_or(0, str::len)..).unwrap_or_default();
    }
    char::decode_utf16(units).any(|decoded| decoded.is_err())
}

/// Removes the spaces and line breaks between the tokens of valid JSON. Strings and numbers keep their spelling.
pub fn compact(json: &str) -> String {
    let mut is_outside = outside_strings();
    json.chars().filter(|&c| !(is_outside(c) && c.is_ascii_whitespace())).collect()
}

/// Writes an object with no spaces. Names and texts passed to it are our own, and need no escapes.
pub(super) struct Writer(String);

impl Writer {
    /// This is room for the most that a dialect adds to an ordinary payload.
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

    /// Writes the payload's own member of that name, or else `text`.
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
