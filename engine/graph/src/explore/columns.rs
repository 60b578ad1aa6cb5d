//! Running a closure on a graph's rows, and the columns that it adds.

use std::ops::Range;

use rhaisin_closure::{Closure, Runner, Step, Subject};
use rhaisin_context::Context;
use rhaisin_value::{
    Abbreviated, BLOCK_ROWS, Column, Error, Result, Shape, Text, Value, check_value, compare_keys,
};

use crate::edges::EdgeColumn;
use crate::formats::Role;
use crate::parallel::ranges;
use crate::{Graph, Properties, as_rows};

/// The fields of an edge that hold the rows of its ends.
const END_ROWS: [&str; 2] = ["source", "target"];

impl Graph {
    /// The vertices or the edges for which a closure gives `true`.
    pub fn filter(&self, context: &Context, role: Role, test: &Closure) -> Result<Self> {
        let verdict = |(place, value): (usize, Value)| match value {
            Value::Bool(is_kept) => Ok(is_kept),
            Value::Unit => Ok(false),
            other => {
                let other = Abbreviated(other, 60);
                Err((
                    place,
                    Error::new(format!("the test must give true or false, but gave {other}")),
                ))
            }
        };
        let is_kept = self.evaluate(context, role, test, |rows, made| {
            let verdicts = made.iter().enumerate().map(verdict).collect::<Result<Vec<_>, _>>();
            verdicts.map_err(|(place, error)| error.on_row(Abbreviated(rows.get(place), 400)))
        })?;
        let is_kept = is_kept.concat();
        match role {
            Role::Vertices => self.subgraph(context, |vertex| is_kept[vertex], |_, _| true),
            Role::Edges => self.subgraph(context, |_| true, |_, edge| is_kept[edge]),
        }
    }

    /// With the fields of the maps that a closure gives as columns.
    pub fn derive(&self, context: &Context, role: Role, closure: &Closure) -> Result<Self> {
        let parts = self.evaluate(context, role, closure, |rows, made| {
            let is_no_map = |value: Value| !matches!(value, Value::Record(_));
            match made.as_fields().is_none().then(|| made.iter().position(is_no_map)).flatten() {
                Some(place) => {
                    let other = Abbreviated(made.get(place), 60);
                    Err(Error::new(format!("the closure must give a map, but gave {other}"))
                        .with_help("name the column, as in `#{total: ..}`")
                        .on_row(Abbreviated(rows.get(place), 400)))
                }
                None => Ok(made),
            }
        })?;
        let mut names = closure.result_names().unwrap_or_default();
        parts.iter().try_for_each(|part| part.add_names(&mut names))?;
        let column = |name: &Text| {
            let fields = parts.iter().map(|part| part.field(name)).collect::<Result<Vec<_>>>()?;
            Ok((name.clone(), Column::concat(&fields)))
        };
        let columns = names.names().map(column).collect::<Result<_>>()?;
        match role {
            Role::Vertices => self.with_vertex_columns(columns),
            Role::Edges => self.with_edge_columns(columns),
        }
    }

    /// What `finish` makes of each batch of rows with the closure's results.
    fn evaluate<T: Send>(
        &self,
        context: &Context,
        role: Role,
        closure: &Closure,
        finish: impl Fn(&Column, Column) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let vertices = as_rows(self.vertex_rows(0..self.num_vertices()));
        let rows = |some: Range<usize>| match role {
            Role::Vertices => vertices.slice(some),
            Role::Edges => self.edge_rows_with_ends(some, &vertices, closure.fields_read(0)),
        };
        let [of_vertices, of_edges] = self.row_names();
        let mut names = if role == Role::Vertices { of_vertices.clone() } else { of_edges };
        for end in self.end_rows().filter(|_| role == Role::Edges) {
            closure.require_inner_fields(end, &of_vertices)?;
            names.push(end.into());
        }
        closure.require_fields(0, Subject::Whole, &names)?;
        let count = if role == Role::Vertices { self.num_vertices() } else { self.num_edges() };
        closure.expect_calls(count);
        let work = |runner: &mut Runner, some| {
            let rows = rows(some);
            finish(&rows, results(context, runner, &rows)?)
        };
        let run = || context.outcomes(ranges(count, BLOCK_ROWS), || closure.runner(), work);
        context.serial_if(closure.prints(), run).collect()
    }

    /// The fields of a vertex's row, and those of an edge's.
    pub(crate) fn row_names(&self) -> [Shape; 2] {
        [self.vertex_rows(0..0), self.some_edge_rows(0..0, |_| true)]
            .map(|columns| columns.into_iter().map(|(name, _)| name).collect())
    }

    /// A column of the same name hides one.
    fn end_rows(&self) -> impl Iterator<Item = &'static str> {
        END_ROWS.into_iter().filter(|name| self.edge_column(name).is_err())
    }

    /// Some fields take time to make, so it has only those that are `wanted`.
    fn edge_rows_with_ends(
        &self,
        rows: Range<usize>,
        vertices: &Column,
        wanted: Option<&[Text]>,
    ) -> Column {
        let is_wanted = |name: &str| wanted.is_none_or(|wanted| wanted.iter().any(|w| w == name));
        let mut columns = self.some_edge_rows(rows.clone(), is_wanted);
        columns.retain(|(name, _)| is_wanted(name));
        for name in self.end_rows().filter(|name| is_wanted(name)) {
            let ends = match name == END_ROWS[0] {
                true => vertices.take(&self.edges.forward.sources_of(rows.clone())),
                false => vertices.take(&self.edges.forward.targets[rows.clone()]),
            };
            columns.push((name.into(), ends));
        }
        Column::from_named(columns, rows.len())
    }

    /// Each column replaces the one of its name, or follows the others.
    pub fn with_vertex_columns(&self, columns: Properties) -> Result<Self> {
        let (mut graph, fixed) = (self.clone(), self.vertex_rows(0..self.num_vertices()));
        for (name, values) in columns {
            match graph.vertex_columns.iter_mut().find(|(known, _)| *known == name) {
                Some((_, old)) => *old = values,
                None if is_fixed(&fixed, &name, &values)? => {}
                None => graph.vertex_columns.push((name, values)),
            }
        }
        Ok(graph)
    }

    pub(crate) fn with_edge_columns(&self, columns: Properties) -> Result<Self> {
        let mut graph = self.clone();
        let is_given = |name: &str| columns.iter().any(|(given, _)| given == name);
        let fixed = self.some_edge_rows(0..self.num_edges(), is_given);
        let are_rows =
            |values: &Column| values.iter().all(|value| matches!(value, Value::Record(_)));
        for (name, values) in columns {
            graph.computed_edge_columns.retain(|computed| *computed != name);
            match graph.edge_columns.iter_mut().find(|known| known.name == name) {
                Some(old) => *old = EdgeColumn::new(name, values),
                // A closure that gives back its whole row gives those of the ends too.
                None if END_ROWS.contains(&name.as_str()) && are_rows(&values) => {}
                None if is_fixed(&fixed, &name, &values)? => {}
                None => graph.edge_columns.push(EdgeColumn::new(name, values)),
            }
        }
        Ok(graph)
    }
}

fn results(context: &Context, runner: &mut Runner, rows: &Column) -> Result<Column> {
    let (mut parts, mut waiting) = (Vec::new(), 0..rows.len());
    while let Some(step) = runner.values(&[rows], &mut waiting) {
        let call = |row| {
            context.interrupt().check()?;
            let made = runner.call(|[slot]| rows.load(row, slot));
            let made = made.and_then(|made| check_value(&made).map(|_| made));
            made.map_err(|error| error.on_row(Abbreviated(rows.get(row), 400)))
        };
        parts.push(match step {
            Step::Done(done) => done,
            Step::Left(left) => left.map(call).collect::<Result<_>>()?,
        });
    }
    Ok(Column::concat(&parts))
}

/// Whether a column that is no property is an id, an end or a label. Those must stay as they are.
fn is_fixed(rows: &Properties, name: &Text, values: &Column) -> Result<bool> {
    let Some((_, old)) = rows.iter().find(|(known, _)| known == name) else { return Ok(false) };
    if old.iter().zip(values.iter()).any(|(old, new)| compare_keys(&old, &new).is_ne()) {
        return Err(Error::new(format!("`{name}` is part of the graph, and cannot change")).with_help(
            "give the column another name, or `load_from` the changed `vertices()` and `edges()`",
        ));
    }
    Ok(true)
}
