//! Has the interpreter take `()` for false in `if`, `while`, `&&` and `||`, and not for an empty text
//! in `+`.
//!
//! Rhai has no hook for that, so each condition is rewritten as `condition ?? false`, and each term
//! as `term ?? Missing`.

use std::sync::Arc;

use rhai::{Dynamic, Expr, FnCallExpr, Module, Position, Stmt};

use crate::syntax::{Rewriter, body, rewrite, stub};
use crate::{Closure, Environment};

/// Stands for a `()` that is added to something.
#[derive(Clone)]
pub(super) struct Missing;

/// Puts a stub in front of each function that the closure can reach and that has a condition.
pub(super) fn soften(closure: &Closure, environment: &mut Environment) {
    let mut stubs = Module::new();
    for function in closure.survey.seen.iter().flat_map(|name| environment.overloads(name)) {
        let (mut statements, mut softener) = (body(&function), Softener { has_changed: false });
        rewrite(&mut statements, &mut softener);
        if softener.has_changed
            && let Some(stub) = stub(closure.engine, &function, body(&function), Some(statements))
        {
            stubs.set_script_fn(stub);
        }
    }
    // Rhai seeks a closure's function in the first module, and any other from the last.
    let stubs = Arc::new(stubs);
    environment.0.lib.insert(0, stubs.clone());
    environment.0.lib.push(stubs);
}

struct Softener {
    has_changed: bool,
}

impl Rewriter for Softener {
    fn statement(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::If(flow, _) | Stmt::While(flow, _) | Stmt::Do(flow, ..) => {
                self.condition(&mut flow.expr);
            }
            Stmt::Switch(switch, _) => {
                switch.1.expressions.iter_mut().for_each(|arm| self.condition(&mut arm.lhs));
            }
            _ => {}
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        if let Expr::And(operands, _) | Expr::Or(operands, _) = expr {
            operands.iter_mut().for_each(|operand| self.condition(operand));
        }
    }

    fn call(&mut self, call: &mut FnCallExpr, _: Position) {
        if call.name == "+" && call.args.len() == 2 {
            let missing = |position| Expr::DynamicConstant(Dynamic::from(Missing).into(), position);
            call.args.iter_mut().for_each(|term| self.or_else(term, missing(term.position())));
        }
    }
}

impl Softener {
    fn condition(&mut self, condition: &mut Expr) {
        // The parser writes `loop` as a `while` on a `()` that has no position.
        let position = condition.position();
        if !matches!(condition, Expr::BoolConstant(..)) && !position.is_none() {
            self.or_else(condition, Expr::BoolConstant(false, position));
        }
    }

    fn or_else(&mut self, expr: &mut Expr, default: Expr) {
        let position = default.position();
        *expr = Expr::Coalesce(
            Box::new([std::mem::take(expr), default].into_iter().collect()),
            position,
        );
        self.has_changed = true;
    }
}
