//! The DOT language of Graphviz.

use std::fmt::Write as _;
use std::io::Write;

use rhaisin_value::{Column, Result, Text, Value};

use super::cell::as_text;
use super::write::Writer;

pub(super) fn write(writer: &mut Writer) -> Result<()> {
    let graph = writer.graph;
    let (kind, arrow) = if graph.is_directed() { ("digraph", "->") } else { ("graph", "--") };
    let name = |vertex: u32| quoted(&graph.vertices.flat_name(vertex as usize));
    writeln!(writer.file, "{kind} {{")?;
    writer.lines(graph.num_vertices(), |vertex, out| {
        let _ = write!(out, "  {}", name(vertex as u32)?);
        attributes(&graph.vertex_columns, vertex, out)
    })?;
    let (sources, columns) = (graph.edges.forward.sources(), graph.edge_rows()?);
    writer.lines(graph.num_edges(), |edge, out| {
        let _ = write!(
            out,
            "  {} {arrow} {}",
            name(sources[edge])?,
            name(graph.edges.forward.targets[edge])?
        );
        attributes(&columns[2..], edge, out)
    })?;
    Ok(writeln!(writer.file, "}}")?)
}

fn attributes(columns: &[(Text, Column)], row: usize, out: &mut String) -> Result<()> {
    let present = columns
        .iter()
        .map(|(name, column)| (name, column.get(row)))
        .filter(|(_, value)| !value.is_unit());
    let pairs = present
        .map(|(name, value)| Ok(format!("{}={}", quoted(&name.clone().into())?, quoted(&value)?)));
    let _ = match pairs.collect::<Result<Vec<_>>>()?.join(", ").as_str() {
        "" => write!(out, ";"),
        pairs => write!(out, " [{pairs}];"),
    };
    Ok(())
}

fn quoted(value: &Value) -> Result<String> {
    Ok(format!(
        "\"{}\"",
        as_text(value)?.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
    ))
}
