//! What a function does with its variables, gathered by name before it is lowered.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rhai::{ASTNode, Expr, FnCallExpr, Position, ScriptFuncDef, Stmt};

use super::{Chain, ClosureLiteral, body, function_call, variable_name, walk};
use crate::Environment;

/// `this` is treated as a variable. It is a keyword, so no other has its name.
pub(crate) const THIS: &str = "this";

#[derive(Default)]
pub(crate) struct Facts {
    pub(crate) statements: Vec<Stmt>,
    pub(crate) mentions: HashMap<String, usize>,
    /// Variables that may change, here or in a nested closure.
    pub(crate) changed: HashSet<String>,
    /// The certain changes to variables that this closure captured.
    pub(crate) captured_changes: Vec<Change>,
    /// Variables that a nested closure captures.
    pub(crate) shared: HashSet<String>,
    /// For a variable that holds a closure, the variables that closure captures.
    pub(crate) held_closures: HashMap<String, Vec<String>>,
}

#[derive(Clone)]
pub(crate) struct Change {
    pub(crate) variable: String,
    /// The functions that lead to `position`, outermost first.
    pub(crate) functions: Vec<String>,
    pub(crate) position: Position,
}

impl Facts {
    pub(crate) fn of(function: &Arc<ScriptFuncDef>, environment: &Environment) -> Self {
        Gatherer { environment, open: Vec::new() }.gather(function)
    }

    pub(crate) fn of_statements(statements: Vec<Stmt>, environment: &Environment) -> Self {
        Gatherer { environment, open: Vec::new() }.gather_statements(statements)
    }

    pub(crate) fn uses_this(&self) -> bool {
        self.mentions.contains_key(THIS)
    }
}

/// Whether one of Rhai's own functions changes its first argument. `arity` counts that argument.
///
/// `split` on an array does too, but it is far more often called on a string, so compiled code
/// checks for that case when it runs.
pub(crate) fn changes_receiver(name: &str, arity: usize) -> bool {
    const NAMES: &str = "append chop clear crop dedup drain fill_with for_each insert make_lower \
        make_upper mixin pad pop push remove replace retain reverse set set_bit set_bits set_tag \
        shift sort sort_by sort_desc splice trim truncate write_ascii write_be write_le write_utf8";
    NAMES.split(' ').any(|known| known == name) || (name, arity) == ("take", 1)
}

struct Gatherer<'e> {
    environment: &'e Environment,
    /// The functions being gathered, so that recursion ends.
    open: Vec<Arc<ScriptFuncDef>>,
}

impl Gatherer<'_> {
    fn gather(&mut self, function: &Arc<ScriptFuncDef>) -> Facts {
        if self.open.iter().any(|open| Arc::ptr_eq(open, function)) {
            return Facts::default();
        }
        self.open.push(function.clone());
        let mut facts = self.gather_statements(body(function));
        self.open.pop();
        for change in &mut facts.captured_changes {
            change.functions.insert(0, function.name.to_string());
        }
        facts
    }

    fn gather_statements(&mut self, statements: Vec<Stmt>) -> Facts {
        let mut facts = Facts::default();
        walk(&statements, &mut |path| self.visit(path, &mut facts));
        Facts { statements, ..facts }
    }

    fn visit(&mut self, path: &[ASTNode], facts: &mut Facts) {
        let Some(&node) = path.last() else { return };
        // `push(list, x)` changes `list`, though only a copy of it if it is captured.
        if let Some(call) = function_call(node)
            && changes_receiver(&call.name, call.args.len())
            && let Some(name) = call.args.first().and_then(variable_name)
        {
            facts.changed.insert(name.to_owned());
        }
        match node {
            ASTNode::Stmt(Stmt::Assignment(assignment)) => {
                if let Some(chain) = Chain::of(&assignment.1.lhs) {
                    note_change(chain.root, facts);
                }
            }
            ASTNode::Stmt(Stmt::Var(definition, ..)) => {
                if let Some(closure) = ClosureLiteral::of(&definition.1) {
                    let held = facts.held_closures.entry(definition.0.name.to_string());
                    held.or_default().extend(closure.captured_names().map(str::to_owned));
                }
            }
            ASTNode::Expr(expr) => self.visit_expr(expr, facts),
            _ => {}
        }
    }

    fn visit_expr(&mut self, expr: &Expr, facts: &mut Facts) {
        if let Some(name) = variable_name(expr) {
            *facts.mentions.entry(name.to_owned()).or_default() += 1;
        } else if let Some(closure) = ClosureLiteral::of(expr) {
            self.visit_closure(&closure, facts);
        } else if let Some(chain) = Chain::of(expr)
            && chain.first_method().is_some_and(|call| self.changes_target(call))
        {
            note_change(chain.root, facts);
        }
    }

    fn changes_target(&mut self, call: &FnCallExpr) -> bool {
        match self.environment.function(&call.name, call.args.len()) {
            Some(method) => self.gather(&method).changed.contains(THIS),
            None => changes_receiver(&call.name, call.args.len() + 1),
        }
    }

    fn visit_closure(&mut self, closure: &ClosureLiteral, facts: &mut Facts) {
        if closure.captured.is_empty() {
            return;
        }
        facts.shared.extend(closure.captured_names().map(str::to_owned));
        for definition in self.environment.overloads(closure.pointer.fn_name()) {
            for change in self.gather(&definition).captured_changes {
                facts.changed.insert(change.variable.clone());
                let is_ours = |expr: &Expr| variable_name(expr) == Some(&change.variable);
                if closure.captured.iter().any(|&expr| is_ours(expr) && is_captured(expr)) {
                    facts.captured_changes.push(change);
                }
            }
        }
    }
}

fn note_change(root: &Expr, facts: &mut Facts) {
    let Some(name) = variable_name(root) else { return };
    facts.changed.insert(name.to_owned());
    if is_captured(root) {
        let (variable, position) = (name.to_owned(), root.position());
        facts.captured_changes.push(Change { variable, functions: Vec::new(), position });
    }
}

/// The parser gives a scope offset to every variable that the function itself declares.
pub(super) fn is_captured(expr: &Expr) -> bool {
    matches!(expr, Expr::Variable(variable, None, _) if variable.0.is_none())
}
