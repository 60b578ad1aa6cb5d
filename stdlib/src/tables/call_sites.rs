//! Finds the table operations whose result goes straight to another, as in `t.filter(f).reduce(g)`.
//!
//! Rhai evaluates all arguments of such a chain before its first call, so nothing of the script runs
//! between the two. A call tells only its line and column, and not its source. So it is fused only if
//! every call of its name at that place, in all code that can still run, may be.

use foldhash::HashMap;
use parking_lot::Mutex;
use rhai::{AST, ASTNode, Expr, FnCallExpr, Position, Stmt};

use crate::registry::Call;

/// The operations that take a batch at a time, with how many arguments.
const STREAMING: [(&str, usize); 8] = [
    ("map_values", 1),
    ("mapValues", 1),
    ("filter", 1),
    ("sample", 1),
    ("sample", 2),
    ("join", 2),
    ("subtract_by_key", 1),
    ("subtractByKey", 1),
];

/// The other operations that can end a fused chain.
const SINKS: [(&str, usize); 6] = [
    ("map", 1),
    ("flat_map", 1),
    ("flatMap", 1),
    ("map_reduce", 2),
    ("reduce", 1),
    ("aggregate", 3),
];

/// Whether the table operation of this name can take a deferred one's result.
pub(crate) fn takes_deferred(name: &str) -> bool {
    STREAMING.iter().chain(&SINKS).any(|(known, _)| *known == name)
}

#[derive(Default)]
pub struct CallSites {
    of_cell: Mutex<Sites>,
    /// A module's closures may be called long after its `import`.
    of_modules: Mutex<Sites>,
}

/// A name and a number of arguments.
type Method = (&'static str, usize);

#[derive(Default)]
struct Sites {
    /// For each call of a streaming operation, the method that follows it if that can be fused.
    next: HashMap<(Position, String), Vec<Option<Method>>>,
    /// Whether `eval` or `Fn` may make calls that are not listed.
    is_incomplete: bool,
}

impl CallSites {
    /// `code` has the cell's statements, and all the functions that they may call.
    pub fn start_cell(&self, code: [&AST; 2]) {
        let mut sites = Sites::default();
        code.into_iter().for_each(|ast| sites.add(ast));
        *self.of_cell.lock() = sites;
    }

    pub fn add_module(&self, ast: &AST) {
        self.of_modules.lock().add(ast);
    }

    pub(crate) fn is_fused(&self, call: &Call) -> bool {
        // Compiled closures take the calls of a chain in their own way.
        if !call.is_outermost {
            return false;
        }
        let (all, place) = (
            [self.of_cell.lock(), self.of_modules.lock()],
            (call.rhai.call_position(), call.rhai.fn_name().to_owned()),
        );
        let is_ours = |(name, count): (&str, usize)| {
            let mut scripts =
                call.rhai.iter_namespaces().flat_map(|module| module.iter_script_fn_info());
            !scripts.any(|function| (function.2, function.3) == (name, count))
        };
        let mut following =
            all.iter().filter_map(|sites| sites.next.get(&place)).flatten().peekable();
        all.iter().all(|sites| !sites.is_incomplete)
            && following.peek().is_some()
            && following.all(|next| next.is_some_and(is_ours))
    }
}

impl Sites {
    fn add(&mut self, ast: &AST) {
        ast.walk(&mut |path| {
            match path {
                [
                    ..,
                    ASTNode::Expr(Expr::Dot(link, ..)),
                    ASTNode::Expr(own @ Expr::MethodCall(call, position)),
                ] if std::ptr::eq(*own, &link.lhs) => {
                    self.add_call(call, *position, fusable(&link.rhs));
                }
                [
                    ..,
                    ASTNode::Expr(Expr::MethodCall(call, position) | Expr::FnCall(call, position)),
                ]
                | [.., ASTNode::Stmt(Stmt::FnCall(call, position))] => {
                    self.add_call(call, *position, None)
                }
                _ => {}
            }
            true
        });
    }

    fn add_call(&mut self, call: &FnCallExpr, position: Position, next: Option<Method>) {
        self.is_incomplete |= matches!(call.name.as_str(), "eval" | "Fn");
        if STREAMING.iter().any(|(name, _)| *name == call.name.as_str()) {
            let known = self.next.entry((position, call.name.to_string())).or_default();
            known.extend((!known.contains(&next)).then_some(next));
        }
    }
}

/// The method that the rest of a chain starts with, if it can take a deferred operation's result.
fn fusable(rest: &Expr) -> Option<Method> {
    match rest {
        Expr::Dot(link, ..) | Expr::Index(link, ..) => fusable(&link.lhs),
        Expr::MethodCall(call, _) => STREAMING
            .into_iter()
            .chain(SINKS)
            .find(|&known| known == (call.name.as_str(), call.args.len())),
        _ => None,
    }
}
