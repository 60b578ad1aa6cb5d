//! Changing a syntax tree, for which Rhai has no walk.

use rhai::{Expr, FnCallExpr, Position, Stmt};

/// Each method gets a node after the nodes within it.
pub(crate) trait Rewriter {
    fn statement(&mut self, statement: &mut Stmt);

    fn expr(&mut self, expr: &mut Expr);

    /// A call in function style, or an operator.
    fn call(&mut self, call: &mut FnCallExpr, position: Position);
}

pub(crate) fn rewrite(statements: &mut [Stmt], rewriter: &mut impl Rewriter) {
    for statement in statements {
        rewrite_parts(statement, rewriter);
        rewriter.statement(statement);
    }
}

fn rewrite_parts(statement: &mut Stmt, rewriter: &mut impl Rewriter) {
    let flow = match statement {
        Stmt::If(flow, _) | Stmt::While(flow, _) | Stmt::Do(flow, ..) | Stmt::TryCatch(flow, _) => {
            &mut **flow
        }
        Stmt::For(parts, _) => &mut parts.2,
        Stmt::Switch(switch, _) => {
            let arms = switch.1.expressions.iter_mut().flat_map(|arm| [&mut arm.lhs, &mut arm.rhs]);
            return rewrite_exprs(arms.chain([&mut switch.0]), rewriter);
        }
        Stmt::Var(definition, ..) => return rewrite_exprs([&mut definition.1], rewriter),
        Stmt::Assignment(assignment) => {
            return rewrite_exprs([&mut assignment.1.lhs, &mut assignment.1.rhs], rewriter);
        }
        Stmt::FnCall(call, position) => {
            rewrite_exprs(&mut call.args, rewriter);
            return rewriter.call(call, *position);
        }
        Stmt::Block(block) => return rewrite(block.statements_mut(), rewriter),
        Stmt::Expr(value) | Stmt::BreakLoop(Some(value), ..) | Stmt::Return(Some(value), ..) => {
            return rewrite_exprs([&mut **value], rewriter);
        }
        _ => return,
    };
    rewrite_exprs([&mut flow.expr], rewriter);
    rewrite(flow.body.statements_mut(), rewriter);
    rewrite(flow.branch.statements_mut(), rewriter);
}

fn rewrite_exprs<'e>(exprs: impl IntoIterator<Item = &'e mut Expr>, rewriter: &mut impl Rewriter) {
    for expr in exprs {
        rewrite_exprs(operands_mut(expr), rewriter);
        match expr {
            Expr::Stmt(block) => rewrite(block.statements_mut(), rewriter),
            Expr::FnCall(call, position) => rewriter.call(call, *position),
            _ => {}
        }
        rewriter.expr(expr);
    }
}

/// The expressions directly within one. Those of a block are not among them.
pub(crate) fn operands_mut(expr: &mut Expr) -> Vec<&mut Expr> {
    match expr {
        Expr::And(all, _) | Expr::Or(all, _) | Expr::Coalesce(all, _) => all.iter_mut().collect(),
        Expr::InterpolatedString(all, _) | Expr::Array(all, _) => all.iter_mut().collect(),
        Expr::Map(map, _) => map.0.iter_mut().map(|(_, value)| value).collect(),
        Expr::FnCall(call, _) | Expr::MethodCall(call, _) => call.args.iter_mut().collect(),
        Expr::Dot(sides, ..) | Expr::Index(sides, ..) => vec![&mut sides.lhs, &mut sides.rhs],
        _ => Vec::new(),
    }
}
