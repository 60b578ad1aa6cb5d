//! The summaries of one series of values.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::ops::Range;

use arrow_buffer::{NullBuffer, ScalarBuffer};
use rhaisin_value::{Abbreviated, Array, Column, Data, Error, Result, Scalar, Value, counted};
use serde::{Deserialize, Serialize};

use crate::exact::ExactSum;
use crate::quantile::quantile;
use crate::series::refuse;
use crate::sum::Total;
use crate::{Aggregate, extreme, sum_of_terms};

/// Each passes over `()`, and those of numbers take booleans as 0 and 1. NaN is a number: it spoils
/// any arithmetic that it enters, and in an order it is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Summary {
    /// Exact for integers. With any float, it is the exact sum rounded once.
    Sum,
    Mean,
    Median,
    /// With a share from 0 to 1.
    Quantile(f64),
    /// Of equal values, the first.
    Min,
    Max,
    /// Of a sample.
    Variance,
    Std,
    /// Of the values that are not false.
    Count,
    CountDistinct,
    /// Of equally common values, the first.
    Mode,
    /// This and the next two are of pairs, and pass over any that has a `()`.
    Covariance,
    Correlation,
    Line,
}

const NAMES: [(&str, Summary); 13] = [
    ("sum", Summary::Sum),
    ("mean", Summary::Mean),
    ("median", Summary::Median),
    ("min", Summary::Min),
    ("max", Summary::Max),
    ("variance", Summary::Variance),
    ("std", Summary::Std),
    ("count", Summary::Count),
    ("count_distinct", Summary::CountDistinct),
    ("mode", Summary::Mode),
    ("cov", Summary::Covariance),
    ("corr", Summary::Correlation),
    ("fit_line", Summary::Line),
];

impl Summary {
    /// The summary that scripts call by this name, if it needs no argument of its own.
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(known, _)| *known == name).map(|&(_, summary)| summary)
    }

    pub fn exists(name: &str) -> bool {
        name == "quantile" || Self::named(name).is_some()
    }

    /// The summary that a call means, and those of its arguments that tell what to summarise.
    pub fn called<'v>(name: &str, given: &'v [Value]) -> Result<(Self, &'v [Value])> {
        match (Self::named(name), given) {
            (Some(summary), _) => Ok((summary, given)),
            (None, [share, rest @ ..]) if name == "quantile" => match share.as_number() {
                Some(share @ 0.0..=1.0) => Ok((Self::Quantile(share), rest)),
                _ => Err(Error::new(format!(
                    "a quantile is from 0 to 1, but this is {}",
                    Abbreviated(share, 60)
                ))
                .with_help("the share comes first, as in `rows.quantile(0.9, \"price\")`")),
            },
            _ => Err(Error::new(format!("there is no summary {name:?}"))),
        }
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(_, known)| *known == self).map_or("quantile", |(name, _)| name)
    }

    /// How many columns it is of.
    pub fn columns(self) -> usize {
        if matches!(self, Self::Covariance | Self::Correlation | Self::Line) { 2 } else { 1 }
    }

    pub fn of(self, values: impl Iterator<Item = impl Borrow<Value>>) -> Result<Value> {
        let mut values = values.filter(|value| !value.borrow().is_unit()).peekable();
        match self {
            Self::Sum | Self::Mean
                if let Some(Value::Array(first)) = values.peek().map(Borrow::borrow) =>
            {
                let mut totals = Vec::from_iter(first.iter().map(|_| Total::default()));
                for value in values {
                    match value.borrow() {
                        Value::Array(items) if items.len() == totals.len() => {
                            let mut present = totals
                                .iter_mut()
                                .zip(items.iter())
                                .filter(|(_, item)| !item.is_unit());
                            present.try_for_each(|(total, item)| total.add(item))?;
                        }
                        other => {
                            let expected =
                                format!("an array of {}", counted(totals.len(), "number"));
                            return Err(refuse("each item", &expected, other));
                        }
                    }
                }
                totals.into_iter().map(|total| total.finish(self)).collect()
            }
            Self::Sum | Self::Mean => {
                let mut total = Total::default();
                values.try_for_each(|value| total.add(value.borrow()))?;
                total.finish(self)
            }
            Self::Min | Self::Max => {
                let wins = |a: &Value, b: &Value| extreme::wins(self.order(), a, b);
                let best = values.reduce(|a, b| if wins(b.borrow(), a.borrow()) { b } else { a });
                Ok(best.map(|best| best.borrow().clone()).into())
            }
            Self::Count => Ok(values
                .filter(|value| !matches!(value.borrow(), Value::Bool(false)))
                .count()
                .into()),
            _ => self.of_column(&values.map(|value| value.borrow().clone()).collect()),
        }
    }

    pub fn of_column(self, values: &Column) -> Result<Value> {
        Ok(Aggregate::Summary(self).by_group(values, &vec![0; values.len()], 1)?.get(0))
    }

    /// As [`Self::of`], for some rows of a column. Numbers are read where they lie.
    pub fn of_rows(self, column: &Column, rows: Range<usize>) -> Result<Value> {
        match (column.as_ints(), column.as_floats()) {
            (Some(ints), _) => self.of_ints(&ints[rows]),
            (_, Some(floats)) => self.of_floats(&floats[rows]),
            _ => self.of(rows.map(|row| column.get(row))),
        }
    }

    /// As [`Self::of_rows`], for an array.
    pub fn of_array(self, items: &Array) -> Result<Value> {
        match (items.as_values(), items.as_ints(), items.as_floats()) {
            (_, Some(ints), _) => self.of_ints(ints),
            (.., Some(floats)) => self.of_floats(floats),
            (None, ..) => self.of(items.items()),
            _ if self == Self::Sum
                && let Some(sum) = sum_of_terms(items, items, |x, _| x) =>
            {
                Ok(sum.into())
            }
            (Some(values), ..) => self.of(values.iter()),
        }
    }

    fn of_ints(self, all: &[i64]) -> Result<Value> {
        match self {
            Self::Sum | Self::Mean => {
                let (ints, int_count) = (crate::sum::sum_ints(all), all.len() as i64);
                Total { ints, int_count, ..Total::default() }.finish(self)
            }
            Self::Min | Self::Max => Ok(extreme::extreme_int(all, self == Self::Max).into()),
            _ => self.of(all.iter().map(|&n| Value::Int(n))),
        }
    }

    fn of_floats(self, all: &[f64]) -> Result<Value> {
        match self {
            Self::Sum | Self::Mean => {
                let mut floats = ExactSum::default();
                floats.add_all(all);
                Total { floats, float_count: all.len() as i64, ..Total::default() }.finish(self)
            }
            Self::Median => Ok(quantile(&mut all.to_vec(), 0.5).into()),
            // The two zeros are equal, and then the first counts.
            Self::Min | Self::Max
                if let Some(best) = extreme::extreme_float(all, self == Self::Max)
                    && best != 0.0 =>
            {
                Ok(best.into())
            }
            _ => self.of(all.iter().map(|&x| Value::Float(x))),
        }
    }

    /// For `Min` and `Max`, how a value compares with one that it beats.
    pub(crate) fn order(self) -> Ordering {
        if self == Self::Min { Ordering::Less } else { Ordering::Greater }
    }
}

#[inline]
pub(crate) fn number(value: &Value) -> Result<f64> {
    match *value {
        Value::Bool(b) => Ok(b.into()),
        _ => value.as_number().ok_or_else(|| not_a_number(value)),
    }
}

/// The same column, with decimals as floats and booleans as integers.
pub(crate) fn plain_numbers(values: &Column) -> Column {
    let Data::Bools(bools) = values.data() else { return values.without_decimals() };
    Scalar::column(bools.values().iter().map(i64::from).collect(), values.validity().cloned())
}

/// A float for each row, which means nothing where the row is `()`.
#[derive(Clone)]
pub(crate) struct Numbers {
    pub(crate) slots: ScalarBuffer<f64>,
    pub(crate) present: Option<NullBuffer>,
}

pub(crate) fn numbers(values: &Column) -> Result<Numbers> {
    let of = |value: Value| if value.is_unit() { Ok(0.0) } else { number(&value) };
    let slots = match plain_numbers(values).data() {
        Data::Floats(floats) => floats.values().clone(),
        Data::Ints(ints) => ints.values().iter().map(|&n| n as f64).collect(),
        _ => values.iter().map(of).collect::<Result<Vec<_>>>()?.into(),
    };
    Ok(Numbers { slots, present: values.presence() })
}

#[cold]
pub(crate) fn not_a_number(value: &Value) -> Error {
    let error = Error::new(format!("expected a number, but found {}", Abbreviated(value, 60)));
    match value {
        Value::Record(_) => error.with_help("name the field, as in `rows.sum(\"price\")`"),
        _ => error,
    }
}
