//! Has the interpreter take `()` for false in `if`, `while`, `&&` and `||`, and not for an empty text
//! in `+`.
//!
//! Rhai has no hook for that, so each condition is rewritten as `condition ?? false`, and each term
//! as `term ?? Missing`.

use std::sync::Arc;

use rhai::{Dynamic, Expr, FlowControl, FnCallExpr, Module, Stmt};

use crate::syntax::{body, operands_mut, stub};
use crate::{Closure, Environment};

/// Stands for a `()` that is added to something.
#[derive(Clone)]
pub(super) struct Missing;

/// Puts a stub in front of each function that the closure can reach and that has a condition.
pub(super) fn soften(closure: &Closure, environment: &mut Environment) {
    let mut stubs = Module::new();
    for function in closure.survey.seen.iter().flat_map(|name| environment.overloads(name)) {
        let (mut statements, mut rewriter) = (body(&function), Rewriter { has_changed: false });
        rewriter.statements(&mut statements);
        if rewriter.has_changed
            && let Some(stub) = stub(closure.engine, &function, statements)
        {
            stubs.set_script_fn(stub);
        }
    }
    // Rhai seeks a closure's function in the first module, and any other from the last.
    let stubs = Arc::new(stubs);
    environment.0.lib.insert(0, stubs.clone());
    environment.0.lib.push(stubs);
}

struct Rewriter {
    has_changed: bool,
}

impl Rewriter {
    fn statements(&mut self, statements: &mut [Stmt]) {
        statements.iter_mut().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::If(flow, _) | Stmt::While(flow, _) | Stmt::Do(flow, ..) => {
                self.condition(&mut flow.expr);
                self.branches(flow);
            }
            Stmt::For(parts, _) => {
                self.expr(&mut parts.2.expr);
                self.branches(&mut parts.2);
            }
            Stmt::TryCatch(flow, _) => self.branches(flow),
            Stmt::Switch(switch, _) => {
                self.expr(&mut switch.0);
                for arm in &mut switch.1.expressions {
                    self.condition(&mut arm.lhs);
                    self.expr(&mut arm.rhs);
                }
            }
            Stmt::Var(definition, ..) => self.expr(&mut definition.1),
            Stmt::Assignment(assignment) => {
                self.exprs([&mut assignment.1.lhs, &mut assignment.1.rhs])
            }
            Stmt::FnCall(call, _) => self.call(call),
            Stmt::Block(block) => self.statements(block.statements_mut()),
            Stmt::Expr(value)
            | Stmt::BreakLoop(Some(value), ..)
            | Stmt::Return(Some(value), ..) => {
                self.expr(value);
            }
            _ => {}
        }
    }

    fn branches(&mut self, flow: &mut FlowControl) {
        self.statements(flow.body.statements_mut());
        self.statements(flow.branch.statements_mut());
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &mut Expr) {
        match expr {
            Expr::And(operands, _) | Expr::Or(operands, _) => {
                operands.iter_mut().for_each(|operand| self.condition(operand));
            }
            Expr::FnCall(call, _) | Expr::MethodCall(call, _) => self.call(call),
            Expr::Stmt(block) => self.statements(block.statements_mut()),
            _ => self.exprs(operands_mut(expr)),
        }
    }

    fn call(&mut self, call: &mut FnCallExpr) {
        self.exprs(&mut call.args);
        if call.name == "+" && call.args.len() == 2 {
            let missing = |position| Expr::DynamicConstant(Dynamic::from(Missing).into(), position);
            call.args.iter_mut().for_each(|term| self.or_else(term, missing(term.position())));
        }
    }

    fn condition(&mut self, condition: &mut Expr) {
        self.expr(condition);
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
