//! Takes a JSON object apart into its members, in their order, with repeats, and as the bytes that they came with.
//!
//! Only the top level is taken apart. A nested value is one run of bytes, its spaces included.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserializer, MapAccess};
use serde_json::value::RawValue;

pub struct Member<'a> {
    /// This is the name with its escapes decoded, for comparing.
    pub name: Cow<'a, str>,
    /// This is the name as it was written, with its quotes.
    pub raw_name: &'a str,
    pub value: &'a str,
}

impl<'a> Member<'a> {
    /// Gives the value if it is a string of whole Unicode characters.
    pub fn text(&self) -> Option<Cow<'a, str>> {
        unquote(self.value)
    }
}

/// Says whether a valid JSON value is a number.
pub fn is_number(value: &str) -> bool {
    value.starts_with(|first: char| first == '-' || first.is_ascii_digit())
}

/// Returns a list's items, each as the bytes that it came with.
pub fn items(list: &str) -> serde_json::Result<Vec<&str>> {
    Ok(serde_json::from_str::<Vec<&RawValue>>(list)?.into_iter().map(RawValue::get).collect())
}

pub fn members(object: &str) -> serde_json::Result<Vec<Member<'_>>> {
    let mut reader = serde_json::Deserializer::from_str(object);
    let members = reader.deserialize_map(MembersVisitor)?;
    reader.end()?;
    Ok(members)
}

/// Decodes a valid JSON value if it is a string of whole Unicode characters.
pub fn unquote(value: &str) -> Option<Cow<'_, str>> {
    let inside = value.strip_prefix('"')?.strip_suffix('"')?;
    if inside.contains('\\') { serde_json::from_str(value).ok().map(Cow::Owned) } else { Some(Cow::Borrowed(inside)) }
}

/// Returns a text with each of JSON's escapes replaced by its character. The result is for searching.
pub fn unescape(mut json: &str) -> Cow<'_, str> {
    if !json.contains('\\') {
        return Cow::Borrowed(json);
    }
    // Two escapes may make one character, so the text is gathered as UTF-16.
    let mut units: Vec<u16> = Vec::with_capacity(json.len());
    while let Some((before, escape)) = json.split_once('\\') {
        units.extend(before.encode_utf16());
        let code = escape.get(1..5).and_then(|digits| u16::from_str_radix(digits, 16).ok());
        let (unit, length) = match escape.bytes().next().unwrap_or_default() {
            b'u' if let Some(code) = code => (code, 5),
            b'b' => (0x08, 1),
            b'f' => (0x0c, 1),
            b'n' => (0x0a, 1),
            b'r' => (0x0d, 1),
            b't' => (0x09, 1),
            itself @ (b'"' | b'/' | b'\\') => (itself.into(), 1),
            _ => (b'\\'.into(), 0),
        };
        units.push(unit);
        json = escape.get(length..).unwrap_or_default();
    }
    units.extend(json.encode_utf16());
    Cow::Owned(String::from_utf16_lossy(&units))
}

struct MembersVisitor;

impl<'a> de::Visitor<'a> for MembersVisitor {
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

/// Lays JSON out for reading. Only white space is added, so numbers and escapes stay as they were sent.
pub fn indent(json: &str) -> String {
    let mut laid_out = String::with_capacity(json.len() * 2);
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut escaped = false;
    let mut previous = ' ';
    for c in json.chars() {
        if in_string {
            in_string = escaped || c != '"';
            escaped = !escaped && c == '\\';
            laid_out.push(c);
            continue;
        }
        if c.is_ascii_whitespace() {
            continue;
        }
        let has_opened = matches!(previous, '{' | '[');
        let closes = matches!(c, '}' | ']');
        if has_opened {
            depth += 1;
        }
        if closes {
            depth = depth.saturating_sub(1);
        }
        // An empty object or list stays on one line.
        if has_opened != closes || previous == ',' {
            laid_out.push('\n');
            laid_out.push_str(&"  ".repeat(depth));
        } else if previous == ':' {
            laid_out.push(' ');
        }
        laid_out.push(c);
        in_string = c == '"';
        previous = c;
    }
    laid_out
}

#[cfg(test)]
mod tests {
    #[test]
    fn changes_nothing_but_the_layout() {
        let expected = "{\n  \"a\": 10.50,\n  \"b\": [\n    \"x\\\", {\\\\\",\n    {}\n  ]\n}";
        assert_eq!(super::indent(r#"{"a":10.50,"b":["x\", {\\", { }]}"#), expected);
    }
}
