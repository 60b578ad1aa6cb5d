//! The closures of two values that are plainly a sum, a minimum or a maximum.

use rhaisin_summary::Summary;

use crate::Closure;
use crate::builtins::BinaryOp;
use crate::ir::Expr;

impl Closure<'_> {
    /// The summary that folding with `|a, b| a + b`, `|a, b| min(a, b)` or `|a, b| max(a, b)` is like.
    pub fn folded_summary(&self) -> Option<Summary> {
        let (summary, operands) = match &self.program.as_ref().ok()?.root().body {
            Expr::Binary(BinaryOp::Add, operands, _) => (Summary::Sum, &operands[..]),
            Expr::Read(call) if matches!(call.function.name.as_str(), "min" | "max") => {
                (Summary::named(&call.function.name)?, &call.arguments[..])
            }
            _ => return None,
        };
        let first = self.function.leading.len();
        let slot = |operand: &Expr| operand.slot()?.checked_sub(first);
        matches!(
            Vec::from_iter(operands.iter().map(slot))[..],
            [Some(0), Some(1)] | [Some(1), Some(0)]
        )
        .then_some(summary)
    }
}
