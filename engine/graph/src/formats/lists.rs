//! Text with a vertex and its neighbours on each line.

use rhaisin_formats::{FieldOrder, parse_json, to_json};
use rhaisin_value::{Error, Result, Value};
use serde::{Deserialize, Serialize};

use super::cell::{Kind, Style, expected, split};
use super::lines::Lines;
use crate::VALUE;
use crate::build::Collector;

#[derive(Clone, Serialize, Deserialize)]
pub struct Lists {
    pub(super) id: Kind,
    pub(super) value: ListedValue,
    pub(super) weight: ListedWeight,
    pub(super) style: Style,
    /// What stands between cells, if that is not the style's.
    pub(super) delimiter: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum ListedValue {
    None,
    /// After the id.
    Given(Kind),
    Id,
    Zero,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum ListedWeight {
    None,
    /// After each neighbour.
    Given(Kind),
    /// As in `7:0.5`.
    AfterColon,
    /// The same, over their sum, which Giraph keeps in 32 bits.
    Normalized,
    /// 1 over the number of neighbours.
    Share,
}

/// A vertex to be written. A value or a weight is `None` if the graph has no such column.
pub(super) struct Listed {
    pub(super) id: Value,
    pub(super) value: Option<Value>,
    pub(super) edges: Vec<(Value, Option<Value>)>,
}

impl Lists {
    pub(super) fn parse(
        &self,
        lines: &mut Lines,
        separator: Option<char>,
        rows: &mut Collector,
    ) -> Result<()> {
        let mut cells = Vec::new();
        while let Some(line) = lines.next_data() {
            match &self.delimiter {
                Some(delimiter) => cells = line.split(delimiter.as_str()).map(Into::into).collect(),
                None => split(line, separator, &mut cells),
            }
            // Numbers have no spaces, so a line of them may mix spaces with its separator.
            if self.id != Kind::Text && cells.iter().any(|cell| is_several_numbers(cell)) {
                cells = line
                    .split([' ', '\t', ',', ';'])
                    .filter(|cell| !cell.is_empty())
                    .map(Into::into)
                    .collect();
            }
            let mut cells = cells.iter().map(|cell| &**cell);
            let Some(id) = cells.next() else { continue };
            // As in `1: 2 3`.
            let id = id.strip_suffix(':').filter(|id| id.parse::<i64>().is_ok()).unwrap_or(id);
            self.add(id, &mut cells, rows).map_err(|error| {
                error.or_help(format!("each line is read as `{}`", self.outline()))
            })?;
        }
        Ok(())
    }

    fn add<'a>(
        &self,
        id: &str,
        cells: &mut impl ExactSizeIterator<Item = &'a str>,
        rows: &mut Collector,
    ) -> Result<()> {
        let id = self.id.id(id)?;
        let value = match self.value {
            ListedValue::None => Value::Unit,
            ListedValue::Given(kind) => {
                kind.value(cells.next().ok_or_else(|| expected("a value", ""))?)?
            }
            ListedValue::Id => id.clone(),
            ListedValue::Zero => Value::Float(0.0),
        };
        rows.vertex(id.clone());
        rows.set_on_vertex(VALUE, value);
        let (share, mut edges) = (1.0 / cells.len() as f64, Vec::new());
        while let Some(cell) = cells.next() {
            let (target, weight) = match self.weight {
                ListedWeight::None => (cell, Value::Unit),
                ListedWeight::Share => (cell, share.into()),
                ListedWeight::Given(kind) => {
                    (cell, kind.value(cells.next().ok_or_else(|| expected("a weight", ""))?)?)
                }
                ListedWeight::AfterColon | ListedWeight::Normalized => {
                    let (target, weight) =
                        cell.split_once(':').ok_or_else(|| expected("`neighbour:weight`", cell))?;
                    (target, Kind::Float.value(weight)?)
                }
            };
            match self.weight {
                ListedWeight::Normalized => {
                    edges.push((self.id.id(target)?, weight.as_number().unwrap_or(1.0)))
                }
                _ => rows.neighbour(&id, self.id.id(target)?, weight),
            }
        }
        let total =
            edges.iter().fold(0.0_f32, |total, (_, weight)| (f64::from(total) + weight) as f32);
        for (target, weight) in edges {
            rows.neighbour(&id, target, (weight / f64::from(total)).into());
        }
        Ok(())
    }

    fn outline(&self) -> String {
        let value = if matches!(self.value, ListedValue::Given(_)) { " value" } else { "" };
        let weight = match self.weight {
            ListedWeight::Given(_) => " weight",
            ListedWeight::AfterColon | ListedWeight::Normalized => ":weight",
            _ => "",
        };
        format!("id{value} neighbour{weight} neighbour{weight} ..")
    }

    pub(super) fn writes_value(&self) -> bool {
        matches!(self.value, ListedValue::Given(_))
    }

    pub(super) fn writes_weights(&self) -> bool {
        !matches!(self.weight, ListedWeight::None | ListedWeight::Share)
    }

    pub(super) fn write(&self, vertex: Listed, out: &mut String) -> Result<()> {
        let separator = self.delimiter.as_deref().unwrap_or(self.style.separator());
        // A line of one cell has no tab to show that its spaces are part of that cell.
        let is_alone = !self.writes_value() && vertex.edges.is_empty();
        let is_special = |c| {
            matches!(c, '\t' | ';' | ',' | '|' | '"')
                || (c == ' ' && (is_alone || separator == " "))
        };
        let mut write = |before: &str, kind: Kind, value: &Value| {
            out.push_str(before);
            kind.write(value, self.style, is_special, out)
        };
        write("", self.id, &vertex.id)?;
        if let ListedValue::Given(kind) = self.value {
            write(separator, kind, &vertex.value.unwrap_or(Value::Int(0)))?;
        }
        for (target, weight) in vertex.edges {
            write(separator, self.id, &target)?;
            let weight = weight.unwrap_or(Value::Int(1));
            match self.weight {
                ListedWeight::Given(kind) => write(separator, kind, &weight)?,
                ListedWeight::AfterColon | ListedWeight::Normalized => {
                    write(":", Kind::Float, &weight)?
                }
                ListedWeight::None | ListedWeight::Share => {}
            }
        }
        Ok(())
    }
}

fn is_several_numbers(cell: &str) -> bool {
    cell.contains(' ') && cell.split_whitespace().all(|word| word.parse::<f64>().is_ok())
}

pub(super) fn parse_json_lists(
    lines: &mut Lines,
    has_value: bool,
    rows: &mut Collector,
) -> Result<()> {
    let outline =
        format!("`[id, {}[[neighbour, weight], ..]]`", if has_value { "value, " } else { "" });
    // The format with values has floats throughout.
    let double = |value: &Value| {
        value.as_number().filter(|_| has_value).map_or_else(|| value.clone(), Value::Float)
    };
    let is_id = |id: &Value| matches!(id, Value::Int(_) | Value::Str(_));
    while let Some(line) = lines.next_data() {
        let refuse = || -> Error { expected(&outline, line) };
        let Ok(Value::Array(parts)) = parse_json(line) else { return Err(refuse()) };
        let (id, value, edges) = match (&parts[..], has_value) {
            ([id, value, Value::Array(edges)], true) => (id, value, edges),
            ([id, Value::Array(edges)], false) => (id, &Value::Unit, edges),
            _ => return Err(refuse()),
        };
        rows.vertex(Some(id.clone()).filter(is_id).ok_or_else(refuse)?);
        rows.set_on_vertex(VALUE, double(value));
        for edge in edges {
            let (target, weight) =
                edge.as_pair().filter(|(target, _)| is_id(target)).ok_or_else(refuse)?;
            rows.neighbour(id, target.clone(), double(weight));
        }
    }
    Ok(())
}

pub(super) fn write_json_list(vertex: Listed, has_value: bool, out: &mut String) -> Result<()> {
    let edge = |(target, weight): (Value, Option<Value>)| {
        Value::pair(target, weight.unwrap_or(Value::Int(1)))
    };
    let line = [
        Some(vertex.id),
        has_value.then(|| vertex.value.unwrap_or(Value::Int(0))),
        Some(vertex.edges.into_iter().map(edge).collect()),
    ];
    to_json(&line.into_iter().flatten().collect(), FieldOrder::Given)
        .map(|json| out.push_str(&json))
}
