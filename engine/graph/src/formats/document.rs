//! What the formats that hold a whole graph have in common: items with named values.
//!
//! Labels are the values `labelV` and `labelE`, as TinkerPop has them. An id that would not be read back
//! as it is, such as the string "1", is also the value `idV`, as JSON.

use std::io::Read;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use rhaisin_context::Context;
use rhaisin_formats::{FieldOrder, Input, parse_json, to_json};
use rhaisin_value::{Abbreviated, Column, Error, Result, Text, Value};

use super::cell::{Kind, as_text};
use crate::build::Collector;
use crate::vertices::Labels;
use crate::{Builder, Graph, Properties, UNLABELLED};

/// For vertices and for edges.
pub(super) const ELEMENTS: [&str; 2] = ["node", "edge"];
pub(super) const LABEL_KEYS: [&str; 2] = ["labelV", "labelE"];
const ID_KEY: &str = "idV";
/// The column of a name that a file shows beside a vertex or an edge.
pub(super) const CAPTION: &str = "label";
/// NetworkX tells parallel edges apart by it.
pub(super) const KEY: &str = "key";

#[derive(Default)]
pub(super) struct Document {
    /// The vertices, and the edges.
    pub(super) items: [Vec<Item>; 2],
    pub(super) is_directed: Option<bool>,
    /// Whether some edge is said to be undirected, and whether some is said to be directed.
    pub(super) has_edges: [bool; 2],
}

pub(super) struct Item {
    /// A vertex's name, or those of an edge's ends.
    pub(super) names: Vec<Value>,
    /// Of two with one name, the first counts.
    pub(super) values: Vec<(Text, Value)>,
}

impl Item {
    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.values
            .iter()
            .find(|(known, value)| known == name && !value.is_unit())
            .map(|(_, value)| value)
    }

    pub(super) fn take(&mut self, name: &str) -> Option<Value> {
        let place = self.values.iter().position(|(known, _)| known == name)?;
        Some(self.values.remove(place).1)
    }
}

/// Whether a value is the number that NetworkX gives a parallel edge that has no key of its own.
pub(super) fn is_serial_key((name, value): &(Text, Value)) -> bool {
    name == KEY && matches!(value, Value::Int(_))
}

/// A name in a format that has no types for them.
pub(super) fn name_of(text: &str) -> Value {
    Kind::Any.id(text).unwrap_or_else(|_| text.into())
}

pub(super) fn whole_text(input: Input) -> Result<String> {
    let mut text = String::new();
    input.text_from(0).read_to_string(&mut text)?;
    Ok(text)
}

/// Names the line that `offset` bytes lead to.
pub(super) fn at_line(error: Error, text: &str, offset: usize) -> Error {
    let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    error.within(format_args!("line {line}"))
}

impl Document {
    pub(super) fn add(&mut self, names: Vec<Value>, values: Vec<(Text, Value)>) {
        self.items[names.len() - 1].push(Item { names, values });
    }

    /// For a format whose own ids are mere numbers: the values of `key` become the ids, if each vertex
    /// has one of its own.
    pub(super) fn name_by(&mut self, key: &str) -> Result<()> {
        let [vertices, edges] = &mut self.items;
        let known = HashSet::from_iter(vertices.iter().map(|vertex| vertex.names[0].to_string()));
        if let Some(name) = edges
            .iter()
            .flat_map(|edge| &edge.names)
            .find(|name| !known.contains(&name.to_string()))
        {
            return Err(Error::new(format!(
                "an edge names the node {}, which is not listed",
                Abbreviated(name, 60)
            )));
        }
        let new_name = |vertex: &Item| {
            let name = vertex.get(key).and_then(|name| as_text(name).ok())?;
            Some((vertex.names[0].to_string(), name_of(&name)))
        };
        let renamed = HashMap::from_iter(vertices.iter().filter_map(new_name));
        if HashSet::from_iter(renamed.values().map(Value::to_string)).len() == vertices.len() {
            vertices.iter_mut().for_each(|vertex| drop(vertex.take(key)));
            for name in vertices.iter_mut().chain(edges).flat_map(|item| &mut item.names) {
                *name = renamed[&name.to_string()].clone();
            }
        }
        Ok(())
    }

    pub(super) fn finish(self, context: &Context) -> Result<Builder> {
        let is_directed = match self.has_edges {
            [true, true] => {
                return Err(Error::new("a graph cannot have both directed and undirected edges"));
            }
            [false, false] => self.is_directed,
            [_, is_directed] => Some(is_directed),
        };
        // Only the vertices with a label or another id are here.
        let mut special = HashMap::<String, (Text, Value)>::default();
        let mut by_labels = IndexMap::<[Text; 3], Collector>::new();
        for mut item in self.items.into_iter().flatten() {
            context.interrupt().check()?;
            let key = LABEL_KEYS[item.names.len() - 1];
            let label = Text::from(
                item.get(key).map(as_text).transpose()?.as_deref().unwrap_or(UNLABELLED),
            );
            item.values.retain(|(name, _)| name != key);
            if let [from, to] = &item.names[..] {
                let [from, to] = [from, to].map(|name| {
                    let found =
                        (!special.is_empty()).then(|| special.get(&name.to_string())).flatten();
                    found.cloned().unwrap_or_else(|| (UNLABELLED.into(), name.clone()))
                });
                let rows = by_labels.entry([label, from.0, to.0]).or_default();
                rows.edge(from.1, to.1);
                item.values.into_iter().for_each(|(name, value)| {
                    rows.set_on_edge(free(&name, &["src", "dst"]), value)
                });
                continue;
            }
            let own_id = item.take(ID_KEY).and_then(|json| parse_json(&as_text(&json).ok()?).ok());
            let own_id = own_id.filter(|id| matches!(id, Value::Int(_) | Value::Str(_)));
            let id = own_id.clone().unwrap_or_else(|| item.names[0].clone());
            if own_id.is_some() || label != UNLABELLED {
                special.insert(item.names[0].to_string(), (label.clone(), id.clone()));
            }
            let rows = by_labels.entry([UNLABELLED.into(), label.clone(), label]).or_default();
            rows.vertex(id);
            item.values
                .into_iter()
                .for_each(|(name, value)| rows.set_on_vertex(free(&name, &["id"]), value));
        }
        let mut builder = Builder { is_directed, ..Builder::default() };
        for (labels, rows) in by_labels {
            builder.add_labelled(rows.finish(), &labels[1], labels.each_ref().map(Text::as_str));
        }
        Ok(builder)
    }
}

/// A column cannot have the name of an id or an end, which would hide it.
fn free<'a>(name: &'a str, taken: &[&str]) -> &'a str {
    let other = [("id", "id_"), ("src", "src_"), ("dst", "dst_")].into_iter();
    other
        .filter(|_| taken.contains(&name))
        .find(|(own, _)| *own == name)
        .map_or(name, |(_, other)| other)
}

impl Graph {
    /// Those of the vertices and those of the edges. With `has_types`, a format tells 1 from "1".
    pub(super) fn document_columns(&self, has_types: bool) -> Result<[Properties; 2]> {
        let labels = |labels: &Labels, kind: usize, count: usize| {
            let names = || (0..count).map(|item| labels.name(item).clone().into()).collect();
            labels.are_given().then(|| (Text::from(LABEL_KEYS[kind]), names()))
        };
        let own_id = |(vertex, id): (usize, Value)| {
            let is_plain = !self.vertices.share_ids && (has_types || !self.needs_quotes(vertex));
            (!is_plain).then(|| to_json(&id, FieldOrder::Given)).transpose().map(Value::from)
        };
        let own_ids =
            self.vertices.ids.iter().enumerate().map(own_id).collect::<Result<Column>>()?;
        let own_ids =
            own_ids.iter().any(|id| !id.is_unit()).then(|| (ID_KEY.into(), own_ids.clone()));
        let of_vertices = self.vertex_columns.iter().cloned().chain(labels(
            &self.vertices.labels,
            0,
            self.num_vertices(),
        ));
        let of_edges =
            self.edge_columns.iter().map(|column| (column.name.clone(), column.values.clone()));
        Ok([
            of_vertices.chain(own_ids).collect(),
            of_edges.chain(labels(&self.edges.labels, 1, self.num_edges())).collect(),
        ])
    }

    /// Whether an id is a string that would be read as a number, or as none.
    pub(super) fn needs_quotes(&self, vertex: usize) -> bool {
        matches!(self.vertices.ids.get(vertex), Value::Str(id) if !matches!(Kind::Any.id(&id), Ok(Value::Str(_))))
    }

    /// NetworkX must be told of them.
    pub(super) fn has_parallel_edges(&self) -> bool {
        let is_repeated =
            |from: usize| self.outward().distinct(from).len() < self.outward().degree(from);
        (0..self.num_vertices()).any(is_repeated)
    }
}

/// The values that an item has.
pub(super) fn values_of(
    columns: &Properties,
    row: usize,
) -> impl Iterator<Item = (usize, &Text, Value)> {
    let values = columns
        .iter()
        .enumerate()
        .map(move |(index, (name, column))| (index, name, column.get(row)));
    values.filter(|(.., value)| !value.is_unit())
}

/// Gives each column a name that `spell` leaves as it is and that is not `taken`, with a note if that is new.
pub(super) fn rename(
    context: &Context,
    columns: &mut Properties,
    taken: &[&str],
    spell: impl Fn(&str) -> String,
) {
    for index in 0..columns.len() {
        let mut name = spell(&columns[index].0);
        let is_used = |name: &str| {
            taken.contains(&name)
                || columns
                    .iter()
                    .enumerate()
                    .any(|(other, (known, _))| other != index && known == name)
        };
        while is_used(&name) {
            name.push('_');
        }
        if columns[index].0 != name {
            context.notice(&format!(
                "this format cannot have a column {:?}, so it is {name:?}",
                columns[index].0.as_str()
            ));
            columns[index].0 = name.into();
        }
    }
}
