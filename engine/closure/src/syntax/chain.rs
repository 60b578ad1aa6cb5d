//! Chains of fields, indexes and method calls.

use rhai::{ASTFlags, Expr, FnCallExpr, Position};

/// `root.a[i].f(x)` as a flat list. The parser nests it to the right.
pub struct Chain<'a> {
    pub root: &'a Expr,
    pub steps: Vec<Step<'a>>,
}

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub kind: StepKind<'a>,
    /// Written `?.` or `?[`: the whole chain gives `()` if this step's target is `()`.
    pub optional: bool,
    pub position: Position,
}

#[derive(Clone, Copy)]
pub enum StepKind<'a> {
    Property(&'a str),
    Index(&'a Expr),
    Method(&'a FnCallExpr),
}

impl<'a> Chain<'a> {
    /// Anything that is no chain is one without steps.
    pub fn of(expr: &'a Expr) -> Option<Self> {
        let (Expr::Dot(link, ..) | Expr::Index(link, ..)) = expr else {
            return Some(Self { root: expr, steps: Vec::new() });
        };
        let mut chain = Self { root: &link.lhs, steps: Vec::new() };
        let mut next = Some(expr);
        while let Some(parent @ (Expr::Dot(link, flags, _) | Expr::Index(link, flags, _))) = next {
            let is_index = matches!(parent, Expr::Index(..));
            // BREAK marks an index that is a chain of its own, as in `a[b.c]`.
            let operand = match &link.rhs {
                Expr::Dot(rest, ..) | Expr::Index(rest, ..)
                    if !(is_index && flags.contains(ASTFlags::BREAK)) =>
                {
                    next = Some(&link.rhs);
                    &rest.lhs
                }
                last => {
                    next = None;
                    last
                }
            };
            let kind = match operand {
                _ if is_index => StepKind::Index(operand),
                Expr::Property(property, _) => StepKind::Property(&property.2),
                Expr::MethodCall(call, _) => StepKind::Method(call),
                _ => return None,
            };
            let optional = flags.contains(ASTFlags::NEGATED);
            chain.steps.push(Step { kind, optional, position: operand.position() });
        }
        Some(chain)
    }

    /// The one method that is called on the root or a part of it, and not on a temporary value.
    pub fn first_method(&self) -> Option<&'a FnCallExpr> {
        self.methods().next()
    }

    pub fn methods(&self) -> impl Iterator<Item = &'a FnCallExpr> {
        self.steps.iter().filter_map(|step| match step.kind {
            StepKind::Method(call) => Some(call),
            _ => None,
        })
    }
}
