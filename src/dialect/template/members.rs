//! Which members of the payload a template reads, also through the names of its loops and of `set`.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::Template;
use super::tree::{Expr, Input, Node, Op};
use crate::model::limits;

/// These are the names that lead from the payload to a member. `None` stands for any item of a list.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemberPath<'a>(Vec<Option<&'a str>>);

type Names<'a> = HashMap<&'a str, Option<MemberPath<'a>>>;

impl<'a> MemberPath<'a> {
    fn then(mut self, name: Option<&'a str>) -> Option<Self> {
        self.0.push(name);
        Some(self).filter(|path| path.0.len() <= limits::EVENT_NESTING)
    }

    pub fn is_in(&self, payload: &Value) -> bool {
        let mut values = vec![payload];
        for name in &self.0 {
            values = match name {
                Some(name) => values.into_iter().filter_map(|value| value.get(name)).collect(),
                None => values.into_iter().filter_map(Value::as_array).flatten().collect(),
            };
        }
        !values.is_empty()
    }
}

impl std::fmt::Display for MemberPath<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("payload")?;
        self.0.iter().try_for_each(|name| name.map_or_else(|| "[]".to_owned(), |name| format!(".{name}")).fmt(f))
    }
}

impl Template {
    pub fn members(&self) -> BTreeSet<MemberPath<'_>> {
        let mut found = BTreeSet::new();
        walk(&self.nodes, &mut Names::new(), &mut found);
        found
    }
}

fn walk<'a>(nodes: &'a [Node], names: &mut Names<'a>, found: &mut BTreeSet<MemberPath<'a>>) {
    let bind = |names: &mut Names<'a>, targets: &'a [String], path: Option<MemberPath<'a>>| {
        names.extend(targets.iter().map(|name| (name.as_str(), path.clone().filter(|_| targets.len() == 1))));
    };
    for node in nodes {
        match node {
            Node::Text(_) | Node::Refused(_) => {}
            Node::Write(expr) => drop(path_of(expr, names, found)),
            Node::Set(targets, expr) => {
                let path = path_of(expr, names, found);
                bind(names, targets, path);
            }
            Node::If(arms) => {
                for (condition, body) in arms {
                    path_of(condition, names, found);
                    walk(body, names, found);
                }
            }
            Node::For { names: targets, items, condition, body, if_empty } => {
                let item = path_of(items, names, found).and_then(|list| list.then(None));
                bind(names, targets, item);
                if let Some(condition) = condition {
                    path_of(condition, names, found);
                }
                walk(body, names, found);
                walk(if_empty, names, found);
            }
        }
    }
}

/// Notes each member that the expression reads, and returns the one that it is, if any.
fn path_of<'a>(expr: &'a Expr, names: &Names<'a>, found: &mut BTreeSet<MemberPath<'a>>) -> Option<MemberPath<'a>> {
    let inner: Vec<_> = expr.args.iter().map(|inner| path_of(inner, names, found)).collect();
    let path = match (&expr.op, expr.args.get(1).map(|key| &key.op)) {
        (Op::Input(Input::Payload), _) => return Some(MemberPath::default()),
        (Op::Local(name), _) => return names.get(name.as_str())?.clone(),
        (Op::Member(_), Some(Op::Number(_))) => return inner[0].clone()?.then(None),
        (Op::Member(_), Some(Op::Text(name))) => inner[0].clone()?.then(Some(name))?,
        _ => return None,
    };
    found.insert(path.clone());
    Some(path)
}
