//! The summaries of one series of values.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::ops::Range;

use rhaisin_value::{Abbreviated, Column, Error, Result, Value};

use crate::exact::ExactSum;
use crate::sum::Total;
use crate::variance::Moments;
use crate::{extreme, median};

/// Each passes over `()`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Summary {
    /// Exact for integers. With any float, it is the exact sum rounded once.
    Sum,
    Mean,
    Median,
    /// Of equal values, the first.
    Min,
    Max,
    /// Of a sample.
    Variance,
}

impl Summary {
    /// The summary that scripts call by this name.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "sum" => Self::Sum,
            "mean" => Self::Mean,
            "median" => Self::Median,
            "min" => Self::Min,
            "max" => Self::Max,
            _ => return None,
        })
    }

    pub fn of(self, values: impl Iterator<Item = impl Borrow<Value>>) -> Result<Value> {
        let mut values = values.filter(|value| !value.borrow().is_unit());
        match self {
            Self::Sum | Self::Mean => {
                let mut total = Total::default();
                values.try_for_each(|value| total.add(value.borrow()))?;
                total.finish(self)
            }
            Self::Median => {
                let numbers = values.map(|value| number(value.borrow()));
                Ok(median::middle(&mut numbers.collect::<Result<Vec<_>>>()?).into())
            }
            Self::Min | Self::Max => {
                let wins = |a: &Value, b: &Value| extreme::wins(self.order(), a, b);
                let best = values.reduce(|a, b| if wins(b.borrow(), a.borrow()) { b } else { a });
                Ok(best.map(|best| best.borrow().clone()).into())
            }
            Self::Variance => {
                let mut moments = Moments::default();
                values.try_for_each(|value| number(value.borrow()).map(|x| moments.add(x)))?;
                Ok(moments.variance().into())
            }
        }
    }

    /// As [`Self::of`], for some rows of a column. Numbers are read where they lie.
    pub fn of_rows(self, column: &Column, rows: Range<usize>) -> Result<Value> {
        let count = rows.len() as i64;
        match (self, column.as_ints(), column.as_floats()) {
            (Self::Sum | Self::Mean, Some(ints), _) => {
                let ints = crate::sum::sum_ints(&ints[rows]);
                Total { ints, int_count: count, ..Total::default() }.finish(self)
            }
            (Self::Sum | Self::Mean, _, Some(all)) => {
                let mut floats = ExactSum::default();
                floats.add_all(&all[rows]);
                Total { floats, float_count: count, ..Total::default() }.finish(self)
            }
            (Self::Median, _, Some(floats)) => {
                Ok(median::middle(&mut floats[rows].to_vec()).into())
            }
            (Self::Min | Self::Max, Some(ints), _) => {
                Ok(extreme::extreme_int(&ints[rows], self == Self::Max).into())
            }
            (Self::Min | Self::Max, _, Some(floats)) => {
                self.of(floats[rows].iter().map(|&x| Value::Float(x)))
            }
            _ => self.of(rows.map(|row| column.get(row))),
        }
    }

    /// For `Min` and `Max`, how a value compares with one that it beats.
    pub(crate) fn order(self) -> Ordering {
        if self == Self::Min { Ordering::Less } else { Ordering::Greater }
    }
}

#[inline]
pub(crate) fn number(value: &Value) -> Result<f64> {
    value.as_number().ok_or_else(|| not_a_number(value))
}

#[cold]
pub(crate) fn not_a_number(value: &Value) -> Error {
    let error = Error::new(format!("expected a number, but found {}", Abbreviated(value, 60)));
    match value {
        Value::Record(_) => error.with_help("name the field, as in `rows.sum(\"price\")`"),
        _ => error,
    }
}
