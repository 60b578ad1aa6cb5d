//! GraphML, with the labels and places that yEd keeps in elements of its own.

use std::fmt::Write as _;
use std::io::Write;

use indexmap::IndexMap;
use rhaisin_context::Context;
use rhaisin_formats::Input;
use rhaisin_value::{Error, Result, Text, Value};

use super::cell::Kind;
use super::document::{CAPTION, Document, ELEMENTS, KEY, name_of, values_of};
use super::write::Writer;
use super::xml::{self, DECLARATION, Element, Handler, escaped, kind_named, type_of, value_of};
use crate::Builder;

pub(super) fn read(context: &Context, input: Input) -> Result<Builder> {
    let mut reader = Reader::default();
    xml::parse(context, input, &mut reader)?;
    for (items, element) in reader.document.items.iter_mut().zip(ELEMENTS) {
        let keys = reader.keys.values().filter(|key| key.scope == element || key.scope == "all");
        for key in keys.filter(|key| !key.default.is_unit()) {
            items
                .iter_mut()
                .for_each(|item| item.values.push((key.name.clone(), key.default.clone())));
        }
    }
    reader.document.finish(context)
}

#[derive(Default)]
struct Reader {
    document: Document,
    keys: IndexMap<String, Key>,
    /// The elements that are open, as their kinds and places among the items.
    open: Vec<(usize, usize)>,
    /// The key of the `data` that is open, unless that has elements in it.
    key: Option<usize>,
}

struct Key {
    name: Text,
    kind: Kind,
    scope: String,
    default: Value,
}

impl Reader {
    fn begin(&mut self, names: &[String]) {
        let kind = names.len() - 1;
        self.open.push((kind, self.document.items[kind].len()));
        self.document.add(names.iter().map(|name| name_of(name)).collect(), Vec::new());
    }

    fn set(&mut self, name: Text, value: Value) {
        if let Some(&(kind, item)) = self.open.last() {
            self.document.items[kind][item].values.push((name, value));
        }
    }
}

impl Handler for Reader {
    const ROOT: &str = "graphml";

    fn start(&mut self, name: &str, element: &Element) -> Result<()> {
        self.key = None;
        match name {
            "key" => {
                let kind = kind_named(element.optional("attr.type")?.as_deref());
                let (id, scope) =
                    (element.required("id")?, element.optional("for")?.unwrap_or("all".into()));
                let name = element.optional("attr.name")?.unwrap_or(id.clone()).into();
                self.keys.insert(id, Key { name, kind, scope, default: Value::Unit });
            }
            "graph" if self.document.is_directed.is_none() => {
                let default = element.optional("edgedefault")?;
                self.document.is_directed =
                    Some(!default.is_some_and(|own| own.eq_ignore_ascii_case("undirected")));
            }
            "data" if !self.open.is_empty() => {
                let id = element.required("key")?;
                let unknown = || Error::new(format!("the key {id:?} is not declared"));
                self.key = Some(self.keys.get_index_of(&id).ok_or_else(unknown)?);
            }
            "node" => self.begin(&[element.required("id")?]),
            "edge" => {
                let is_directed = match element
                    .optional("directed")?
                    .map(|own| value_of(Kind::Bool, &own))
                    .transpose()?
                {
                    Some(Value::Bool(own)) => own,
                    _ => self.document.is_directed != Some(false),
                };
                self.document.has_edges[usize::from(is_directed)] = true;
                self.begin(&[element.required("source")?, element.required("target")?]);
            }
            "Geometry" => {
                // It gives a corner, and counts downwards.
                for (side, extent, sign) in [("x", "width", 1.0), ("y", "height", -1.0)] {
                    let number = |name| {
                        Ok::<_, Error>(
                            element.optional(name)?.and_then(|text| text.parse::<f64>().ok()),
                        )
                    };
                    let half = number(extent)?.unwrap_or(0.0) / 2.0;
                    self.set(
                        side.into(),
                        number(side)?.map(|corner| sign * (corner + half)).into(),
                    );
                }
            }
            "hyperedge" => return Err(Error::new("a graph cannot have hyperedges")),
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, name: &str, text: &str) -> Result<()> {
        match name {
            "node" | "edge" => drop(self.open.pop()),
            "data" if let Some(key) = self.key.take().map(|key| &self.keys[key]) => {
                self.set(key.name.clone(), value_of(key.kind, text)?);
            }
            "default" if let Some((_, key)) = self.keys.last_mut() => {
                key.default = value_of(key.kind, text)?
            }
            "NodeLabel" | "EdgeLabel" if !text.trim().is_empty() => {
                self.set(CAPTION.into(), text.trim().into())
            }
            _ => {}
        }
        Ok(())
    }
}

pub(super) fn write(writer: &mut Writer) -> Result<()> {
    let (graph, columns) = (writer.graph, writer.graph.document_columns(false)?);
    writeln!(
        writer.file,
        "{DECLARATION}\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">"
    )?;
    for (element, columns) in ELEMENTS.iter().zip(&columns) {
        for (index, (name, column)) in columns.iter().enumerate() {
            let (name, kind) = (escaped(&name.clone().into())?, type_of(column));
            writeln!(
                writer.file,
                r#"  <key id="{element}{index}" for="{element}" attr.name="{name}" attr.type="{kind}"/>"#
            )?;
        }
    }
    writeln!(
        writer.file,
        r#"  <graph edgedefault="{}directed">"#,
        if graph.is_directed() { "" } else { "un" }
    )?;
    let name = |vertex: usize| escaped(&graph.vertices.flat_name(vertex));
    let close = |kind: usize, row: usize, out: &mut String| {
        for (index, _, value) in values_of(&columns[kind], row) {
            let _ =
                write!(out, r#"<data key="{}{index}">{}</data>"#, ELEMENTS[kind], escaped(&value)?);
        }
        let _ = write!(out, "</{}>", ELEMENTS[kind]);
        Ok(())
    };
    writer.lines(graph.num_vertices(), |vertex, out| {
        let _ = write!(out, r#"    <node id="{}">"#, name(vertex)?);
        close(0, vertex, out)
    })?;
    // Without ids, NetworkX would merge the edges that have the same `key`.
    let has_ids = columns[1].iter().any(|(name, _)| name == KEY) && graph.has_parallel_edges();
    writer.edges(|edge, [from, to], out| {
        let id = if has_ids { format!(r#" id="{edge}""#) } else { String::new() };
        let _ = write!(out, r#"    <edge{id} source="{}" target="{}">"#, name(from)?, name(to)?);
        close(1, edge, out)
    })?;
    Ok(writeln!(writer.file, "  </graph>\n</graphml>")?)
}
