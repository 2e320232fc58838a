//! Runs a template's tree on one request's inputs.

use std::cell::OnceCell;

use bumpalo::Bump;
use chrono::SecondsFormat;
use uuid::Uuid;

use super::Template;
use super::position::Position;
use super::tree::{Expr, Input, LoopFact, Mistake, Node, Op, Place};
use super::value::{Budget, Fault, NUMBER_IN_TEXT, Outcome, Value, Work, fault, number_in};
use crate::dialect::{Given, Signing};
use crate::model::{Event, Time, limits};

const HEADER_BYTES: usize = 4 * 1024;

/// All that a template can read.
pub struct Inputs<'a> {
    pub event: &'a Event,
    pub event_name: &'a str,
    pub delivery_id: Uuid,
    pub given: Given<'a>,
    /// A body has none, since it must be the same in every attempt.
    pub signing: Option<&'a Signing<'a>>,
    /// A member that is absent counts as null.
    pub is_lenient: bool,
    pub budget: &'a Budget,
}

type Rendered<T> = Result<T, Mistake>;

struct Renderer<'a> {
    template: &'a Template,
    inputs: &'a Inputs<'a>,
    work: Work<'a>,
    payload: OnceCell<Value<'a>>,
    /// The latest value of a name is the last.
    locals: Vec<(&'a str, Value<'a>)>,
    /// These are the innermost loop's items, and the place of the present one.
    round: (&'a [Value<'a>], usize),
    output: String,
    position: Position,
}

impl Template {
    pub fn render(&self, inputs: &Inputs) -> Rendered<String> {
        let arena = Bump::new();
        let mut renderer = Renderer {
            template: self,
            inputs,
            work: Work { arena: &arena, budget: inputs.budget, is_lenient: inputs.is_lenient },
            payload: OnceCell::new(),
            locals: Vec::new(),
            round: (&[], 0),
            output: String::with_capacity(if self.place == Place::Body { 512 } else { 96 }),
            position: Position::Between,
        };
        renderer.run(&self.nodes)?;
        Ok(renderer.output)
    }
}

fn at(line: usize) -> impl Fn(Fault) -> Mistake {
    move |Fault { cause, is_absence }| Mistake { line, cause: cause.into_owned(), is_absence }
}

impl<'a> Renderer<'a> {
    fn run(&mut self, nodes: &'a [Node]) -> Rendered<()> {
        let Template { place, first_line, .. } = *self.template;
        let limit = if place == Place::Body { limits::BODY_BYTES } else { HEADER_BYTES };
        for node in nodes {
            match node {
                Node::Text(text) => self.write_text(text).map_err(at(first_line))?,
                Node::Write(expr) => self.write(self.eval(expr)?).map_err(at(expr.line))?,
                Node::Set(names, expr) => self.assign(names, self.eval(expr)?).map_err(at(expr.line))?,
                Node::If(arms) => self.run(self.choose(arms)?)?,
                Node::For { names, items, condition, body, if_empty } => {
                    let chosen = self.items(names, items, condition.as_ref())?;
                    let (outer_round, outer_locals) = (self.round, self.locals.len());
                    for (index, &item) in chosen.iter().enumerate() {
                        self.round = (chosen, index);
                        self.assign(names, item).map_err(at(items.line))?;
                        self.run(body)?;
                        self.locals.truncate(outer_locals);
                    }
                    self.round = outer_round;
                    self.run(if chosen.is_empty() { if_empty } else { &[] })?;
                }
                Node::Refused(mistake) => return Err(mistake.clone()),
            }
            if self.output.len() > limit {
                return Err(Mistake::new(first_line, format!("it writes more than {} KiB", limit / 1024)));
            }
        }
        Ok(())
    }

    fn choose(&self, arms: &'a [(Expr, Vec<Node>)]) -> Rendered<&'a [Node]> {
        for (condition, body) in arms {
            if self.holds(condition)? {
                return Ok(body);
            }
        }
        Ok(&[])
    }

    /// Returns a list's items, or an object's names, for which the condition holds.
    fn items(
        &mut self,
        names: &'a [String],
        source: &'a Expr,
        condition: Option<&'a Expr>,
    ) -> Rendered<&'a [Value<'a>]> {
        let (parts, stride) = match self.eval(source)? {
            Value::List(list) => (self.work.parts(list), 1),
            Value::Object(object) => (self.work.parts(object), 2),
            Value::Nothing => (Ok(&[][..]), 1),
            other => (other.unfit("cannot be looped over"), 1),
        };
        let parts = parts.map_err(at(source.line))?;
        if stride == 1 && condition.is_none() {
            return Ok(parts);
        }
        let (mut chosen, outer_locals) = (Vec::new(), self.locals.len());
        for &item in parts.iter().step_by(stride) {
            self.assign(names, item).map_err(at(source.line))?;
            if condition.map_or(Ok(true), |condition| self.holds(condition))? {
                chosen.push(item);
            }
            self.locals.truncate(outer_locals);
        }
        Ok(self.work.arena.alloc_slice_copy(&chosen))
    }

    fn assign(&mut self, names: &'a [String], value: Value<'a>) -> Outcome<()> {
        self.work.step(names.len())?;
        match (names, value) {
            ([name], _) => self.locals.push((name, value)),
            (_, Value::List(list)) if self.work.parts(list)?.len() == names.len() => {
                self.locals.extend(names.iter().map(String::as_str).zip(self.work.parts(list)?.iter().copied()));
            }
            _ => return value.unfit("does not have one item for each name"),
        }
        Ok(())
    }

    fn write_text(&mut self, text: &str) -> Outcome<()> {
        self.work.touch(text.len())?;
        self.output.push_str(text);
        if self.template.place == Place::Body {
            self.position = self.position.after_text(text).or_else(fault)?;
        }
        Ok(())
    }

    fn write(&mut self, value: Value<'a>) -> Outcome<()> {
        match (self.template.place, value) {
            (Place::HeaderOrQuery, Value::Null) => Ok(()),
            (Place::HeaderOrQuery, Value::Number(json)) => self.write_text(json),
            (Place::HeaderOrQuery, _) => self.write_text(self.work.text_of(value)?),
            (Place::Body, _) => {
                self.position = self.position.after_value().or_else(fault)?;
                self.work.write_json(value, &mut self.output)
            }
        }
    }

    fn holds(&self, condition: &'a Expr) -> Rendered<bool> {
        self.is_true(self.eval(condition)?, condition)
    }

    fn is_true(&self, value: Value<'a>, source: &Expr) -> Rendered<bool> {
        self.work.touch(value.size()).map_err(at(source.line))?;
        match value {
            // Jinja takes any text for true, and the author of `if payload.refunded` does not.
            Value::Text(text, _) if number_in(text).is_some_and(|digits| !Value::Number(&digits).is_true()) => {
                fault(NUMBER_IN_TEXT).map_err(at(source.line))
            }
            _ => Ok(value.is_true()),
        }
    }

    /// The operations here use only some of their arguments.
    fn eval(&self, expr: &'a Expr) -> Rendered<Value<'a>> {
        let Expr { line, op, args } = expr;
        self.work.step(1).map_err(at(*line))?;
        match op {
            Op::If => self.eval(&args[if self.holds(&args[0])? { 1 } else { 2 }]),
            Op::Not => Ok(Value::Bool(!self.holds(&args[0])?)),
            Op::And | Op::Or => {
                let first = self.eval(&args[0])?;
                if self.is_true(first, expr)? == (*op == Op::Or) { Ok(first) } else { self.eval(&args[1]) }
            }
            _ => {
                let values: Vec<Value> = args.iter().map(|inner| self.eval(inner)).collect::<Rendered<_>>()?;
                self.apply(op, &values).map_err(at(*line))
            }
        }
    }

    fn apply(&self, op: &'a Op, values: &[Value<'a>]) -> Outcome<Value<'a>> {
        let work = &self.work;
        // Looking for a member does not read all of its object.
        let read = if let Op::Member(_) = op { &values[1..] } else { values };
        work.touch(read.iter().map(|value| value.size()).sum())?;
        Ok(match op {
            Op::Null => Value::Null,
            Op::Nothing => Value::Nothing,
            Op::Bool(is_true) => Value::Bool(*is_true),
            Op::Number(json) => Value::Number(json),
            Op::Text(text) => Value::Text(text, None),
            Op::Input(input) => self.input(*input)?,
            Op::Local(name) => {
                work.touch(self.locals.len() * 4 + name.len())?;
                self.locals.iter().rfind(|(local, _)| local == name).map_or(work.absent(name), |(_, value)| *value)
            }
            Op::Loop(fact) => self.loop_fact(*fact)?,
            Op::Member(path) => work.look_up(values[0], values[1])?.unwrap_or(work.absent(path)),
            Op::Slice => work.slice(values[0], &values[1..])?,
            Op::Compare(comparisons) => {
                let mut pairs = comparisons.iter().zip(values.windows(2));
                Value::Bool(pairs.try_fold(true, |all, (how, pair)| Ok(all && work.compare(*how, pair[0], pair[1])?))?)
            }
            Op::Compute(how) => work.compute(*how, values[0], values[1])?,
            Op::Join => work.join(values[0], values[1])?,
            Op::Filter(filter) => work.filter(*filter, values[0], &values[1..])?,
            Op::IsDefined => Value::Bool(!matches!(values[0], Value::Absent(_) | Value::Nothing)),
            Op::IsNone => Value::Bool(values[0].is_none()),
            Op::List => work.nest(['[', ']'], values)?,
            Op::Object => work.nest(['{', '}'], values)?,
            Op::If | Op::Not | Op::And | Op::Or => unreachable!("`eval` does these"),
        })
    }

    fn input(&self, input: Input) -> Outcome<Value<'a>> {
        let (work, Inputs { event, event_name, delivery_id, given, signing, .. }) = (&self.work, self.inputs);
        let id = |recorded: Option<&str>, own: Uuid| {
            work.text(recorded.unwrap_or(own.hyphenated().encode_lower(&mut Uuid::encode_buffer())))
        };
        // A time is its text in RFC 3339, so the filters take a payload's own times too.
        let time = |time: Time| work.text(&time.to_rfc3339_opts(SecondsFormat::Millis, true));
        let utf8 = |bytes: &'a [u8]| {
            work.touch(bytes.len())?;
            str::from_utf8(bytes).or_else(|_| fault("the stored event is not UTF-8"))
        };
        let secret = |text: Option<&'a str>| text.map_or(Value::Absent(input.into()), |text| Value::Text(text, None));
        match (input, signing) {
            (Input::EventId, _) => id(given.event_id, event.id),
            (Input::EventType, _) => Ok(Value::Text(&event.event_type, None)),
            (Input::EventName, _) => Ok(Value::Text(event_name, None)),
            (Input::EventTime, _) => time(event.accepted_at()),
            (Input::AccountId, _) => work.integer(event.account_id),
            (Input::AccountReference, _) => {
                Ok(given.account_reference.map_or(work.absent(input.into()), |text| Value::Text(text, None)))
            }
            (Input::DeliveryId, _) => id(given.delivery_id, *delivery_id),
            (Input::Payload, _) => match self.payload.get() {
                Some(payload) => Ok(*payload),
                None => utf8(&event.payload).map(|json| *self.payload.get_or_init(|| work.read(json.trim()))),
            },
            (Input::Body, Some(signing)) => Ok(Value::Text(utf8(signing.body)?, None)),
            (Input::Secret, Some(signing)) => Ok(secret(signing.secrets.secret.as_deref())),
            (Input::PreviousSecret, Some(signing)) => {
                Ok(secret(signing.secrets.previous_at(signing.now).map(|previous| previous.secret.as_str())))
            }
            (Input::Attempt, Some(signing)) => work.integer(signing.attempt),
            (Input::Now, Some(signing)) => time(signing.now),
            _ => Ok(Value::Absent(input.into())),
        }
    }

    fn loop_fact(&self, fact: LoopFact) -> Outcome<Value<'a>> {
        let (work, (items, place)) = (&self.work, self.round);
        let item = |place: usize, name| Ok(items.get(place).copied().unwrap_or(work.absent(name)));
        match fact {
            LoopFact::Index => work.integer(place + 1),
            LoopFact::Index0 => work.integer(place),
            LoopFact::RevIndex => work.integer(items.len() - place),
            LoopFact::RevIndex0 => work.integer(items.len().saturating_sub(place + 1)),
            LoopFact::First => Ok(Value::Bool(place == 0)),
            LoopFact::Last => Ok(Value::Bool(place + 1 == items.len())),
            LoopFact::Length => work.integer(items.len()),
            LoopFact::PrevItem => item(place.wrapping_sub(1), "loop.previtem"),
            LoopFact::NextItem => item(place + 1, "loop.nextitem"),
        }
    }
}
