//! Rhai's functions on strings and characters.

use std::fmt::Write;

use rhaisin_value::{MAX_TEXT_BYTES, Text, Value};

use super::{Mutator, Reader, position_in, span_in, start_and_len, unit};
use crate::opaque::Range;

pub(super) fn reader(name: &str, arity: usize) -> Option<Reader> {
    Some(match (name, arity) {
        ("bytes" | "get$bytes", 0) => |value, _| Some(text(value)?.len().into()),
        ("to_lower", 0) => |value, _| Some(lower(text(value)?).into()),
        ("to_upper", 0) => |value, _| Some(text(value)?.as_str().to_uppercase().into()),
        ("to_chars", 0) => |value, _| Some(text(value)?.chars().map(Value::Char).collect()),
        ("starts_with", 1) => {
            |value, args| Some(text(value)?.starts_with(pattern(&args[0])?.as_str()).into())
        }
        ("ends_with", 1) => {
            |value, args| Some(text(value)?.ends_with(pattern(&args[0])?.as_str()).into())
        }
        ("sub_string", 1 | 2) => |value, args| {
            let (start, count) = start_and_len(args)?;
            Some(sub_string(text(value)?, start, count).into())
        },
        ("split", 0) => |value, _| match text(value)?.as_str() {
            "" => Some(vec![value.clone()].into()),
            text => Some(text.split_whitespace().map(Value::from).collect()),
        },
        ("split", 1) => |value, args| Some(split(text(value)?, &pattern(&args[0])?)),
        ("parse_int", 0) => |value, _| text(value)?.trim().parse().ok().map(Value::Int),
        ("parse_float", 0) => |value, _| text(value)?.trim().parse().ok().map(Value::Float),
        _ => return None,
    })
}

pub(super) fn mutator(name: &str, arity: usize) -> Option<Mutator> {
    Some(match (name, arity) {
        ("trim", 0) => |value, _| rewrite(value, |text| Some(text.trim().into())),
        ("make_lower", 0) => |value, _| rewrite(value, |text| Some(lower(text))),
        ("make_upper", 0) => {
            |value, _| rewrite(value, |text| Some(text.as_str().to_uppercase().into()))
        }
        ("replace", 2) => |value, args| {
            let (old, new) = (pattern(&args[0])?, pattern(&args[1])?);
            rewrite(value, |text| {
                let is_plain = !text.is_empty() && new.len() < MAX_TEXT_BYTES / text.len() / 2;
                is_plain.then(|| text.as_str().replace(old.as_str(), &new).into())
            })
        },
        ("crop", 1 | 2) => |value, args| {
            let (start, count) = start_and_len(args)?;
            rewrite(value, |text| Some(sub_string(text, start, count).into()))
        },
        _ => return None,
    })
}

fn text(value: &Value) -> Option<&Text> {
    if let Value::Str(text) = value { Some(text) } else { None }
}

/// A string or a character to search for.
fn pattern(value: &Value) -> Option<Text> {
    if let Value::Char(c) = value { Some((*c).into()) } else { text(value).cloned() }
}

fn rewrite(value: &mut Value, new_text: impl FnOnce(&Text) -> Option<Text>) -> Option<Value> {
    new_text(text(value)?).map(|text| *value = text.into()).map(unit)
}

fn lower(text: &Text) -> Text {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.as_str().to_lowercase().into() }
}

fn split(text: &str, separator: &str) -> Value {
    match *separator.as_bytes() {
        _ if text.is_empty() => vec![text.into()].into(),
        // The general searcher takes longer to set up than a short line takes to split.
        [byte] => {
            let mut parts = Vec::with_capacity(text.bytes().filter(|&b| b == byte).count() + 1);
            let mut start = 0;
            for part in text.as_bytes().split(|&b| b == byte) {
                parts.push(text[start..start + part.len()].into());
                start += part.len() + 1;
            }
            parts.into()
        }
        _ => text.split(separator).map(Value::from).collect(),
    }
}

fn sub_string(text: &str, start: i64, count: i64) -> &str {
    let span = span_in(text.chars().count(), start, count);
    let offset = |chars| text.char_indices().nth(chars).map_or(text.len(), |(offset, _)| offset);
    &text[offset(span.start)..offset(span.end)]
}

pub(super) fn get(value: &Value, index: &Value) -> Option<Value> {
    Some(char_at(text(value)?, super::int(index)?).into())
}

fn char_at(text: &str, index: i64) -> Option<char> {
    match usize::try_from(index) {
        Ok(index) => text.chars().nth(index),
        Err(_) => text.chars().nth(position_in(text.chars().count(), index)?),
    }
}

/// `text[index]` and `text[start..end]`.
pub(crate) fn index_text(text: &str, index: &Value) -> Option<Value> {
    if let Value::Int(index) = index {
        return char_at(text, *index).map(Value::Char);
    }
    let range = index.downcast::<Range>().filter(|r| !r.inclusive && r.start >= 0 && r.end >= 0)?;
    Some(sub_string(text, range.start, range.end - range.start).into())
}

pub(super) fn index_of(value: &Value, part: &Value) -> Option<Value> {
    let text = text(value)?;
    let found = text.find(pattern(part)?.as_str()).filter(|_| !text.is_empty());
    Some(found.map_or(Value::Int(-1), |offset| text[..offset].chars().count().into()))
}

/// Appends a value as `to_string` writes it, if it is a single plain one.
pub(crate) fn append_text(text: &mut Text, value: &Value) -> Option<()> {
    match value {
        Value::Unit => {}
        Value::Str(more) if text.len() + more.len() >= MAX_TEXT_BYTES => return None,
        Value::Str(more) => text.push_str(more),
        Value::Char(c) => text.push(*c),
        Value::Bool(b) => write!(text, "{b}").ok()?,
        Value::Int(n) => write!(text, "{n}").ok()?,
        Value::Float(x) => write!(text, "{}", rhai::FloatWrapper::new(*x)).ok()?,
        _ => return None,
    }
    Some(())
}
