//! Arithmetic and comparisons, on numbers that travel in registers.
//!
//! A [`Value`] is returned through memory, and reading one back just after it was written stalls
//! the processor for longer than the arithmetic takes.

use rhaisin_value::Value;

use super::places::peek;
use super::{Flow, Machine};
use crate::Watch;
use crate::builtins::BinaryOp;
use crate::ir::Expr;

#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub(super) kind: Kind,
    pub(super) bits: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Int,
    Float,
    Bool,
    /// Anything else, or a stop. It waits in [`Machine::held`] until the next evaluation.
    Held,
}

impl Scalar {
    const HELD: Self = Self { kind: Kind::Held, bits: 0 };

    #[inline(always)]
    pub(super) fn of(value: &Value) -> Option<Self> {
        Some(match *value {
            Value::Int(bits) => Self { kind: Kind::Int, bits },
            Value::Float(x) => Self { kind: Kind::Float, bits: x.to_bits() as i64 },
            Value::Bool(b) => Self { kind: Kind::Bool, bits: b.into() },
            _ => return None,
        })
    }

    #[inline(always)]
    fn float(self) -> f64 {
        f64::from_bits(self.bits as u64)
    }

    /// Gives `None` unless both are numbers and the operator gives a scalar.
    #[inline(always)]
    pub(super) fn apply(self, op: BinaryOp, right: Self) -> Option<Self> {
        let result = match (self.kind, right.kind) {
            _ if matches!(op, BinaryOp::Range | BinaryOp::RangeInclusive) => return None,
            (Kind::Int, Kind::Int) => op.on_ints(self.bits, right.bits)?,
            (Kind::Float, Kind::Float) => op.on_floats(self.float(), right.float())?,
            (Kind::Float, Kind::Int) => op.on_floats(self.float(), right.bits as f64)?,
            (Kind::Int, Kind::Float) => op.on_floats(self.bits as f64, right.float())?,
            _ => return None,
        };
        // It owns nothing, and the compiler does not see that it may skip dropping it.
        Self::of(&std::mem::ManuallyDrop::new(result))
    }

    /// Writes a scalar that is not held, in place if the slot has its type.
    #[inline(always)]
    pub(super) fn store(self, slot: &mut Value) {
        match (self.kind, slot) {
            (Kind::Int, Value::Int(n)) => *n = self.bits,
            (Kind::Float, Value::Float(x)) => *x = self.float(),
            (Kind::Int, slot) => *slot = Value::Int(self.bits),
            (Kind::Float, slot) => *slot = Value::Float(self.float()),
            (_, slot) => *slot = Value::Bool(self.bits != 0),
        }
    }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn scalar(&mut self, frame: &mut [Value], expr: &Expr) -> Scalar {
        let near = match expr {
            Expr::Local(slot) => Scalar::of(&frame[*slot]),
            Expr::Const(value) => Scalar::of(value),
            Expr::Binary(op, operands, watch) => {
                return self.binary(frame, *op, operands, watch.as_deref());
            }
            _ => None,
        };
        near.unwrap_or_else(|| self.other_scalar(frame, expr))
    }

    #[inline(never)]
    fn other_scalar(&mut self, frame: &mut [Value], expr: &Expr) -> Scalar {
        peek(frame, expr).and_then(Scalar::of).unwrap_or_else(|| {
            let result = self.value(frame, expr);
            self.hold(result)
        })
    }

    #[inline(always)]
    fn hold(&mut self, result: Flow) -> Scalar {
        result.as_ref().ok().and_then(Scalar::of).unwrap_or_else(|| {
            self.held = result;
            Scalar::HELD
        })
    }

    #[inline(always)]
    pub(super) fn release(&mut self, scalar: Scalar) -> Flow {
        match scalar.kind {
            Kind::Int => Ok(Value::Int(scalar.bits)),
            Kind::Float => Ok(Value::Float(scalar.float())),
            Kind::Bool => Ok(Value::Bool(scalar.bits != 0)),
            Kind::Held => std::mem::replace(&mut self.held, Ok(Value::Unit)),
        }
    }

    #[inline(never)]
    pub(super) fn binary(
        &mut self,
        frame: &mut [Value],
        op: BinaryOp,
        sides: &[Expr; 2],
        watch: Option<&Watch>,
    ) -> Scalar {
        let left = self.scalar(frame, &sides[0]);
        if left.kind == Kind::Held {
            return self.mixed_binary(frame, op, left, Err(&sides[1]), watch);
        }
        let right = self.scalar(frame, &sides[1]);
        // Of the operators on two numbers, only a division is ever noted.
        let is_watched = op == BinaryOp::Divide && watch.is_some_and(Watch::is_open);
        let quick = left.apply(op, right).filter(|quotient| {
            !is_watched || quotient.kind != Kind::Int || quotient.bits * right.bits == left.bits
        });
        quick.unwrap_or_else(|| self.mixed_binary(frame, op, left, Ok(right), watch))
    }

    /// `right` is an expression if it has not been evaluated yet.
    #[inline(never)]
    fn mixed_binary(
        &mut self,
        frame: &mut [Value],
        op: BinaryOp,
        left: Scalar,
        right: Result<Scalar, &Expr>,
        watch: Option<&Watch>,
    ) -> Scalar {
        let result = self.release(left).and_then(|left| {
            let right = match right {
                Ok(scalar) => self.release(scalar)?,
                Err(expr) => self.value(frame, expr)?,
            };
            watch.inspect(|watch| watch.observe(&[&left, &right]));
            if self.program.passes_nulls
                && op.is_arithmetic()
                && (left.is_unit() || right.is_unit())
            {
                return Ok(Value::Unit);
            }
            self.operate(op, left, right)
        });
        self.hold(result)
    }

    #[inline]
    pub(crate) fn operate(&mut self, op: BinaryOp, left: Value, right: Value) -> Flow {
        match (&left, &right) {
            (Value::Opaque(_), _) | (_, Value::Opaque(_)) => {
                self.call_rhai(0, op.symbol(), [&left, &right])
            }
            _ => op
                .apply(left, right)
                .ok_or_else(|| self.defer_at(&format!("`{}`", op.symbol()), &[])),
        }
    }
}
