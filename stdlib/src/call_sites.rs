//! Finds the calls whose result goes straight to another, as in `t.filter(f).reduce(g)`.
//!
//! Rhai evaluates all arguments of such a chain before its first call, so nothing of the script runs
//! between the two. A call tells only its line and column, and not its source. So it is fused only if
//! every call of its name at that place, in all code that can still run, may be.

use foldhash::HashMap;
use parking_lot::Mutex;
use rhai::{AST, ASTNode, Expr, FnCallExpr, ImmutableString, Position, Stmt};

use crate::registry::Call;

/// The calls whose arguments may be chains that are yet to run.
const TAKING_CHAINS: [&str; 3] = ["explain", "join", "concat"];

#[derive(Default)]
pub struct CallSites {
    of_cell: Mutex<Sites>,
    /// A module's closures may be called long after its `import`.
    of_modules: Mutex<Sites>,
}

/// A name and a number of arguments.
type Method = (ImmutableString, usize);

#[derive(Default)]
struct Sites {
    /// For each call, the one that takes its result.
    next: HashMap<(Position, ImmutableString), Vec<Option<Method>>>,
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

    /// `takes_it` tells of a function of the library, by its name and its number of other arguments.
    pub(crate) fn is_fused(&self, call: &Call, takes_it: impl Fn(&str, usize) -> bool) -> bool {
        // Compiled closures take the calls of a chain in their own way.
        if !call.is_outermost {
            return false;
        }
        let (all, place) = (
            [self.of_cell.lock(), self.of_modules.lock()],
            (call.rhai.call_position(), call.rhai.fn_name().into()),
        );
        let is_ours = |(name, count): &Method| {
            let mut scripts =
                call.rhai.iter_namespaces().flat_map(|module| module.iter_script_fn_info());
            takes_it(name, *count)
                && !scripts.any(|function| (function.2, function.3) == (name, *count))
        };
        let mut following =
            all.iter().filter_map(|sites| sites.next.get(&place)).flatten().peekable();
        all.iter().all(|sites| !sites.is_incomplete)
            && following.peek().is_some()
            && following.all(|next| next.as_ref().is_some_and(is_ours))
    }
}

impl Sites {
    fn add(&mut self, ast: &AST) {
        ast.walk(&mut |path| {
            match path {
                [
                    above @ ..,
                    ASTNode::Expr(
                        own @ (Expr::MethodCall(call, position) | Expr::FnCall(call, position)),
                    ),
                ] => {
                    self.add_call(call, *position, taker(above, own));
                }
                [.., ASTNode::Stmt(Stmt::FnCall(call, position))] => {
                    self.add_call(call, *position, None)
                }
                _ => {}
            }
            true
        });
    }

    fn add_call(&mut self, call: &FnCallExpr, position: Position, next: Option<Method>) {
        self.is_incomplete |= matches!(call.name.as_str(), "eval" | "Fn");
        if !call.is_operator_call() {
            let known = self.next.entry((position, call.name.clone())).or_default();
            known.extend((!known.contains(&next)).then_some(next));
        }
    }
}

/// The call that gets the value of an expression, which has these nodes above it.
fn taker(above: &[ASTNode], own: &Expr) -> Option<Method> {
    match above.split_last()? {
        (ASTNode::Expr(Expr::Dot(link, ..)), _) if std::ptr::eq(own, &link.lhs) => {
            first_method(&link.rhs)
        }
        (ASTNode::Expr(Expr::Index(link, ..)), _) if std::ptr::eq(own, &link.lhs) => {
            matches!(link.rhs, Expr::StringConstant(..)).then(|| ("column".into(), 1))
        }
        (ASTNode::Expr(chain @ Expr::Dot(..)), above) => taker(above, chain),
        (
            ASTNode::Expr(Expr::MethodCall(call, _) | Expr::FnCall(call, _))
            | ASTNode::Stmt(Stmt::FnCall(call, _)),
            _,
        ) => TAKING_CHAINS.contains(&call.name.as_str()).then(|| ("explain".into(), 1)),
        _ => None,
    }
}

/// The method that the rest of a chain starts with.
fn first_method(rest: &Expr) -> Option<Method> {
    match rest {
        Expr::Dot(link, ..) | Expr::Index(link, ..) => first_method(&link.lhs),
        Expr::MethodCall(call, _) => Some((call.name.clone(), call.args.len())),
        _ => None,
    }
}
