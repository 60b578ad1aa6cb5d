//! Arithmetic on two series of numbers, place by place.

use std::borrow::Borrow;
use std::ops::Range;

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

    /// For each item, and the one in the same place of an array that is as long, or else one value.
    pub fn on_each(self, items: &Array, other: &Value) -> Result<Value> {
        match (items.as_floats(), other) {
            (Some(a), Value::Array(b)) if let Some(b) = b.as_floats() => {
                Ok(self.on_packed(a, b.iter().copied()))
            }
            (Some(a), _) if let Some(b) = other.as_number() => {
                Ok(self.on_packed(a, std::iter::repeat(b)))
            }
            (_, Value::Array(others)) if items.is_packed() || others.is_packed() => {
                self.on_mixed(items, others.items())
            }
            (_, Value::Array(others)) => self.on_values(items, others.iter()),
            _ if items.is_packed() => self.on_mixed(items, std::iter::repeat(other)),
            _ => self.on_values(items, std::iter::repeat(other)),
        }
    }

    fn on_packed(self, items: &[f64], others: impl Iterator<Item = f64>) -> Value {
        let fill = |results: &mut [f64]| {
            let places = results.iter_mut().zip(items).zip(others);
            // A loop for each operator has no branch, and so gets vector instructions.
            with_simd(
                #[inline(always)]
                || match self {
                    Self::Plus => places.for_each(|((result, a), b)| *result = a + b),
                    Self::Minus => places.for_each(|((result, a), b)| *result = a - b),
                    Self::Times => places.for_each(|((result, a), b)| *result = a * b),
                    Self::Over => places.for_each(|((result, a), b)| *result = a / b),
                },
            );
        };
        Array::of_floats(items.len(), fill).into()
    }

    fn on_mixed(
        self,
        items: &Array,
        others: impl Iterator<Item = impl Borrow<Value>>,
    ) -> Result<Value> {
        let mut results = Array::packing(items.len());
        for (a, b) in items.items().zip(others) {
            results.push(self.on(&a, b.borrow())?);
        }
        Ok(results.into())
    }

    fn on_values<'v>(
        self,
        items: &[Value],
        others: impl Iterator<Item = &'v Value>,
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
const GATHERED: usize = 512;

/// The exact sum of a term for each place, rounded once, if both arrays hold only floats. They are
/// equally long.
#[inline]
pub fn sum_of_terms(a: &Array, b: &Array, term: impl Fn(f64, f64) -> f64) -> Option<f64> {
    let mut sum = ExactSum::default();
    if let (Some(a), Some(b), true) = (a.as_values(), b.as_values(), a.len() < GATHERED / 8) {
        for pair in a.iter().zip(b) {
            let (&Value::Float(a), &Value::Float(b)) = pair else { return None };
            sum.add(term(a, b));
        }
        return (!a.is_empty()).then(|| sum.round());
    }
    let [mut left, mut right, mut terms] = [[0.0; GATHERED]; 3];
    for start in (0..a.len()).step_by(GATHERED) {
        let places = start..a.len().min(start + GATHERED);
        let (a, b) = (floats(a, places.clone(), &mut left)?, floats(b, places, &mut right)?);
        with_simd(|| terms.iter_mut().zip(a).zip(b).for_each(|((x, &a), &b)| *x = term(a, b)));
        sum.add_all(&terms[..a.len()]);
    }
    (!a.is_empty()).then(|| sum.round())
}

/// Some items side by side, if they are floats. Those that are not packed are copied to `buffer`.
#[inline]
fn floats<'f>(items: &'f Array, places: Range<usize>, buffer: &'f mut [f64]) -> Option<&'f [f64]> {
    let Some(values) = items.as_values() else { return Some(&items.as_floats()?[places]) };
    for (x, value) in buffer.iter_mut().zip(&values[places.clone()]) {
        let &Value::Float(float) = value else { return None };
        *x = float;
    }
    Some(&buffer[..places.len()])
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
