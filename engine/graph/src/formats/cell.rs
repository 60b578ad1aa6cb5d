//! The cells of a line of text, and the values that they spell.

use std::borrow::Cow;
use std::fmt::Write;

use rhaisin_formats::{FieldOrder, to_json};
use rhaisin_value::{Abbreviated, Error, Result, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Kind {
    /// Whatever the cell looks like.
    Any,
    Int,
    Float,
    Number,
    Bool,
    Text,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Style {
    Plain,
    /// Tabs between cells, and floats as Java prints them.
    Java,
}

const NULL: &str = "null";
const NULLS: [&str; 5] = ["", NULL, "NA", "N/A", "#N/A"];

impl Kind {
    #[inline]
    pub(super) fn id(self, cell: &str) -> Result<Value> {
        match self {
            _ if cell.is_empty() => None,
            Self::Int => cell.parse().ok().map(Value::Int),
            Self::Text => Some(cell.into()),
            _ if let Some(n) = plain_integer(cell) => Some(Value::Int(n)),
            _ => Some(whole_float(cell).map_or_else(|| cell.into(), Value::Float)),
        }
        .ok_or_else(|| expected(if self == Self::Int { "an integer id" } else { "an id" }, cell))
    }

    #[inline]
    pub(super) fn value(self, cell: &str) -> Result<Value> {
        let value = match self {
            Self::Text => return Ok(Some(cell).filter(|cell| !["", NULL].contains(cell)).into()),
            Self::Int => cell.parse().ok().map(Value::Int),
            Self::Float => float(cell)?.map(Value::Float),
            Self::Number => cell.parse().ok().map(Value::Int).or(float(cell)?.map(Value::Float)),
            Self::Bool => cell.to_ascii_lowercase().parse().ok().map(Value::Bool),
            Self::Any if let Some(n) = plain_integer(cell) => Some(Value::Int(n)),
            // Digits that are no plain integer are a code, or too many for a float.
            Self::Any if cell.bytes().all(|byte| byte.is_ascii_digit()) || is_word(cell) => None,
            Self::Any => float(cell)?.map(Value::Float),
        };
        match value {
            Some(value) => Ok(value),
            None if self == Self::Any && !["", NULL].contains(&cell) => {
                Ok(cell.parse().map_or_else(|_| cell.into(), Value::Bool))
            }
            None if NULLS.iter().any(|null| null.eq_ignore_ascii_case(cell)) => Ok(Value::Unit),
            None => Err(expected(self.name(), cell)),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Int => "an integer",
            Self::Bool => "true or false",
            Self::Text | Self::Any => "text",
            Self::Float | Self::Number => "a number",
        }
    }

    /// Appends a cell. Text is quoted if it could be taken for something else.
    pub(super) fn write(
        self,
        value: &Value,
        style: Style,
        is_special: impl Fn(char) -> bool,
        out: &mut String,
    ) -> Result<()> {
        let _ = match (self, value) {
            (_, Value::Unit) => out.write_str(NULL),
            (Self::Float, Value::Int(n)) => style.write_float(*n as f64, out),
            (Self::Int, Value::Float(x)) if x.fract() == 0.0 => write!(out, "{x}"),
            (Self::Any | Self::Text | Self::Int | Self::Number, Value::Int(n)) => {
                write!(out, "{n}")
            }
            (Self::Any | Self::Text | Self::Float | Self::Number, Value::Float(x)) => {
                style.write_float(*x, out)
            }
            (Self::Any | Self::Text | Self::Bool, Value::Bool(b)) => write!(out, "{b}"),
            (Self::Any | Self::Text, _) => {
                let text = as_text(value)?;
                if text.contains(['\n', '\r']) {
                    return Err(cannot_write("text of one line", value));
                }
                match text.is_empty()
                    || text.contains(is_special)
                    || text.trim() != text
                    || text.starts_with('"')
                    || is_comment(&text)
                {
                    true => write!(out, "\"{}\"", text.replace('"', "\"\"")),
                    false => out.write_str(&text),
                }
            }
            _ => return Err(cannot_write(self.name(), value)),
        };
        Ok(())
    }
}

impl Style {
    fn write_float(self, x: f64, out: &mut String) -> std::fmt::Result {
        if x.is_infinite() {
            out.write_str(if x > 0.0 { "Infinity" } else { "-Infinity" })
        } else if self == Self::Plain || x == 0.0 || x.is_nan() || (1e-3..1e7).contains(&x.abs()) {
            write!(out, "{x:?}")
        } else {
            let text = format!("{x:E}");
            out.write_str(&if text.contains('.') { text } else { text.replace('E', ".0E") })
        }
    }

    pub(super) fn separator(self) -> &'static str {
        if self == Self::Java { "\t" } else { " " }
    }
}

/// A string as it is, and anything else as JSON.
pub(super) fn as_text(value: &Value) -> Result<Cow<'_, str>> {
    Ok(match value {
        Value::Str(text) => text.as_str().into(),
        Value::Char(c) => c.to_string().into(),
        other => to_json(other, FieldOrder::Given)?.into(),
    })
}

/// An integer that is spelt as we would write it, so that it can become the same string again.
#[inline]
fn plain_integer(cell: &str) -> Option<i64> {
    let is_plain = cell == "0"
        || cell.strip_prefix('-').unwrap_or(cell).starts_with(|c| matches!(c, '1'..='9'));
    cell.parse().ok().filter(|_| is_plain)
}

/// An id as pandas or NumPy writes it from floats. It becomes an integer unless other ids are text.
fn whole_float(cell: &str) -> Option<f64> {
    let is_spelt_so =
        cell.strip_suffix(".0").and_then(plain_integer).is_some() || cell.contains("000e+");
    cell.parse().ok().filter(|x: &f64| is_spelt_so && x.fract() == 0.0 && x.abs() < 1e15)
}

/// Such as the name Nan, which Rust would read as a float.
fn is_word(cell: &str) -> bool {
    cell.starts_with(char::is_alphabetic) && !matches!(cell, "NaN" | "Infinity")
}

#[inline]
fn float(cell: &str) -> Result<Option<f64>> {
    let (Err(_), Some((whole, fraction))) = (cell.parse::<f64>(), cell.split_once(',')) else {
        return Ok(cell.parse().ok());
    };
    let number = format!("{whole}.{fraction}").parse().ok();
    if number.is_some()
        && fraction.len() == 3
        && plain_integer(whole).is_some_and(|n| (1..1000).contains(&n.abs()))
    {
        return Err(Error::new(format!("{cell} could have a decimal comma or grouped thousands"))
            .with_help("load the table that `read_csv` gives with its option `decimal`"));
    }
    Ok(number)
}

pub(super) fn is_number(cell: &str) -> bool {
    !is_word(cell) && !matches!(float(cell), Ok(None))
}

pub(super) fn is_comment(line: &str) -> bool {
    line.starts_with(['#', '%']) || line.starts_with("//")
}

pub(super) fn is_tag(text: &str) -> bool {
    text.strip_prefix('#').is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
}

#[cold]
pub(super) fn expected(wanted: &str, found: &str) -> Error {
    Error::new(match found {
        "" => format!("expected {wanted}, but found nothing"),
        _ => format!("expected {wanted}, but found {}", Abbreviated(Value::from(found), 60)),
    })
}

#[cold]
fn cannot_write(wanted: &str, found: &Value) -> Error {
    Error::new(format!("the format needs {wanted}, but the graph has {}", Abbreviated(found, 60)))
}

/// The first of a tab, a semicolon, a comma and a bar that the line has, unless it starts with a
/// number and a space. Otherwise spaces separate its cells.
pub(super) fn separator_of(line: &str) -> Option<char> {
    let unquoted = || line.split('"').step_by(2);
    let found =
        ['\t', ';', ',', '|'].into_iter().find(|&c| unquoted().any(|part| part.contains(c)))?;
    let first = line.split(found).next().unwrap_or_default().trim();
    let mut words = first.split(' ').filter(|word| !word.is_empty());
    (first.contains('"') || !first.contains(' ') || !words.by_ref().take(2).all(is_number))
        .then_some(found)
}

/// Replaces `cells` with those of a line, without empty ones at its end. A line that has the file's
/// `usual` separator is split at that, whatever else it has.
pub(super) fn split<'a>(line: &'a str, usual: Option<char>, cells: &mut Vec<Cow<'a, str>>) {
    cells.clear();
    let separator = usual.filter(|&usual| line.contains(usual)).or_else(|| separator_of(line));
    let mut rest = line;
    let is_end = |c: char| separator.map_or(c == ' ' || c == '\t', |separator| c == separator);
    loop {
        // Tabs may line up the cells, so several count as one.
        rest = rest.trim_start_matches([' ', '\t']);
        if rest.is_empty() || rest == "#" || rest.starts_with("# ") {
            break;
        }
        let (cell, after) = take_cell(rest, is_end);
        cells.push(cell);
        rest = after.trim_start_matches(' ');
        rest = rest.strip_prefix(is_end).unwrap_or(rest);
    }
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
}

/// The cell that some text starts with, quoted or not, and the text after it.
#[inline]
pub(super) fn take_cell(text: &str, is_end: impl Fn(char) -> bool) -> (Cow<'_, str>, &str) {
    if let Some(quoted) = text.strip_prefix('"') {
        let mut from = 0;
        while let Some(end) = quoted[from..].find('"').map(|at| from + at) {
            match quoted[end + 1..].starts_with('"') {
                true => from = end + 2,
                false => return (quoted[..end].replace("\"\"", "\"").into(), &quoted[end + 1..]),
            }
        }
    }
    let (cell, rest) = text.split_at(text.find(is_end).unwrap_or(text.len()));
    (cell.trim_end().into(), rest)
}
