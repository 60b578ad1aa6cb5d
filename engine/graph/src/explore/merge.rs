//! Making one edge of all those between two vertices.

use rhaisin_context::Context;
use rhaisin_summary::Summary;
use rhaisin_value::{Column, Error, Result, Text, Value, compare_keys, counted, quoted};

use crate::Graph;
use crate::edges::EdgeColumn;
use crate::parallel::each_range;
use crate::program::Combiner;

/// What becomes of a column's values on the edges that are merged. `()` is passed over.
pub enum Combine<'a> {
    First,
    Last,
    Summary(Summary),
    Fold(Combiner<Box<rhaisin_closure::Closure<'a>>>),
}

impl Combine<'_> {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "first" => Some(Self::First),
            "last" => Some(Self::Last),
            _ => Summary::named(name).filter(|summary| summary.columns() == 1).map(Self::Summary),
        }
    }

    /// Each group's values lie side by side, and `starts` also has the end of the last.
    fn apply(&self, context: &Context, values: &Column, starts: &[u32]) -> Result<Column> {
        let parts = each_range(context, starts.len() - 1, |groups| {
            let mut folder =
                if let Self::Fold(combiner) = self { Some(combiner.folder()) } else { None };
            let total = |group: usize| {
                let rows = starts[group] as usize..starts[group + 1] as usize;
                let mut given = rows.clone().map(|row| values.get(row)).filter(|v| !v.is_unit());
                match (self, &mut folder) {
                    (_, Some(folder)) => folder.of_given(Vec::from_iter(given).iter()),
                    // The sum of no values is 0, which would make an edge without a weight free.
                    (Self::Summary(Summary::Sum), _) if given.next().is_none() => Ok(Value::Unit),
                    (Self::Summary(summary), _) => summary.of_rows(values, rows),
                    (Self::Last, _) => Ok(given.next_back().into()),
                    _ => Ok(given.next().into()),
                }
            };
            groups.map(total).collect::<Result<Column>>()
        })?;
        Ok(Column::concat(&parts.into_iter().collect::<Result<Vec<_>>>()?))
    }
}

impl Graph {
    pub fn numeric_edge_columns(&self) -> impl Iterator<Item = &Text> {
        self.edge_columns.iter().filter(|column| column.is_numeric()).map(|column| &column.name)
    }

    /// How many pairs of vertices have an edge in each direction.
    pub fn mutual_pairs(&self, context: &Context) -> Result<usize> {
        self.mutual_pairs_from(context, 0..self.num_vertices())
    }

    /// Those whose first vertex is one of some.
    pub(crate) fn mutual_pairs_from(
        &self,
        context: &Context,
        first: std::ops::Range<usize>,
    ) -> Result<usize> {
        let counts = each_range(context, first.len(), |vertices| {
            let vertices = vertices.map(|vertex| first.start + vertex);
            let later_mutuals = |vertex: usize| {
                let later =
                    |list: &'_ [u32]| list.partition_point(|&other| other as usize <= vertex);
                let [out, into] = self.either().lists(vertex).map(|list| &list[later(list)..]);
                let (fewer, more) = if out.len() < into.len() { (out, into) } else { (into, out) };
                let mut more = more.iter().peekable();
                let is_in_both = |&other: &&u32| {
                    while more.next_if(|&next| next < other).is_some() {}
                    more.next_if_eq(&other).is_some()
                };
                fewer.iter().filter(is_in_both).count()
            };
            vertices.map(later_mutuals).sum::<usize>()
        })?;
        Ok(counts.into_iter().sum())
    }

    /// A column that `combines` lacks keeps its first value, with a note if others are lost.
    pub fn merge_edges(
        &self,
        context: &Context,
        is_directed: bool,
        keeps_loops: bool,
        combines: &[(Text, &Combine)],
    ) -> Result<Self> {
        combines.iter().try_for_each(|(name, _)| self.edge_column(name).map(drop))?;
        if !keeps_loops {
            let is_no_loop = |source, edge| self.edges.forward.targets[edge] as usize != source;
            let graph = self.subgraph(context, |_| true, is_no_loop)?;
            return graph.merge_edges(context, is_directed, true, combines);
        }
        let ends_of = |a: u32, b: u32| if is_directed { [a, b] } else { [a.min(b), a.max(b)] };
        let (all, order) = self.relisted(context, ends_of)?;
        let (forward, starts) = all.without_repeats();
        let firsts =
            Vec::from_iter(starts[..starts.len() - 1].iter().map(|&at| order[at as usize]));
        let mut graph = self.with_edges(context, forward, &firsts, is_directed)?;

        let several = || starts.windows(2).filter(|ends| ends[1] - ends[0] > 1);
        let differ = |value: &dyn Fn(usize) -> Value| {
            let differs = |ends: &&[u32]| {
                let edges = order[ends[0] as usize..ends[1] as usize].iter();
                let mut given = edges.map(|&edge| value(edge as usize)).filter(|v| !v.is_unit());
                given.next().is_some_and(|first| given.any(|v| compare_keys(&first, &v).is_ne()))
            };
            several().take_while(|_| context.interrupt().check().is_ok()).any(|ends| differs(&ends))
        };
        let mut lost = Vec::new();
        for (old, new) in self.edge_columns.iter().zip(&mut graph.edge_columns) {
            let combine = combines.iter().find(|(name, _)| *name == old.name).map(|given| given.1);
            if combine.is_none() && differ(&|edge| old.values.get(edge)) {
                lost.push(old.name.clone());
            }
            if combine.is_some() || new.values.presence().is_some() {
                let combine = combine.unwrap_or(&Combine::First);
                let values = combine.apply(context, &old.values.take(&order), &starts);
                let blame = |error: Error| error.within(format_args!("combining `{}`", old.name));
                *new = EdgeColumn::new(old.name.clone(), values.map_err(blame)?);
            }
        }
        let merged = || counted(several().count(), "pair");
        if !lost.is_empty() {
            context.notice(&format!(
                "{} of vertices had several edges, of which the first gives {}; `combine` can \
                 choose for each column, as in `#{{combine: #{{{}: \"max\"}}}}`, or for all numeric ones",
                merged(),
                quoted(lost.iter()),
                lost[0],
            ));
        }
        if self.edges.labels.names.len() > 1 && differ(&|e| self.edges.labels.number(e).into()) {
            context.notice("edges of different labels have become one, with the first label; `project` keeps one label");
        }
        Ok(graph)
    }
}
