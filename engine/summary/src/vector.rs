//! Arithmetic on two series of numbers, place by place.

use arrow_buffer::NullBuffer;
use rhaisin_value::{Column, Data, Error, Result, Scalar, Value};

use crate::summary::{number, numbers, plain_numbers};

/// Integers give integers, but for a quotient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    Plus,
    Minus,
    Times,
    Over,
}

impl Arithmetic {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "plus" => Self::Plus,
            "minus" => Self::Minus,
            "times" => Self::Times,
            "divided_by" => Self::Over,
            _ => return None,
        })
    }

    /// `()` on either side gives `()`.
    pub fn on(self, a: &Value, b: &Value) -> Result<Value> {
        let int = |value: &Value| match *value {
            Value::Int(n) => Some(n),
            Value::Bool(b) => Some(b.into()),
            _ => None,
        };
        match (int(a), int(b)) {
            _ if a.is_unit() || b.is_unit() => {
                [a, b]
                    .into_iter()
                    .filter(|side| !side.is_unit())
                    .try_for_each(|side| number(side).map(drop))?;
                Ok(Value::Unit)
            }
            (Some(a), Some(b)) if self != Self::Over => {
                self.on_ints(a, b).map(Value::Int).ok_or_else(overflow)
            }
            _ => Ok(self.on_floats(number(a)?, number(b)?).into()),
        }
    }

    #[inline(always)]
    fn on_ints(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Plus => a.checked_add(b),
            Self::Minus => a.checked_sub(b),
            _ => a.checked_mul(b),
        }
    }

    #[inline(always)]
    fn on_floats(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Plus => a + b,
            Self::Minus => a - b,
            Self::Times => a * b,
            Self::Over => a / b,
        }
    }
}

fn overflow() -> Error {
    Error::new("the result is too large for an integer")
}

/// Both columns are equally long.
pub fn arithmetic(operator: Arithmetic, left: &Column, right: &Column) -> Result<Column> {
    let (left, right) = (plain_numbers(left), plain_numbers(right));
    let present = NullBuffer::union(left.validity(), right.validity());
    match (left.data(), right.data()) {
        (Data::Ints(a), Data::Ints(b)) if operator != Arithmetic::Over => {
            let (pairs, mut has_overflowed) =
                (a.values().iter().zip(b.values()).enumerate(), false);
            let results = pairs.map(|(row, (&a, &b))| {
                operator.on_ints(a, b).unwrap_or_else(|| {
                    has_overflowed |= present.as_ref().is_none_or(|present| present.is_valid(row));
                    0
                })
            });
            let results = results.collect();
            if has_overflowed { Err(overflow()) } else { Ok(Scalar::column(results, present)) }
        }
        (Data::Ints(_) | Data::Floats(_), Data::Ints(_) | Data::Floats(_)) => {
            let (a, b) = (numbers(&left)?.slots, numbers(&right)?.slots);
            let results = a.iter().zip(&b).map(|(&a, &b)| operator.on_floats(a, b));
            Ok(Scalar::column(results.collect(), present))
        }
        _ => left.iter().zip(right.iter()).map(|(a, b)| operator.on(&a, &b)).collect(),
    }
}
