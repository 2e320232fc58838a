//! Turns what minijinja's parser reads into our own tree, and refuses by name whatever that has no place for.

use bigdecimal::BigDecimal;
use minijinja::machinery::ast::{self, BinOpKind, CallArg, CompareOpKind, Stmt, UnaryOpKind};
use minijinja::value::ValueKind;
use strum::{VariantArray, VariantNames};

use super::filters::Filter;
use super::operators::{Arithmetic, Comparison};
use super::tree::{Expr, Input, Mistake, Node, Op, Place};

/// Rendering calls itself once for each level, on a thread with an ordinary stack.
const DEEPEST: usize = 200;

type Parsed<T> = Result<T, Mistake>;

struct Parser<'s> {
    source: &'s str,
    first_line: usize,
    place: Place,
    /// These are the names that have been given a value, in the whole template and then in each enclosing loop.
    scopes: Vec<Vec<String>>,
    first_mistake: Option<Mistake>,
}

/// Returns the tree with its first mistake, if it has any. The library's parser needs a very large stack.
pub fn parse(source: &str, first_line: usize, place: Place) -> (Vec<Node>, Option<Mistake>) {
    let mut parser = Parser { source, first_line, place, scopes: vec![Vec::new()], first_mistake: None };
    let nodes = match minijinja::machinery::parse(source, "", Default::default()) {
        Ok(Stmt::Template(template)) => parser.nodes(&template.children, 0),
        Ok(statement) => parser.nodes(&[statement], 0),
        Err(error) => {
            let line = first_line + error.line().unwrap_or(1).saturating_sub(1);
            vec![parser.refuse(Mistake::new(line, format!("{}: {}", error.kind(), error.detail().unwrap_or_default())))]
        }
    };
    (nodes, parser.first_mistake)
}

impl Parser<'_> {
    fn refuse(&mut self, mistake: Mistake) -> Node {
        self.first_mistake.get_or_insert_with(|| mistake.clone());
        Node::Refused(mistake)
    }

    fn line_of(&self, expr: &ast::Expr) -> usize {
        self.first_line + usize::from(expr.span().start_line).saturating_sub(1)
    }

    fn nodes(&mut self, statements: &[Stmt], depth: usize) -> Vec<Node> {
        let node = |statement| self.node(statement, depth + 1).unwrap_or_else(|mistake| self.refuse(mistake));
        statements.iter().map(node).collect()
    }

    fn node(&mut self, statement: &Stmt, depth: usize) -> Parsed<Node> {
        match statement {
            Stmt::EmitRaw(text) => Ok(Node::Text(text.raw.to_owned())),
            Stmt::EmitExpr(write) => Ok(Node::Write(self.expr(&write.expr, depth)?)),
            Stmt::IfCond(first) => self.arms(first, depth),
            Stmt::ForLoop(each) if !each.recursive => self.for_loop(each, depth),
            Stmt::Set(set) => self.set(set, depth),
            _ => Err(Mistake::new(self.first_line, "a template has only the statements if, for and set name = value")),
        }
    }

    /// The library nests each `elif` in the arm before it.
    fn arms(&mut self, mut arm: &ast::IfCond, depth: usize) -> Parsed<Node> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.expr(&arm.expr, depth)?, self.nodes(&arm.true_body, depth)));
            let [Stmt::IfCond(next)] = &arm.false_body[..] else { break };
            arm = next;
        }
        let otherwise = Expr { line: self.first_line, op: Op::Bool(true), args: Vec::new() };
        arms.push((otherwise, self.nodes(&arm.false_body, depth)));
        Ok(Node::If(arms))
    }

    fn for_loop(&mut self, each: &ast::ForLoop, depth: usize) -> Parsed<Node> {
        let (names, items) = (self.names(&each.target)?, self.expr(&each.iter, depth)?);
        self.scopes.push(names.clone());
        let condition = each.filter_expr.as_ref().map(|condition| self.expr(condition, depth)).transpose();
        let body = self.nodes(&each.body, depth);
        self.scopes.pop();
        Ok(Node::For { names, items, condition: condition?, body, if_empty: self.nodes(&each.else_body, depth) })
    }

    fn set(&mut self, set: &ast::Set, depth: usize) -> Parsed<Node> {
        let (names, value) = (self.names(&set.target)?, self.expr(&set.expr, depth)?);
        let (own, outer) = self.scopes.split_last_mut().expect("the template has a scope");
        // Jinja forgets it at the end of each round, so a total that is summed this way would be sent as 0.
        if let Some(name) = names.iter().find(|name| outer.iter().any(|scope| scope.contains(name))) {
            return Err(Mistake::new(value.line, format!("a set inside a loop cannot change {name} outside it")));
        }
        own.extend(names.iter().cloned());
        Ok(Node::Set(names, value))
    }

    fn names(&self, target: &ast::Expr) -> Parsed<Vec<String>> {
        let name = |one: &ast::Expr| match one {
            ast::Expr::Var(name) => Ok(name.id.to_owned()),
            _ => Err(Mistake::new(self.line_of(target), "only a plain name can be given a value")),
        };
        match target {
            ast::Expr::List(list) => list.items.iter().map(name).collect(),
            ast::Expr::Tuple(tuple) => tuple.items.iter().map(name).collect(),
            _ => Ok(vec![name(target)?]),
        }
    }

    fn is_local(&self, name: &str) -> bool {
        self.scopes.iter().flatten().any(|local| local == name)
    }

    fn expr(&self, source: &ast::Expr, depth: usize) -> Parsed<Expr> {
        let line = self.line_of(source);
        if depth > DEEPEST {
            return Err(Mistake::new(line, format!("an expression is nested or chained over {DEEPEST} deep")));
        }
        let leaf = |op| Expr { line, op, args: Vec::new() };
        let inner = |expr: &ast::Expr| self.expr(expr, depth + 1);
        let inner_or = |expr: &Option<ast::Expr>, op| expr.as_ref().map_or_else(|| Ok(leaf(op)), inner);
        let each = |items: &[ast::Expr]| items.iter().map(inner).collect::<Parsed<Vec<Expr>>>();

        let (op, args) = match source {
            ast::Expr::Const(constant) => (self.constant(constant), vec![]),
            ast::Expr::Var(name) => return self.name(name.id, line),
            ast::Expr::GetAttr(member) => match &member.expr {
                ast::Expr::Var(name) if ["event", "loop"].contains(&name.id) && !self.is_local(name.id) => {
                    return self.name(&format!("{}.{}", name.id, member.name), line);
                }
                whole => member_of(inner(whole)?, leaf(Op::Text(member.name.to_owned()))),
            },
            ast::Expr::GetItem(item) => member_of(inner(&item.expr)?, inner(&item.subscript_expr)?),
            ast::Expr::Slice(slice) => {
                let [start, stop, step] = [&slice.start, &slice.stop, &slice.step].map(|one| inner_or(one, Op::Null));
                (Op::Slice, vec![inner(&slice.expr)?, start?, stop?, step?])
            }
            ast::Expr::UnaryOp(unary) => match (&unary.op, inner(&unary.expr)?) {
                (UnaryOpKind::Not, value) => (Op::Not, vec![value]),
                (UnaryOpKind::Neg, Expr { op: Op::Number(digits), .. }) if !digits.starts_with('-') => {
                    (Op::Number(format!("-{digits}")), vec![])
                }
                (UnaryOpKind::Neg, value) => {
                    (Op::Compute(Arithmetic::Subtract), vec![leaf(Op::Number("0".to_owned())), value])
                }
            },
            ast::Expr::BinOp(binary) => (binary_op(binary.op), vec![inner(&binary.left)?, inner(&binary.right)?]),
            ast::Expr::Compare(chain) => {
                let values = [&chain.expr].into_iter().chain(chain.ops.iter().map(|next| &next.expr));
                let comparisons = chain.ops.iter().map(|next| comparison(next.op)).collect();
                (Op::Compare(comparisons), values.map(inner).collect::<Parsed<_>>()?)
            }
            ast::Expr::IfExpr(choice) => {
                let otherwise = inner_or(&choice.false_expr, Op::Nothing)?;
                (Op::If, vec![inner(&choice.test_expr)?, inner(&choice.true_expr)?, otherwise])
            }
            ast::Expr::Filter(call) => {
                let (filter, arguments) = filter(call).map_err(|cause| Mistake::new(line, cause))?;
                (Op::Filter(filter), call.expr.iter().chain(arguments).map(inner).collect::<Parsed<_>>()?)
            }
            ast::Expr::Test(test) => match (test.name, test.args.len()) {
                ("defined", 0) => (Op::IsDefined, vec![inner(&test.expr)?]),
                ("none", 0) => (Op::IsNone, vec![inner(&test.expr)?]),
                (name, _) => return Err(Mistake::new(line, format!("{name} is not a test here. Use defined or none"))),
            },
            ast::Expr::List(list) => (Op::List, each(&list.items)?),
            ast::Expr::Tuple(tuple) => (Op::List, each(&tuple.items)?),
            ast::Expr::Map(map) => {
                let in_turn = map.keys.iter().zip(&map.values).flat_map(|(name, value)| [name, value]);
                (Op::Object, in_turn.map(inner).collect::<Parsed<_>>()?)
            }
            ast::Expr::Call(_) => {
                return Err(Mistake::new(line, "a template has no functions or methods, only filters"));
            }
        };
        Ok(Expr { line, op, args })
    }

    fn constant(&self, constant: &ast::Spanned<ast::Const>) -> Op {
        let value = &constant.value;
        match value.kind() {
            ValueKind::Bool => Op::Bool(value.is_true()),
            ValueKind::Number if value.is_integer() => Op::Number(value.to_string()),
            // The library has read it as floating point, so its digits are taken from the source.
            ValueKind::Number => {
                let span = constant.span();
                let digits = self.source[span.start_offset as usize..span.end_offset as usize].replace('_', "");
                let is_json = serde_json::from_str::<&serde_json::value::RawValue>(&digits).is_ok();
                Op::Number(if is_json { digits } else { digits.parse::<BigDecimal>().unwrap_or_default().to_string() })
            }
            ValueKind::String => Op::Text(value.to_string()),
            _ => Op::Null,
        }
    }

    fn name(&self, name: &str, line: usize) -> Parsed<Expr> {
        let leaf = |op| Expr { line, op, args: Vec::new() };
        let inputs = Input::VARIANTS.iter().copied().filter(|input| input.exists_in(self.place));
        if self.is_local(name) {
            return Ok(leaf(Op::Local(name.to_owned())));
        }
        if let Some(input) = inputs.clone().find(|input| <&str>::from(input) == name) {
            return Ok(leaf(Op::Input(input)));
        }
        if let Some(Ok(fact)) = name.strip_prefix("loop.").filter(|_| self.scopes.len() > 1).map(str::parse) {
            return Ok(leaf(Op::Loop(fact)));
        }
        if name == "event" {
            let member =
                |input: Input| Some([Op::Text(<&str>::from(input).strip_prefix("event.")?.into()), Op::Input(input)]);
            return Ok(Expr { line, op: Op::Object, args: inputs.filter_map(member).flatten().map(leaf).collect() });
        }
        if name == "null" {
            return Err(Mistake::new(line, "inside {{ … }} and {% … %}, null is written as none"));
        }
        let names: Vec<&str> = inputs.map(Into::into).collect();
        Err(Mistake::new(line, format!("{name} is not an input here. Use {}", names.join(", "))))
    }
}

fn member_of(whole: Expr, key: Expr) -> (Op, Vec<Expr>) {
    let start = match &whole.op {
        Op::Input(input) => input.into(),
        Op::Local(path) | Op::Member(path) => path.as_str(),
        _ => "(…)",
    };
    let path = match &key.op {
        Op::Text(name) => format!("{start}.{name}"),
        Op::Number(place) => format!("{start}[{place}]"),
        _ => format!("{start}[…]"),
    };
    (Op::Member(path), vec![whole, key])
}

fn filter<'t, 's>(call: &'t ast::Filter<'s>) -> Result<(Filter, Vec<&'t ast::Expr<'s>>), String> {
    let name = call.name;
    let unknown = |_| format!("{name} is not a filter here. Use {}", Filter::VARIANTS.join(", "));
    let filter: Filter = name.parse().map_err(unknown)?;
    let by_place = |argument: &'t CallArg<'s>| if let CallArg::Pos(value) = argument { Some(value) } else { None };
    let arguments: Option<Vec<_>> = call.args.iter().map(by_place).collect();
    match arguments.filter(|arguments| filter.arguments().contains(&arguments.len())) {
        Some(arguments) => Ok((filter, arguments)),
        None => Err(format!("{name} takes {} arguments here, without names", filter.arguments().end())),
    }
}

fn binary_op(kind: BinOpKind) -> Op {
    let compare = |comparison| Op::Compare(vec![comparison]);
    match kind {
        BinOpKind::Eq => compare(Comparison::Equal),
        BinOpKind::Ne => compare(Comparison::NotEqual),
        BinOpKind::Lt => compare(Comparison::Less),
        BinOpKind::Lte => compare(Comparison::AtMost),
        BinOpKind::Gt => compare(Comparison::Greater),
        BinOpKind::Gte => compare(Comparison::AtLeast),
        BinOpKind::In => compare(Comparison::In),
        BinOpKind::ScAnd => Op::And,
        BinOpKind::ScOr => Op::Or,
        BinOpKind::Concat => Op::Join,
        BinOpKind::Add => Op::Compute(Arithmetic::Add),
        BinOpKind::Sub => Op::Compute(Arithmetic::Subtract),
        BinOpKind::Mul => Op::Compute(Arithmetic::Multiply),
        BinOpKind::Div => Op::Compute(Arithmetic::Divide),
        BinOpKind::FloorDiv => Op::Compute(Arithmetic::FloorDivide),
        BinOpKind::Rem => Op::Compute(Arithmetic::Remainder),
        BinOpKind::Pow => Op::Compute(Arithmetic::Power),
    }
}

fn comparison(kind: CompareOpKind) -> Comparison {
    match kind {
        CompareOpKind::Eq => Comparison::Equal,
        CompareOpKind::Ne => Comparison::NotEqual,
        CompareOpKind::Lt => Comparison::Less,
        CompareOpKind::Lte => Comparison::AtMost,
        CompareOpKind::Gt => Comparison::Greater,
        CompareOpKind::Gte => Comparison::AtLeast,
        CompareOpKind::In => Comparison::In,
        CompareOpKind::NotIn => Comparison::NotIn,
    }
}
