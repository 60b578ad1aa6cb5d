//! The operators that plans are made of. `F` is a closure: as a script gave it, or compiled.

use std::sync::Arc;

use rhaisin_closure::Aggregated;
use rhaisin_formats::Files;
use rhaisin_store::{Partitions, Run};
use rhaisin_value::{Order, Record, Result, Shape, Text, Value};
use serde::{Deserialize, Serialize};

use crate::operators::{HashJoin, Pivot, Purpose, Requirement, Reshape, Slice, Window};

#[derive(Clone)]
pub enum Operator<F> {
    /// Rows that are given when the plan runs.
    Input(String),
    Scan(Arc<Scan>),
    Step(Step<F>),
    Limit(usize),
    Sort(Order),
    Fold(Fold<F>),
    Reduce {
        reducer: F,
        key: Vec<Text>,
        /// Whether each row starts with its key. Then no key means one group, even of no rows.
        keeps_key: bool,
    },
    /// As a reduce that keeps its key, with an aggregate for each name.
    Summarize {
        key: Vec<Text>,
        outputs: Vec<(Text, Aggregated)>,
    },
    Window(F, Window),
    Pivot(Pivot),
    Slice(Slice),
    /// The rows of one input, and then those of another.
    Concat,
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

/// Rows that the plan itself holds.
pub struct Scan {
    /// If the rows are maps that all have the same names, those.
    pub names: Option<Shape>,
    pub rows: Scanned,
}

pub enum Scanned {
    Run(Run),
    /// No rows, with an [example](crate::Query::example) of what they would be.
    Empty(Record),
    /// Their format states their types.
    Files(Box<Files>),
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
    /// As `Map`, and a plain value is a row with the column `value`.
    Project(F),
    /// Adds the fields of the closure's map to each row, or with a name, its result as that field.
    Derive(F, Option<Text>),
    /// Replaces a field by what the closure makes of it.
    Update(F, Text),
    Reshape(Reshape),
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

/// The rows that come first for each key.
#[derive(Clone)]
pub struct Top {
    pub count: usize,
    /// Without one, the last rows are kept.
    pub order: Option<Order>,
    pub key: Vec<Text>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Join {
    pub strategy: Strategy,
    /// The left and the right columns, equally many.
    pub keys: [Vec<Text>; 2],
    /// Of the left rows' partners, only the nearest counts.
    pub as_of: Option<AsOf>,
    /// A verb's join has a key once if both sides call it the same, renames only the right side, and
    /// refuses keys whose types cannot match.
    pub is_verb: bool,
    /// Sees the keys and the columns of both sides, and then any error that a verb would give.
    #[serde(skip)]
    pub watch: Option<std::sync::Arc<rhaisin_closure::Watch>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct AsOf {
    pub columns: [Text; 2],
    /// Whether the partner is the first at or after the left row, and not the last at or before it.
    pub is_forward: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strategy {
    Inner,
    Left,
    Right,
    Full,
    Cross,
    Semi,
    Anti,
}

impl Join {
    /// The columns of one side whose values it compares.
    pub fn compared(&self, side: usize) -> Vec<Text> {
        self.keys[side]
            .iter()
            .chain(self.as_of.as_ref().map(|as_of| &as_of.columns[side]))
            .cloned()
            .collect()
    }
}

impl Strategy {
    pub fn name(self) -> &'static str {
        ["inner", "left", "right", "full", "cross", "semi", "anti"][self as usize]
    }

    /// Whether it only chooses among the left rows.
    pub(crate) fn is_filter(self) -> bool {
        matches!(self, Self::Semi | Self::Anti)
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
            Self::Scan(scan) => Operator::Scan(scan.clone()),
            Self::Reduce { reducer, key, keeps_key } => Operator::Reduce {
                reducer: convert(reducer, &["rows"])?,
                key: key.clone(),
                keeps_key: *keeps_key,
            },
            Self::Summarize { key, outputs } => {
                Operator::Summarize { key: key.clone(), outputs: outputs.clone() }
            }
            Self::Window(f, window) => {
                let names: &[_] =
                    if window.purpose == Purpose::Columns { &["g"] } else { &["r", "g"] };
                Operator::Window(convert(f, names)?, window.clone())
            }
            Self::Pivot(pivot) => Operator::Pivot(pivot.clone()),
            Self::Slice(slice) => Operator::Slice(slice.clone()),
            Self::Concat => Operator::Concat,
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
            Self::Reduce { reducer: f, .. } | Self::Window(f, _) => (Some(f), None),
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
            Self::Project(f) => Step::Project(convert(f, &["row"])?),
            Self::Derive(f, name) => Step::Derive(convert(f, &["row"])?, name.clone()),
            Self::Update(f, name) => Step::Update(convert(f, &["value"])?, name.clone()),
            Self::Reshape(reshape) => Step::Reshape(reshape.clone()),
            Self::Require(requirement) => Step::Require(requirement.clone()),
            Self::Probe(join) => Step::Probe(join.clone()),
        })
    }

    pub(crate) fn may_add_rows(&self) -> bool {
        match self {
            Self::Reshape(reshape) => {
                matches!(reshape, Reshape::Explode(_) | Reshape::Unpivot { .. })
            }
            _ => matches!(self, Self::Map(_) | Self::Project(_) | Self::Probe(_)),
        }
    }

    pub fn closure(&self) -> Option<&F> {
        match self {
            Self::MapValues(f) | Self::FilterPairs(f) | Self::MergeJoin(f) => Some(f),
            Self::Map(f)
            | Self::Filter(f)
            | Self::Project(f)
            | Self::Derive(f, _)
            | Self::Update(f, _) => Some(f),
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
