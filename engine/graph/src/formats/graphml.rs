//! GraphML. Labels are the keys `labelV` and `labelE`, as TinkerPop has them.

use std::fmt::Write as _;
use std::io::{Read, Write};

use foldhash::HashMap;
use indexmap::IndexMap;
use quick_xml::escape::{escape, unescape};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use rhaisin_context::Context;
use rhaisin_formats::Input;
use rhaisin_value::{Column, Error, Result, Text, Value};

use super::cell::{Kind, Style, as_text};
use super::write::Writer;
use crate::build::Collector;
use crate::vertices::Labels;
use crate::{Builder, Properties, UNLABELLED};

/// For vertices and for edges.
const ELEMENTS: [&str; 2] = ["node", "edge"];
const LABEL_KEYS: [&str; 2] = ["labelV", "labelE"];

pub(super) fn read(context: &Context, input: Input) -> Result<Builder> {
    let mut text = String::new();
    input.text_from(0).read_to_string(&mut text)?;
    let (mut reader, mut document) = (Reader::from_str(&text), Document::default());
    reader.config_mut().expand_empty_elements = true;
    loop {
        context.interrupt().check()?;
        let start = reader.buffer_position() as usize;
        let outcome = match reader.read_event().map_err(malformed) {
            Ok(Event::Eof) if document.is_closed => return document.finish(),
            Ok(Event::Eof) => Err(Error::new("expected `</graphml>`, but the file ends")),
            event => event.and_then(|event| document.take(event)),
        };
        let line = || 1 + text.bytes().take(start).filter(|&byte| byte == b'\n').count();
        outcome.map_err(|error| error.within(format_args!("line {}", line())))?;
    }
}

fn malformed(error: impl std::fmt::Display) -> Error {
    Error::new(error.to_string())
}

#[derive(Default)]
struct Document {
    keys: IndexMap<String, Key>,
    /// The vertices, and the edges.
    items: [Vec<Item>; 2],
    /// The elements that are open, as their kinds and places among the items.
    open: Vec<(usize, usize)>,
    /// The key of the `data` or `default` that is open, and its text so far.
    content: Option<(usize, String)>,
    is_directed: Option<bool>,
    is_closed: bool,
}

struct Key {
    name: Text,
    kind: Kind,
    scope: String,
    default: Value,
}

struct Item {
    ids: Vec<String>,
    values: Vec<(usize, Value)>,
}

impl Document {
    fn take(&mut self, event: Event) -> Result<()> {
        match (event, &mut self.content) {
            (Event::Start(element), _) => self.start(&element)?,
            (Event::End(element), _) => self.end(element.local_name().as_ref())?,
            (Event::Text(text), Some((_, content))) => content.push_str(&text.xml10_content()),
            (Event::CData(text), Some((_, content))) => content.push_str(&text),
            (Event::GeneralRef(name), Some((_, content))) => {
                content.push_str(&unescape(&format!("&{};", &*name)).map_err(malformed)?);
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, element: &BytesStart) -> Result<()> {
        let optional = |name: &str| match element.try_get_attribute(name).map_err(malformed)? {
            Some(found) => found
                .normalized_value(XmlVersion::Implicit1_0)
                .map(|v| Some(v.into_owned()))
                .map_err(malformed),
            None => Ok(None),
        };
        let local_name = element.local_name();
        let required = |name: &str| {
            optional(name)?.ok_or_else(|| {
                Error::new(format!("expected `{name}` in `<{}>`", local_name.as_ref()))
            })
        };
        match local_name.as_ref() {
            "key" => {
                let kind = match optional("attr.type")?.as_deref() {
                    Some("int" | "long") => Kind::Int,
                    Some("float" | "double") => Kind::Float,
                    Some("boolean") => Kind::Bool,
                    _ => Kind::Text,
                };
                let (id, scope) = (required("id")?, optional("for")?.unwrap_or("all".into()));
                let name = optional("attr.name")?.unwrap_or(id.clone()).into();
                self.keys.insert(id, Key { name, kind, scope, default: Value::Unit });
            }
            "graph" if self.is_directed.is_none() => {
                self.is_directed = Some(optional("edgedefault")?.as_deref() != Some("undirected"))
            }
            "default" => {
                self.content = self.keys.len().checked_sub(1).map(|key| (key, String::new()))
            }
            "data" if !self.open.is_empty() => {
                let id = required("key")?;
                let key = self
                    .keys
                    .get_index_of(&id)
                    .ok_or_else(|| Error::new(format!("the key {id:?} is not declared")))?;
                self.content = Some((key, String::new()));
            }
            "node" => self.begin(0, vec![required("id")?]),
            "edge"
                if optional("directed")?
                    .is_some_and(|own| Some(own == "true") != self.is_directed) =>
            {
                return Err(Error::new("a graph cannot have both directed and undirected edges"));
            }
            "edge" => self.begin(1, vec![required("source")?, required("target")?]),
            "hyperedge" => return Err(Error::new("a graph cannot have hyperedges")),
            _ => {}
        }
        Ok(())
    }

    fn begin(&mut self, kind: usize, ids: Vec<String>) {
        self.open.push((kind, self.items[kind].len()));
        self.items[kind].push(Item { ids, values: Vec::new() });
    }

    fn end(&mut self, name: &str) -> Result<()> {
        self.is_closed = name == "graphml";
        if ELEMENTS.contains(&name) {
            self.open.pop();
        }
        let Some((key, text)) = self.content.take_if(|_| matches!(name, "data" | "default")) else {
            return Ok(());
        };
        let value = match (self.keys[key].kind, text.trim()) {
            (Kind::Text, _) => text.into(),
            (Kind::Bool, bit @ ("0" | "1")) => Value::Bool(bit == "1"),
            (kind, text) => kind.value(text)?,
        };
        match self.open.last() {
            Some(&(kind, item)) if name == "data" => {
                self.items[kind][item].values.push((key, value))
            }
            _ => self.keys[key].default = value,
        }
        Ok(())
    }

    fn finish(self) -> Result<Builder> {
        let (mut label_of, mut by_labels) =
            (HashMap::<&str, Text>::default(), IndexMap::<[Text; 3], Collector>::new());
        for (kind, item) in self
            .items
            .iter()
            .enumerate()
            .flat_map(|(kind, items)| items.iter().map(move |item| (kind, item)))
        {
            let given = item.values.iter().map(|(key, value)| (&self.keys[*key].name, value));
            let defaults =
                self.keys.values().filter(|key| key.scope == ELEMENTS[kind] || key.scope == "all");
            let values = given
                .chain(defaults.map(|key| (&key.name, &key.default)))
                .filter(|(_, value)| !value.is_unit());
            let label = values
                .clone()
                .find(|(name, _)| *name == LABEL_KEYS[kind])
                .map(|(_, label)| as_text(label));
            let label = Text::from(label.transpose()?.as_deref().unwrap_or(UNLABELLED));
            let values = values.filter(|(name, _)| *name != LABEL_KEYS[kind]);
            let end_label = |id: &str| label_of.get(id).cloned().unwrap_or(UNLABELLED.into());
            if let [from, to] = &item.ids[..] {
                let rows = by_labels.entry([label, end_label(from), end_label(to)]).or_default();
                rows.edge(Kind::Any.id(from)?, Kind::Any.id(to)?);
                values.for_each(|(name, value)| rows.set_on_edge(name, value.clone()));
            } else {
                let rows =
                    by_labels.entry([UNLABELLED.into(), label.clone(), label.clone()]).or_default();
                rows.vertex(Kind::Any.id(&item.ids[0])?);
                values.for_each(|(name, value)| rows.set_on_vertex(name, value.clone()));
                label_of.insert(&item.ids[0], label);
            }
        }
        let mut builder = Builder { is_directed: self.is_directed, ..Builder::default() };
        for (labels, rows) in by_labels {
            builder.add_labelled(rows.finish(), &labels[1], labels.each_ref().map(Text::as_str));
        }
        Ok(builder)
    }
}

pub(super) fn write(writer: &mut Writer) -> Result<()> {
    let graph = writer.graph;
    let labelled = |labels: &Labels, kind: usize, count, mut columns: Properties| {
        let label = |item| labels.name(item).clone().into();
        columns.extend(
            labels.are_given().then(|| (LABEL_KEYS[kind].into(), (0..count).map(label).collect())),
        );
        columns
    };
    let edge_columns =
        graph.edge_columns.iter().map(|column| (column.name.clone(), column.values.clone()));
    let columns = [
        labelled(&graph.vertices.labels, 0, graph.num_vertices(), graph.vertex_columns.clone()),
        labelled(&graph.edges.labels, 1, graph.num_edges(), edge_columns.collect()),
    ];
    writeln!(
        writer.file,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">"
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
    let name = |vertex: u32| escaped(&graph.vertices.flat_name(vertex as usize));
    let close = |kind: usize, row: usize, out: &mut String| {
        for (index, (_, column)) in
            columns[kind].iter().enumerate().filter(|(_, (_, c))| !c.get(row).is_unit())
        {
            let _ = write!(
                out,
                r#"<data key="{}{index}">{}</data>"#,
                ELEMENTS[kind],
                escaped(&column.get(row))?
            );
        }
        let _ = write!(out, "</{}>", ELEMENTS[kind]);
        Ok(())
    };
    writer.lines(graph.num_vertices(), |vertex, out| {
        let _ = write!(out, r#"    <node id="{}">"#, name(vertex as u32)?);
        close(0, vertex, out)
    })?;
    let (sources, targets) = (graph.edges.forward.sources(), &graph.edges.forward.targets);
    writer.lines(targets.len(), |edge, out| {
        let _ = write!(
            out,
            r#"    <edge source="{}" target="{}">"#,
            name(sources[edge])?,
            name(targets[edge])?
        );
        close(1, edge, out)
    })?;
    Ok(writeln!(writer.file, "  </graph>\n</graphml>")?)
}

fn type_of(column: &Column) -> &'static str {
    let all = |test: fn(&Value) -> bool| column.iter().all(|value| value.is_unit() || test(&value));
    if all(|value| matches!(value, Value::Int(_))) {
        "long"
    } else if all(|value| value.as_number().is_some()) {
        "double"
    } else if all(|value| matches!(value, Value::Bool(_))) {
        "boolean"
    } else {
        "string"
    }
}

fn escaped(value: &Value) -> Result<String> {
    let mut text = String::new();
    if let Value::Float(_) = value {
        return Kind::Float.write(value, Style::Plain, |_| false, &mut text).map(|()| text);
    }
    for c in escape(as_text(value)?).chars() {
        match c {
            '\t' | '\n' | '\r' => text += &format!("&#{};", u32::from(c)),
            '\0'..' ' => {
                return Err(Error::new(format!("XML cannot hold the character {c:?} of {value}")));
            }
            _ => text.push(c),
        }
    }
    Ok(text)
}
