//! The fields that a function reads by name, of an argument or of its items.

use std::sync::Arc;

use rhai::{ASTNode, Expr, Position, ScriptFuncDef, Stmt};
use rhaisin_summary::Summary;
use rhaisin_value::Text;

use super::{Chain, ClosureLiteral, Step, StepKind, body, function_call, variable_name, walk};
use crate::{Environment, Subject};

/// How many calls deep a row is followed.
const DEPTH: usize = 3;
/// The methods of an array whose closure gets each item first.
pub(super) const VISITORS: [&str; 6] = ["map", "filter", "some", "all", "find", "index_of"];

/// A field that the function also sets is left out, and so are all if it replaces the argument. With
/// `within`, they are the fields of the row that the argument has under that name.
pub(crate) fn named_fields(
    function: &Arc<ScriptFuncDef>,
    parameter: usize,
    subject: Subject,
    within: Option<&str>,
    environment: &Environment,
) -> Vec<Text> {
    Reader { environment, depth: DEPTH, within }.of_parameter(function, parameter, subject)
}

/// Where a function, or a closure within it, first has a name as a property or as text.
pub(crate) fn mention(
    function: &Arc<ScriptFuncDef>,
    name: &str,
    environment: &Environment,
) -> Option<Position> {
    let mut found = None;
    walk(&body(function), &mut |path| {
        let Some(ASTNode::Expr(expr)) = path.last().filter(|_| found.is_none()) else { return };
        found = match expr {
            Expr::Property(property, position) if property.2 == name => Some(*position),
            Expr::StringConstant(text, position) if text == name => Some(*position),
            Expr::DynamicConstant(..) => ClosureLiteral::of(expr).and_then(|closure| {
                mention(
                    environment.overloads(closure.pointer.fn_name()).first()?,
                    name,
                    environment,
                )
            }),
            _ => None,
        };
    });
    found
}

#[derive(Clone, Copy)]
struct Reader<'e> {
    environment: &'e Environment,
    depth: usize,
    within: Option<&'e str>,
}

impl Reader<'_> {
    fn of_parameter(
        self,
        function: &Arc<ScriptFuncDef>,
        index: usize,
        subject: Subject,
    ) -> Vec<Text> {
        match (function.params.get(index), self.depth.checked_sub(1)) {
            (Some(name), Some(depth)) => {
                Self { depth, ..self }.of_variable(&body(function), name, subject)
            }
            _ => Vec::new(),
        }
    }

    fn of_variable(self, statements: &[Stmt], variable: &str, subject: Subject) -> Vec<Text> {
        let (mut read, mut set, mut is_replaced) = (Vec::new(), Vec::new(), false);
        let is_ours = |expr: &Expr| variable_name(expr) == Some(variable);
        let field = |steps: &[Step], subject| field(self.inner(steps)?, subject);
        let is_inner_row = |expr: &Expr| {
            steps_from(variable, expr)
                .is_some_and(|all| self.inner(&all).is_some_and(<[_]>::is_empty))
        };
        walk(statements, &mut |path| {
            let Some(&node) = path.last() else { return };
            if let Some(call) = function_call(node)
                && let Some(helper) = self.environment.function(&call.name, call.args.len())
            {
                for (index, argument) in call.args.iter().enumerate() {
                    if is_ours(argument) {
                        read.extend(self.of_parameter(&helper, index, subject));
                    } else if is_inner_row(argument) {
                        let reader = Self { within: None, ..self };
                        read.extend(reader.of_parameter(&helper, index, subject));
                    }
                }
            }
            match node {
                ASTNode::Stmt(Stmt::Var(definition, ..)) => {
                    is_replaced |= definition.0.name == variable
                }
                ASTNode::Stmt(Stmt::Assignment(assignment)) => {
                    if let Some(steps) = steps_from(variable, &assignment.1.lhs) {
                        is_replaced |= field(&steps, subject).map(|name| set.push(name)).is_none();
                    }
                }
                ASTNode::Stmt(Stmt::For(each, _))
                    if subject == Subject::Items && is_ours(&each.2.expr) =>
                {
                    read.extend(self.of_variable(
                        each.2.body.statements(),
                        &each.0.name,
                        Subject::Whole,
                    ));
                }
                ASTNode::Stmt(Stmt::For(each, _)) => is_replaced |= each.0.name == variable,
                ASTNode::Expr(expr) if !is_link(path) => {
                    let steps = steps_from(variable, expr).unwrap_or_default();
                    read.extend(field(&steps, subject));
                    match (steps.first().map(|step| step.kind), subject) {
                        (Some(StepKind::Method(call)), Subject::Whole) => {
                            is_replaced |= super::changes_receiver(&call.name, call.args.len() + 1);
                        }
                        (Some(StepKind::Method(_)), _) => read.extend(self.of_methods(&steps)),
                        _ => {}
                    }
                }
                _ => {}
            }
        });
        read.retain(|name| !is_replaced && !set.contains(name));
        read
    }

    /// The steps that are left once the row is reached, if they lead there.
    fn inner<'s, 'a>(self, steps: &'s [Step<'a>]) -> Option<&'s [Step<'a>]> {
        let Some(name) = self.within else { return Some(steps) };
        (field(steps, Subject::Whole)? == name).then(|| &steps[1..])
    }

    /// The fields that a chain of methods names, as long as their receiver is an array of the rows.
    fn of_methods(self, steps: &[Step]) -> Vec<Text> {
        let Some((Step { kind: StepKind::Method(call), .. }, rest)) = steps.split_first() else {
            return field(steps, Subject::Items).into_iter().collect();
        };
        let name = call.name.as_str();
        let takes_columns = Summary::exists(name) || matches!(name, "column" | "top" | "counts");
        let mut read = Vec::new();
        for argument in call.args.iter().filter(|_| takes_columns || VISITORS.contains(&name)) {
            read.extend(text(argument).filter(|_| takes_columns));
            read.extend(self.of_visitor(argument));
        }
        if matches!(name, "filter" | "top") {
            read.extend(self.of_methods(rest));
        }
        read
    }

    fn of_visitor(self, visitor: &Expr) -> Vec<Text> {
        let Some(ClosureLiteral { pointer, captured, .. }) = ClosureLiteral::of(visitor) else {
            return Vec::new();
        };
        let overloads = self.environment.overloads(pointer.fn_name());
        overloads
            .iter()
            .flat_map(|f| self.of_parameter(f, captured.len(), Subject::Whole))
            .collect()
    }
}

pub(super) fn steps_from<'a>(variable: &str, expr: &'a Expr) -> Option<Vec<Step<'a>>> {
    Chain::of(expr)
        .filter(|chain| variable_name(chain.root) == Some(variable))
        .map(|chain| chain.steps)
}

/// Whether the last node only goes on with its parent's chain, as `i].x` does in `a[i].x`.
pub(super) fn is_link(path: &[ASTNode]) -> bool {
    let [.., ASTNode::Expr(Expr::Index(parent, ..)), ASTNode::Expr(last)] = path else {
        return false;
    };
    std::ptr::eq(&parent.rhs, *last)
}

fn field(steps: &[Step], subject: Subject) -> Option<Text> {
    let step = match (steps, subject) {
        ([step, ..], Subject::Whole)
        | ([Step { kind: StepKind::Index(_), .. }, step, ..], Subject::Items) => step,
        _ => return None,
    };
    match step.kind {
        StepKind::Property(name) => Some(name.into()),
        StepKind::Index(index) => text(index),
        StepKind::Method(_) => None,
    }
}

fn text(expr: &Expr) -> Option<Text> {
    if let Expr::StringConstant(text, _) = expr { Some(text.as_str().into()) } else { None }
}
