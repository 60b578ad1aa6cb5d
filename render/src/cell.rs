//! One cell of a drawn table.

use std::fmt::Write;

use rhaisin_value::{Abbreviated, Value};

/// The most characters that a drawing shows of a cell, unless more are asked for.
pub(crate) const CELL_CHARS: usize = 100;
const MAX_DECIMALS: usize = 6;

/// Text that is safe to print: short, on one line, and without control characters.
#[derive(Clone)]
pub struct Cell {
    pub text: String,
    /// Stands for something that is not there, or not shown.
    pub is_faint: bool,
    pub is_cut: bool,
}

impl Cell {
    /// The floats of a column get equally many decimals, so that their points line up. `quoted` tells a
    /// string from the other types there.
    pub(crate) fn column(values: &[&Value], quoted: bool, chars: usize) -> Vec<Self> {
        let floats = values
            .iter()
            .filter_map(|value| if let Value::Float(x) = value { Some(*x) } else { None });
        let needed = |x: f64| {
            let exact = format!("{x:?}").split_once('.').map_or(1, |(_, rest)| rest.len());
            let rounded = format!("{x:.MAX_DECIMALS$}");
            exact.min(MAX_DECIMALS - (rounded.len() - rounded.trim_end_matches('0').len())).max(1)
        };
        let decimals = floats.filter(|&x| is_plain(x)).map(needed).max().unwrap_or(1);
        let cell = |value: &&Value| match value {
            Value::Float(x) if is_plain(*x) => Self::plain(format!("{x:.decimals$}")),
            other => Self::of(other, quoted, chars),
        };
        values.iter().map(cell).collect()
    }

    pub(crate) fn of(value: &Value, quoted: bool, chars: usize) -> Self {
        let text = match value {
            Value::Str(text) if !quoted && !text.is_empty() => {
                printable(&Abbreviated(text, chars).to_string())
            }
            Value::Float(x) if format!("{x:?}").len() > 10 && is_plain(*x) => {
                format!("{x:.MAX_DECIMALS$}")
            }
            Value::Float(x) if format!("{x:?}").len() > 10 => format!("{x:.5e}"),
            other => Abbreviated(other, chars).to_string(),
        };
        let is_cut = text.ends_with('…') && text.chars().count() >= chars;
        Self { text, is_faint: value.is_unit(), is_cut }
    }

    pub fn label(text: &str) -> Self {
        Self::plain(printable(&Abbreviated(text, CELL_CHARS).to_string()))
    }

    pub(crate) fn gap() -> Self {
        Self { is_faint: true, ..Self::plain("…".to_owned()) }
    }

    fn plain(text: String) -> Self {
        Self { text, is_faint: false, is_cut: false }
    }
}

/// Whether a few decimals do it justice, and it needs no exponent.
fn is_plain(x: f64) -> bool {
    x == 0.0 || (0.001..1e12).contains(&x.abs())
}

/// Whether a text has letters that run from right to left.
pub(crate) fn runs_leftwards(text: &str) -> bool {
    text.contains(
        |c| matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}'),
    )
}

/// Spells out the characters that would move the cursor, recolour a terminal, reorder a line or break XML.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
        {
            let _ = write!(out, "{}", c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}
