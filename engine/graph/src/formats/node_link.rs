//! Node-link JSON, as NetworkX and D3 have it.

use std::io::Write;

use rhaisin_context::Context;
use rhaisin_formats::{FieldOrder, Input, parse_json, to_json};
use rhaisin_value::{Abbreviated, Error, Record, Result, Value};

use super::document::{Document, Item, KEY, is_serial_key, rename, values_of, whole_text};
use super::write::Writer;
use crate::{Builder, EXACT};

const ENDS: [&str; 2] = ["source", "target"];

pub(super) fn may_start(sample: &str) -> bool {
    let keys = ["\"nodes\"", "\"links\"", "\"edges\""];
    let mut lines = sample.lines().filter(|line| !line.trim().is_empty());
    let has_a_value_on_each_line =
        lines.next().is_some_and(|first| parse_json(first).is_ok()) && lines.next().is_some();
    sample.trim_start().starts_with('{')
        && !has_a_value_on_each_line
        && keys.iter().any(|key| sample.contains(key))
}

/// `None` if the JSON has another shape.
pub(super) fn read(context: &Context, input: Input) -> Result<Option<Builder>> {
    let Value::Record(whole) = parse_json(&whole_text(input)?)? else { return Ok(None) };
    let (Some(Value::Array(nodes)), Some(Value::Array(links))) =
        (whole.get("nodes"), whole.get("links").or(whole.get("edges")))
    else {
        return Ok(None);
    };
    let flag =
        |name| if let Some(&Value::Bool(flag)) = whole.get(name) { Some(flag) } else { None };
    let mut document = Document { is_directed: flag("directed"), ..Document::default() };
    let [vertices, edges] = &mut document.items;
    vertices.extend(nodes.iter().map(item_of));
    let has_ids = vertices.iter().any(|vertex| vertex.get("id").is_some());
    for (place, vertex) in vertices.iter_mut().enumerate() {
        let id = if has_ids { as_id(vertex.take("id"), "node", "id")? } else { place.into() };
        vertex.names.push(id);
    }
    // D3 also lets a link give the places of its nodes, or their names.
    let has_text_ids =
        has_ids && vertices.iter().all(|vertex| matches!(vertex.names[0], Value::Str(_)));
    let mut has_names = false;
    for mut edge in links.iter().map(item_of) {
        context.interrupt().check()?;
        for end in ENDS {
            let name = match as_id(edge.take(end), "link", end)? {
                Value::Int(place)
                    if has_text_ids && let Some(vertex) = vertices.get(place as usize) =>
                {
                    vertex.names[0].clone()
                }
                name => name,
            };
            has_names |= matches!(name, Value::Str(_));
            edge.names.push(name);
        }
        edge.values.retain(|value| !is_serial_key(value) || flag("multigraph") != Some(true));
        edges.push(edge);
    }
    if !has_ids && has_names {
        for vertex in vertices {
            vertex.names = vec![as_id(vertex.take("name"), "node", "id")?];
        }
    } else if !has_ids && !nodes.is_empty() {
        document.name_by("name")?;
    }
    document.finish(context).map(Some)
}

fn item_of(given: &Value) -> Item {
    let values = match given {
        Value::Record(fields) => {
            fields.iter().map(|(name, value)| (name.clone(), value.clone())).collect()
        }
        id => vec![("id".into(), id.clone())],
    };
    Item { names: Vec::new(), values }
}

fn as_id(given: Option<Value>, item: &str, field: &str) -> Result<Value> {
    match given {
        Some(id @ (Value::Int(_) | Value::Str(_))) => Ok(id),
        Some(Value::Float(x)) if x.fract() == 0.0 && x.abs() < EXACT => Ok(Value::Int(x as i64)),
        // D3 puts the nodes themselves into the links.
        Some(Value::Record(node)) if node.get("id").is_some() => {
            as_id(node.get("id").cloned(), item, field)
        }
        None | Some(Value::Unit) => Err(Error::new(format!("a {item} has no `{field}`"))),
        Some(other) => Err(Error::new(format!(
            "an id must be an integer or a string, but is {}",
            Abbreviated(other, 60)
        ))),
    }
}

/// `list` is the key of the edges.
pub(super) fn write(writer: &mut Writer, list: &str) -> Result<()> {
    let (graph, mut columns) = (writer.graph, writer.graph.document_columns(true)?);
    let has_keys = graph.has_parallel_edges();
    rename(
        writer.context,
        &mut columns[1],
        &["source", "target", KEY][..2 + usize::from(has_keys)],
        str::to_owned,
    );
    let line = |kind: usize, row: usize, ends: &[(&str, usize)], out: &mut String| {
        let ends = ends.iter().map(|&(key, vertex)| (key.into(), graph.vertices.flat_name(vertex)));
        let values = values_of(&columns[kind], row).map(|(_, name, value)| (name.clone(), value));
        out.push_str(&to_json(&ends.chain(values).collect::<Record>().into(), FieldOrder::Given)?);
        out.extend((row + 1 < [graph.num_vertices(), graph.num_edges()][kind]).then_some(','));
        Ok(())
    };
    let is_directed = graph.is_directed();
    writeln!(
        writer.file,
        r#"{{"directed": {is_directed}, "multigraph": {has_keys}, "graph": {{}}, "nodes": ["#
    )?;
    writer.lines(graph.num_vertices(), |vertex, out| line(0, vertex, &[("id", vertex)], out))?;
    writeln!(writer.file, r#"], "{list}": ["#)?;
    writer.edges(|edge, [from, to], out| line(1, edge, &[(ENDS[0], from), (ENDS[1], to)], out))?;
    Ok(writeln!(writer.file, "]}}")?)
}
