//! Reading Rhai's syntax tree.

mod chain;
mod facts;
mod fields;
mod places;
mod prepare;
mod rewrite;
mod scans;
mod stubs;
mod survey;

use std::sync::Arc;

pub use chain::{Chain, Step, StepKind};
pub(crate) use facts::{Facts, THIS, changes_receiver};
pub(crate) use fields::{mention, named_fields};
pub use places::{Form, Place, places};
pub(crate) use prepare::{Preparer, install_copies};
pub(crate) use rewrite::{Rewriter, operands_mut, rewrite};
use rhai::{ASTNode, Expr, FnCallExpr, FnPtr, ScriptFuncDef, Stmt};
use rhaisin_value::Shape;
pub(crate) use scans::only_scans;
pub(crate) use stubs::{block, body, install_stubs, is_instrumented, stub};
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

/// The call, if the node is one in function style.
pub fn function_call<'a>(node: ASTNode<'a>) -> Option<&'a FnCallExpr> {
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
pub fn variable_name(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Variable(variable, ..) if variable.2.is_empty() => Some(&variable.1),
        Expr::ThisPtr(_) => Some(THIS),
        _ => None,
    }
}

/// `|..| ..` as the parser leaves it: a pointer, curried with the variables that it captures.
pub(crate) struct ClosureLiteral<'a> {
    pub(crate) pointer: FnPtr,
    pub(crate) captured: Vec<&'a Expr>,
    /// Whether it gets a copy of one of them. See [`Preparer`].
    pub(crate) has_copy: bool,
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
        Some(Self {
            pointer: pointer.read_lock::<FnPtr>()?.clone(),
            captured: captured
                .iter()
                .map(|given| prepare::copied(given).unwrap_or(given))
                .collect(),
            has_copy: captured.iter().any(|given| prepare::copied(given).is_some()),
        })
    }

    pub(crate) fn captured_names(&self) -> impl Iterator<Item = &'a str> {
        self.captured.iter().copied().filter_map(variable_name)
    }
}
