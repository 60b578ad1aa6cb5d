//! The folds whose result does not depend on the order: a sum of integers that cannot overflow, and
//! the least or the greatest number. They use vector instructions, and pay no heed to partitions.

use rhaisin_store::Scratch;
use rhaisin_summary::{Summary, extreme_float, extreme_int};
use rhaisin_value::{Column, Error, Result, Value, with_simd};
use serde::{Deserialize, Serialize};

use crate::Pipeline;
use crate::scheduler::{Schedule, Stream, drive};

/// What some rows come to.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum ExactFold {
    Nothing,
    /// No sum of some of its terms, in any order, is further from 0 than `bound`.
    Sum {
        sum: i64,
        bound: i64,
    },
    Int(i64),
    Float(f64),
}

impl ExactFold {
    /// Bails out for any other values.
    pub fn of_pipeline(scratch: &Scratch, pipeline: &Pipeline, summary: Summary) -> Result<Self> {
        let add = |total: &mut Self, more: Option<Self>| {
            *total = total.and(more, summary)?;
            Ok(())
        };
        let work = |(): &mut (), mut stream: Stream| {
            let mut total = Self::Nothing;
            stream.each(|batch| add(&mut total, Self::of(&batch.values, summary))).map(|()| total)
        };
        let mut total = Self::Nothing;
        drive(scratch, pipeline, Schedule::ANY, || (), work, |more| add(&mut total, Some(more)))?;
        Ok(total)
    }

    pub fn finish(self) -> Value {
        match self {
            Self::Sum { sum: n, .. } | Self::Int(n) => n.into(),
            Self::Float(x) => x.into(),
            Self::Nothing => Value::Unit,
        }
    }

    pub(super) fn of(values: &Column, summary: Summary) -> Option<Self> {
        let (values, is_max) = (values.without_decimals(), summary == Summary::Max);
        match (summary, values.as_ints(), values.as_floats()) {
            (Summary::Sum, Some(ints), _) => {
                let add = |(sum, bits): (i64, i64), n: &i64| {
                    (sum.wrapping_add(*n), bits | (n ^ (n >> 63)))
                };
                let (sum, bits) = with_simd(|| ints.iter().fold((0, 0), add));
                Some(Self::Sum { sum, bound: bits.checked_add(1)?.checked_mul(ints.len() as i64)? })
            }
            (Summary::Min | Summary::Max, Some(ints), _) => {
                extreme_int(ints, is_max).map(Self::Int)
            }
            (Summary::Min | Summary::Max, _, Some(floats)) => {
                // The two zeros are equal and still differ, so their order would matter.
                let has_negative_zero =
                    || floats.iter().any(|x| x.to_bits() == (-0.0_f64).to_bits());
                let best = extreme_float(floats, is_max)
                    .filter(|&best| best != 0.0 || !has_negative_zero())?;
                Some(Self::Float(best + 0.0))
            }
            _ => None,
        }
    }

    /// Bails out if the rows that follow have no exact fold, or both together have none.
    pub fn and(self, more: Option<Self>, summary: Summary) -> Result<Self> {
        more.and_then(|more| self.with(more, summary)).ok_or_else(Error::bailout)
    }

    fn with(self, other: Self, summary: Summary) -> Option<Self> {
        let is_max = summary == Summary::Max;
        Some(match (self, other) {
            (Self::Nothing, only) | (only, Self::Nothing) => only,
            (Self::Sum { sum, bound }, Self::Sum { sum: more, bound: other }) => {
                Self::Sum { bound: bound.checked_add(other)?, sum: sum + more }
            }
            (Self::Int(a), Self::Int(b)) => Self::Int(if is_max { a.max(b) } else { a.min(b) }),
            (Self::Float(a), Self::Float(b)) => {
                Self::Float(if is_max { a.max(b) } else { a.min(b) })
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_whose_order_could_show_are_left_to_the_closure() {
        let takes = |summary, column| ExactFold::of(&column, summary).is_some();
        assert!(takes(Summary::Sum, Column::from_ints(vec![1 << 60, -5])));
        assert!(!takes(Summary::Sum, Column::from_ints(vec![i64::MAX, 1, -1])));
        assert!(!takes(Summary::Sum, Column::from_floats(vec![1.0])));
        assert!(takes(Summary::Min, Column::from_floats(vec![0.0, 1.0])));
        assert!(takes(Summary::Max, Column::from_floats(vec![-0.0, 1.0])));
        assert!(!takes(Summary::Min, Column::from_floats(vec![0.0, -0.0])));
        assert!(!takes(Summary::Max, Column::from_floats(vec![1.0, f64::NAN])));
    }
}
