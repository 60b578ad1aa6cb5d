//! Lists the calls, operators and assignments of some code, for the rules that give notes.

use std::sync::Arc;

use foldhash::HashMap;
use rhai::{
    AST, ASTFlags, ASTNode, Expr, FnCallExpr, ImmutableString, Position, ScriptFuncDef, Stmt,
};

use super::{Chain, ClosureLiteral, StepKind, body, variable_name, walk};

pub struct Place<'a> {
    /// That of an assignment is its operator's, such as `/` for `/=`, or else `=`.
    pub name: &'a str,
    pub position: Position,
    pub form: Form<'a>,
    /// Without a method's receiver, or an assignment's target.
    pub arguments: &'a [Expr],
    /// The nodes that lead to it. The last is the call, its whole chain or the assignment.
    pub path: &'a [ASTNode<'a>],
    pub function: Option<&'a Arc<ScriptFuncDef>>,
    /// In a function that is given as an argument, the name and the arguments of that call.
    pub taker: Option<(&'a str, &'a [Expr])>,
    /// Whether it lies in the last statement of its function.
    pub is_last: bool,
}

#[derive(Clone, Copy)]
pub enum Form<'a> {
    Function,
    Operator,
    /// With the number of its step.
    Method(&'a Chain<'a>, usize),
    Assignment(&'a Expr),
}

pub fn places(ast: &AST, visit: &mut dyn FnMut(&Place)) {
    let bodies = ast.iter_fn_def().map(|function| (Some(function), body(function)));
    let bodies = Vec::from_iter(bodies.chain([(None, ast.statements().to_vec())]));
    let mut takers = HashMap::<String, (ImmutableString, Vec<Expr>)>::default();
    for (_, statements) in &bodies {
        places_in(statements, None, None, &mut |place| {
            for argument in place.arguments {
                let closure = ClosureLiteral::of(argument);
                let named = variable_name(argument)
                    .filter(|name| ast.iter_fn_def().any(|f| f.name == name));
                if let Some(name) = closure.as_ref().map(|c| c.pointer.fn_name()).or(named) {
                    takers.insert(name.to_owned(), (place.name.into(), place.arguments.to_vec()));
                }
            }
        });
    }
    for (function, statements) in &bodies {
        let taker = function.and_then(|function| takers.get(function.name.as_str()));
        places_in(
            statements,
            *function,
            taker.map(|(name, given)| (name.as_str(), &given[..])),
            visit,
        );
    }
}

fn places_in(
    statements: &[Stmt],
    function: Option<&Arc<ScriptFuncDef>>,
    taker: Option<(&str, &[Expr])>,
    visit: &mut dyn FnMut(&Place),
) {
    walk(statements, &mut |path| {
        let is_last = matches!((path.first(), statements.last()),
            (Some(ASTNode::Stmt(own)), Some(last)) if std::ptr::eq(*own, last));
        let mut found = |name: &str, position, form: Form, arguments: &[Expr]| {
            visit(&Place { name, position, form, arguments, path, function, taker, is_last });
        };
        let form = |call: &FnCallExpr| match call.is_operator_call() {
            true => Form::Operator,
            false => Form::Function,
        };
        match path.last() {
            Some(
                ASTNode::Expr(Expr::FnCall(call, position))
                | ASTNode::Stmt(Stmt::FnCall(call, position)),
            ) => found(&call.name, *position, form(call), &call.args),
            Some(ASTNode::Stmt(Stmt::Assignment(assignment))) => {
                let (operator, sides) = &**assignment;
                let name = operator.get_op_assignment_info().map_or("=", |info| info.5);
                let value = std::slice::from_ref(&sides.rhs);
                found(name, operator.position(), Form::Assignment(&sides.lhs), value);
            }
            Some(ASTNode::Expr(expr)) if let Some(chain) = whole_chain(path, expr) => {
                for (number, step) in chain.steps.iter().enumerate() {
                    if let StepKind::Method(call) = step.kind {
                        found(&call.name, step.position, Form::Method(&chain, number), &call.args);
                    }
                }
            }
            _ => {}
        }
    });
}

/// The rest of a chain is a node of its own too.
fn whole_chain<'a>(path: &[ASTNode], expr: &'a Expr) -> Option<Chain<'a>> {
    let is_rest = match path {
        [.., ASTNode::Expr(Expr::Dot(link, ..)), _] => std::ptr::eq(&link.rhs, expr),
        [.., ASTNode::Expr(Expr::Index(link, flags, _)), _] => {
            std::ptr::eq(&link.rhs, expr) && !flags.contains(ASTFlags::BREAK)
        }
        _ => false,
    };
    Chain::of(expr).filter(|_| !is_rest)
}
