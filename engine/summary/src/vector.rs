//! Arithmetic on two series of numbers, place by place.

use arrow_buffer::NullBuffer;
use rhaisin_value::{Array, Column, Data, Error, Result, Scalar, Value, with_simd};

use crate::exact::ExactSum;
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

    /// For each of some items and the one in the same place of the others.
    pub fn on_each<'v>(
        self,
        items: &[Value],
        others: impl IntoIterator<Item = &'v Value>,
    ) -> Result<Value> {
        let mut results = Array::from_elem(Value::Float(0.0), items.len());
        for ((result, a), b) in results.make_mut().iter_mut().zip(items).zip(others) {
            match (result, a, b) {
                (Value::Float(x), Value::Float(a), Value::Float(b)) => *x = self.on_floats(*a, *b),
                (result, ..) => *result = self.on(a, b)?,
            }
        }
        Ok(results.into())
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

/// How many floats are gathered at once for vector instructions.
const GATHERED: usize = 256;

/// The exact sum of a term for each place, rounded once, if both arrays hold only floats. They are
/// equally long.
#[inline]
pub fn sum_of_terms(a: &[Value], b: &[Value], term: impl Fn(f64, f64) -> f64) -> Option<f64> {
    let (mut sum, is_short) = (ExactSum::default(), a.len() < GATHERED / 4);
    let floats = |pair| match pair {
        (&Value::Float(a), &Value::Float(b)) => Some((a, b)),
        _ => None,
    };
    if is_short {
        for pair in a.iter().zip(b) {
            sum.add(floats(pair).map(|(a, b)| term(a, b))?);
        }
        return (!a.is_empty()).then(|| sum.round());
    }
    let (mut left, mut right) = ([0.0; GATHERED], [0.0; GATHERED]);
    for (a, b) in a.chunks(GATHERED).zip(b.chunks(GATHERED)) {
        for ((x, y), pair) in left.iter_mut().zip(&mut right).zip(a.iter().zip(b)) {
            (*x, *y) = floats(pair)?;
        }
        with_simd(|| left.iter_mut().zip(&right).for_each(|(x, &y)| *x = term(*x, y)));
        sum.add_all(&left[..a.len()]);
    }
    Some(sum.round())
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
