//! Text with an edge or a vertex on each line, in the columns that are usual or that a header names.

use std::fmt::Write;

use rhaisin_value::{Error, Result, Text, Value};

use super::Role;
use super::cell::{Kind, expected, split};
use super::heading::Heading;
use super::lines::Lines;
use crate::build::{Collector, EDGE_ENDS, VERTEX_IDS, is_one_of};
use crate::{VALUE, WEIGHT};

pub(super) struct Columns {
    /// The column of the id, or those of the source and the target.
    ids: Vec<usize>,
    properties: Vec<(usize, Text, Kind)>,
    separator: Option<char>,
    /// A line as an error describes it.
    outline: String,
}

/// A wider line is not read by the quick path.
const QUICK_CELLS: usize = 4;

impl Columns {
    pub(super) fn new(heading: &Heading, role: Role) -> Self {
        let (usual, known): (&[&str], &[&[&str]]) = match role {
            Role::Vertices => (&["id", VALUE], &[VERTEX_IDS]),
            Role::Edges => (&["src", "dst", WEIGHT], &EDGE_ENDS),
        };
        let has_header = heading.names.len() >= known.len();
        let mut names = if has_header {
            heading.names.clone()
        } else {
            usual.iter().map(|&name| name.to_owned()).collect()
        };
        names.resize(names.len().max(heading.width.unwrap_or(0)), String::new());
        let named: Vec<_> = known
            .iter()
            .map(|known| names.iter().position(|name| is_one_of(name, known)))
            .collect();
        let mut free = (0..names.len()).filter(|&column| !named.contains(&Some(column)));
        let ids: Vec<usize> =
            named.iter().filter_map(|column| column.or_else(|| free.next())).collect();
        let property = |(column, name): (usize, &String)| match name.as_str() {
            "" => (column, format!("column_{}", column + 1).into(), Kind::Any),
            _ if role == Role::Edges && is_one_of(name, &[WEIGHT]) => {
                (column, WEIGHT.into(), Kind::Number)
            }
            _ if names[..column].contains(name) => {
                (column, format!("{name}_{}", column + 1).into(), Kind::Any)
            }
            _ => (column, name.as_str().into(), Kind::Any),
        };
        let properties =
            names.iter().enumerate().filter(|(column, _)| !ids.contains(column)).map(property);
        let mut outline = String::new();
        for (column, name) in names.iter().enumerate() {
            let _ = if ids.contains(&column) {
                write!(outline, " {name}")
            } else {
                write!(outline, " [{name}]")
            };
        }
        Self {
            properties: properties.collect(),
            ids,
            separator: heading.separator,
            outline: format!("`{}`", outline.trim()),
        }
    }

    pub(super) fn parse(&self, lines: &mut Lines, rows: &mut Collector) -> Result<()> {
        let (width, mut cells) = (self.ids.len() + self.properties.len(), Vec::new());
        let least = self.ids.iter().max().map_or(0, |last| last + 1);
        loop {
            let quick = match width {
                1 => lines.next_integers::<1>(least).map(widen),
                2 => lines.next_integers::<2>(least).map(widen),
                3 => lines.next_integers::<3>(least).map(widen),
                _ => lines.next_integers::<QUICK_CELLS>(least),
            };
            if let Some((numbers, count)) = quick {
                let number = |column: usize| Ok(numbers[..count].get(column).copied().into());
                self.add(rows, number, |column, _| number(column))?;
                continue;
            }
            let Some(line) = lines.next_data() else { return Ok(()) };
            split(line, self.separator, &mut cells);
            if line.matches('"').count() % 2 == 1 && cells.iter().any(|cell| cell.starts_with('"'))
            {
                return Err(Error::new("a quote is not closed")
                    .with_help("for cells of several lines, give the format `Fmt::Csv`"));
            } else if (least..=width).contains(&cells.len()) {
                let value = |column: usize, kind: Kind| {
                    cells.get(column).map_or(Ok(Value::Unit), |cell| kind.value(cell))
                };
                self.add(rows, |column| Kind::Any.id(&cells[column]), value)
                    .map_err(|e| self.explain(e))?;
            } else if !cells.is_empty() {
                return Err(self.explain(expected(&self.outline, line)));
            }
        }
    }

    #[inline(always)]
    fn add(
        &self,
        rows: &mut Collector,
        id: impl Fn(usize) -> Result<Value>,
        value: impl Fn(usize, Kind) -> Result<Value>,
    ) -> Result<()> {
        match self.ids[..] {
            [from, to] => rows.edge(id(from)?, id(to)?),
            _ => rows.vertex(id(self.ids[0])?),
        }
        for (column, name, kind) in &self.properties {
            match self.ids.len() {
                2 => rows.set_on_edge(name, value(*column, *kind)?),
                _ => rows.set_on_vertex(name, value(*column, *kind)?),
            }
        }
        Ok(())
    }

    fn explain(&self, error: Error) -> Error {
        match error.help() {
            Some(_) => error,
            None => error.with_help(format!(
                "each line is read as {}; for other lines give a format, such as `Fmt::Adjacency` or \
                 \"{{src}} {{dst}} {{kind}}\"",
                self.outline
            )),
        }
    }
}

#[inline(always)]
fn widen<const N: usize>((numbers, count): ([i64; N], usize)) -> ([i64; QUICK_CELLS], usize) {
    (std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(0)), count)
}
