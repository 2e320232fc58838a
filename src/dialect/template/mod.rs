//! The templates of a dialect file. `docs/dialect-files.md` describes their language.
//!
//! minijinja parses them, and we run them ourselves. Its own engine computes in floating point, orders values of
//! different kinds and bounds neither memory nor depth, and each of those could send a wrong amount or stop a node.

mod filters;
mod members;
mod operators;
mod parse;
mod position;
mod render;
mod tree;
mod value;

pub use filters::Filter;
pub use render::Inputs;
pub use tree::{Expr, Input, Mistake, Node, Op, Place};
pub use value::Budget;

/// The parser calls itself for each sign in `- - - 1`, and a file may hold thousands. Only what is used is real memory.
const PARSER_STACK_BYTES: usize = 128 * 1024 * 1024;

pub struct Template {
    pub nodes: Vec<Node>,
    /// It begins on this line of its file.
    pub first_line: usize,
    place: Place,
    /// A template with a mistake still exists, and fails if it comes to that part.
    pub first_mistake: Option<Mistake>,
    /// What it writes could give the webhook's secret away, and so must not be stored.
    pub may_show_secret: bool,
}

/// Runs work that [parses](Template::parse) what someone has written, on a stack that no file can overflow.
pub fn with_parser_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Mistake> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|cause| Mistake::new(1, format!("cannot start a thread to read it: {cause}")))?;
        thread.join().map_err(|_| Mistake::new(1, "the parser of templates failed on it"))
    })
}

impl Template {
    pub fn parse(source: &str, first_line: usize, place: Place) -> Self {
        let (nodes, mut first_mistake) = parse::parse(source, first_line, place);
        if place == Place::Body && first_mistake.is_none() {
            first_mistake = position::check(&nodes, first_line).err();
        }
        let may_show_secret = nodes.iter().any(|node| match node {
            // Asking whether there is a previous secret shows nothing of it.
            Node::If(arms) if node.is_for_rotation() => {
                tree::expressions(&arms[0].1).into_iter().any(Expr::may_show_secret)
            }
            _ => tree::expressions(std::slice::from_ref(node)).into_iter().any(Expr::may_show_secret),
        });
        Self { nodes, first_line, place, first_mistake, may_show_secret }
    }

    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        let all = tree::expressions(&self.nodes).into_iter().flat_map(Expr::all);
        all.filter_map(|expr| if let Op::Input(input) = expr.op { Some(input) } else { None })
    }

    pub fn uses(&self, input: Input) -> bool {
        self.inputs().any(|read| read == input)
    }

    /// Says whether it makes an HMAC and reads no secret, so that its key stands in the file or in the request.
    pub fn signs_without_secret(&self) -> bool {
        let is_hmac = |expr: &Expr| matches!(expr.op, Op::Filter(filter) if filter.is_hmac());
        let has_hmac = tree::expressions(&self.nodes).into_iter().flat_map(Expr::all).any(is_hmac);
        has_hmac && !self.uses(Input::Secret) && !self.uses(Input::PreviousSecret)
    }

    /// Lists the values that stand whole in all that it writes.
    pub fn always_holds(&self) -> impl Iterator<Item = &Expr> {
        self.nodes.iter().flat_map(|node| if let Node::Write(expr) = node { expr.always_holds() } else { Vec::new() })
    }
}
