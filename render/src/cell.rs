//! One cell of a drawn table.

use std::fmt::Write;

use rhaisin_value::{Abbreviated, Value};

/// The most characters that any drawing shows of a cell.
const CELL_CHARS: usize = 100;

/// Text that is safe to print: short, on one line, and without control characters.
#[derive(Clone)]
pub struct Cell {
    pub text: String,
    /// Stands for something that is not there, or not shown.
    pub is_faint: bool,
}

impl Cell {
    /// `quoted` tells a string from the other types in its column.
    pub(crate) fn of(value: &Value, quoted: bool) -> Self {
        let text = match value {
            Value::Str(text) if !quoted && !text.is_empty() => return Self::label(text),
            Value::Float(x) => float(*x),
            other => Abbreviated(other, CELL_CHARS).to_string(),
        };
        Self { text, is_faint: value.is_unit() }
    }

    pub(crate) fn label(text: &str) -> Self {
        Self { text: printable(&Abbreviated(text, CELL_CHARS).to_string()), is_faint: false }
    }

    pub(crate) fn gap() -> Self {
        Self { text: "…".to_owned(), is_faint: true }
    }
}

/// Exact if that is short, and otherwise to six decimals.
fn float(x: f64) -> String {
    let exact = format!("{x:?}");
    match x.abs() {
        _ if exact.len() <= 10 => exact,
        0.001..1e12 if exact.split_once('.').is_some_and(|(_, rest)| rest.len() <= 6) => exact,
        0.001..1e12 => format!("{x:.6}"),
        _ => format!("{x:.5e}"),
    }
}

/// Spells out the characters that would move the cursor, recolour a terminal or reorder a line.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            let _ = write!(out, "{}", c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}
