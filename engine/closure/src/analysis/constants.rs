//! Working out the expressions that are the same in every call.

use foldhash::HashMap;
use rhaisin_value::{Text, Value};

use crate::builtins::{append_text, field_of, item_of};
use crate::ir::{Expr, Slot};
use crate::opaque::{Function, opaque};

/// The variables of one routine that are known and never change.
#[derive(Default)]
pub(super) struct Constants(pub(super) HashMap<Slot, Value>);

impl Constants {
    /// The value of an expression that has no effects and does not fail, if it is known.
    pub(super) fn of(&self, expr: &Expr) -> Option<Value> {
        let all = |exprs: &[Expr]| exprs.iter().map(|e| self.of(e)).collect::<Option<Vec<_>>>();
        match expr {
            Expr::Const(value) => Some(value.clone()),
            Expr::Local(slot) | Expr::Take(slot) => self.0.get(slot).cloned(),
            Expr::Unary(op, operand) => op.apply(&self.of(operand)?),
            Expr::Binary(op, sides, _) => {
                // What `()` does to arithmetic depends on whose closure this is.
                let side = |side| self.of(side).filter(|value| !value.is_unit());
                op.apply(side(&sides[0])?, side(&sides[1])?)
            }
            Expr::Field(target, property) => field_of(&self.of(target)?, &property.name).cloned(),
            Expr::Index(sides) => item_of(&self.of(&sides[0])?, &self.of(&sides[1])?).cloned(),
            Expr::Array(items) => all(items).map(Value::from),
            Expr::Interpolate(parts) => {
                let mut text = Text::new();
                all(parts)?.iter().try_for_each(|part| append_text(&mut text, part))?;
                Some(text.into())
            }
            Expr::Closure(closure) => {
                let (leading, captured) = (all(&closure.1)?, closure.1.len());
                Some(opaque(Function {
                    pointer: closure.0.clone(),
                    leading,
                    captured,
                    origin: None,
                }))
            }
            Expr::Read(call) => {
                let arguments = all(&call.arguments)?;
                let (receiver, others) = arguments.split_first()?;
                call.function.applies_to(receiver, call.is_method).then_some(())?;
                call.function.read(receiver, others)
            }
            _ => None,
        }
    }

    pub(super) fn text(&self, expr: &Expr) -> Option<Text> {
        if let Value::Str(text) = self.of(expr)? { Some(text) } else { None }
    }
}
