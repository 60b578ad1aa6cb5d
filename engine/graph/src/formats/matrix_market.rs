//! Sparse matrices in the Matrix Market exchange format, whose rows and columns are vertices from 1.

use std::fmt::Write as _;
use std::io::Write;

use rhaisin_context::Context;
use rhaisin_formats::Input;
use rhaisin_value::{Column, Error, Result, Value, thousands};

use super::cell::{Kind, Style, expected};
use super::lines::{Lines, read_chunks};
use super::write::Writer;
use crate::build::VertexBlock;
use crate::{Builder, WEIGHT, Weight};

const BANNER: &str = "%%matrixmarket";
/// One short line asks for this many vertices, so it is held to what a machine may have room for.
const MAX_ROWS: usize = 300_000_000;

pub(super) fn has_banner(sample: &str) -> bool {
    sample.trim_start().get(..BANNER.len()).is_some_and(|start| start.eq_ignore_ascii_case(BANNER))
}

pub(super) fn read(context: &Context, input: Input) -> Result<Builder> {
    let mut lines = Lines::new(input.sample());
    let banner = lines.next().unwrap_or_default();
    let (kind, is_directed) = match banner.to_lowercase().split_whitespace().collect::<Vec<_>>()[..]
    {
        [
            BANNER,
            "matrix",
            "coordinate",
            field @ ("pattern" | "integer" | "real"),
            symmetry @ ("general" | "symmetric"),
        ] => {
            let kind = if field == "integer" { Kind::Int } else { Kind::Float };
            ((field != "pattern").then_some(kind), symmetry == "general")
        }
        _ => {
            let wanted = "`%%MatrixMarket matrix coordinate`, `pattern`, `integer` or `real`, and `general` or `symmetric`";
            return Err(expected(wanted, banner).within("line 1"));
        }
    };
    let sizes = lines.next_data().unwrap_or_default();
    let numbers: Result<Vec<usize>, _> = sizes.split_whitespace().map(str::parse).collect();
    let (count, entries) = match numbers.as_deref() {
        Ok(&[rows, columns, _]) if rows != columns => {
            return Err(Error::new(format!(
                "the matrix is {rows} by {columns}, and a graph's is square"
            )));
        }
        Ok(&[rows @ ..=MAX_ROWS, _, entries]) => (rows as i64, entries),
        Ok([_, _, _]) => {
            return Err(Error::new(format!(
                "the matrix has more than {} rows",
                thousands(MAX_ROWS)
            )));
        }
        _ => return Err(expected("the numbers of rows, columns and entries", sizes)),
    };
    let start = lines.end;
    let mut builder = read_chunks(context, input, start, |lines, rows| {
        while let Some(line) = lines.next_data() {
            let mut cells = line.split_whitespace();
            let mut end = || {
                let cell = cells.next().unwrap_or_default();
                let number = cell.parse().ok().filter(|number| (1..=count).contains(number));
                number
                    .map(Value::Int)
                    .ok_or_else(|| expected(&format!("a number from 1 to {count}"), cell))
            };
            rows.edge(end()?, end()?);
            if let Some(kind) = kind {
                rows.set_on_edge(
                    WEIGHT,
                    kind.value(cells.next().ok_or_else(|| expected("a value", ""))?)?,
                );
            }
            cells.next().map_or(Ok(()), |more| Err(expected("the end of the line", more)))?;
        }
        Ok(())
    })?;
    let found: usize = builder.edges.iter().map(|block| block.ends[0].len()).sum();
    if found != entries {
        return Err(Error::new(format!("the file announces {entries} entries, but has {found}")));
    }
    builder
        .vertices
        .push(VertexBlock::unlabelled(Column::from_ints((1..=count).collect()), Vec::new()));
    Ok(Builder { is_directed: Some(is_directed), ..builder })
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
    let (sources, targets) = (graph.edges.forward.sources(), &graph.edges.forward.targets);
    writer.lines(targets.len(), |edge, out| {
        let (from, to) = (sources[edge] + 1, targets[edge] + 1);
        // A symmetric matrix is given by its lower half.
        let (row, column) = if graph.is_directed() || from > to { (from, to) } else { (to, from) };
        let _ = write!(out, "{row} {column}");
        weights.map_or(Ok(()), |weights| {
            out.push(' ');
            kind.write(&weights.forward.get(edge).into(), Style::Plain, |_| false, out)
        })
    })
}
