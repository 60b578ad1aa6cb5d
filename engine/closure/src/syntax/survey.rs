//! A walk over all the code that a closure can reach, whether or not it will be compiled.

use std::fmt::Write;

use foldhash::HashSet;
use rhai::{ASTNode, EvalAltResult, Expr, Position, Stmt};
use rhaisin_value::{Cause, Error, Result, Shape, Value};

use super::facts::{Change, is_captured};
use super::{Chain, ClosureLiteral, Facts, StepKind, body, function_call, literal_shape, walk};
use crate::Environment;
use crate::opaque::Function;

#[derive(Clone, Default)]
pub(crate) struct Survey {
    /// Some function writes output.
    pub(crate) prints: bool,
    /// Some function could change a captured variable in a way that the syntax does not show.
    pub(crate) may_change_captured: bool,
    /// The shapes of map literals.
    pub(crate) shapes: Vec<Shape>,
    /// Those of them that another map is added to, as in `#{id: 1} + row`.
    pub(crate) leading_shapes: Vec<Shape>,
    /// The fields that assignments name, in their order.
    pub(crate) assigned_fields: Shape,
    /// The closure's own code without its positions.
    pub(crate) outline: String,
    /// The names that it calls or mentions, its own among them.
    pub(crate) seen: HashSet<String>,
    checked: HashSet<String>,
}

impl Survey {
    /// Fails if the function, or one that it captured, changes a captured variable.
    pub(crate) fn of(function: &Function, environment: &Environment) -> Result<Self> {
        let mut survey = Self::default();
        survey.visit_function(function, environment)?;
        Ok(survey)
    }

    fn visit_function(&mut self, function: &Function, environment: &Environment) -> Result<()> {
        let name = function.pointer.fn_name();
        if function.captured > 0 && self.checked.insert(name.to_owned()) {
            for definition in environment.overloads(name) {
                if let Some(change) = Facts::of(&definition, environment).captured_changes.first() {
                    return Err(captured_change_error(change));
                }
            }
        }
        self.visit_name(name, environment);
        let mut captured = function.leading.iter().flat_map(functions_in);
        captured.try_for_each(|function| self.visit_function(function, environment))
    }

    fn visit_name(&mut self, name: &str, environment: &Environment) {
        if !self.seen.insert(name.to_owned()) {
            return;
        }
        self.prints |= matches!(name, "print" | "debug" | "eprint" | "display");
        self.may_change_captured |= name == "eval";
        for definition in environment.overloads(name) {
            walk(&body(&definition), &mut |path| {
                path.last().into_iter().for_each(|node| self.visit_node(*node, environment));
            });
        }
    }

    fn visit_node(&mut self, node: ASTNode, environment: &Environment) {
        self.shapes.extend(literal_shape(node));
        if let ASTNode::Stmt(Stmt::Assignment(assignment)) = node
            && let Some(StepKind::Property(name)) =
                Chain::of(&assignment.1.lhs).and_then(|mut chain| Some(chain.steps.pop()?.kind))
        {
            self.assigned_fields.push(name.into());
        }
        if let Some(call) = function_call(node) {
            let left = call.args.first().filter(|_| call.name == "+");
            self.leading_shapes.extend(left.and_then(|left| literal_shape(ASTNode::Expr(left))));
            self.visit_call(&call.name, environment);
        }
        let ASTNode::Expr(expr) = node else { return };
        match expr {
            Expr::MethodCall(call, _) => self.visit_call(&call.name, environment),
            Expr::Variable(variable, ..) if is_captured(expr) => {
                self.visit_call(&variable.1, environment);
            }
            Expr::Variable(variable, ..) => self.outline += &variable.1,
            Expr::Property(property, _) => self.outline += &property.2,
            Expr::ThisPtr(_) => self.may_change_captured = true,
            Expr::DynamicConstant(..) => {
                if let Some(closure) = ClosureLiteral::of(expr) {
                    self.visit_name(closure.pointer.fn_name(), environment);
                }
            }
            Expr::Dot(..) | Expr::Index(..) => {
                self.may_change_captured |= Chain::of(expr).is_some_and(|chain| {
                    is_captured(chain.root)
                        && chain.first_method().is_some_and(|m| m.name == "split")
                });
            }
            Expr::Array(..) | Expr::Map(..) | Expr::InterpolatedString(..) => self.outline += "[",
            _ => {
                if let Some(literal) = expr.get_literal_value(None) {
                    let _ = write!(self.outline, "{literal:?}");
                }
            }
        }
    }

    fn visit_call(&mut self, name: &str, environment: &Environment) {
        self.outline += name;
        self.visit_name(name, environment);
    }
}

/// The functions that a value holds, at any depth of arrays and maps.
pub(crate) fn functions_in(value: &Value) -> Vec<&Function> {
    match value {
        Value::Array(items) => items.iter().flat_map(functions_in).collect(),
        Value::Record(record) => record.values().iter().flat_map(functions_in).collect(),
        _ => value.downcast().into_iter().collect(),
    }
}

fn captured_change_error(change: &Change) -> Error {
    let name = &change.variable;
    let message = format!("this closure runs in parallel, so it cannot change `{name}`");
    let located = EvalAltResult::ErrorRuntime(message.into(), change.position);
    let in_functions = change.functions.iter().rfold(located, |inner, function| {
        EvalAltResult::ErrorInFunctionCall(
            function.clone(),
            String::new(),
            inner.into(),
            Position::NONE,
        )
    });
    Error::from(Cause::Script(Box::new(in_functions))).with_help(format!(
        "it has a read-only copy of `{name}`; return values and combine them with `reduce` or \
         `aggregate`"
    ))
}
