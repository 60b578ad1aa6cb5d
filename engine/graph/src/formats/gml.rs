//! GML, the Graph Modelling Language. As in NetworkX, a node's `label` is its id.

use std::fmt::Write as _;
use std::io::Write;

use indexmap::IndexMap;
use rhaisin_context::Context;
use rhaisin_formats::Input;
use rhaisin_value::{Error, Result, Text, Value};

use super::cell::{as_text, expected};
use super::document::{
    CAPTION, Document, ELEMENTS, Item, KEY, at_line, is_serial_key, rename, values_of, whole_text,
};
use super::write::Writer;
use crate::Builder;

const MAX_DEPTH: usize = 32;
/// NetworkX writes an array as a repeated key, and starts one of a single item with this.
const LIST_START: &str = "_networkx_list_start";
const ENDS: [&[&str]; 2] = [&["id"], &["source", "target"]];

pub(super) fn is_start(sample: &str) -> bool {
    let mut parser = Parser { rest: sample };
    while let Ok(Some(key)) = parser.key() {
        if key == "graph" {
            return parser.opens();
        } else if !["Creator", "Version"].contains(&key) || parser.value(0).is_err() {
            break;
        }
    }
    false
}

pub(super) fn read(context: &Context, input: Input) -> Result<Builder> {
    let text = whole_text(input)?;
    let mut parser = Parser { rest: &text };
    let document = parser.document(context);
    let mut document =
        document.map_err(|error| at_line(error, &text, text.len() - parser.rest.len()))?;
    document.name_by(CAPTION)?;
    document.finish(context)
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn document(&mut self, context: &Context) -> Result<Document> {
        let mut graphs = Vec::new();
        while let Some(key) = self.key()? {
            match key.eq_ignore_ascii_case("graph") && self.opens() {
                true => graphs.push(self.graph(context)?),
                false => drop(self.value(0)?),
            }
        }
        match (graphs.pop(), graphs.len()) {
            _ if !self.rest.is_empty() => Err(expected("a key", self.rest)),
            (Some(graph), 0) => Ok(graph),
            (None, _) => Err(Error::new("expected `graph [`, but the file ends")),
            _ => Err(Error::new("the file has several graphs")),
        }
    }

    fn graph(&mut self, context: &Context) -> Result<Document> {
        let (mut document, mut has_keys) =
            (Document { is_directed: Some(false), ..Document::default() }, false);
        while let Some(key) = self.key()? {
            context.interrupt().check()?;
            let (key, value) = (key.to_lowercase(), self.value(0)?);
            match (ELEMENTS.iter().position(|element| *element == key), value) {
                (Some(kind), Value::Record(fields)) => {
                    let values = fields.iter().map(|(name, value)| (name.clone(), value.clone()));
                    let mut item = Item { names: Vec::new(), values: values.collect() };
                    for name in ENDS[kind] {
                        let found = item
                            .take(name)
                            .filter(|id| matches!(id, Value::Int(_) | Value::Str(_)));
                        item.names.push(
                            found.ok_or_else(|| {
                                Error::new(format!("expected `{name}` in `{key}`"))
                            })?,
                        );
                    }
                    if let Some(Value::Record(graphics)) = item.take("graphics") {
                        let places =
                            graphics.iter().filter(|(name, _)| *name == "x" || *name == "y");
                        item.values
                            .extend(places.map(|(name, value)| (name.clone(), value.clone())));
                    }
                    item.values.retain(|value| {
                        value.0 != "LabelGraphics"
                            && !(has_keys && kind == 1 && is_serial_key(value))
                    });
                    document.items[kind].push(item);
                }
                (_, Value::Int(flag)) if key == "directed" => {
                    document.is_directed = Some(flag != 0)
                }
                (_, Value::Int(flag)) if key == "multigraph" => has_keys = flag != 0,
                _ => {}
            }
        }
        self.closes().map(|()| document)
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|c| c != '\n').trim_start();
        }
    }

    fn word(&mut self) -> &'a str {
        let end = self.rest.find(|c: char| c.is_whitespace() || "[]\"".contains(c));
        let word;
        (word, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        word
    }

    /// `None` at the end of a list or of the file.
    fn key(&mut self) -> Result<Option<&'a str>> {
        self.skip_space();
        match self.rest.chars().next() {
            None | Some(']') => Ok(None),
            Some(first) if first.is_alphabetic() || first == '_' => Ok(Some(self.word())),
            Some(_) => Err(expected("a key", self.rest.lines().next().unwrap_or_default())),
        }
    }

    fn opens(&mut self) -> bool {
        self.skip_space();
        self.rest.strip_prefix('[').map(|rest| self.rest = rest).is_some()
    }

    fn closes(&mut self) -> Result<()> {
        self.rest = self
            .rest
            .strip_prefix(']')
            .ok_or_else(|| Error::new("expected `]`, but the file ends"))?;
        Ok(())
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        if self.opens() {
            return self.list(depth);
        } else if let Some(quoted) = self.rest.strip_prefix('"') {
            let text;
            (text, self.rest) =
                quoted.split_once('"').ok_or_else(|| Error::new("a quote is not closed"))?;
            return Ok(html_escape::decode_html_entities(text).as_ref().into());
        }
        match self.word() {
            "" => Err(expected("a value", self.rest.lines().next().unwrap_or_default())),
            word => Ok(word
                .parse()
                .map(Value::Int)
                .or(word.parse().map(Value::Float))
                .unwrap_or_else(|_| word.into())),
        }
    }

    fn list(&mut self, depth: usize) -> Result<Value> {
        if depth == MAX_DEPTH {
            return Err(Error::new(format!("lists are nested more than {MAX_DEPTH} deep")));
        }
        let mut fields = IndexMap::<&str, Vec<Value>>::new();
        while let Some(key) = self.key()? {
            fields.entry(key).or_default().push(self.value(depth + 1)?);
        }
        self.closes()?;
        let field = |(key, mut values): (&str, Vec<Value>)| {
            let is_item = |value: &Value| !matches!(value, Value::Str(text) if text == LIST_START);
            let value = if values.len() == 1 {
                values.remove(0)
            } else {
                values.into_iter().filter(is_item).collect()
            };
            (Text::from(key), value)
        };
        Ok(Value::Record(fields.into_iter().map(field).collect()))
    }
}

pub(super) fn write(writer: &mut Writer) -> Result<()> {
    let (graph, mut columns) = (writer.graph, writer.graph.document_columns(false)?);
    let has_keys = graph.has_parallel_edges();
    rename(writer.context, &mut columns[0], &["id", CAPTION, "graphics"], as_key);
    let taken = ["source", "target", "graphics", KEY];
    rename(writer.context, &mut columns[1], &taken[..3 + usize::from(has_keys)], as_key);
    writeln!(writer.file, "graph [\n  directed {}", u8::from(graph.is_directed()))?;
    if has_keys {
        writeln!(writer.file, "  multigraph 1")?;
    }
    let close = |kind: usize, row: usize, out: &mut String| {
        values_of(&columns[kind], row)
            .try_for_each(|(_, name, value)| write_field(name, &value, out))?;
        out.push_str("  ]");
        Ok(())
    };
    writer.lines(graph.num_vertices(), |vertex, out| {
        let _ = writeln!(out, "  node [\n    id {vertex}");
        write_field(CAPTION, &as_text(&graph.vertices.flat_name(vertex))?.as_ref().into(), out)?;
        close(0, vertex, out)
    })?;
    writer.edges(|edge, [from, to], out| {
        let _ = writeln!(out, "  edge [\n    source {from}\n    target {to}");
        close(1, edge, out)
    })?;
    Ok(writeln!(writer.file, "]")?)
}

fn as_key(name: &str) -> String {
    let key = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if key.starts_with(|c: char| c.is_ascii_alphabetic()) { key } else { format!("x{key}") }
}

fn write_field(key: &str, value: &Value, out: &mut String) -> Result<()> {
    let text = match value {
        Value::Int(n) => n.to_string(),
        Value::Bool(b) => u8::from(*b).to_string(),
        Value::Float(x) if !x.is_finite() => format!("{x:+}").to_uppercase(),
        // A float needs its point.
        Value::Float(x) => {
            Some(format!("{x:?}")).filter(|x| x.contains('.')).unwrap_or(format!("{x:.1e}"))
        }
        other => {
            let spell = |c: char| match c {
                ' '..='~' if c != '"' && c != '&' => c.to_string(),
                // HTML's entities for these mean other characters, or none.
                '\0'..='\u{9f}' if c.is_control() && !"\t\n\r".contains(c) => c.to_string(),
                _ => format!("&#{};", u32::from(c)),
            };
            format!("\"{}\"", String::from_iter(as_text(other)?.chars().map(spell)))
        }
    };
    let _ = writeln!(out, "    {key} {text}");
    Ok(())
}
