//! Finding the rows in one object: an array that a service has wrapped, or a frame as pandas writes it.

use std::ops::Range;

use rhaisin_value::{Error, Record, Result, Shape, Text, Type, Value, quoted};

use super::parse::{Parsed, parse_json, reader};
use super::rows::explain;
use crate::chunks::Chunk;
use crate::table::unique_names;

pub(super) enum Rows {
    /// Where an array of them lies.
    Array(Range<usize>),
    Columns(Vec<(Text, Vec<Value>)>),
}

/// An array is sought within no more objects than this.
const MAX_NESTING: usize = 4;

/// Under these names even an empty array is taken for rows.
const USUAL_NAMES: [&str; 7] = ["data", "features", "items", "records", "results", "rows", "value"];

/// A value, and the names that lead to it.
type Part = (String, Range<usize>);

/// The rows with a note on them, or `None` if the text is only rows itself.
pub(super) fn find(whole: &Chunk, field: Option<&str>) -> Result<Option<(Rows, String)>> {
    let (text, mut json) = (whole.text()?, reader(&whole.bytes));
    json.next_skip().map_err(|error| explain(whole, &error))?;
    match json.finish() {
        Err(error) if field.is_some() => return Err(explain(whole, &error)),
        Err(_) => return Ok(None),
        Ok(()) => {}
    }
    let (mut level, mut arrays) =
        (vec![(String::new(), text.len() - text.trim_start().len()..text.len())], Vec::new());
    for _ in 0..field.map_or(MAX_NESTING, |field| field.split('.').count()) {
        let objects = level.iter().filter(|part| text[part.1.clone()].starts_with('{'));
        let inner = objects.map(|part| members(text, part)).collect::<Parsed<Vec<_>>>();
        level = inner.map_err(|error| explain(whole, &error))?.concat();
        if let Some((_, span)) = level.iter().find(|part| Some(&*part.0) == field) {
            return of_field(text, span.clone()).map(|rows| Some((rows, String::new())));
        }
        let has_rows = |part: &&Part| {
            text[part.1.clone()].strip_prefix('[').map(str::trim_start).is_some_and(|items| {
                items.starts_with('{')
                    || items.starts_with(']')
                        && USUAL_NAMES.contains(&part.0.rsplit('.').next().unwrap_or_default())
            })
        };
        arrays.extend(level.iter().filter(has_rows).cloned());
        if field.is_none() && !arrays.is_empty() {
            break;
        }
    }
    let names = quoted(arrays.iter().take(20).map(|part| &part.0));
    match (field, &arrays[..]) {
        (Some(field), []) => Err(Error::new(format!("there is no field {field:?}"))),
        (Some(field), _) => Err(Error::new(format!("there is no field {field:?}"))
            .with_help(format!("there are rows in {names}"))),
        // A frame without rows still has its columns.
        (None, [(name, span)])
            if name == "data"
                && span.len() == 2
                && text.contains("\"columns\"")
                && let Some((columns, note)) = frame(&parse_json(text)?) =>
        {
            Ok(Some((Rows::Columns(columns), note.to_owned())))
        }
        (None, []) => Ok(frame(&parse_json(text)?)
            .map(|(columns, note)| (Rows::Columns(columns), note.to_owned()))),
        (None, [(_, span)]) => {
            Ok(Some((Rows::Array(span.clone()), format!("read the rows of the field {names}"))))
        }
        (None, [(first, _), ..]) => {
            let help = format!(
                "choose one, as in `#{{field: {first:?}}}`; \
                 `#{{format: \"jsonl\"}}` reads the object as one row"
            );
            Err(Error::new(format!("there are rows in several fields: {names}")).with_help(help))
        }
    }
}

fn members(text: &str, (path, span): &Part) -> Parsed<Vec<Part>> {
    let (mut json, mut members) = (reader(text[span.clone()].as_bytes()), Vec::new());
    let mut next = json.next_object()?;
    while let Some(name) = next {
        let path = if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        let (peek, start) = (json.peek()?, json.current_index());
        json.known_skip(peek)?;
        let own = span.start + start..span.start + json.current_index();
        members.extend(text[own.clone()].starts_with(['[', '{']).then_some((path, own)));
        next = json.next_key()?;
    }
    Ok(members)
}

fn of_field(text: &str, span: Range<usize>) -> Result<Rows> {
    if text[span.clone()].starts_with('[') {
        return Ok(Rows::Array(span));
    }
    let columns = frame(&parse_json(&text[span])?)
        .ok_or_else(|| Error::new("that field has neither rows nor columns"))?;
    Ok(Rows::Columns(columns.0))
}

type Frame = (Vec<(Text, Vec<Value>)>, &'static str);

fn frame(document: &Value) -> Option<Frame> {
    let object = document.as_row().ok().filter(|object| !object.is_empty())?;
    split(object).or_else(|| of_arrays(object)).or_else(|| of_objects(object))
}

fn items(value: &Value) -> Option<&[Value]> {
    if let Value::Array(items) = value { Some(items) } else { None }
}

fn label(value: &Value) -> Text {
    if let Value::Str(text) = value { text.clone() } else { value.to_string().into() }
}

/// `columns` has the names, and `data` an array for each row.
fn split(object: &Record) -> Option<Frame> {
    let names = Vec::from_iter(items(object.get("columns")?)?.iter().map(label));
    let rows = items(object.get("data")?)?
        .iter()
        .map(|row| items(row).filter(|row| row.len() == names.len()));
    let rows = rows.collect::<Option<Vec<_>>>()?;
    let column = |(place, name): (usize, &Text)| {
        (name.clone(), rows.iter().map(|row| row[place].clone()).collect())
    };
    let columns =
        unique_names(names.iter().map(Text::as_str)).names().enumerate().map(column).collect();
    let index = object
        .get("index")
        .and_then(items)
        .filter(|index| index.len() == rows.len())
        .unwrap_or_default();
    Some((with_index(index.to_vec(), columns), "read the rows of the field \"data\""))
}

fn of_arrays(object: &Record) -> Option<Frame> {
    let length = items(&object.values()[0])?.len();
    let column = |(name, value): (&Text, &Value)| {
        Some((name.clone(), items(value).filter(|own| own.len() == length)?.to_vec()))
    };
    Some((object.iter().map(column).collect::<Option<_>>()?, "read each field as a column"))
}

/// Objects with the same keys are columns, as is usual with pandas, unless they look like rows.
fn of_objects(object: &Record) -> Option<Frame> {
    let inner =
        object.values().iter().map(|value| value.as_row().ok()).collect::<Option<Vec<_>>>()?;
    let keys = inner.iter().all(|own| own.shape() == inner[0].shape()).then(|| inner[0].shape())?;
    let are_numbers = |names: &Shape| names.names().all(|name| name.parse::<i64>().is_ok());
    let is_mixed =
        |own: &&Record| own.values().iter().map(Type::of).fold(Type::Null, Type::or) == Type::Mixed;
    let index = |names: &Shape| {
        let are_numbers = are_numbers(names);
        names
            .names()
            .map(|name| {
                name.parse().ok().filter(|_| are_numbers).map_or(name.clone().into(), Value::Int)
            })
            .collect()
    };
    if !are_numbers(keys) && (are_numbers(object.shape()) || inner.iter().any(is_mixed)) {
        let column = |(place, name): (usize, &Text)| {
            (name.clone(), inner.iter().map(|row| row.values()[place].clone()).collect())
        };
        return Some((
            with_index(index(object.shape()), keys.names().enumerate().map(column).collect()),
            "read each field as a row",
        ));
    }
    let columns =
        object.shape().names().cloned().zip(inner.iter().map(|own| own.values().to_vec()));
    Some((with_index(index(keys), columns.collect()), "read each field as a column"))
}

/// Labels that are more than row numbers become a first column.
fn with_index(index: Vec<Value>, mut columns: Vec<(Text, Vec<Value>)>) -> Vec<(Text, Vec<Value>)> {
    if !index.iter().zip(0..).all(|(label, row)| matches!(label, &Value::Int(n) if n == row)) {
        let name = Shape::from_iter(columns.iter().map(|column| column.0.clone())).unused("index");
        columns.insert(0, (name, index));
    }
    columns
}

/// Whether [`find`] would take a lone row for more than that.
pub(super) fn has_rows(text: &[u8]) -> bool {
    let whole = Chunk { bytes: text.to_vec(), first_line: 1, first_column: 0, is_last: true };
    !matches!(find(&whole, None), Ok(None))
}
