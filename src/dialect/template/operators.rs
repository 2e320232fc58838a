//! Comparing, computing and slicing. Numbers are exact decimals, and a use with no sure meaning is a fault.

use std::cmp::Ordering;

use bigdecimal::{BigDecimal, Signed, ToPrimitive, Zero};
use chrono::DateTime;

use super::value::Value::{self, Absent, Bool, Bytes, List, Nothing, Null, Number, Object, Text};
use super::value::{NOT_A_TIME, NUMBER_IN_TEXT, Outcome, Work, fault, number_in};
use crate::model::limits;

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
}

impl<'a> Work<'a> {
    pub fn compare(&self, how: Comparison, left: Value<'a>, right: Value<'a>) -> Outcome<bool> {
        Ok(match how {
            Comparison::Equal => self.equal(left, right, 0)?,
            Comparison::NotEqual => !self.equal(left, right, 0)?,
            Comparison::Less => self.order(left, right)?.is_lt(),
            Comparison::AtMost => self.order(left, right)?.is_le(),
            Comparison::Greater => self.order(left, right)?.is_gt(),
            Comparison::AtLeast => self.order(left, right)?.is_ge(),
            Comparison::In => self.contains(right, left)?,
            Comparison::NotIn => !self.contains(right, left)?,
        })
    }

    fn equal(&self, left: Value<'a>, right: Value<'a>, depth: usize) -> Outcome<bool> {
        self.step(1)?;
        if depth > limits::EVENT_NESTING {
            return fault("what is compared is nested too deeply");
        }
        match (left, right) {
            (absent @ Absent(_), _) | (_, absent @ Absent(_)) => absent.unfit("cannot be compared"),
            (Nothing | Null, Nothing | Null) => Ok(true),
            (Bool(left), Bool(right)) => Ok(left == right),
            (Number(_), Number(_)) => Ok(self.order(left, right)?.is_eq()),
            (Text(left, _), Text(right, _)) => self.equal_texts(left, right),
            (Bytes(left), Bytes(right)) => Ok(left == right),
            (Number(_), Text(text, _)) | (Text(text, _), Number(_)) if number_in(text).is_some() => {
                fault(NUMBER_IN_TEXT)
            }
            (Bool(_), other @ (Number(_) | Text("true" | "false", _)))
            | (other @ (Number(_) | Text("true" | "false", _)), Bool(_)) => other.unfit("is compared with a boolean"),
            (List(left), List(right)) => {
                let (left, right) = (self.parts(left)?, self.parts(right)?);
                for (&one, &other) in left.iter().zip(right) {
                    if !self.equal(one, other, depth + 1)? {
                        return Ok(false);
                    }
                }
                Ok(left.len() == right.len())
            }
            (Object(left), Object(right)) => {
                for pair in self.parts(left)?.chunks(2) {
                    match self.member(right, self.text_of(pair[0])?)? {
                        Some(other) if self.equal(pair[1], other, depth + 1)? => {}
                        _ => return Ok(false),
                    }
                }
                Ok(self.parts(left)?.len() == self.parts(right)?.len())
            }
            _ => Ok(false),
        }
    }

    fn order(&self, left: Value<'a>, right: Value<'a>) -> Outcome<Ordering> {
        let (Text(left, _), Text(right, _)) = (left, right) else {
            return Ok(self.operand(left)?.cmp(&self.operand(right)?));
        };
        let looks_like_time = |text: &str| text.starts_with(|first: char| first.is_ascii_digit()) && text.contains(':');
        match (DateTime::parse_from_rfc3339(left), DateTime::parse_from_rfc3339(right)) {
            (Ok(left), Ok(right)) => Ok(left.cmp(&right)),
            (Ok(_), _) | (_, Ok(_)) if looks_like_time(left) && looks_like_time(right) => fault(NOT_A_TIME),
            // As texts, "9.50" comes after "100.00".
            _ if self.order_as_numbers(left, right)?.is_some_and(|order| order != left.cmp(right)) => {
                fault(NUMBER_IN_TEXT)
            }
            _ => Ok(left.cmp(right)),
        }
    }

    fn equal_texts(&self, left: &str, right: &str) -> Outcome<bool> {
        if let (Ok(left), Ok(right)) = (DateTime::parse_from_rfc3339(left), DateTime::parse_from_rfc3339(right)) {
            return Ok(left == right);
        }
        // "007" and "7" are two codes, but "30.0" and "30.00" are one amount.
        let may_be_amounts = left != right && (left.contains(['.', ',']) || right.contains(['.', ',']));
        if may_be_amounts && self.order_as_numbers(left, right)? == Some(Ordering::Equal) {
            return fault(NUMBER_IN_TEXT);
        }
        Ok(left == right)
    }

    fn order_as_numbers(&self, left: &str, right: &str) -> Outcome<Option<Ordering>> {
        let Some((left, right)) = number_in(left).zip(number_in(right)) else { return Ok(None) };
        Ok(Some(self.decimal(&left)?.cmp(&self.decimal(&right)?)))
    }

    fn contains(&self, whole: Value<'a>, part: Value<'a>) -> Outcome<bool> {
        match (whole, part) {
            (_, Absent(_)) => part.unfit("cannot be sought"),
            (Nothing, _) => Ok(false),
            (Text(whole, _), Text(part, _)) => Ok(whole.contains(part)),
            (Text(..), _) => part.unfit("cannot be sought in a text"),
            (Object(object), _) => Ok(self.member(object, self.text_of(part)?)?.is_some()),
            (List(list), _) => {
                for &item in self.parts(list)? {
                    self.touch(part.size())?;
                    if self.equal(item, part, 0)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            _ => whole.unfit("cannot be searched with in"),
        }
    }

    fn operand(&self, value: Value<'a>) -> Outcome<BigDecimal> {
        match value {
            Number(json) => self.decimal(json),
            Text(text, _) if number_in(text).is_some() => fault(NUMBER_IN_TEXT),
            _ => value.unfit("is not a number"),
        }
    }

    pub fn whole_number(&self, value: Value<'a>) -> Outcome<i64> {
        let whole = Some(self.operand(value)?).filter(BigDecimal::is_integer).and_then(|number| number.to_i64());
        whole.map_or_else(|| fault("a whole number is needed here"), Ok)
    }

    pub fn join(&self, left: Value<'a>, right: Value<'a>) -> Outcome<Value<'a>> {
        self.text(&[self.text_of(left)?, self.text_of(right)?].concat())
    }

    /// A sum or a product has the places that it would have on paper, and a quotient as few as it needs.
    pub fn compute(&self, how: Arithmetic, left: Value<'a>, right: Value<'a>) -> Outcome<Value<'a>> {
        match (how, left, right) {
            (Arithmetic::Add, Text(one, _), Text(other, _)) if number_in(one).and(number_in(other)).is_none() => {
                return self.join(left, right);
            }
            (Arithmetic::Add, List(one), List(other)) => {
                return self.nest(['[', ']'], &[self.parts(one)?, self.parts(other)?].concat());
            }
            _ => {}
        }
        let (one, other) = (self.operand(left)?, self.operand(right)?);
        let places = [&one, &other].map(|number| number.fractional_digit_count().max(0));
        let most_places = places[0].max(places[1]);
        self.number(&match how {
            Arithmetic::Add => (one + other).with_scale(most_places),
            Arithmetic::Subtract => (one - other).with_scale(most_places),
            Arithmetic::Multiply => (one * other).with_scale(places[0] + places[1]),
            Arithmetic::Power => return self.power(left, right),
            _ if other.is_zero() => return fault("it divides by zero"),
            Arithmetic::Divide => self.quotient(&one, &other)?,
            Arithmetic::FloorDivide => self.quotient(&(&one - remainder(&one, &other)), &other)?,
            Arithmetic::Remainder => remainder(&one, &other).with_scale(most_places),
        })
    }

    fn quotient(&self, dividend: &BigDecimal, divisor: &BigDecimal) -> Outcome<BigDecimal> {
        // The library works out up to a hundred digits.
        self.step(100)?;
        let quotient = dividend / divisor;
        if &quotient * divisor == *dividend {
            Ok(quotient.normalized())
        } else {
            fault("a division would have to round")
        }
    }

    fn power(&self, base: Value<'a>, exponent: Value<'a>) -> Outcome<Value<'a>> {
        let exponent = self.whole_number(exponent)?;
        let how = if exponent < 0 { Arithmetic::Divide } else { Arithmetic::Multiply };
        (0..exponent.unsigned_abs()).try_fold(Number("1"), |product, _| self.compute(how, product, base))
    }

    /// Returns a member by its name, or an item or a character by its place. A negative place counts from the end.
    pub fn look_up(&self, whole: Value<'a>, key: Value<'a>) -> Outcome<Option<Value<'a>>> {
        let place = |length: usize| {
            let place = self.whole_number(key)?;
            Ok(usize::try_from(if place < 0 { place + length as i64 } else { place }).unwrap_or(usize::MAX))
        };
        match (whole, key) {
            (_, Absent(_)) => key.unfit("is no key"),
            (Object(object), _) => self.member(object, self.text_of(key)?),
            (List(list), Number(_)) => Ok(self.parts(list)?.get(place(self.parts(list)?.len())?).copied()),
            (Text(text, _), Number(_)) => {
                self.touch(text.len())?;
                let found = text.chars().nth(place(text.chars().count())?);
                found.map(|character| self.text(&character.to_string())).transpose()
            }
            _ => Ok(None),
        }
    }

    /// `bounds` are the start, the stop and the step, as in Python. Null stands for one that is left out.
    pub fn slice(&self, whole: Value<'a>, bounds: &[Value<'a>]) -> Outcome<Value<'a>> {
        let bound =
            |index: usize| if let Null = bounds[index] { Ok(None) } else { self.whole_number(bounds[index]).map(Some) };
        let (start, stop, step) = (bound(0)?, bound(1)?, bound(2)?.unwrap_or(1));
        if step == 0 {
            return fault("the step of a slice cannot be 0");
        }
        match whole {
            Nothing | Null => Ok(whole),
            Text(text, _) => self.text(&String::from_iter(sliced(&Vec::from_iter(text.chars()), start, stop, step))),
            Bytes(bytes) => self.bytes(&sliced(bytes, start, stop, step)),
            List(list) => self.nest(['[', ']'], &sliced(self.parts(list)?, start, stop, step)),
            _ => whole.unfit("cannot be sliced"),
        }
    }
}

/// It has the divisor's sign, as in Python.
fn remainder(dividend: &BigDecimal, divisor: &BigDecimal) -> BigDecimal {
    let remainder = dividend % divisor;
    if !remainder.is_zero() && remainder.is_negative() != divisor.is_negative() {
        remainder + divisor
    } else {
        remainder
    }
}

fn sliced<T: Copy>(items: &[T], start: Option<i64>, stop: Option<i64>, step: i64) -> Vec<T> {
    let length = items.len() as i64;
    // Going backwards, each bound stands after the item that it names.
    let shift = i64::from(step < 0);
    let place =
        |bound: i64| (if bound < 0 { bound + length } else { bound }).saturating_add(shift).clamp(0, length) as usize;
    let (low, high) = if step < 0 { (stop, start) } else { (start, stop) };
    let mut part = items.get(low.map_or(0, place)..high.map_or(items.len(), place)).unwrap_or_default().to_vec();
    if step < 0 {
        part.reverse();
    }
    part.into_iter().step_by(step.unsigned_abs() as usize).collect()
}
