//! Whether a function only goes through an array, and so needs no more than an item at a time.

use std::sync::Arc;

use rhai::{ASTNode, Expr, ScriptFuncDef, Stmt};

use super::fields::{VISITORS, is_link, steps_from};
use super::{Facts, StepKind, variable_name, walk};
use crate::Environment;

const LENGTHS: [&str; 2] = ["len", "is_empty"];

pub(crate) fn only_scans(
    function: &Arc<ScriptFuncDef>,
    variable: &str,
    environment: &Environment,
) -> bool {
    let is_scan = |expr: &Expr| match steps_from(variable, expr).as_deref() {
        Some([first, ..]) => match first.kind {
            StepKind::Property(name) => LENGTHS.contains(&name),
            StepKind::Method(call) => {
                let mut scans = LENGTHS.iter().chain(&VISITORS).chain(&["reduce", "find_map"]);
                scans.any(|name| call.name == *name)
                    && !environment.has_function(&call.name, call.args.len())
            }
            StepKind::Index(_) => false,
        },
        _ => false,
    };
    let (facts, mut scans) = (Facts::of(function, environment), 0);
    walk(&facts.statements, &mut |path| {
        scans += usize::from(match path.last() {
            Some(ASTNode::Stmt(Stmt::For(each, _))) => {
                variable_name(&each.2.expr) == Some(variable)
            }
            Some(ASTNode::Expr(expr)) => !is_link(path) && is_scan(expr),
            _ => false,
        });
    });
    facts.mentions.get(variable).is_none_or(|&mentions| mentions == scans)
}
