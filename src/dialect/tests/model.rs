//! Random expressions, against a model that shares no code with the templates. Its numbers are integers and a scale.

use std::cmp::Ordering;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::files::try_body;

#[derive(Clone, Debug)]
enum Model {
    Absent,
    Null,
    Bool(bool),
    /// It is this many units of the given decimal place.
    Number(i128, u32),
    Text(String),
    List(Vec<Model>),
}
use Model::*;

/// An expression's source, and its value unless it must fail.
type Case = (String, Option<Model>);

/// Each member's JSON, as some language writes it, with what it means.
fn members() -> Vec<(&'static str, Model)> {
    let text = |text: &str| Text(text.to_owned());
    vec![
        ("0", Number(0, 0)),
        ("0.00", Number(0, 2)),
        ("0E-8", Number(0, 8)),
        ("2", Number(2, 0)),
        ("-3", Number(-3, 0)),
        ("30", Number(30, 0)),
        ("30.00", Number(3000, 2)),
        ("3.0E1", Number(30, 0)),
        ("1e+2", Number(100, 0)),
        ("9.50", Number(950, 2)),
        ("100.00", Number(10000, 2)),
        ("-0.1", Number(-1, 1)),
        ("2e-1", Number(2, 1)),
        ("0.30000000000000004", Number(30000000000000004, 17)),
        ("9007199254740993", Number(9007199254740993, 0)),
        (r#""9.50""#, text("9.50")),
        (r#""100.00""#, text("100.00")),
        (r#""0.00""#, text("0.00")),
        (r#""S\u00e3o \"J\"""#, text("São \"J\"")),
        (r#""""#, text("")),
        ("true", Bool(true)),
        ("false", Bool(false)),
        ("null", Null),
        ("[]", List(vec![])),
        (r#"[30.00,"a",2]"#, List(vec![Number(3000, 2), text("a"), Number(2, 0)])),
    ]
}

fn digits(units: i128, scale: u32) -> String {
    let padded = format!("{:01$}", units.abs(), scale as usize + 1);
    let (whole, fraction) = padded.split_at(padded.len() - scale as usize);
    format!("{}{whole}{}{fraction}", if units < 0 { "-" } else { "" }, if scale > 0 { "." } else { "" })
}

fn number_in(text: &str) -> Option<(i128, u32)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let is_plain = whole.ends_with(|last: char| last.is_ascii_digit()) && !text.ends_with('.');
    Some((format!("{whole}{fraction}").parse().ok().filter(|_| is_plain)?, fraction.len() as u32))
}

/// The model's integers overflow where the templates go on, and such a case proves nothing.
struct TooLarge;
type Modelled<T> = Result<Option<T>, TooLarge>;

fn shifted(units: i128, places: u32) -> Result<i128, TooLarge> {
    10_i128
        .checked_pow(places)
        .and_then(|factor| units.checked_mul(factor))
        .filter(|units| units.abs() < 1 << 120)
        .ok_or(TooLarge)
}

fn aligned((one, own): (i128, u32), (other, its): (i128, u32)) -> Result<(i128, i128, u32), TooLarge> {
    let scale = own.max(its);
    Ok((shifted(one, scale - own)?, shifted(other, scale - its)?, scale))
}

impl Model {
    fn json(&self) -> Option<String> {
        match self {
            Null => Some("null".to_owned()),
            Text(text) => serde_json::to_string(text).ok(),
            _ => self.text(),
        }
    }

    fn text(&self) -> Option<String> {
        match self {
            Absent | Null => None,
            Bool(is_true) => Some(is_true.to_string()),
            Number(units, scale) => Some(digits(*units, *scale)),
            Text(text) => Some(text.clone()),
            List(items) => Some(format!("[{}]", items.iter().map(Self::json).collect::<Option<Vec<_>>>()?.join(","))),
        }
    }

    fn truth(&self) -> Option<bool> {
        match self {
            Absent | Null => Some(false),
            Bool(is_true) => Some(*is_true),
            Number(units, _) => Some(*units != 0),
            Text(text) if number_in(text).is_some_and(|(units, _)| units == 0) => None,
            Text(text) => Some(!text.is_empty()),
            List(items) => Some(!items.is_empty()),
        }
    }

    fn order(&self, other: &Self) -> Modelled<Ordering> {
        let by_value = |one, other| aligned(one, other).map(|(one, other, _)| one.cmp(&other));
        Ok(match (self, other) {
            (Number(one, own), Number(other, its)) => Some(by_value((*one, *own), (*other, *its))?),
            (Text(one), Text(other)) => match number_in(one).zip(number_in(other)) {
                Some((first, second)) if by_value(first, second)? != one.cmp(other) => None,
                _ => Some(one.cmp(other)),
            },
            _ => None,
        })
    }

    fn equals(&self, other: &Self) -> Modelled<bool> {
        Ok(match (self, other) {
            (Absent, _) | (_, Absent) | (Bool(_), Number(..)) | (Number(..), Bool(_)) => None,
            (Number(..), Text(text)) | (Text(text), Number(..)) if number_in(text).is_some() => None,
            (Bool(_), Text(text)) | (Text(text), Bool(_)) if text == "true" || text == "false" => None,
            (Text(one), Text(other)) if one != other && (one.contains('.') || other.contains('.')) => {
                let numbers =
                    number_in(one).zip(number_in(other)).map(|(one, other)| aligned(one, other)).transpose()?;
                numbers.is_none_or(|(one, other, _)| one != other).then_some(false)
            }
            (Number(..), Number(..)) => self.order(other)?.map(Ordering::is_eq),
            (List(one), List(other)) => {
                for (one, other) in one.iter().zip(other) {
                    match one.equals(other)? {
                        Some(true) => {}
                        unequal_or_failed => return Ok(unequal_or_failed),
                    }
                }
                Some(one.len() == other.len())
            }
            _ => Some(self.json() == other.json()),
        })
    }
}

fn compute(sign: &str, one: (i128, u32), other: (i128, u32)) -> Modelled<Model> {
    let (left, right, scale) = aligned(one, other)?;
    let floor = || if right < 0 { (-left).div_euclid(-right) } else { left.div_euclid(right) };
    Ok(match sign {
        "+" => Some(Number(left + right, scale)),
        "-" => Some(Number(left - right, scale)),
        "*" => Some(Number(shifted(one.0.checked_mul(other.0).ok_or(TooLarge)?, 0)?, one.1 + other.1)),
        _ if right == 0 => None,
        "//" => Some(Number(floor(), 0)),
        "%" => Some(Number(left - floor() * right, scale)),
        _ => {
            // A quotient ends only if what is left of the divisor has no factors but 2 and 5.
            let without = |number: i128, factor| {
                (0..127).fold(number, |rest, _| if rest % factor == 0 { rest / factor } else { rest })
            };
            if left % without(without(right, 2), 5) != 0 {
                return Ok(None);
            }
            let mut places = 0;
            while shifted(left, places)? % right != 0 {
                places += 1;
            }
            Some(Number(shifted(left, places)? / right, places))
        }
    })
}

fn binary(sign: &str, one: Model, other: Option<Model>) -> Modelled<Model> {
    // These use their right side only if they need it.
    if let "and" | "or" = sign {
        return Ok(one.truth().and_then(|is_true| if is_true == (sign == "or") { Some(one) } else { other }));
    }
    let Some(other) = other else { return Ok(None) };
    Ok(match (sign, &one, &other) {
        ("==", ..) => one.equals(&other)?.map(Bool),
        ("!=", ..) => one.equals(&other)?.map(|is_equal| Bool(!is_equal)),
        ("<", ..) => one.order(&other)?.map(|order| Bool(order.is_lt())),
        (">=", ..) => one.order(&other)?.map(|order| Bool(order.is_ge())),
        ("+", Text(left), Text(right)) if number_in(left).and(number_in(right)).is_some() => None,
        ("~", ..) | ("+", Text(_), Text(_)) => one.text().zip(other.text()).map(|(left, right)| Text(left + &right)),
        ("+", List(left), List(right)) => Some(List([&left[..], right].concat())),
        (_, Number(left, own), Number(right, its)) => compute(sign, (*left, *own), (*right, *its))?,
        _ => None,
    })
}

fn part<T: Clone>(items: &[T], form: &str) -> Vec<T> {
    match form {
        "[1:]" => items.iter().skip(1).cloned().collect(),
        "[:-2]" => items[..items.len().saturating_sub(2)].to_vec(),
        _ => items.iter().rev().step_by(2).cloned().collect(),
    }
}

const UNARY: [&str; 11] = [
    "[1:]",
    "[:-2]",
    "[::-2]",
    "[-1]",
    "|string",
    "|upper",
    "|length",
    "|default(7)",
    "|decimal(2, 4)",
    " is none",
    " is defined",
];

fn unary(form: &str, value: Model) -> Modelled<Model> {
    Ok(match (form, &value) {
        (" is none", _) => Some(Bool(matches!(value, Absent | Null))),
        (" is defined", _) => Some(Bool(!matches!(value, Absent))),
        ("|default(7)", Absent | Null) => Some(Number(7, 0)),
        ("|default(7)", _) => Some(value),
        ("[-1]", Text(text)) => Some(text.chars().last().map_or(Absent, |last| Text(last.into()))),
        ("[-1]", List(items)) => Some(items.last().cloned().unwrap_or(Absent)),
        ("[-1]", _) => Some(Absent),
        ("|length", Text(text)) => Some(Number(text.chars().count() as i128, 0)),
        ("|length", List(items)) => Some(Number(items.len() as i128, 0)),
        ("|length", _) => None,
        (_, Null) => Some(Null),
        ("|string", _) => value.text().map(Text),
        ("|upper", _) => value.text().map(|text| Text(text.to_uppercase())),
        ("|decimal(2, 4)", List(_) | Bool(_)) => None,
        ("|decimal(2, 4)", _) => match value.text().as_deref().and_then(number_in) {
            Some((units, scale)) => {
                let (hundredfold, unit) = (shifted(units, 2)?, shifted(1, scale)?);
                (hundredfold % unit == 0).then_some(Number(hundredfold / unit, 4))
            }
            None => None,
        },
        (_, Text(text)) => Some(Text(part(&Vec::from_iter(text.chars()), form).into_iter().collect())),
        (_, List(items)) => Some(List(part(items, form))),
        _ => None,
    })
}

fn case() -> impl Strategy<Value = Case> {
    let mut leaves: Vec<Case> = vec![("payload.no.such".to_owned(), Some(Absent))];
    for (place, (json, value)) in members().into_iter().enumerate() {
        if matches!(value, Number(..)) {
            leaves.push((format!("({json})"), Some(value.clone())));
        }
        leaves.push((format!("payload.m{place}"), Some(value)));
    }
    let signs = ["+", "-", "*", "/", "//", "%", "==", "!=", "<", ">=", "~", "and", "or"];
    // The model cannot hold a text of over 30 digits as a number.
    let fits = |value: &Option<Model>| !matches!(value, Some(Text(text)) if text.len() > 30);
    select(leaves).prop_recursive(3, 8, 3, move |inner| {
        prop_oneof![
            4 => (inner.clone(), select(signs.to_vec()), inner.clone()).prop_filter_map("too large", move |(left, sign, right)| {
                let value = left.1.map_or(Ok(None), |one| binary(sign, one, right.1)).ok().filter(fits)?;
                Some((format!("({} {sign} {})", left.0, right.0), value))
            }),
            3 => (inner.clone(), select(UNARY.to_vec())).prop_filter_map("too large", move |((source, value), form)| {
                Some((format!("({source}{form})"), value.map_or(Ok(None), |value| unary(form, value)).ok().filter(fits)?))
            }),
            1 => (inner.clone(), inner.clone(), inner).prop_map(|(yes, condition, no)| {
                let value = condition.1.and_then(|value| value.truth()).and_then(|holds| if holds { yes.1 } else { no.1 });
                (format!("({} if {} else {})", yes.0, condition.0, no.0), value)
            }),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_expression_gives_what_the_model_does_or_fails((source, expected) in case()) {
        let members: Vec<String> = members().iter().enumerate().map(|(place, (json, _))| format!(r#""m{place}":{json}"#)).collect();
        // A value that is only written keeps its own spelling, so the second is the one that the model knows.
        let template = format!("[{{{{ {source} }}}},\n{{{{ {source} | string }}}}]");
        let written = try_body(&template, &format!("{{{}}}", members.join(",")));
        let Some(expected) = expected.filter(|value| !matches!(value, Absent)) else {
            prop_assert!(written.is_err(), "{source} gave {written:?}");
            return Ok(());
        };
        let [value, text]: [serde_json::Value; 2] = serde_json::from_str(&written.unwrap()).unwrap();
        prop_assert_eq!(text.as_str().map(str::to_owned), expected.text(), "{}", source);
        let kinds = [value.is_null(), value.is_boolean(), value.is_number(), value.is_string()];
        let expected = [matches!(expected, Null), matches!(expected, Bool(_)), matches!(expected, Number(..)), matches!(expected, Text(_))];
        prop_assert_eq!(kinds, expected, "{}", source);
    }
}
