//! Compiles a file's templates, and renders them within bounds.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, Output, State, UndefinedBehavior, Value};

use super::filters::{self, invalid};
use super::inputs::{self, Inputs, Place};
use crate::dialect::json::outside_strings;

/// A loop over the largest payload fits in this many of the engine's steps.
const FUEL: u64 = 1_000_000;
const BODY_BYTES: usize = 1024 * 1024;
const HEADER_BYTES: usize = 4 * 1024;

pub struct Templates {
    environment: Environment<'static>,
    count: usize,
}

#[derive(Clone)]
pub struct Template {
    name: String,
    /// It begins on this line of its file.
    first_line: usize,
    place: Place,
    /// It reads these inputs, each with its path, as in `event.id`.
    reads: HashSet<String>,
    may_show_secret: bool,
}

impl Templates {
    pub fn new() -> Self {
        let mut environment = Environment::empty();
        environment.set_fuel(Some(FUEL));
        environment.set_undefined_behavior(UndefinedBehavior::Chainable);
        environment.set_formatter(write_value);
        filters::add_to(&mut environment);
        Self { environment, count: 0 }
    }

    pub fn add(&mut self, source: &str, first_line: usize, place: Place) -> Result<Template, Mistake> {
        self.count += 1;
        let name = self.count.to_string();
        let mut template = Template { name, first_line, place, reads: HashSet::new(), may_show_secret: false };
        let added = self.environment.add_template_owned(template.name.clone(), source.to_owned());
        let compiled = added.and_then(|()| self.environment.get_template(&template.name));
        template.reads = compiled.map_err(|error| template.explain(&error))?.undeclared_variables(true);

        // An absent member is null, so a misspelt input would otherwise go unnoticed.
        if let Some(unknown) = template.reads.iter().filter(|path| !inputs::exists(path, place)).min() {
            let lines_before = source.split(unknown.as_str()).next().unwrap_or_default().matches('\n').count();
            let cause = format!("{unknown} is not an input here. Use {}", inputs::names(place).join(", "));
            return Err(Mistake { line: first_line + lines_before, cause });
        }
        template.may_show_secret = template.uses("secret") && !filters::is_secret_only_a_key(source);
        Ok(template)
    }

    pub fn render(&self, template: &Template, inputs: &Arc<Inputs>) -> Result<Vec<u8>, Mistake> {
        let limit = if template.place == Place::Body { BODY_BYTES } else { HEADER_BYTES };
        let mut output = Bounded { bytes: Vec::with_capacity(512), limit, inputs, is_outside: outside_strings() };
        let compiled = self.environment.get_template(&template.name);
        let context = Value::from_dyn_object(inputs.clone());
        match compiled.and_then(|compiled| compiled.render_captured_to(context, &mut output).map(drop)) {
            Ok(()) => Ok(output.bytes),
            Err(error) if error.kind() == ErrorKind::WriteFailure => {
                Err(template.mistake(format!("it writes more than {} KiB", limit / 1024)))
            }
            Err(error) => Err(template.explain(&error)),
        }
    }
}

impl Template {
    /// Lists the inputs that it reads, without their members.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        self.reads.iter().filter_map(|path| path.split('.').next())
    }

    pub fn uses(&self, input: &str) -> bool {
        self.inputs().any(|read| read == input)
    }

    /// Whether what it writes could give the webhook's secret away, and so must not be stored.
    pub fn may_show_secret(&self) -> bool {
        self.may_show_secret
    }

    pub fn mistake(&self, cause: String) -> Mistake {
        Mistake { line: self.first_line, cause }
    }

    fn explain(&self, error: &Error) -> Mistake {
        let cause = match (error.kind(), error.detail()) {
            (ErrorKind::OutOfFuel, _) => "it takes too many steps".to_owned(),
            (ErrorKind::InvalidOperation, Some(detail)) => detail.to_owned(),
            (kind, Some(detail)) => format!("{kind}: {detail}"),
            (kind, None) => kind.to_string(),
        };
        Mistake { line: self.first_line + error.line().unwrap_or(1).saturating_sub(1), cause }
    }
}

/// Gathers a template's output, and tells its inputs whether that now stands inside a JSON string.
struct Bounded<'a, F> {
    bytes: Vec<u8>,
    limit: usize,
    inputs: &'a Inputs,
    is_outside: F,
}

impl<F: FnMut(char) -> bool> io::Write for Bounded<'_, F> {
    fn write(&mut self, part: &[u8]) -> io::Result<usize> {
        if self.bytes.len() + part.len() > self.limit {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        self.bytes.extend_from_slice(part);
        if self.inputs.place() == Place::Body {
            let mut is_inside = self.inputs.is_inside_string();
            for &byte in part {
                is_inside = !(self.is_outside)(char::from(byte));
            }
            self.inputs.set_inside_string(is_inside);
        }
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes the value of one `{{ … }}`.
fn write_value(output: &mut Output, state: &mut State, value: &Value) -> Result<(), Error> {
    let found = state.lookup(inputs::ITSELF).unwrap_or_default();
    let inputs: &Inputs = found.downcast_object_ref().ok_or_else(|| invalid("the inputs are missing"))?;
    match inputs.place() {
        Place::HeaderOrQuery => Ok(output.write_str(&filters::text(value)?)?),
        // Between quotes, a payload's string would end the template's own, and could add members.
        Place::Body if inputs.is_inside_string() => {
            Err(invalid("a {{ … }} stands between quotes. It writes its own, so remove them, and join texts with ~"))
        }
        Place::Body => write_json(output, value, inputs),
    }
}

fn write_json(output: &mut Output, value: &Value, inputs: &Inputs) -> Result<(), Error> {
    if let Some(json) = inputs::as_published(value) {
        return Ok(output.write_str(json)?);
    }
    match value.kind() {
        ValueKind::Undefined | ValueKind::None => output.write_str("null")?,
        ValueKind::String => output.write_str(&inputs.spellings.json_of(value.as_str().unwrap_or_default()))?,
        ValueKind::Seq | ValueKind::Iterable => {
            output.write_str("[")?;
            for (index, item) in value.try_iter()?.enumerate() {
                output.write_str(if index > 0 { "," } else { "" })?;
                write_json(output, &item, inputs)?;
            }
            output.write_str("]")?;
        }
        ValueKind::Map => {
            output.write_str("{")?;
            for (index, key) in value.try_iter()?.enumerate() {
                let separator = if index > 0 { "," } else { "" };
                write!(output, "{separator}{}:", inputs.spellings.json_of(&filters::text(&key)?))?;
                write_json(output, &value.get_item(&key)?, inputs)?;
            }
            output.write_str("}")?;
        }
        ValueKind::Number if !value.is_integer() => {
            return Err(invalid("floating point could change an amount: use decimal(scale, places)"));
        }
        ValueKind::Number | ValueKind::Bool | ValueKind::Bytes => output.write_str(&filters::text(value)?)?,
        _ => return Err(invalid("this value cannot be written as JSON")),
    }
    Ok(())
}

/// What is wrong with a file, or why it cannot write a request. It never quotes a payload or a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Mistake {
    pub line: usize,
    pub cause: String,
}
