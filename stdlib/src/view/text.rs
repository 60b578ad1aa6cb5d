//! Cells of a view as text: one in full, or many for the clipboard.

use std::fmt::Write;
use std::ops::Range;

use rhaisin_value::{Abbreviated, Result, Value};

use super::View;

const MAX_CELL_CHARS: usize = 1_000_000;
/// A part of a value that is no longer than this stays on one line.
const LINE_CHARS: usize = 80;

impl View {
    /// A string as it is, and an array or a map with a line for each part.
    pub fn whole_cell(&self, row: usize, column: usize) -> Result<String> {
        let values = self.values(row..row.saturating_add(1), column..column.saturating_add(1))?;
        let mut text = String::new();
        match values.first().and_then(|(_, values)| values.first()) {
            Some(Value::Str(own)) => text += own,
            value => value.into_iter().for_each(|value| indented(value, 0, &mut text)),
        }
        Ok(Abbreviated(text, MAX_CELL_CHARS).to_string())
    }

    /// As a spreadsheet takes them, with every digit.
    pub fn tab_separated(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        with_names: bool,
    ) -> Result<String> {
        let columns = self.values(rows, columns)?;
        let count = columns.first().map_or(0, |first| first.1.len());
        let is_single = count == 1 && columns.len() == 1 && !with_names;
        let field = |text: &str| match text.contains(['\t', '\n', '\r', '"']) && !is_single {
            true => format!("\"{}\"", text.replace('"', "\"\"")),
            false => text.to_owned(),
        };
        let cell = |value: &Value| match value {
            Value::Unit => String::new(),
            Value::Str(text) => field(text),
            other => field(&other.to_string()),
        };
        let names =
            with_names.then(|| Vec::from_iter(columns.iter().map(|column| field(column.0))));
        let rows =
            (0..count).map(|row| Vec::from_iter(columns.iter().map(|column| cell(&column.1[row]))));
        Ok(Vec::from_iter(names.into_iter().chain(rows).map(|cells| cells.join("\t"))).join("\n"))
    }
}

fn indented(value: &Value, depth: usize, text: &mut String) {
    let is_short = Abbreviated(value, LINE_CHARS + 1).to_string().chars().count() <= LINE_CHARS;
    let (brackets, parts): (_, Vec<_>) = match value {
        Value::Array(items) if !is_short => {
            (["[", "]"], items.iter().map(|item| (None, item)).collect())
        }
        Value::Record(map) if !is_short => {
            (["#{", "}"], map.iter().map(|(name, field)| (Some(name), field)).collect())
        }
        _ => return text.push_str(&value.to_string()),
    };
    *text += brackets[0];
    for (name, part) in parts {
        if text.len() > 4 * MAX_CELL_CHARS {
            return;
        }
        let _ = write!(text, "\n{}", "    ".repeat(depth + 1));
        name.into_iter().for_each(|name| _ = write!(text, "{}: ", super::string_literal(name)));
        indented(part, depth + 1, text);
        text.push(',');
    }
    let _ = write!(text, "\n{}{}", "    ".repeat(depth), brackets[1]);
}
