//! Reading Rhai's syntax tree.

mod chain;
mod facts;
mod fields;
mod scans;
mod stubs;
mod survey;

use std::sync::Arc;

pub(crate) use chain::{Chain, Step, StepKind};
pub(crate) use facts::{Facts, THIS, changes_receiver};
pub(crate) use fields::{mention, named_fields};
use rhai::{ASTNode, Expr, FnCallExpr, FnPtr, ScriptFuncDef, Stmt};
use rhaisin_value::Shape;
pub(crate) use scans::only_scans;
pub(crate) use stubs::{block, body, install_stubs, is_stub, stub};
pub(crate) use survey::{Survey, functions_in};

/// Visits every node, with the path that leads to it.
pub(crate) fn walk(statements: &[Stmt], visit: &mut dyn FnMut(&[ASTNode])) {
    for statement in statements {
        statement.walk(&mut Vec::new(), &mut |path| {
            visit(path);
            // Rhai's own walk passes over the value of a `break`.
            if let Some(ASTNode::Stmt(Stmt::BreakLoop(Some(value), ..))) = path.last() {
                walk(&[Stmt::Expr(value.clone())], visit);
            }
            true
        });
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

/// The call, if the node is one in function style.
pub(crate) fn function_call<'a>(node: ASTNode<'a>) -> Option<&'a FnCallExpr> {
    match node {
        ASTNode::Expr(Expr::FnCall(call, _)) | ASTNode::Stmt(Stmt::FnCall(call, _)) => Some(call),
        _ => None,
    }
}

pub(crate) fn literal_shape(node: ASTNode) -> Option<Shape> {
    let ASTNode::Expr(Expr::Map(map, _)) = node else { return None };
    Some(map.0.iter().map(|(name, _)| name.as_str()).collect())
}

/// The names of the map literals that a function ends with, if it has no other way out.
pub(crate) fn result_shape(function: &Arc<ScriptFuncDef>) -> Option<Shape> {
    fn of(statements: &[Stmt]) -> Option<Shape> {
        match statements.last()? {
            Stmt::Expr(expr) if let Expr::Stmt(block) = &**expr => of(block.statements()),
            Stmt::Expr(expr) => literal_shape(ASTNode::Expr(expr)),
            Stmt::Block(block) => of(block.statements()),
            Stmt::If(flow, _) => of(flow.body.statements())
                .filter(|names| of(flow.branch.statements()).as_ref() == Some(names)),
            _ => None,
        }
    }
    let (statements, mut returns) = (body(function), false);
    walk(&statements, &mut |path| {
        returns |= matches!(path.last(), Some(ASTNode::Stmt(Stmt::Return(..))))
    });
    of(&statements).filter(|_| !returns)
}

/// The name of an unqualified variable, or `this`.
pub(crate) fn variable_name(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Variable(variable, ..) if variable.2.is_empty() => Some(&variable.1),
        Expr::ThisPtr(_) => Some(THIS),
        _ => None,
    }
}

/// `|..| ..` as the parser leaves it: a pointer, curried with the variables that it captures.
pub(crate) struct ClosureLiteral<'a> {
    pub(crate) pointer: FnPtr,
    pub(crate) captured: &'a [Expr],
}

impl<'a> ClosureLiteral<'a> {
    pub(crate) fn of(expr: &'a Expr) -> Option<Self> {
        let (pointer, captured) = match expr {
            Expr::Stmt(block) => match block.statements() {
                [Stmt::Share(_), Stmt::Expr(curry)] => match &**curry {
                    Expr::FnCall(curry, _) => curry.args.split_first()?,
                    _ => return None,
                },
                _ => return None,
            },
            _ => (expr, &[][..]),
        };
        let Expr::DynamicConstant(pointer, _) = pointer else { return None };
        Some(Self { pointer: pointer.read_lock::<FnPtr>()?.clone(), captured })
    }

    pub(crate) fn captured_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.captured.iter().filter_map(variable_name)
    }
}
