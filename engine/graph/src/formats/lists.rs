//! Text with a vertex and its neighbours on each line.

use rhaisin_formats::{FieldOrder, parse_json, to_json};
use rhaisin_value::{Error, Result, Value};

use super::cell::{Kind, Style, expected, split};
use super::lines::Lines;
use crate::VALUE;
use crate::build::Collector;

pub struct Lists {
    pub(super) id: Kind,
    pub(super) value: ListedValue,
    pub(super) weight: ListedWeight,
    pub(super) style: Style,
}

#[derive(Clone, Copy)]
pub(super) enum ListedValue {
    None,
    /// After the id.
    Given(Kind),
    Id,
    Zero,
}

#[derive(Clone, Copy)]
pub(super) enum ListedWeight {
    None,
    /// After each neighbour.
    Given(Kind),
    /// As in `7:0.5`.
    AfterColon,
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
            split(line, separator, &mut cells);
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
        let share = 1.0 / cells.len() as f64;
        while let Some(cell) = cells.next() {
            let (target, weight) = match self.weight {
                ListedWeight::None => (cell, Value::Unit),
                ListedWeight::Share => (cell, share.into()),
                ListedWeight::Given(kind) => {
                    (cell, kind.value(cells.next().ok_or_else(|| expected("a weight", ""))?)?)
                }
                ListedWeight::AfterColon => {
                    let (target, weight) =
                        cell.split_once(':').ok_or_else(|| expected("`neighbour:weight`", cell))?;
                    (target, Kind::Float.value(weight)?)
                }
            };
            rows.neighbour(&id, self.id.id(target)?, weight);
        }
        Ok(())
    }

    fn outline(&self) -> String {
        let value = if matches!(self.value, ListedValue::Given(_)) { " value" } else { "" };
        let weight = match self.weight {
            ListedWeight::Given(_) => " weight",
            ListedWeight::AfterColon => ":weight",
            _ => "",
        };
        format!("id{value} neighbour{weight} neighbour{weight} ..")
    }

    pub(super) fn writes_value(&self) -> bool {
        matches!(self.value, ListedValue::Given(_))
    }

    pub(super) fn writes_weights(&self) -> bool {
        matches!(self.weight, ListedWeight::Given(_) | ListedWeight::AfterColon)
    }

    pub(super) fn write(&self, vertex: Listed, out: &mut String) -> Result<()> {
        let separator = self.style.separator();
        // A line of one cell has no tab to show that its spaces are part of that cell.
        let is_alone = !self.writes_value() && vertex.edges.is_empty();
        let is_special = |c| {
            matches!(c, '\t' | ';' | ',' | '|' | '"')
                || (c == ' ' && (is_alone || separator == ' '))
        };
        let mut write = |before: Option<char>, kind: Kind, value: &Value| {
            out.extend(before);
            kind.write(value, self.style, is_special, out)
        };
        write(None, self.id, &vertex.id)?;
        if let ListedValue::Given(kind) = self.value {
            write(Some(separator), kind, &vertex.value.unwrap_or(Value::Int(0)))?;
        }
        for (target, weight) in vertex.edges {
            write(Some(separator), self.id, &target)?;
            let weight = weight.unwrap_or(Value::Int(1));
            match self.weight {
                ListedWeight::Given(kind) => write(Some(separator), kind, &weight)?,
                ListedWeight::AfterColon => write(Some(':'), Kind::Float, &weight)?,
                ListedWeight::None | ListedWeight::Share => {}
            }
        }
        Ok(())
    }
}

fn is_several_numbers(cell: &str) -> bool {
    cell.contains(' ') && cell.split_whitespace().all(|word| word.parse::<f64>().is_ok())
}

const JSON_OUTLINE: &str = "`[id, value, [[neighbour, weight], ..]]`";

pub(super) fn parse_json_lists(lines: &mut Lines, rows: &mut Collector) -> Result<()> {
    let double = |value: &Value| value.as_number().map_or_else(|| value.clone(), Value::Float);
    let is_id = |id: &Value| matches!(id, Value::Int(_) | Value::Str(_));
    while let Some(line) = lines.next_data() {
        let refuse = || -> Error { expected(JSON_OUTLINE, line) };
        let Ok(Value::Array(parts)) = parse_json(line) else { return Err(refuse()) };
        let [id, value, Value::Array(edges)] = &parts[..] else { return Err(refuse()) };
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

pub(super) fn write_json_list(vertex: Listed, out: &mut String) -> Result<()> {
    let edge = |(target, weight): (Value, Option<Value>)| {
        Value::pair(target, weight.unwrap_or(Value::Int(1)))
    };
    let line = [
        vertex.id,
        vertex.value.unwrap_or(Value::Int(0)),
        vertex.edges.into_iter().map(edge).collect(),
    ];
    to_json(&line.into_iter().collect(), FieldOrder::Given).map(|json| out.push_str(&json))
}
