//! A reducer as an aggregation, so that its group's rows need never be gathered.

use rhaisin_summary::{Aggregate, Arithmetic, Series};
use rhaisin_value::{Text, Value, quoted};
use serde::{Deserialize, Serialize};

use crate::Closure;

pub struct Aggregation<'a> {
    /// The group's own rows are view 0, and so these count from 1.
    pub views: Vec<View<Closure<'a>>>,
    pub aggregates: Vec<Aggregated>,
    /// Takes an array with the result of each aggregate in place of the group, and returns as the
    /// closure would.
    pub finisher: Closure<'a>,
    /// The fields of a window that are views. The finisher gives `()` for those.
    pub series: Vec<(Text, usize)>,
    /// If not, its one aggregate is never read.
    pub has_summaries: bool,
}

/// What a method of arrays makes of an earlier view.
pub struct View<F> {
    pub parent: usize,
    pub kind: ViewKind<F>,
}

pub enum ViewKind<F> {
    Filter(F),
    Map(F),
    Column(Text),
    /// Pairs each item with that of another view.
    Zip(usize),
    /// Of pairs.
    Arithmetic(Arithmetic),
    Constant(Value),
    /// Only a window has these, as they need a group's rows together.
    Series(Series),
    /// A closure of each window of `size` items that has at least so many values.
    Rolling {
        size: usize,
        least: usize,
        closure: F,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Aggregated {
    pub view: usize,
    /// Without any, the view's items are taken as they are. Two make pairs.
    pub fields: Vec<Text>,
    pub aggregate: Aggregate,
}

impl<'a> Closure<'a> {
    /// For a closure whose last argument is a group. Fails with what stands in the way.
    pub fn aggregation(&self) -> Result<Aggregation<'a>, String> {
        self.split(false)
    }

    /// As [`Self::aggregation`], for one whose fields may be arrays as long as the group.
    pub fn window_aggregation(&self) -> Result<Aggregation<'a>, String> {
        self.split(true)
    }
}

impl Aggregation<'_> {
    /// The aggregates as a script would write them.
    pub fn describe(&self) -> String {
        let describe = |Aggregated { view, fields, aggregate }: &Aggregated| {
            let (mut steps, mut view) = (String::new(), *view);
            while let Some(step) = view.checked_sub(1).map(|index| &self.views[index]) {
                let is_filter = matches!(step.kind, ViewKind::Filter(_));
                steps.insert_str(0, if is_filter { ".filter(..)" } else { ".map(..)" });
                view = step.parent;
            }
            let member: String = fields.iter().map(|name| format!(".{name}")).collect();
            let last = match aggregate {
                Aggregate::Len => ".len()".to_owned(),
                Aggregate::First => format!("[0]{member}"),
                Aggregate::Last => format!("[-1]{member}"),
                Aggregate::Top { count, field: Some(field) } => {
                    format!(".top({count}, {})", quoted([field]))
                }
                Aggregate::Top { count, .. }
                | Aggregate::Head(count, _)
                | Aggregate::Tail(count) => {
                    format!(".top({count})")
                }
                Aggregate::Summary(summary) => format!(".{}({})", summary.name(), quoted(fields)),
            };
            format!("rows{steps}{last}")
        };
        Vec::from_iter(self.aggregates.iter().map(describe)).join(", ")
    }
}
