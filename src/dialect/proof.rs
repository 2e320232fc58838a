//! How a receiver verifies a dialect's requests and knows a repeat, as JavaScript that is derived from its templates.
//!
//! A receiver has the body and the secret. Any other value that is signed, such as the time, must stand in a
//! header or in the query, and is read back from there.

use std::collections::HashMap;

use super::template::{Expr, Filter, Input, Node, Op, Place, Template};

/// A template's `set` names are replaced by their values, up to this many parts for one expression.
const MOST_PARTS: usize = 200;

/// A header, or a parameter of the query.
pub struct Carrier {
    pub name: String,
    pub is_in_query: bool,
    pub template: Template,
}

pub struct Proof {
    /// It is in the header or the parameter of this name.
    pub name: String,
    /// This is the function `verify`.
    code: String,
    pub covers_body: bool,
    pub checks_time: bool,
    /// The event's or the delivery's id is signed too.
    pub covers_id: bool,
    /// The request holds the secret itself, and no signature.
    pub shows_secret: bool,
}

/// What a repeat has in common with the first request, and no other event has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repeats {
    SameHeader(String),
    SameMembers(&'static [&'static str]),
    SameBody,
    CannotBeTold,
}

/// A carrier's text, as a row of constants and values.
enum Part {
    Text(String),
    Value(Expr),
}

struct Writer<'a> {
    carriers: &'a [(&'a Carrier, Vec<Part>)],
    /// These are the values that the code reads back, each with the line that does so.
    read_back: Vec<(Expr, String)>,
}

impl Proof {
    /// `may_be_several`: the header may hold more signatures than one.
    pub(super) fn of(carriers: &[Carrier], may_be_several: bool) -> Option<Self> {
        let flat: Vec<_> = carriers.iter().filter_map(|carrier| Some((carrier, parts(&carrier.template)?))).collect();
        let with_secret = flat.iter().filter(|(carrier, _)| carrier.template.uses(Input::Secret));
        let write = |(carrier, parts): &(&Carrier, Vec<Part>)| {
            let may_be_several = may_be_several || carrier.template.uses(Input::PreviousSecret);
            Writer { carriers: &flat, read_back: Vec::new() }.proof(carrier, parts, may_be_several)
        };
        with_secret.filter_map(write).min_by_key(|proof| (!proof.covers_body, !proof.checks_time))
    }

    /// Does the same for a built-in dialect, whose headers are described as a file would have them.
    pub(super) fn of_headers(headers: &[(&str, &str)], may_be_several: bool) -> Option<Self> {
        let carrier = |&(name, source): &(&str, &str)| Carrier {
            name: name.to_owned(),
            is_in_query: false,
            template: Template::parse(source, 1, Place::HeaderOrQuery),
        };
        Self::of(&headers.iter().map(carrier).collect::<Vec<_>>(), may_be_several)
    }
}

/// Returns the whole module, unless it would have no function.
pub(super) fn module(proof: Option<Proof>, repeats: &Repeats) -> Option<String> {
    let key = match repeats {
        Repeats::SameHeader(name) => Some(format!("return request.headers[{}];", quote(&name.to_ascii_lowercase()))),
        Repeats::SameBody => {
            Some("return crypto.createHash(\"sha256\").update(request.body).digest(\"hex\");".to_owned())
        }
        Repeats::SameMembers(names) => Some(format!(
            "const body = JSON.parse(request.body);\n  return JSON.stringify([body.{}]);",
            names.join(", body.")
        )),
        Repeats::CannotBeTold => None,
    };
    let key = key.map(|lines| format!("export function repeatKey(request) {{\n  {lines}\n}}"));
    let functions: Vec<String> = proof.map(|proof| proof.code).into_iter().chain(key).collect();
    (!functions.is_empty()).then(|| format!("import crypto from \"node:crypto\";\n\n{}", functions.join("\n\n")))
}

/// There are none if the template has a condition or a loop, other than a second signature at its end.
fn parts(template: &Template) -> Option<Vec<Part>> {
    let (mut parts, mut locals) = (Vec::new(), HashMap::new());
    let last_needed = template.nodes.iter().rposition(|node| !node.is_for_rotation())?;
    for node in &template.nodes[..=last_needed] {
        match node {
            Node::Text(text) => parts.push(Part::Text(text.clone())),
            Node::Write(expr) => parts.push(Part::Value(expand(expr, &locals, &mut { MOST_PARTS })?)),
            Node::Set(names, expr) if names.len() == 1 => {
                locals.insert(names[0].as_str(), expand(expr, &locals, &mut { MOST_PARTS })?);
            }
            _ => return None,
        }
    }
    Some(parts)
}

fn expand(expr: &Expr, locals: &HashMap<&str, Expr>, room: &mut usize) -> Option<Expr> {
    *room = room.checked_sub(1)?;
    if let Op::Local(name) = &expr.op {
        return expand(locals.get(name.as_str())?, locals, room);
    }
    let args = expr.args.iter().map(|inner| expand(inner, locals, room)).collect::<Option<_>>()?;
    Some(Expr { line: expr.line, op: expr.op.clone(), args })
}

fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Returns the code that gives a carrier's text. The webhook's own query comes first, and may have the same name.
fn received(carrier: &Carrier) -> String {
    if carrier.is_in_query {
        format!("new URL(request.url, \"https://shop.example\").searchParams.getAll({}).at(-1)", quote(&carrier.name))
    } else {
        format!("header(request, {})", quote(&carrier.name.to_ascii_lowercase()))
    }
}

impl Writer<'_> {
    fn proof(mut self, carrier: &Carrier, parts: &[Part], may_be_several: bool) -> Option<Proof> {
        let (mut terms, mut signed) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                Part::Text(text) => terms.push(quote(text)),
                Part::Value(expr) => {
                    terms.push(self.code(expr)?);
                    signed.extend(Some(expr).filter(|expr| expr.uses(Input::Secret)).into_iter().flat_map(Expr::all));
                }
            }
        }
        let mut read_back = self.read_back.iter().enumerate().filter(|(_, (expr, _))| signed.contains(&expr));
        let sent_at = read_back.find_map(|(place, (expr, _))| milliseconds(expr, &variable(expr, place)));

        let mut lines: Vec<String> = self.read_back.iter().map(|(_, line)| line.clone()).collect();
        let is_padded =
            !carrier.is_in_query && parts.iter().any(|part| matches!(part, Part::Text(text) if text.trim() != text));
        lines.push(format!("const expected = {};", terms.join(" + ")));
        lines.push(format!("const given = {};", or_empty(received(carrier))));
        let expected = if is_padded { "expected.trim()" } else { "expected" };
        let matches = if may_be_several {
            lines.push("const words = (text) => text.split(/[ ,;]/);".to_owned());
            format!("words({expected}).every((word) => words(given).some((one) => same(one, word)))")
        } else {
            format!("same(given, {expected})")
        };
        let is_recent = sent_at.as_ref().map(|time| format!(" && Math.abs(now - {time}) <= 5 * 60 * 1000"));
        lines.push(format!("return {matches}{};", is_recent.unwrap_or_default()));

        let now = if sent_at.is_some() { ", now = Date.now()" } else { "" };
        let code = [
            // Node reads a header's bytes as Latin-1.
            "const header = (request, name) => Buffer.from(request.headers[name] ?? \"\", \"latin1\").toString();",
            "const digest = (text) => crypto.createHash(\"sha256\").update(text).digest();",
            "const same = (one, other) => crypto.timingSafeEqual(digest(one), digest(other));\n",
            &format!("export function verify(request, secret{now}) {{\n  {}\n}}", lines.join("\n  ")),
        ];
        Some(Proof {
            name: carrier.name.clone(),
            code: code.join("\n"),
            covers_body: signed.iter().any(|expr| expr.is(Input::Body)),
            covers_id: signed.iter().any(|expr| expr.is(Input::DeliveryId) || expr.is(Input::EventId)),
            checks_time: sent_at.is_some(),
            shows_secret: !signed.iter().any(|expr| is_digest(expr)),
        })
    }

    /// Its result is a string, or a buffer for a digest or a decoded key.
    fn code(&mut self, expr: &Expr) -> Option<String> {
        if !expr.uses(Input::Secret)
            && !expr.uses(Input::Body)
            && let Some(name) = self.read(expr)
        {
            return Some(name);
        }
        let args = &expr.args;
        Some(match &expr.op {
            Op::Text(text) | Op::Number(text) => quote(text),
            Op::Input(Input::Secret) => "secret".to_owned(),
            Op::Input(Input::Body) => "request.body.toString()".to_owned(),
            Op::Join => format!("{} + {}", self.code(&args[0])?, self.code(&args[1])?),
            Op::Slice if args[3].op == Op::Null => {
                let bound = |bound: &Expr| match &bound.op {
                    Op::Number(place) => Some(place.clone()),
                    Op::Null => Some("undefined".to_owned()),
                    _ => None,
                };
                let bounds = format!("{}, {}", bound(&args[1])?, bound(&args[2])?);
                format!("{}.slice({})", self.operand(&args[0])?, bounds.trim_end_matches(", undefined"))
            }
            Op::Filter(filter) => self.filter(*filter, args)?,
            _ => return None,
        })
    }

    fn operand(&mut self, expr: &Expr) -> Option<String> {
        self.code(expr).map(|code| if expr.op == Op::Join { format!("({code})") } else { code })
    }

    fn filter(&mut self, filter: Filter, args: &[Expr]) -> Option<String> {
        let mut hmac = |hash| {
            let (key, message) = (self.code(&args[1])?, self.code(&args[0])?);
            Some(format!("crypto\n    .createHmac(\"{hash}\", {key})\n    .update({message})\n    .digest()"))
        };
        Some(match filter {
            Filter::HmacSha1 => hmac("sha1")?,
            Filter::HmacSha256 => hmac("sha256")?,
            Filter::HmacSha512 => hmac("sha512")?,
            Filter::Sha256 => format!("digest({})", self.code(&args[0])?),
            Filter::Hex | Filter::Base64 => {
                let bytes = self.code(&args[0])?;
                let bytes = if is_digest(&args[0]) { bytes } else { format!("Buffer.from({bytes})") };
                format!("{bytes}.toString(\"{}\")", if filter == Filter::Hex { "hex" } else { "base64" })
            }
            Filter::Base64Decode => format!("Buffer.from({}, \"base64\")", self.code(&args[0])?),
            Filter::String => self.operand(&args[0])?,
            Filter::Lower => format!("{}.toLowerCase()", self.operand(&args[0])?),
            Filter::Upper => format!("{}.toUpperCase()", self.operand(&args[0])?),
            Filter::Replace => {
                format!("{}.split({}).join({})", self.operand(&args[0])?, self.code(&args[1])?, self.code(&args[2])?)
            }
            _ => return None,
        })
    }

    /// Returns the name of a variable that holds the value, if a carrier shows it.
    fn read(&mut self, expr: &Expr) -> Option<String> {
        if let Some(place) = self.read_back.iter().position(|(known, _)| known == expr) {
            return Some(variable(expr, place));
        }
        let is_it = |part: &Part| matches!(part, Part::Value(shown) if shown == expr);
        let is_constant = matches!(expr.op, Op::Text(_) | Op::Number(_));
        // Two values with no text between them cannot be told apart.
        let is_parted = |parts: &[Part]| !parts.windows(2).any(|pair| matches!(pair, [Part::Value(_), Part::Value(_)]));
        let mut carriers = self.carriers.iter().filter(|(_, parts)| !is_constant && is_parted(parts));
        let (carrier, parts) = carriers.find(|(_, parts)| parts.iter().any(is_it))?;

        let mut source = received(carrier);
        if parts.len() > 1 {
            let piece = |part: &Part| match part {
                Part::Text(text) => text.escape_default().flat_map(escape_in_pattern).collect(),
                _ if is_it(part) => "(.*?)".to_owned(),
                _ => ".*?".to_owned(),
            };
            source = format!("/^{}$/.exec({source})?.[1]", parts.iter().map(piece).collect::<String>());
        }
        let name = variable(expr, self.read_back.len());
        self.read_back.push((expr.clone(), format!("const {name} = {};", or_empty(source))));
        Some(name)
    }
}

fn or_empty(code: String) -> String {
    if code.starts_with("header(") { code } else { format!("{code} ?? \"\"") }
}

fn is_digest(expr: &Expr) -> bool {
    matches!(expr.op, Op::Filter(filter) if filter.is_hmac() || filter == Filter::Sha256)
}

fn escape_in_pattern(character: char) -> impl Iterator<Item = char> {
    "^$.*+?()[]{}|/".contains(character).then_some('\\').into_iter().chain([character])
}

fn variable(expr: &Expr, place: usize) -> String {
    let name = if expr.uses(Input::Now) { "time" } else { "value" };
    if place == 0 { name.to_owned() } else { format!("{name}{}", place + 1) }
}

/// Returns the code that turns the time of sending into milliseconds, if `expr` is that time.
fn milliseconds(expr: &Expr, variable: &str) -> Option<String> {
    match (&expr.op, expr.args.first()) {
        (Op::Input(Input::Now), _) => Some(format!("Date.parse({variable})")),
        (Op::Filter(Filter::Unix), Some(time)) if time.is(Input::Now) => Some(format!("Number({variable}) * 1000")),
        (Op::Filter(Filter::UnixMs), Some(time)) if time.is(Input::Now) => Some(format!("Number({variable})")),
        (Op::Filter(Filter::String), Some(inner)) => milliseconds(inner, variable),
        _ => None,
    }
}
