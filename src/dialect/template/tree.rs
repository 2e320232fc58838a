//! A template as a tree of the few things that it may do, and what can be told of it without a payload.

use super::filters::Filter;
use super::operators::{Arithmetic, Comparison};

/// What is wrong with a file, or why it cannot write a request. It never quotes a payload or a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Mistake {
    pub line: usize,
    pub cause: String,
    /// It would not have happened with a payload that has every member.
    pub is_absence: bool,
}

impl Mistake {
    pub fn new(line: usize, cause: impl ToString) -> Self {
        Self { line, cause: cause.to_string(), is_absence: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Body,
    HeaderOrQuery,
}

pub enum Node {
    Text(String),
    Write(Expr),
    /// The first arm whose condition holds is taken. An `else` is an arm whose condition is `true`.
    If(Vec<(Expr, Vec<Node>)>),
    For {
        names: Vec<String>,
        items: Expr,
        condition: Option<Expr>,
        body: Vec<Node>,
        if_empty: Vec<Node>,
    },
    Set(Vec<String>, Expr),
    /// A new file with one of these is refused. In a stored one, it fails the deliveries that reach it.
    Refused(Mistake),
}

#[derive(Clone)]
pub struct Expr {
    pub line: usize,
    pub op: Op,
    pub args: Vec<Expr>,
}

#[derive(Clone, PartialEq)]
pub enum Op {
    Null,
    Nothing,
    Bool(bool),
    Number(String),
    Text(String),
    Input(Input),
    /// This is a name from a `set` or a `for`.
    Local(String),
    Loop(LoopFact),
    /// It takes a value and a key, and has its own path, as in `payload.payer.name`.
    Member(String),
    Slice,
    Not,
    And,
    Or,
    /// It takes a condition and the two results.
    If,
    /// Each stands between two of the arguments, as in `0 < a < 9`.
    Compare(Vec<Comparison>),
    Compute(Arithmetic),
    Join,
    Filter(Filter),
    IsDefined,
    IsNone,
    List,
    /// It takes names and values in turn.
    Object,
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Input {
    #[strum(serialize = "event.id")]
    EventId,
    #[strum(serialize = "event.type")]
    EventType,
    #[strum(serialize = "event.name")]
    EventName,
    #[strum(serialize = "event.time")]
    EventTime,
    AccountId,
    AccountReference,
    DeliveryId,
    Payload,
    Body,
    Secret,
    PreviousSecret,
    Attempt,
    Now,
}

#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum LoopFact {
    Index,
    Index0,
    RevIndex,
    RevIndex0,
    First,
    Last,
    Length,
    PrevItem,
    NextItem,
}

impl Input {
    /// A body must be the same in every attempt.
    pub fn exists_in(self, place: Place) -> bool {
        place == Place::HeaderOrQuery
            || !matches!(self, Self::Body | Self::Secret | Self::PreviousSecret | Self::Attempt | Self::Now)
    }
}

impl Node {
    /// Says whether it is an `{% if previous_secret %}` with no other arm.
    pub fn is_for_rotation(&self) -> bool {
        let Self::If(arms) = self else { return false };
        matches!(&arms[..], [(condition, _), (_, otherwise)] if condition.is(Input::PreviousSecret) && otherwise.is_empty())
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.op == other.op && self.args == other.args
    }
}

impl Expr {
    /// Lists itself and all the expressions inside it.
    pub fn all(&self) -> Vec<&Self> {
        let mut all = vec![self];
        let mut next = 0;
        while let Some(expr) = all.get(next).copied() {
            all.extend(&expr.args);
            next += 1;
        }
        all
    }

    pub fn is(&self, input: Input) -> bool {
        self.op == Op::Input(input)
    }

    pub fn uses(&self, input: Input) -> bool {
        self.is(input) || self.args.iter().any(|inner| inner.uses(input))
    }

    /// Whether it reads a secret other than as the key of an HMAC.
    pub fn may_show_secret(&self) -> bool {
        match self.op {
            Op::Filter(filter) if filter.is_hmac() => self.args[0].may_show_secret(),
            _ => {
                self.is(Input::Secret) || self.is(Input::PreviousSecret) || self.args.iter().any(Self::may_show_secret)
            }
        }
    }

    /// Lists the values that always stand whole in its result, so that two results differ if one of those does.
    pub fn always_holds(&self) -> Vec<&Self> {
        use Filter::{Base64, Hex, Lower, Replace, Sha256, String, Upper};
        match self.op {
            Op::Join | Op::List | Op::Object => self.args.iter().flat_map(Self::always_holds).collect(),
            Op::Filter(String | Lower | Upper | Replace | Hex | Base64 | Sha256) => self.args[0].always_holds(),
            _ => vec![self],
        }
    }
}

/// Lists the outermost expressions of every statement, at any depth.
pub fn expressions(nodes: &[Node]) -> Vec<&Expr> {
    let mut found = Vec::new();
    for node in nodes {
        match node {
            Node::Text(_) | Node::Refused(_) => {}
            Node::Write(expr) | Node::Set(_, expr) => found.push(expr),
            Node::If(arms) => {
                for (condition, body) in arms {
                    found.push(condition);
                    found.extend(expressions(body));
                }
            }
            Node::For { items, condition, body, if_empty, .. } => {
                found
                    .extend([items].into_iter().chain(condition).chain(expressions(body)).chain(expressions(if_empty)));
            }
        }
    }
    found
}
