//! Writing CSV, with quotes wherever a reader that guesses the layout could go wrong.

use std::io::Write;

use parking_lot::Mutex;
use rhaisin_context::Context;
use rhaisin_value::{Column, Result, Shape, Value};

use super::DELIMITERS;
use crate::cells::{Cells, Style, field};
use crate::table::{Cell, is_missing_text};
use crate::{Columns, FieldOrder, Output, Writer, shown, to_json};

/// Arrays and maps in cells become JSON. Gives a note if a spreadsheet would run a cell.
pub(crate) fn write(
    context: &Context,
    rows: Columns,
    names: &Shape,
    file: &mut Output,
    (delimiter, writer): (u8, &Writer),
) -> Result<Option<String>> {
    if names.is_empty() {
        return Ok(None);
    }
    let style = Csv::new(delimiter, writer);
    let mut header = Vec::new();
    for name in names.names() {
        style.put(name, name_needs_quotes(name, names.len()), &mut header);
        header.push(delimiter);
    }
    header.pop();
    file.write_all(&header).and_then(|()| file.write_all(b"\n"))?;
    context.stream_to(
        rows(),
        |rows| style.encode(&rows, names),
        |bytes| Ok(file.write_all(&bytes)?),
    )?;
    Ok(style.formula.into_inner().map(|cell| {
        format!(
            "a spreadsheet would run the cell {} as a formula; `#{{escape_formulas: true}}` prevents that, and so does xlsx",
            shown(&cell)
        )
    }))
}

/// Whether text would be read as something else, or would mislead the search for the delimiter.
pub(super) fn needs_quotes(text: &str, delimiter: u8) -> bool {
    has_edge(text) || text.bytes().any(|byte| is_special(byte, delimiter))
}

#[inline]
fn has_edge(text: &str) -> bool {
    text.trim_ascii().len() < text.len() || text.is_empty() || is_missing_text(text)
}

fn is_special(byte: u8, delimiter: u8) -> bool {
    byte == delimiter || DELIMITERS.contains(&byte) || b"\"\n\r".contains(&byte)
}

/// Whether a name would be taken for data, for aligned columns, or for no CSV at all.
pub(super) fn name_needs_quotes(name: &str, columns: usize) -> bool {
    Cell::of(name).is_number()
        || columns == 1 && name.contains(' ')
        || name.starts_with(['\u{feff}', '{', '[', '<', '%', '$'])
        || name.to_ascii_lowercase().starts_with("sep=")
}

struct Csv {
    delimiter: u8,
    /// [`is_special`] for each byte.
    special: [bool; 256],
    /// Whether empty text differs from `()`.
    marks_empty: bool,
    escapes_formulas: Option<bool>,
    formula: Mutex<Option<String>>,
}

impl Csv {
    fn new(delimiter: u8, writer: &Writer) -> Self {
        let special = std::array::from_fn(|byte| is_special(byte as u8, delimiter));
        Self {
            delimiter,
            special,
            marks_empty: writer.interprets,
            escapes_formulas: writer.escapes_formulas,
            formula: Mutex::default(),
        }
    }

    fn encode(&self, rows: &Column, names: &Shape) -> Result<Vec<u8>> {
        let fields = Vec::from_iter(names.names().map(|name| field(rows, name)));
        let cells = Vec::from_iter(fields.iter().map(|field| Cells::new(field, self)));
        let mut out = Vec::with_capacity(rows.bytes() + rows.len());
        for row in 0..rows.len() {
            let start = out.len();
            for cells in &cells {
                cells.put(row, self, &mut out)?;
                out.push(self.delimiter);
            }
            // Readers pass over a row that has only delimiters.
            if out.len() - start == cells.len() {
                out.truncate(start);
                cells.iter().for_each(|_| out.extend([b'"', b'"', self.delimiter]));
            }
            out.pop();
            out.push(b'\n');
        }
        Ok(out)
    }

    #[inline]
    fn put(&self, text: &str, is_quoted: bool, out: &mut Vec<u8>) {
        let escape =
            text.starts_with(['=', '+', '-', '@', '\t', '\r', ' ']) && self.see_formula(text);
        let has_special =
            text.bytes().fold(false, |has, byte| has | self.special[usize::from(byte)]);
        if !(is_quoted || has_special || has_edge(text)) {
            out.extend(escape.then_some(b'\''));
            return out.extend_from_slice(text.as_bytes());
        }
        out.push(b'"');
        out.extend(escape.then_some(b'\''));
        for part in text.split_inclusive('"') {
            out.extend_from_slice(part.as_bytes());
            out.extend(part.ends_with('"').then_some(b'"'));
        }
        out.push(b'"');
    }

    /// Tells whether to escape it. A lone sign, or a number such as a telephone's, runs nothing.
    fn see_formula(&self, text: &str) -> bool {
        let rest = text.trim_ascii_start().strip_prefix(['=', '+', '-', '@']);
        match self.escapes_formulas {
            Some(escapes) => escapes && (rest.is_some() || !text.starts_with(' ')),
            None => {
                let runs = |rest: &str| {
                    text.trim_ascii_start().starts_with('=') && !rest.is_empty()
                        || rest.contains(char::is_alphabetic)
                        || rest.contains(['+', '*', '/'])
                };
                if rest.is_some_and(runs) {
                    self.formula.lock().get_or_insert_with(|| text.to_owned());
                }
                false
            }
        }
    }
}

impl Style for Csv {
    const NULL: &'static [u8] = b"";
    const QUOTE: &'static [u8] = b"";

    fn is_plain(&self) -> bool {
        !self.delimiter.is_ascii_alphanumeric() && !b"+-.:".contains(&self.delimiter)
    }

    #[inline]
    fn text(&self, text: &str, out: &mut Vec<u8>) {
        if self.marks_empty || !text.is_empty() {
            self.put(text, false, out);
        }
    }

    #[inline]
    fn float(&self, x: f64, out: &mut Vec<u8>) {
        // Within this range the quick way spells a float as a script does.
        match (1e-4..1e15).contains(&x.abs()) || x == 0.0 {
            true => out.extend_from_slice(zmij::Buffer::new().format_finite(x).as_bytes()),
            false => out.extend(Value::Float(x).to_string().bytes()),
        }
    }

    fn value(&self, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        match value {
            Value::Unit => {}
            Value::Str(text) => self.text(text, out),
            Value::Char(c) => self.text(&c.to_string(), out),
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => match value.to_string() {
                text if text.contains(char::from(self.delimiter)) => write!(out, "\"{text}\"")?,
                text => out.extend(text.bytes()),
            },
            nested => self.text(&to_json(nested, FieldOrder::Given)?, out),
        }
        Ok(())
    }
}
