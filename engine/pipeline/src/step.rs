use rhaisin_value::{Result, Text, Value};
use serde::{Deserialize, Serialize};

/// One step of a pipeline. `F` is a closure: as a script gave it, or compiled for a run.
#[derive(Clone)]
pub enum Step<F> {
    Input(String),
    Map(F),
    Filter(F),
    Select(Vec<Text>),
    Limit(usize),
    Sort(Order),
    Fold {
        add: F,
        initial: Value,
        merge: Option<F>,
    },
    Reduce {
        reducer: F,
        key: Vec<Text>,
    },
    /// Without columns, whole rows are compared.
    Distinct(Option<Vec<Text>>),
    Top(Top),
    Join(Join),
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
        match self {
            Self::Inner => "inner",
            Self::Left => "left",
            Self::Right => "right",
            Self::Full => "full",
            Self::Cross => "cross",
        }
    }
}

impl<F> Step<F> {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Input(_) => "input",
            Self::Map(_) => "map",
            Self::Filter(_) => "filter",
            Self::Select(_) => "select",
            Self::Limit(_) => "limit",
            Self::Sort(_) => "sort",
            Self::Fold { .. } => "fold",
            Self::Reduce { .. } => "reduce",
            Self::Distinct(_) => "distinct",
            Self::Top(_) => "top",
            Self::Join(_) => "join",
        }
    }

    pub(crate) fn is_row_wise(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Filter(_) | Self::Select(_))
    }

    /// `convert` gets each closure with the names of its parameters.
    pub fn convert<G>(&self, convert: impl Fn(&F, &[&str]) -> Result<G>) -> Result<Step<G>> {
        Ok(match self {
            Self::Input(name) => Step::Input(name.clone()),
            Self::Map(mapper) => Step::Map(convert(mapper, &["row"])?),
            Self::Filter(test) => Step::Filter(convert(test, &["row"])?),
            Self::Select(columns) => Step::Select(columns.clone()),
            Self::Limit(count) => Step::Limit(*count),
            Self::Sort(order) => Step::Sort(order.clone()),
            Self::Fold { add, initial, merge } => Step::Fold {
                add: convert(add, &["state", "row"])?,
                initial: initial.clone(),
                merge: merge.as_ref().map(|merge| convert(merge, &["a", "b"])).transpose()?,
            },
            Self::Reduce { reducer, key } => {
                Step::Reduce { reducer: convert(reducer, &["rows"])?, key: key.clone() }
            }
            Self::Distinct(columns) => Step::Distinct(columns.clone()),
            Self::Top(top) => Step::Top(top.clone()),
            Self::Join(join) => Step::Join(join.clone()),
        })
    }
}
