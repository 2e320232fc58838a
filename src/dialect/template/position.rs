//! Where in its JSON a body's template stands, so that each `{{ … }}` is one whole value.

use std::collections::BTreeSet;

use super::tree::{Mistake, Node};

/// A payload's string would end the template's own, and could add members.
const IN_QUOTES: &str = "a {{ … }} stands between quotes. It writes its own, so remove them, and join texts with ~";
/// Reais and then centavos would make 30.5 of 30 and 5, and two zeros after 30.0 would change nothing.
const IN_PART: &str = "a {{ … }} is only part of one JSON value. Make a number with decimal, and join texts with ~";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    Between,
    /// The template's own text has begun a number or a word.
    InWord,
    AfterValue,
    InString,
    InEscape,
}

type Moved = Result<Position, &'static str>;

impl Position {
    pub fn after_text(self, text: &str) -> Moved {
        text.bytes().try_fold(self, |position, byte| {
            let is_in_word = byte.is_ascii_alphanumeric() || b".+-".contains(&byte);
            Ok(match (position, byte) {
                (Self::InString, b'"') => Self::Between,
                (Self::InString, b'\\') => Self::InEscape,
                (Self::InString | Self::InEscape, _) | (_, b'"') => Self::InString,
                (Self::AfterValue, _) if is_in_word => return Err(IN_PART),
                _ if is_in_word => Self::InWord,
                _ => Self::Between,
            })
        })
    }

    pub fn after_value(self) -> Moved {
        match self {
            Self::Between => Ok(Self::AfterValue),
            Self::InWord | Self::AfterValue => Err(IN_PART),
            Self::InString | Self::InEscape => Err(IN_QUOTES),
        }
    }
}

/// Finds a part that is misplaced whichever branches lead to it, also one that no sample reaches.
pub fn check(nodes: &[Node], first_line: usize) -> Result<(), Mistake> {
    walk(nodes, BTreeSet::from([Position::Between]), first_line).map(drop)
}

fn walk(nodes: &[Node], mut possible: BTreeSet<Position>, mut line: usize) -> Result<BTreeSet<Position>, Mistake> {
    for node in nodes {
        let moved: Vec<Moved> = match node {
            Node::Text(text) => possible.iter().map(|position| position.after_text(text)).collect(),
            Node::Write(expr) => {
                line = expr.line;
                possible.iter().map(|position| position.after_value()).collect()
            }
            Node::If(arms) => {
                let ends = arms.iter().map(|(condition, body)| walk(body, possible.clone(), condition.line));
                ends.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().map(Ok).collect()
            }
            Node::For { body, if_empty, .. } => {
                let ends = [walk(body, possible.clone(), line)?, walk(if_empty, possible.clone(), line)?];
                ends.into_iter().flatten().map(Ok).collect()
            }
            Node::Set(..) | Node::Refused(_) => continue,
        };
        possible = moved.iter().flatten().copied().collect();
        if let (true, Some(Err(cause))) = (possible.is_empty(), moved.first()) {
            return Err(Mistake::new(line, cause));
        }
    }
    Ok(possible)
}
