//! Making one value of many messages, or of many contributions to an aggregator.

use std::ops::Deref;

use rhaisin_closure::{Closure, Runner, Step};
use rhaisin_summary::Summary;
use rhaisin_value::{Abbreviated, Column, Error, Groups, Result, Value};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Combiner<F> {
    Named(Operation),
    Closure(F),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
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

    /// Of two or more values.
    fn of(self, values: &[&Value]) -> Result<Value> {
        let (all, mut bools) = (values.iter().copied(), Vec::new());
        let mut takes = |value: &Value| match (self, value) {
            (Self::And | Self::Or, Value::Bool(b)) => {
                bools.push(*b);
                true
            }
            (Self::And | Self::Or, _) => false,
            _ => !matches!(self, Self::Sum) || value.as_number().is_some(),
        };
        if let Some(place) = all.clone().position(|value| !takes(value)) {
            return Err(self.refuse(values[0], values[place.max(1)]));
        }
        match self.summary() {
            // Here `()` is a message like any other, and the least.
            Some(Summary::Min) if all.clone().any(Value::is_unit) => Ok(Value::Unit),
            Some(summary) => summary.of(all),
            None if matches!(self, Self::And) => Ok((!bools.contains(&false)).into()),
            None if matches!(self, Self::Or) => Ok(bools.contains(&true).into()),
            None => Ok(values[values.len() - 1].clone()),
        }
    }

    fn summary(self) -> Option<Summary> {
        Summary::named(Self::NAMES[self as usize])
    }

    fn totals(self, values: &Column, groups: &Groups) -> Column {
        let are_numbers = values.as_ints().is_some() || values.as_floats().is_some();
        let Some(summary) = self.summary().filter(|_| are_numbers) else {
            return Column::default();
        };
        let (in_order, ends) = (values.take(groups.order()), groups.starts().windows(2));
        ends.map(|ends| {
            summary.of_rows(&in_order, ends[0] as usize..ends[1] as usize).unwrap_or_default()
        })
        .collect()
    }

    #[cold]
    fn refuse(self, total: &Value, item: &Value) -> Error {
        let (a, b) = (Abbreviated(total, 60), Abbreviated(item, 60));
        Error::new(format!("{:?} cannot combine {a} and {b}", Self::NAMES[self as usize]))
    }
}

impl<F> Combiner<F> {
    /// What an aggregator holds before anything is added to it.
    pub fn neutral(&self) -> Value {
        match self {
            Self::Named(Operation::Sum) => Value::Int(0),
            Self::Named(Operation::And) => true.into(),
            Self::Named(Operation::Or) => false.into(),
            _ => Value::Unit,
        }
    }

    pub(super) fn convert<'f, G>(&'f self, convert: impl FnOnce(&'f F) -> G) -> Combiner<G> {
        match self {
            Self::Named(operation) => Combiner::Named(*operation),
            Self::Closure(closure) => Combiner::Closure(convert(closure)),
        }
    }
}

impl<'c, F: Deref<Target = Closure<'c>>> Combiner<F> {
    pub(crate) fn folder<'s>(&'s self) -> Folder<'s>
    where
        'c: 's,
    {
        match self {
            Self::Named(operation) => Folder::Named(*operation),
            Self::Closure(closure) => Folder::Closure(closure.runner().into()),
        }
    }
}

/// One thread's means to run a combiner.
pub(crate) enum Folder<'a> {
    Named(Operation),
    Closure(Box<Runner<'a>>),
}

impl Folder<'_> {
    /// The totals of those groups that can be folded quickly. The others are `()` or missing, for [`Self::of`].
    pub(crate) fn totals(&mut self, values: &Column, groups: &Groups) -> Column {
        let runner = match self {
            Self::Named(operation) => return operation.totals(values, groups),
            Self::Closure(runner) => runner,
        };
        let (mut parts, mut wanted) = (Vec::new(), 0..groups.len());
        while let Some(step) = runner.totals(values, groups, &mut wanted) {
            parts.push(match step {
                Step::Done(done) => done,
                Step::Left(left) => Column::nulls(left.len()),
            });
        }
        Column::concat(&parts)
    }

    /// Passes over `()`.
    pub(crate) fn of_given<'v>(
        &mut self,
        values: impl Iterator<Item = &'v Value>,
    ) -> Result<Value> {
        self.of(&values.filter(|value| !value.is_unit()).collect::<Vec<_>>())
    }

    /// Folds the values from the left.
    #[inline]
    pub(crate) fn of(&mut self, values: &[&Value]) -> Result<Value> {
        let Some((&first, later)) = values.split_first() else { return Ok(Value::Unit) };
        match self {
            Self::Named(_) if later.is_empty() => Ok(first.clone()),
            Self::Named(operation) => operation.of(values),
            Self::Closure(runner) => runner.fold(|fold| {
                let mut total = first.clone();
                for value in later {
                    fold.step(&mut total, |slot| slot.clone_from(value))?;
                }
                Ok(total)
            }),
        }
    }
}
