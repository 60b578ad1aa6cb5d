//! Making one value of many messages, or of many contributions to an aggregator.

use std::cmp::Ordering;

use rhaisin_closure::{Closure, Runner, Step};
use rhaisin_value::{Abbreviated, Column, Error, Groups, Result, Scalar, Value, compare_keys};

pub enum Combiner<'a> {
    Named(Operation),
    Closure(Box<Closure<'a>>),
}

#[derive(Clone, Copy)]
pub enum Operation {
    Sum,
    Min,
    Max,
    And,
    Or,
    Overwrite,
}

impl Operation {
    const NAMES: [&str; 6] = ["sum", "min", "max", "and", "or", "overwrite"];

    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::Sum, Self::Min, Self::Max, Self::And, Self::Or, Self::Overwrite];
        all.into_iter().find(|&operation| Self::NAMES[operation as usize] == name)
    }

    #[inline]
    fn apply(self, total: &mut Value, item: &Value) -> Option<()> {
        match (self, &mut *total, item) {
            (Self::Sum, Value::Float(a), b) => *a += b.as_number()?,
            (Self::Sum, Value::Int(a), Value::Int(b)) => *a = a.checked_add(*b)?,
            (Self::Sum, &mut Value::Int(a), Value::Float(b)) => *total = Value::Float(a as f64 + b),
            (Self::And, Value::Bool(a), Value::Bool(b)) => *a &= b,
            (Self::Or, Value::Bool(a), Value::Bool(b)) => *a |= b,
            (Self::Sum | Self::And | Self::Or, ..) => return None,
            (Self::Min, a, b) if compare_keys(a, b).is_le() => {}
            (Self::Max, a, b) if compare_keys(a, b).is_ge() => {}
            (Self::Min | Self::Max | Self::Overwrite, a, b) => *a = b.clone(),
        }
        Some(())
    }

    fn totals(self, values: &Column, groups: &Groups) -> Vec<Option<Value>> {
        fn each<T: Scalar>(
            values: &[T],
            groups: &Groups,
            add: impl Fn(T, T) -> Option<T>,
        ) -> Vec<Option<Value>> {
            let total = |group| {
                let mut members = groups.members(group).iter().map(|&row| values[row as usize]);
                let first = members.next()?;
                members.try_fold(first, &add).map(T::into)
            };
            (0..groups.len()).map(total).collect()
        }
        let first_unless =
            |wanted| move |a: f64, b: f64| Some(if a.partial_cmp(&b)? == wanted { b } else { a });
        match (self, values.as_ints(), values.as_floats()) {
            (Self::Sum, Some(ints), _) => each(ints, groups, i64::checked_add),
            (Self::Min, Some(ints), _) => each(ints, groups, |a, b| Some(a.min(b))),
            (Self::Max, Some(ints), _) => each(ints, groups, |a, b| Some(a.max(b))),
            (Self::Sum, _, Some(floats)) => each(floats, groups, |a, b| Some(a + b)),
            (Self::Min, _, Some(floats)) => each(floats, groups, first_unless(Ordering::Greater)),
            (Self::Max, _, Some(floats)) => each(floats, groups, first_unless(Ordering::Less)),
            _ => Vec::new(),
        }
    }

    #[cold]
    fn refuse(self, total: &Value, item: &Value) -> Error {
        let (a, b) = (Abbreviated(total, 60), Abbreviated(item, 60));
        Error::new(format!("{:?} cannot combine {a} and {b}", Self::NAMES[self as usize]))
    }
}

impl Combiner<'_> {
    /// What an aggregator holds before anything is added to it.
    pub fn neutral(&self) -> Value {
        match self {
            Self::Named(Operation::Sum) => Value::Int(0),
            Self::Named(Operation::And) => true.into(),
            Self::Named(Operation::Or) => false.into(),
            _ => Value::Unit,
        }
    }

    pub(super) fn folder(&self) -> Folder<'_> {
        match self {
            Self::Named(operation) => Folder::Named(*operation),
            Self::Closure(closure) => Folder::Closure(closure.runner().into()),
        }
    }
}

/// One thread's means to run a combiner.
pub(super) enum Folder<'a> {
    Named(Operation),
    Closure(Box<Runner<'a>>),
}

impl Folder<'_> {
    /// The totals of those groups that can be folded quickly. The others are left for [`Self::of`].
    pub(super) fn totals(&mut self, values: &Column, groups: &Groups) -> Vec<Option<Value>> {
        let runner = match self {
            Self::Named(operation) => return operation.totals(values, groups),
            Self::Closure(runner) => runner,
        };
        let (mut totals, mut wanted) = (Vec::with_capacity(groups.len()), 0..groups.len());
        while let Some(step) = runner.totals(values, groups, &mut wanted) {
            match step {
                Step::Done(done) => totals.extend(done.iter().map(Some)),
                Step::Left(left) => totals.resize(left.end, None),
            }
        }
        totals
    }

    /// Passes over `()`.
    pub(super) fn of_given<'v>(
        &mut self,
        values: impl Iterator<Item = &'v Value>,
    ) -> Result<Value> {
        self.of(&values.filter(|value| !value.is_unit()).collect::<Vec<_>>())
    }

    /// Folds the values from the left.
    #[inline]
    pub(super) fn of(&mut self, values: &[&Value]) -> Result<Value> {
        let Some((&first, values)) = values.split_first() else { return Ok(Value::Unit) };
        match self {
            Self::Named(operation) => {
                let mut total = first.clone();
                for value in values {
                    operation
                        .apply(&mut total, value)
                        .ok_or_else(|| operation.refuse(&total, value))?;
                }
                Ok(total)
            }
            Self::Closure(runner) => runner.fold(|fold| {
                let mut total = first.clone();
                for value in values {
                    fold.step(&mut total, |slot| slot.clone_from(value))?;
                }
                Ok(total)
            }),
        }
    }
}
