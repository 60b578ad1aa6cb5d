//! Writing JSON and JSON Lines.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rhaisin_context::{Context, Interrupt};
use rhaisin_value::{Column, Error, Result, Value};

use super::LONE_ROW;
use crate::cells::{Cells, Style};
use crate::{Columns, Format, Output, Writer};

#[derive(Clone, Copy, Default)]
pub enum FieldOrder {
    /// As a file or a literal gave them.
    #[default]
    Given,
    /// As Rhai itself writes a map.
    ByName,
}

/// One line of JSON. `()` is `null`, and so are the floats that JSON lacks.
pub fn to_json(value: &Value, order: FieldOrder) -> Result<String> {
    let mut out = Vec::new();
    Json { order, ..Json::default() }.value(value, &mut out)?;
    String::from_utf8(out).map_err(crate::failure)
}

/// Writes one array, or appends JSON Lines. Gives a note if the text is more than strict JSON.
pub(crate) fn write(
    context: &Context,
    rows: Columns,
    file: &mut Output,
    writer: &Writer,
) -> Result<Option<String>> {
    let (style, is_array) =
        (Json { keeps_nan: writer.interprets, ..Json::default() }, writer.format == Format::Json);
    let mut first = rows().take(2).collect::<Result<Vec<_>>>()?;
    first.retain(|rows| !rows.is_empty());
    if let [only] = &first[..]
        && (only.len() == 1 && !is_array && file.is_empty())
        && is_misread(&style.encode(only, b"")?, file.name())
    {
        file.write_all(&[LONE_ROW])?;
    }
    if is_array {
        // Each row brings a comma before it, which the first one's bracket replaces.
        let mut is_first = true;
        context.stream_to(
            rows(),
            |rows| style.encode(&rows, b",\n"),
            |mut text| {
                if !text.is_empty() && std::mem::take(&mut is_first) {
                    text[0] = b'[';
                }
                Ok(file.write_all(&text)?)
            },
        )?;
        file.write_all(if is_first { b"[]\n" } else { b"\n]\n" })?;
    } else {
        context.stream_to(
            rows(),
            |rows| style.encode(&rows, b""),
            |text| Ok(file.write_all(&text)?),
        )?;
    }
    let note = "JSON has no NaN or infinity, so they are spelled as Python does, which some programs refuse; `write_json` writes null";
    Ok(style.has_nan.into_inner().then(|| note.to_owned()))
}

/// Whether a file of just this line would be read as the rows within it.
fn is_misread(line: &[u8], name: &str) -> bool {
    let is_lines = Format::of(name) == Some(Format::JsonLines);
    match line {
        [b'[', next, ..] => !is_lines || *next == b'{',
        _ => !is_lines && super::document::has_rows(line),
    }
}

const POLLED_ITEMS: usize = 256;

#[derive(Default)]
struct Json {
    order: FieldOrder,
    keeps_nan: bool,
    has_nan: AtomicBool,
}

impl Json {
    /// With nothing `before` them, the rows are lines.
    fn encode(&self, rows: &Column, before: &[u8]) -> Result<Vec<u8>> {
        let (mut out, mut fields) = (Vec::new(), Vec::new());
        for (name, field) in
            rows.as_fields().into_iter().flat_map(|(names, all)| names.names().zip(all))
        {
            let mut key = vec![if fields.is_empty() { b'{' } else { b',' }];
            self.text(name, &mut key);
            key.push(b':');
            fields.push((key, Cells::new(field, self)));
        }
        out.reserve(
            rows.bytes() + rows.len() * fields.iter().map(|field| field.0.len() + 2).sum::<usize>(),
        );
        for row in 0..rows.len() {
            out.extend_from_slice(before);
            for (key, cells) in &fields {
                out.extend_from_slice(key);
                cells.put(row, self, &mut out)?;
            }
            if fields.is_empty() {
                self.value(&rows.get(row), &mut out)?
            } else {
                out.push(b'}')
            }
            out.extend(before.is_empty().then_some(b'\n'));
        }
        Ok(out)
    }

    fn list<T>(
        [open, close]: [u8; 2],
        items: impl IntoIterator<Item = T>,
        out: &mut Vec<u8>,
        put: impl Fn(T, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        out.push(open);
        for (place, item) in items.into_iter().enumerate() {
            if place % POLLED_ITEMS == POLLED_ITEMS - 1 {
                Interrupt::current().check()?;
            }
            out.extend((place > 0).then_some(b','));
            put(item, out)?;
        }
        out.push(close);
        Ok(())
    }
}

impl Style for Json {
    const NULL: &'static [u8] = b"null";
    const QUOTE: &'static [u8] = b"\"";

    #[inline]
    fn text(&self, text: &str, out: &mut Vec<u8>) {
        serde_json::to_writer(out, text).expect("text can be written to memory");
    }

    #[inline]
    fn float(&self, x: f64, out: &mut Vec<u8>) {
        if x.is_finite() {
            return out.extend_from_slice(zmij::Buffer::new().format_finite(x).as_bytes());
        }
        self.has_nan.store(self.keeps_nan, Relaxed);
        out.extend_from_slice(match x {
            _ if !self.keeps_nan => Self::NULL,
            f64::INFINITY => b"Infinity",
            f64::NEG_INFINITY => b"-Infinity",
            _ => b"NaN",
        });
    }

    fn value(&self, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        match value {
            Value::Unit => out.extend_from_slice(Self::NULL),
            Value::Bool(b) => out.extend_from_slice(if *b { b"true" } else { b"false" }),
            Value::Int(n) => out.extend_from_slice(itoa::Buffer::new().format(*n).as_bytes()),
            Value::Float(x) => self.float(*x, out),
            Value::Char(c) => self.text(&c.to_string(), out),
            Value::Str(text) => self.text(text, out),
            Value::Blob(bytes) => {
                Self::list(*b"[]", bytes, out, |byte, out| Ok(write!(out, "{byte}")?))?
            }
            Value::Array(items) => {
                Self::list(*b"[]", items, out, |item, out| self.value(item, out))?
            }
            Value::Record(record) => {
                let fields = match self.order {
                    FieldOrder::Given => record.iter().collect(),
                    FieldOrder::ByName => record.sorted(),
                };
                Self::list(*b"{}", fields, out, |(name, value), out| {
                    self.text(name, out);
                    out.push(b':');
                    self.value(value, out)
                })?;
            }
            Value::Opaque(opaque) => {
                return Err(Error::new(format!(
                    "a value of type {} cannot be written as JSON",
                    opaque.type_name()
                )));
            }
        }
        Ok(())
    }
}
