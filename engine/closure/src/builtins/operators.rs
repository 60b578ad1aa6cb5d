//! Rhai's unary and binary operators.

use std::borrow::Borrow;
use std::cmp::Ordering;

use rhaisin_summary::Arithmetic;
use rhaisin_value::{Array, Record, Text, Value};

use super::strings::without;
use super::{append_text, maps};
use crate::opaque::{Range, opaque};

#[derive(Clone, Copy)]
pub(crate) enum UnaryOp {
    Not,
    Negate,
    Plus,
}

impl UnaryOp {
    pub(crate) fn from_symbol(symbol: &str) -> Option<Self> {
        Some(match symbol {
            "!" => Self::Not,
            "-" => Self::Negate,
            "+" => Self::Plus,
            _ => return None,
        })
    }

    pub(crate) fn apply(self, operand: &Value) -> Option<Value> {
        Some(match (self, operand) {
            (Self::Not, Value::Bool(b)) => (!b).into(),
            (Self::Negate, Value::Int(n)) => n.checked_neg()?.into(),
            (Self::Negate, Value::Float(x)) => (-x).into(),
            (Self::Plus, Value::Int(_) | Value::Float(_)) => operand.clone(),
            _ => return None,
        })
    }
}

macro_rules! binary_ops {
    ($($name:ident $symbol:literal)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub(crate) enum BinaryOp { $($name),* }

        impl BinaryOp {
            pub(crate) fn from_symbol(symbol: &str) -> Option<Self> {
                match symbol { $($symbol => Some(Self::$name),)* _ => None }
            }

            pub(crate) fn symbol(self) -> &'static str {
                match self { $(Self::$name => $symbol),* }
            }
        }
    };
}

binary_ops! {
    Add "+" Subtract "-" Multiply "*" Divide "/" Remainder "%" Power "**"
    ShiftLeft "<<" ShiftRight ">>" And "&" Or "|" Xor "^" Range ".." RangeInclusive "..="
    Equal "==" NotEqual "!=" Less "<" LessOrEqual "<=" Greater ">" GreaterOrEqual ">="
}

impl BinaryOp {
    #[inline(always)]
    pub(crate) fn on_ints(self, a: i64, b: i64) -> Option<Value> {
        Some(match self {
            Self::Add => a.checked_add(b)?.into(),
            Self::Subtract => a.checked_sub(b)?.into(),
            Self::Multiply => a.checked_mul(b)?.into(),
            Self::Divide => a.checked_div(b)?.into(),
            Self::Remainder => a.checked_rem(b)?.into(),
            Self::And => (a & b).into(),
            Self::Or => (a | b).into(),
            Self::Xor => (a ^ b).into(),
            Self::Equal => (a == b).into(),
            Self::NotEqual => (a != b).into(),
            Self::Less => (a < b).into(),
            Self::LessOrEqual => (a <= b).into(),
            Self::Greater => (a > b).into(),
            Self::GreaterOrEqual => (a >= b).into(),
            _ => return self.on_ints_rarely(a, b),
        })
    }

    #[inline(never)]
    fn on_ints_rarely(self, a: i64, b: i64) -> Option<Value> {
        let bits = || u32::try_from(b).ok();
        Some(match self {
            Self::Power => a.checked_pow(bits()?)?.into(),
            Self::ShiftLeft => a.checked_shl(bits()?)?.into(),
            Self::ShiftRight => a.checked_shr(bits()?)?.into(),
            Self::Range => opaque(Range { start: a, end: b, inclusive: false }),
            Self::RangeInclusive => opaque(Range { start: a, end: b, inclusive: true }),
            _ => return None,
        })
    }

    #[inline(always)]
    pub(crate) fn on_floats(self, a: f64, b: f64) -> Option<Value> {
        // Floats are equal to within a relative epsilon, so that `0.1 + 0.2 == 0.3`. A finite scale
        // keeps an infinity apart from every number.
        let scale = || a.abs().max(b.abs()).min(f64::MAX);
        let excess = |a: f64, b: f64| (a - b) / f64::EPSILON;
        let is_equal = || a == b || excess(a, b).abs() <= scale();
        Some(match self {
            Self::Add => (a + b).into(),
            Self::Subtract => (a - b).into(),
            Self::Multiply => (a * b).into(),
            Self::Divide => (a / b).into(),
            Self::Remainder => (a % b).into(),
            Self::Power => a.powf(b).into(),
            Self::Equal => is_equal().into(),
            Self::NotEqual => (!is_equal()).into(),
            Self::Less => (excess(b, a) > scale()).into(),
            Self::LessOrEqual => (a == b || excess(a, b) <= scale()).into(),
            Self::Greater => (excess(a, b) > scale()).into(),
            Self::GreaterOrEqual => (a == b || excess(b, a) <= scale()).into(),
            _ => return None,
        })
    }

    pub(crate) fn apply(self, left: Value, right: Value) -> Option<Value> {
        match (self, &left, &right) {
            (_, Value::Int(a), Value::Int(b)) => self.on_ints(*a, *b),
            (_, Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_)) => {
                self.on_floats(left.as_number()?, right.as_number()?)
            }
            (Self::Add, ..) => add(left, right),
            (Self::Subtract, Value::Str(text), _) => without(text, &right).map(Value::Str),
            (Self::Multiply, Value::Array(items), factor)
            | (Self::Multiply, factor, Value::Array(items)) => {
                scale(Arithmetic::Times, items, factor)
            }
            (Self::Divide, Value::Array(items), divisor) => scale(Arithmetic::Over, items, divisor),
            (Self::And, Value::Bool(a), Value::Bool(b)) => Some((a & b).into()),
            (Self::Or, Value::Bool(a), Value::Bool(b)) => Some((a | b).into()),
            (Self::Xor, Value::Bool(a), Value::Bool(b)) => Some((a ^ b).into()),
            (Self::Range, Value::Int(a), Value::Unit) => self.on_ints(*a, i64::MAX),
            (Self::Range, Value::Unit, Value::Int(b)) => self.on_ints(0, *b),
            _ => self.compare(&left, &right).map(Value::Bool),
        }
    }

    /// Whether it is neither a comparison nor a range.
    pub(crate) fn is_arithmetic(self) -> bool {
        self.mirrored().is_none() && !matches!(self, Self::Range | Self::RangeInclusive)
    }

    /// Whether it is one of the four that the processor has for floats.
    pub(crate) fn keeps_floats(self) -> bool {
        matches!(self, Self::Add | Self::Subtract | Self::Multiply | Self::Divide)
    }

    /// For a comparison, the one that holds with the sides swapped.
    pub(crate) fn mirrored(self) -> Option<Self> {
        Some(match self {
            Self::Equal | Self::NotEqual => self,
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            _ => return None,
        })
    }

    /// For two values that are not both numbers.
    #[inline]
    pub(crate) fn compare(self, left: &Value, right: &Value) -> Option<bool> {
        let holds = match self {
            Self::Equal => return equals(left, right),
            Self::NotEqual => return equals(left, right).map(|equal| !equal),
            Self::Less => Ordering::is_lt,
            Self::LessOrEqual => Ordering::is_le,
            Self::Greater => Ordering::is_gt,
            Self::GreaterOrEqual => Ordering::is_ge,
            _ => return None,
        };
        Some(order(left, right)?.is_some_and(holds))
    }

    /// `target op= value`.
    pub(crate) fn assign(self, target: &mut Value, value: Value) -> Option<()> {
        match (self, &mut *target, value) {
            (Self::Add, Value::Array(items), Value::Array(more)) => items.append(&more),
            (Self::Add, Value::Array(items), item) => items.push(item),
            (Self::Add, Value::Str(text), more) => append_text(text, &more)?,
            (Self::Subtract, Value::Str(text), part) => *text = without(text, &part)?,
            (Self::Add, Value::Record(record), Value::Record(more)) => maps::mix_in(record, &more),
            (_, Value::Char(_) | Value::Str(_) | Value::Blob(_) | Value::Opaque(_), _)
            | (_, Value::Record(_), _) => return None,
            (_, old, value) => *old = self.apply(old.copy(), value)?,
        }
        Some(())
    }
}

fn scale(operator: Arithmetic, items: &Array, number: &Value) -> Option<Value> {
    number.as_number().and_then(|_| operator.on_each(items, number).ok())
}

fn add(left: Value, right: Value) -> Option<Value> {
    Some(match (left, right) {
        (Value::Str(mut text), right) => {
            append_text(&mut text, &right)?;
            text.into()
        }
        (left, right @ Value::Str(_)) | (left @ Value::Char(_), right @ Value::Char(_)) => {
            let mut text = Text::new();
            append_text(&mut text, &left)?;
            append_text(&mut text, &right)?;
            text.into()
        }
        (Value::Array(mut items), Value::Array(more)) => {
            items.append(&more);
            items.into()
        }
        (Value::Record(mut record), Value::Record(more)) => {
            maps::mix_in(&mut record, &more);
            record.into()
        }
        _ => return None,
    })
}

/// Arrays that share their items may take for ever to compare, and this cannot be interrupted.
const MAX_COMPARED_PARTS: usize = 1 << 24;

pub(super) fn equals(left: &Value, right: &Value) -> Option<bool> {
    equals_within(left, right, &mut { MAX_COMPARED_PARTS })
}

fn equals_within(left: &Value, right: &Value, steps: &mut usize) -> Option<bool> {
    Some(match (left, right) {
        (Value::Str(a), Value::Str(b)) => a == b,
        (Value::Char(a), Value::Char(b)) => a == b,
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_)) => {
            let equal = BinaryOp::Equal.on_floats(left.as_number()?, right.as_number()?);
            matches!(equal, Some(Value::Bool(true)))
        }
        (Value::Unit, Value::Unit) => true,
        (Value::Blob(a), Value::Blob(b)) => a == b,
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && all_equal(a.items().zip(b.items()), steps)?
        }
        (Value::Record(a), Value::Record(b)) => a.len() == b.len() && records_equal(a, b, steps)?,
        _ => order(left, right)?.is_some_and(Ordering::is_eq),
    })
}

fn records_equal(a: &Record, b: &Record, steps: &mut usize) -> Option<bool> {
    // Rhai compares in name order, and fails at a function even if a later field differs.
    if a.values().iter().any(|value| matches!(value, Value::Opaque(_))) {
        return None;
    }
    let pairs = a.iter().map(|(name, value)| Some((value, b.get(name)?)));
    pairs.collect::<Option<Vec<_>>>().map_or(Some(false), |pairs| all_equal(pairs, steps))
}

fn all_equal<V: Borrow<Value>>(
    pairs: impl IntoIterator<Item = (V, V)>,
    steps: &mut usize,
) -> Option<bool> {
    for (a, b) in pairs {
        *steps = steps.checked_sub(1)?;
        if !equals_within(a.borrow(), b.borrow(), steps)? {
            return Some(false);
        }
    }
    Some(true)
}

/// `Some(None)` where every comparison is false, as between different types.
fn order(left: &Value, right: &Value) -> Option<Option<Ordering>> {
    match (left, right) {
        (Value::Bool(a), Value::Bool(b)) => Some(Some(a.cmp(b))),
        (Value::Str(_) | Value::Char(_), Value::Str(_) | Value::Char(_)) => {
            Some(Some(rhaisin_value::compare_keys(left, right)))
        }
        (Value::Array(_), Value::Array(_))
        | (Value::Record(_), Value::Record(_))
        | (Value::Blob(_) | Value::Opaque(_), _)
        | (_, Value::Opaque(_)) => None,
        _ => Some(None),
    }
}
