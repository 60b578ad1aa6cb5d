//! The operators that plans are made of. `F` is a closure: as a script gave it, or compiled.

use rhaisin_store::Partitions;
use rhaisin_value::{Result, Text, Value};
use serde::{Deserialize, Serialize};

use crate::operators::{HashJoin, Requirement};

#[derive(Clone)]
pub enum Operator<F> {
    Input(String),
    Step(Step<F>),
    Limit(usize),
    Sort(Order),
    Fold(Fold<F>),
    Reduce {
        reducer: F,
        key: Vec<Text>,
    },
    /// Without columns, whole rows are compared.
    Distinct(Option<Vec<Text>>),
    Top(Top),
    Join(Join),
    /// Of two tables. Without a closure, the first one's value wins.
    Union(Option<F>),
    /// Sorts rows by new keys. `reduce` folds the values that share one.
    Rekey {
        keys: NewKeys<F>,
        reduce: Option<F>,
    },
    /// Makes one row of each partition's pairs.
    MapPartitions(Option<F>, Partitions),
}

/// An operator that takes one batch at a time, and keeps the order of the rows.
#[derive(Clone, Serialize, Deserialize)]
pub enum Step<F> {
    MapValues(F),
    FilterPairs(F),
    Sample {
        fraction: f64,
        seed: u64,
    },
    /// Looks each key up in a second table.
    MergeJoin(F),
    Subtract,
    /// Makes `[key, value]` of each row. This one and those below give rows without keys.
    Pairs,
    Map(F),
    Filter(F),
    Select(Vec<Text>),
    /// The executor adds this and the next. No plan has them.
    Require(Requirement),
    Probe(Box<HashJoin>),
}

#[derive(Clone)]
pub struct Fold<F> {
    pub add: F,
    /// Without one, each partition starts from its first row, and `add` also merges.
    pub initial: Option<Value>,
    /// With `initial` and without this, the rows are folded on one thread.
    pub merge: Option<F>,
    /// Those of the table, if the rows are one's.
    pub partitions: Option<Partitions>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum NewKeys<F> {
    /// The closure gives `[key, value]`.
    Pair(F),
    /// The closure gives an array of those.
    Pairs(F),
    /// No two rows may agree in this field.
    Field(Text),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub columns: Vec<Text>,
    /// One for each column.
    pub reversed: Vec<bool>,
}

#[derive(Clone)]
pub struct Top {
    pub count: usize,
    pub column: Text,
    pub key: Vec<Text>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Join {
    pub strategy: Strategy,
    /// The left and the right columns, equally many.
    pub keys: [Vec<Text>; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strategy {
    Inner,
    Left,
    Right,
    Full,
    Cross,
}

impl Strategy {
    pub const ALL: [Self; 5] = [Self::Inner, Self::Left, Self::Right, Self::Full, Self::Cross];

    pub fn name(self) -> &'static str {
        ["inner", "left", "right", "full", "cross"][self as usize]
    }

    pub(crate) fn keeps_left(self) -> bool {
        matches!(self, Self::Left | Self::Full)
    }

    pub(crate) fn keeps_right(self) -> bool {
        matches!(self, Self::Right | Self::Full)
    }
}

const PAIR: &[&str] = &["k", "v"];
const TWO_VALUES: &[&str] = &["a", "b"];

impl<F> Operator<F> {
    /// `convert` gets each closure with the names of its parameters.
    pub fn convert<'f, G>(
        &'f self,
        mut convert: impl FnMut(&'f F, &[&str]) -> Result<G>,
    ) -> Result<Operator<G>> {
        let mut any =
            |closure: &'f Option<F>, names| closure.as_ref().map(|f| convert(f, names)).transpose();
        Ok(match self {
            Self::Input(name) => Operator::Input(name.clone()),
            Self::Step(step) => Operator::Step(step.convert(convert)?),
            Self::Limit(count) => Operator::Limit(*count),
            Self::Sort(order) => Operator::Sort(order.clone()),
            Self::Fold(Fold { add, initial, merge, partitions }) => Operator::Fold(Fold {
                merge: any(merge, TWO_VALUES)?,
                add: convert(add, &["state", "row"])?,
                initial: initial.clone(),
                partitions: *partitions,
            }),
            Self::Reduce { reducer, key } => {
                Operator::Reduce { reducer: convert(reducer, &["rows"])?, key: key.clone() }
            }
            Self::Distinct(columns) => Operator::Distinct(columns.clone()),
            Self::Top(top) => Operator::Top(top.clone()),
            Self::Join(join) => Operator::Join(join.clone()),
            Self::Union(combine) => Operator::Union(any(combine, TWO_VALUES)?),
            Self::Rekey { keys, reduce } => {
                Operator::Rekey { reduce: any(reduce, TWO_VALUES)?, keys: keys.convert(convert)? }
            }
            Self::MapPartitions(f, partitions) => {
                Operator::MapPartitions(any(f, &["pairs"])?, *partitions)
            }
        })
    }

    pub fn closures(&self) -> Vec<&F> {
        let (first, second) = match self {
            Self::Step(step) => (step.closure(), None),
            Self::Fold(Fold { add, merge, .. }) => (Some(add), merge.as_ref()),
            Self::Reduce { reducer, .. } => (Some(reducer), None),
            Self::Union(closure) | Self::MapPartitions(closure, _) => (closure.as_ref(), None),
            Self::Rekey { keys, reduce } => (keys.closure(), reduce.as_ref()),
            _ => (None, None),
        };
        first.into_iter().chain(second).collect()
    }
}

impl<F> Step<F> {
    /// See [`Operator::convert`].
    pub fn convert<'f, G>(
        &'f self,
        convert: impl FnOnce(&'f F, &[&str]) -> Result<G>,
    ) -> Result<Step<G>> {
        Ok(match self {
            Self::MapValues(f) => Step::MapValues(convert(f, &["v"])?),
            Self::FilterPairs(f) => Step::FilterPairs(convert(f, PAIR)?),
            &Self::Sample { fraction, seed } => Step::Sample { fraction, seed },
            Self::MergeJoin(f) => Step::MergeJoin(convert(f, TWO_VALUES)?),
            Self::Subtract => Step::Subtract,
            Self::Pairs => Step::Pairs,
            Self::Map(f) => Step::Map(convert(f, &["row"])?),
            Self::Filter(f) => Step::Filter(convert(f, &["row"])?),
            Self::Select(columns) => Step::Select(columns.clone()),
            Self::Require(requirement) => Step::Require(requirement.clone()),
            Self::Probe(join) => Step::Probe(join.clone()),
        })
    }

    pub fn closure(&self) -> Option<&F> {
        match self {
            Self::MapValues(f) | Self::FilterPairs(f) | Self::MergeJoin(f) => Some(f),
            Self::Map(f) | Self::Filter(f) => Some(f),
            _ => None,
        }
    }
}

impl<F> NewKeys<F> {
    /// See [`Operator::convert`].
    pub fn convert<'f, G>(
        &'f self,
        convert: impl FnOnce(&'f F, &[&str]) -> Result<G>,
    ) -> Result<NewKeys<G>> {
        Ok(match self {
            Self::Pair(f) => NewKeys::Pair(convert(f, PAIR)?),
            Self::Pairs(f) => NewKeys::Pairs(convert(f, PAIR)?),
            Self::Field(name) => NewKeys::Field(name.clone()),
        })
    }

    pub fn closure(&self) -> Option<&F> {
        if let Self::Pair(f) | Self::Pairs(f) = self { Some(f) } else { None }
    }
}
