//! Matrices in the Matrix Market exchange format, whose rows and columns are vertices from 1.

use std::fmt::Write as _;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_formats::Input;
use rhaisin_value::{Column, Error, Result, Value, thousands};

use super::cell::{Kind, Style, expected};
use super::lines::{Lines, read_chunks};
use super::write::Writer;
use crate::build::{Collector, VertexBlock};
use crate::{Builder, WEIGHT, Weight};

const BANNER: &str = "%%matrixmarket";
const SKEW: &str = "skew-symmetric";
/// One short line asks for this many vertices, so it is held to what a machine may have room for.
const MAX_ROWS: usize = 300_000_000;

pub(super) fn has_banner(sample: &str) -> bool {
    sample.trim_start().get(..BANNER.len()).is_some_and(|start| start.eq_ignore_ascii_case(BANNER))
}

pub(super) fn read(context: &Context, input: Input) -> Result<Builder> {
    let mut lines = Lines::new(input.sample());
    let banner = lines.next().unwrap_or_default();
    let words = banner.to_lowercase();
    let (is_dense, field, symmetry) = match Vec::from_iter(words.split_whitespace())[..] {
        [BANNER, "matrix", _, "complex", _] => {
            return Err(Error::new("a weight cannot be a complex number"));
        }
        [
            BANNER,
            "matrix",
            form @ ("coordinate" | "array"),
            field @ ("pattern" | "integer" | "real" | "double"),
            symmetry @ ("general" | "symmetric" | "hermitian" | SKEW),
        ] if field != "pattern" || (form != "array" && symmetry != SKEW) => {
            (form == "array", field, symmetry)
        }
        _ => {
            let wanted = "`%%MatrixMarket matrix`, `coordinate` or `array`, `pattern`, `integer` or `real`, and `general`, `symmetric` or `skew-symmetric`";
            return Err(expected(wanted, banner).within("line 1"));
        }
    };
    let kind =
        (field != "pattern").then_some(if field == "integer" { Kind::Int } else { Kind::Float });
    let sizes = lines.next_data().unwrap_or_default();
    let numbers: Result<Vec<usize>, _> = sizes.split_whitespace().map(str::parse).collect();
    let (count, entries) = match (numbers.as_deref(), is_dense) {
        (Ok(&[rows, columns, _]), false) | (Ok(&[rows, columns]), true) if rows != columns => {
            return Err(Error::new(format!(
                "the matrix is {rows} by {columns}, and a graph's is square"
            )));
        }
        (Ok(&[rows, _, ..]), _) if rows > MAX_ROWS => {
            return Err(Error::new(format!(
                "the matrix has more than {} rows",
                thousands(MAX_ROWS)
            )));
        }
        (Ok(&[rows, _, entries]), false) => (rows as i64, entries),
        (Ok(&[rows, _]), true) if symmetry == "general" => (rows as i64, rows * rows),
        (Ok(&[rows, _]), true) => {
            (rows as i64, rows * (rows + 1) / 2 - if symmetry == SKEW { rows } else { 0 })
        }
        (_, true) => return Err(expected("the numbers of rows and columns", sizes)),
        _ => return Err(expected("the numbers of rows, columns and entries", sizes)),
    };
    let (start, matrix) = (lines.end, Matrix { count, kind, symmetry, found: 0.into() });
    let parse = |lines: &mut Lines, rows: &mut Collector| match is_dense {
        true => matrix.parse_cells(lines, rows),
        false => matrix.parse_entries(lines, rows),
    };
    // The place of a cell follows from how many came before.
    let mut builder = context.serial_if(is_dense, || read_chunks(context, input, start, parse))?;
    let found = matrix.found.into_inner();
    if found != entries {
        return Err(Error::new(format!("the file announces {entries} entries, but has {found}")));
    }
    builder
        .vertices
        .push(VertexBlock::unlabelled(Column::from_ints((1..=count).collect()), Vec::new()));
    Ok(Builder { is_directed: Some(symmetry == "general" || symmetry == SKEW), ..builder })
}

struct Matrix<'a> {
    count: i64,
    kind: Option<Kind>,
    symmetry: &'a str,
    /// The entries that have been read.
    found: AtomicUsize,
}

impl Matrix<'_> {
    fn parse_entries(&self, lines: &mut Lines, rows: &mut Collector) -> Result<()> {
        let (count, mut found) = (self.count, 0);
        while let Some(line) = lines.next_data() {
            let mut cells = line.split_whitespace();
            let mut end = || {
                let cell = cells.next().unwrap_or_default();
                let number = cell.parse().ok().filter(|number| (1..=count).contains(number));
                number.ok_or_else(|| expected(&format!("a number from 1 to {count}"), cell))
            };
            let ends = [end()?, end()?];
            let value =
                |kind: Kind| kind.value(cells.next().ok_or_else(|| expected("a value", ""))?);
            self.add(ends, self.kind.map(value).transpose()?.into(), rows);
            cells.next().map_or(Ok(()), |more| Err(expected("the end of the line", more)))?;
            found += 1;
        }
        self.found.fetch_add(found, Relaxed);
        Ok(())
    }

    /// They come by column. Of a matrix with a symmetry there is only the lower half, and 0 is no edge.
    fn parse_cells(&self, lines: &mut Lines, rows: &mut Collector) -> Result<()> {
        let column = |column: i64| {
            let first = if self.symmetry == "general" {
                1
            } else {
                column + i64::from(self.symmetry == SKEW)
            };
            (first..=self.count).map(move |row| [row, column])
        };
        let mut places = (1..=self.count).flat_map(column).skip(self.found.load(Relaxed));
        while let Some(line) = lines.next_data() {
            for cell in line.split_whitespace() {
                let weight = self.kind.unwrap_or(Kind::Float).value(cell)?;
                self.found.fetch_add(1, Relaxed);
                if let Some(ends) = places.next().filter(|_| weight.as_number() != Some(0.0)) {
                    self.add(ends, weight, rows);
                }
            }
        }
        Ok(())
    }

    fn add(&self, [from, to]: [i64; 2], weight: Value, rows: &mut Collector) {
        if self.symmetry == SKEW && from != to {
            rows.edge(to.into(), from.into());
            let negated = match weight {
                Value::Int(n) => n.checked_neg().map_or(Value::Float(-(n as f64)), Value::Int),
                _ => weight.as_number().map(|x| -x).into(),
            };
            rows.set_on_edge(WEIGHT, negated);
        }
        rows.edge(from.into(), to.into());
        rows.set_on_edge(WEIGHT, weight);
    }
}

pub(super) fn write(writer: &mut Writer) -> Result<()> {
    let (graph, count) = (writer.graph, writer.graph.num_vertices());
    if !graph
        .vertices
        .ids
        .iter()
        .zip(1..)
        .all(|(id, number)| matches!(id, Value::Int(id) if id == number))
    {
        writer
            .context
            .notice("Matrix Market has no ids, so the vertices are numbered from 1 in their order");
    }
    let weights = graph
        .weight_column(&Weight::Usual)?
        .map(|column| graph.weights_of(writer.context, column))
        .transpose()?;
    if weights.is_none() && !graph.possible_weights().is_empty() {
        writer.context.notice("the matrix has no values, as no edge column is called `weight`");
    }
    let (field, kind) = match weights {
        None => ("pattern", Kind::Any),
        Some(weights) if weights.are_integers => ("integer", Kind::Int),
        Some(_) => ("real", Kind::Float),
    };
    let symmetry = if graph.is_directed() { "general" } else { "symmetric" };
    writeln!(
        writer.file,
        "%%MatrixMarket matrix coordinate {field} {symmetry}\n{count} {count} {}",
        graph.num_edges()
    )?;
    writer.edges(|edge, ends, out| {
        let [from, to] = ends.map(|end| end + 1);
        // A symmetric matrix is given by its lower half.
        let (row, column) = if graph.is_directed() || from > to { (from, to) } else { (to, from) };
        let _ = write!(out, "{row} {column}");
        weights.map_or(Ok(()), |weights| {
            out.push(' ');
            kind.write(&weights.forward.get(edge).into(), Style::Plain, |_| false, out)
        })
    })
}
