//! Parsing one chunk into columns.

use jiter::{Jiter, JiterError, JsonErrorType, Peek};
use rhaisin_value::{
    BLOCK_ROWS, Column, ColumnBuilder, Error, MAX_FIELD_COLUMNS, Result, Shape, Text, Value,
};

use super::parse::{Parsed, Parser, fault, reader};
use crate::chunks::{Chunk, Scan};

/// How rows follow each other.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Framing {
    Lines,
    /// Each may take several lines.
    Values,
    /// The text starts after an array's bracket.
    Items,
}

impl Framing {
    pub(super) fn scan(self, bytes: &[u8]) -> Scan {
        if self == Self::Lines {
            return crate::chunks::scan_lines(bytes);
        }
        let (mut scan, mut depth, mut at) = (Scan::default(), 0_isize, 0);
        while let Some(&byte) = bytes.get(at) {
            at += 1;
            match byte {
                b'"' => {
                    while let Some(&byte) = bytes.get(at) {
                        at += 1 + usize::from(byte == b'\\');
                        if byte == b'"' {
                            break;
                        }
                    }
                }
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth -= 1,
                _ => {}
            }
            let ends_row = if self == Self::Items {
                byte == b','
            } else {
                matches!(byte, b']' | b'}' | b'\n')
            };
            scan.rows_end = if ends_row && depth == 0 { Some(at) } else { scan.rows_end };
        }
        scan
    }

    /// Calls `row` at the start of each, until it gives false. An error has its place in the chunk.
    fn each(
        self,
        chunk: &Chunk,
        mut row: impl FnMut(&mut Jiter, Peek, usize) -> Parsed<bool>,
    ) -> Parsed<bool> {
        let (text, mut at) = (&chunk.bytes[..], 0);
        let next = |at: usize| text.len() - text[at..].trim_ascii_start().len();
        loop {
            at = next(at);
            match (self, text.get(at)) {
                (Self::Items, None) if chunk.is_last => {
                    return Err(fault(JsonErrorType::EofWhileParsingList, at));
                }
                (_, None) => return Ok(true),
                _ => {}
            }
            let line =
                memchr::memchr2(b'\n', b'\r', if self == Self::Lines { &text[at..] } else { &[] });
            let mut json = reader(&text[at..line.map_or(text.len(), |length| at + length)]);
            let mut parse = || {
                let is_taken = json.peek().and_then(|peek| row(&mut json, peek, at))?;
                if is_taken && self == Self::Lines {
                    json.finish().map(|()| true)
                } else {
                    Ok(is_taken)
                }
            };
            if !parse().map_err(|error| JiterError { index: at + error.index, ..error })? {
                return Ok(false);
            }
            at = next(at + json.current_index());
            match text.get(at).filter(|_| self == Self::Items) {
                Some(b',') => at += 1,
                Some(b']') if next(at + 1) == text.len() => return Ok(true),
                Some(b']') => return Err(fault(JsonErrorType::TrailingCharacters, next(at + 1))),
                Some(_) => return Err(fault(JsonErrorType::ExpectedListCommaOrEnd, at)),
                None => {}
            }
        }
    }
}

/// With `fills_gaps`, a row gets `()` for the fields that others have.
pub(super) fn parse(chunk: &Chunk, framing: Framing, fills_gaps: bool) -> Result<Vec<Column>> {
    chunk.text()?;
    let mut table = Table { fills_gaps, ..Table::default() };
    if framing
        .each(chunk, |json, peek, _| table.add(json, peek))
        .map_err(|error| explain(chunk, &error))?
    {
        table.end_block();
        return Ok(table.blocks);
    }
    let (mut parser, mut rows, mut refusal) = (Parser::default(), ColumnBuilder::default(), None);
    let add = |json: &mut Jiter, peek, at| {
        refusal = rows
            .push_checked(parser.value(json, peek, 0)?)
            .map_err(|error| error.within(chunk.line(at)))
            .err();
        Ok(refusal.is_none())
    };
    framing.each(chunk, add).map_err(|error| explain(chunk, &error))?;
    refusal.map_or_else(|| Ok(vec![rows.finish()]), Err)
}

pub(super) fn explain(chunk: &Chunk, error: &JiterError) -> Error {
    let at = error.index.min(chunk.bytes.len());
    Error::new(format!(
        "{}, column {}: this is not JSON: {}",
        chunk.line(at),
        chunk.column(at) + 1,
        error.error_type
    ))
}

/// Objects that go straight into a column for each key.
#[derive(Default)]
struct Table {
    fills_gaps: bool,
    parser: Parser,
    names: Shape,
    columns: Vec<(Text, ColumnBuilder)>,
    rows: usize,
    blocks: Vec<Column>,
}

impl Table {
    /// Gives false for a row that does not suit columns.
    #[inline]
    fn add(&mut self, json: &mut Jiter, peek: Peek) -> Parsed<bool> {
        if peek != Peek::Object {
            return Ok(false);
        }
        let (mut next, mut count) = (json.known_object()?, 0);
        while let Some(name) = next {
            let is_usual = self.columns.get(count).is_some_and(|column| column.0 == name);
            let Some(place) = (if is_usual { Some(count) } else { self.place_of(name) }) else {
                return Ok(false);
            };
            let column = &mut self.columns[place].1;
            let is_taken = match json.peek()? {
                _ if column.len() > self.rows => false,
                Peek::String => {
                    json.known_str().map(|text| column.push_text(text)).map(|()| true)?
                }
                peek => column.push_checked(self.parser.value(json, peek, 1)?).is_ok(),
            };
            if !is_taken {
                return Ok(false);
            }
            (next, count) = (json.next_key()?, count + 1);
        }
        self.rows += 1;
        if count == 0 || count < self.columns.len() && !self.fills_gaps {
            return Ok(false);
        } else if count < self.columns.len() {
            let short = self.columns.iter_mut().filter(|(_, column)| column.len() < self.rows);
            short.for_each(|(_, column)| column.push(Value::Unit));
        }
        if self.rows == BLOCK_ROWS {
            self.end_block();
        }
        Ok(true)
    }

    #[cold]
    fn place_of(&mut self, name: &str) -> Option<usize> {
        let is_first = self.rows == 0 && self.blocks.is_empty();
        (self.fills_gaps || is_first).then_some(())?;
        self.names.index_of(name).or_else(|| {
            (self.names.len() < MAX_FIELD_COLUMNS).then_some(())?;
            let mut column =
                ColumnBuilder::with_capacity(if self.names.len() < 32 { BLOCK_ROWS } else { 0 });
            (0..self.rows).for_each(|_| column.push(Value::Unit));
            self.names.push(name.into());
            self.columns.push((name.into(), column));
            Some(self.columns.len() - 1)
        })
    }

    fn end_block(&mut self) {
        if self.rows > 0 {
            let capacity = std::mem::take(&mut self.rows);
            let fields = self.columns.iter_mut().map(|(_, column)| {
                std::mem::replace(column, ColumnBuilder::with_capacity(capacity))
                    .finish()
                    .with_dictionary()
            });
            self.blocks.push(Column::from_fields(self.names.clone(), fields.collect()));
        }
    }
}
