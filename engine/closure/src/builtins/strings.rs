//! Rhai's functions on strings and characters.

use std::fmt::Write;

use rhaisin_value::{MAX_TEXT_BYTES, Text, Value};

use super::{Mutator, Reader, position_in, span_in, start_and_len, unit};
use crate::opaque::Range;

pub(super) fn reader(name: &str, arity: usize) -> Option<Reader> {
    Some(match (name, arity) {
        ("bytes" | "get$bytes", 0) => |value, _| Some(text(value)?.len().into()),
        ("to_lower", 0) => |value, _| match value {
            Value::Char(c) => Some(only(c.to_lowercase()).unwrap_or(*c).into()),
            _ => Some(lower(text(value)?).into()),
        },
        ("to_upper", 0) => |value, _| match value {
            Value::Char(c) => Some(only(c.to_uppercase()).unwrap_or(*c).into()),
            _ => Some(text(value)?.as_str().to_uppercase().into()),
        },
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
        ("split", 2) => |value, args| in_parts(value, args, false),
        ("split_rev", 1 | 2) => |value, args| in_parts(value, args, true),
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
            crop(value, start, count)
        },
        ("pop", 1) => |value, args| {
            let Value::Str(text) = value else { return None };
            let count = super::int(&args[0])?.max(0);
            let end = Text::from(sub_string(text, -count, count));
            text.truncate(text.len() - end.len());
            Some(end.into())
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

/// ASCII is the quicker to tell.
pub(super) fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

pub(super) fn crop(value: &mut Value, start: i64, count: i64) -> Option<Value> {
    rewrite(value, |text| Some(sub_string(text, start, count).into()))
}

pub(super) fn remove(value: &mut Value, part: &Value) -> Option<Value> {
    let part = pattern(part)?;
    rewrite(value, |text| Some(text.as_str().replace(part.as_str(), "").into()))
}

/// `text - part`. Where the text is empty, Rhai has a result of its own.
pub(super) fn without(text: &Text, part: &Value) -> Option<Text> {
    let part = pattern(part).filter(|_| !text.is_empty())?;
    Some(text.as_str().replace(part.as_str(), "").into())
}

/// Does nothing where there is no such place.
pub(super) fn set(value: &mut Value, index: i64, new: &Value) -> Option<Value> {
    let (Value::Str(text), Value::Char(c)) = (value, new) else { return None };
    set_char(text, index, *c);
    Some(Value::Unit)
}

/// `text[index] = new`.
pub(super) fn set_char(text: &mut Text, index: i64, new: char) -> Option<()> {
    let (start, old) = text.char_indices().nth(position_in(length(text), index)?)?;
    *text = format!("{}{new}{}", &text[..start], &text[start + old.len_utf8()..]).into();
    Some(())
}

/// More is left to the library's version, which checks the limit on a string's length.
const MAX_PADDED_CHARS: usize = 1 << 20;

pub(super) fn pad(value: &mut Value, wanted: usize, padding: &Value) -> Option<Value> {
    let (Value::Str(text), padding) = (value, pattern(padding)?) else { return None };
    let added = wanted.saturating_sub(length(text));
    (wanted <= MAX_PADDED_CHARS && !padding.is_empty())
        .then(|| text.extend(padding.chars().cycle().take(added)))
        .map(unit)
}

fn only(mut chars: impl Iterator<Item = char>) -> Option<char> {
    chars.next().filter(|_| chars.next().is_none())
}

/// `split` and `split_rev`, with the greatest number of parts if that is given.
fn in_parts(value: &Value, args: &[Value], from_end: bool) -> Option<Value> {
    let (text, separator) = (text(value)?, pattern(&args[0])?);
    let most = args.get(1).map_or(Some(i64::MAX), super::int)?.max(1);
    let most = if text.is_empty() { 1 } else { usize::try_from(most).unwrap_or(usize::MAX) };
    Some(match from_end {
        true => text.rsplitn(most, separator.as_str()).map(Value::from).collect(),
        false => text.splitn(most, separator.as_str()).map(Value::from).collect(),
    })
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
    let length = length(text);
    let span = span_in(length, start, count);
    &text[offset_of(text, length, span.start)..offset_of(text, length, span.end)]
}

pub(super) fn get(value: &Value, index: &Value) -> Option<Value> {
    Some(char_at(text(value)?, super::int(index)?).into())
}

fn char_at(text: &str, index: i64) -> Option<char> {
    match usize::try_from(index) {
        Ok(index) => match text.as_bytes().get(..=index) {
            Some(start) if start.is_ascii() => Some(start[index].into()),
            _ => text.chars().nth(index),
        },
        Err(_) => text.chars().nth(position_in(text.chars().count(), index)?),
    }
}

/// `text[index]` and `text[start..end]`.
pub(super) fn index_text(text: &str, index: &Value) -> Option<Value> {
    match index {
        Value::Int(index) => char_at(text, *index).map(Value::Char),
        range => Some(text[bytes_in(text, range)?].into()),
    }
}

/// `text[start..end] = new`.
pub(super) fn set_range(text: &mut Text, range: &Value, new: &Value) -> Option<()> {
    let old = bytes_in(text, range)?;
    let mut changed = Text::from(&text[..old.start]);
    append_text(&mut changed, new)?;
    append_text(&mut changed, &text[old.end..].into()).map(|()| *text = changed)
}

/// Rhai has rules of its own for a range that falls, and for an inclusive one of one character.
fn bytes_in(text: &str, range: &Value) -> Option<std::ops::Range<usize>> {
    let &Range { start, end, inclusive } = range.downcast()?;
    let count = length(text);
    let place = |index: i64| usize::try_from(index).ok().or_else(|| position_in(count, index));
    let (start, end) = (place(start)?, place(end)?);
    (start < end || start == end && !inclusive).then_some(())?;
    let [start, end] = [start, end.saturating_add(inclusive.into())].map(|at| at.min(count));
    Some(offset_of(text, count, start)..offset_of(text, count, end))
}

/// That of a character, in a text that has `count` of them.
fn offset_of(text: &str, count: usize, index: usize) -> usize {
    match count == text.len() {
        true => index,
        false => text.char_indices().nth(index).map_or(text.len(), |(offset, _)| offset),
    }
}

pub(super) fn index_of(value: &Value, part: &Value, start: i64) -> Option<Value> {
    let text = text(value)?;
    let rest = if start == 0 { text } else { sub_string(text, start, i64::MAX) };
    let found = rest.find(pattern(part)?.as_str()).filter(|_| !rest.is_empty());
    let before = |offset| &text[..text.len() - rest.len() + offset];
    Some(found.map_or(Value::Int(-1), |offset| length(before(offset)).into()))
}

/// Appends a value as `to_string` writes it, if it is a single plain one.
pub(crate) fn append_text(text: &mut Text, value: &Value) -> Option<()> {
    match value {
        Value::Unit => {}
        Value::Str(more) if text.len() + more.len() >= MAX_TEXT_BYTES => return None,
        Value::Str(more) => text.push_str(more),
        Value::Char(c) => text.push(*c),
        Value::Bool(b) => write!(text, "{b}").ok()?,
        Value::Int(n) => text.push_str(itoa::Buffer::new().format(*n)),
        Value::Float(x) => write!(text, "{}", rhai::FloatWrapper::new(*x)).ok()?,
        _ => return None,
    }
    Some(())
}
