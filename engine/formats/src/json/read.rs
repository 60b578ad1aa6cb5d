//! Reading JSON Lines in chunks, and any other JSON on a thread of its own.

use std::fmt;
use std::io::BufRead;
use std::sync::mpsc::{SyncSender, sync_channel};

use rhaisin_value::{BLOCK_BYTES, BLOCK_ROWS, Column, ColumnBuilder, Error, Result, Value};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, SeqAccess, Visitor};

use super::parse::Parser;
use crate::chunks::{Chunk, Chunks, not_utf8};
use crate::files::morsel;
use crate::lines::lines;
use crate::{Input, Morsels};

pub(crate) fn morsels<'a>(input: Input, is_lines: bool) -> Result<Morsels<'a>> {
    if is_lines || is_json_lines(&input.sample) {
        let chunks = Chunks::new(input.text_from(0), 1, None);
        let parse = |chunk| morsel(move || Ok(vec![parse_lines(&chunk)?]));
        return Ok(Box::new(chunks.map(move |chunk| chunk.map(parse))));
    }
    // The parser cannot be paused, but its thread can.
    let (sender, receiver) = sync_channel(1);
    let parser = std::thread::Builder::new().spawn(move || {
        let is_array = input.sample.trim_ascii_start().starts_with(b"[");
        let mut rows =
            Rows { sender, parser: Parser::default(), pending: Default::default(), failure: None };
        let parsed = rows.read(input.text_from(0), is_array);
        rows.failure.take().map_or(Ok(()), Err)?;
        parsed.map_err(|error| explain(&error, format!("line {}", error.line())))?;
        rows.flush()
    })?;
    let end = std::iter::once_with(|| {
        parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    let morsels = receiver.into_iter().map(|rows| Ok(morsel(|| Ok(vec![rows]))));
    Ok(Box::new(morsels.chain(end.filter_map(|end| end.err().map(Err)))))
}

/// Whether the first line is a whole value, and not the one array that is the file.
pub(crate) fn is_json_lines(sample: &[u8]) -> bool {
    let sample = String::from_utf8_lossy(sample);
    let mut filled = lines(&sample).map(str::trim).filter(|line| !line.is_empty());
    filled.next().is_none_or(|first| {
        serde_json::from_str::<IgnoredAny>(first).is_ok()
            && (!first.starts_with('[') || filled.next().is_some())
    })
}

fn parse_lines(chunk: &Chunk) -> Result<Column> {
    let (text, mut parser, mut rows) = (chunk.text()?, Parser::default(), ColumnBuilder::default());
    for line in lines(text).filter(|line| !line.trim().is_empty()) {
        let place = || chunk.line(line.as_ptr().addr() - text.as_ptr().addr());
        let mut json = serde_json::Deserializer::from_str(line);
        let row = parser.deserialize(&mut json).and_then(|row| json.end().map(|()| row));
        rows.push_checked(row.map_err(|e| explain(&e, place()))?).map_err(|e| e.within(place()))?;
    }
    Ok(rows.finish())
}

fn explain(error: &serde_json::Error, line: String) -> Error {
    let message = error.to_string();
    match message.rsplit_once(" at line ") {
        Some(("invalid unicode code point", _)) => not_utf8().within(line),
        Some((cause, _)) => {
            Error::new(format!("{line}, column {}: this is not JSON: {cause}", error.column()))
        }
        None => Error::new(message),
    }
}

/// Passes rows on while a document of any size is parsed.
struct Rows {
    sender: SyncSender<Column>,
    parser: Parser,
    pending: ColumnBuilder,
    /// An error of our own, which cannot travel through the parser.
    failure: Option<Error>,
}

impl Rows {
    fn read(&mut self, text: impl BufRead, is_array: bool) -> serde_json::Result<()> {
        let mut json = serde_json::Deserializer::from_reader(text);
        if is_array {
            return json.deserialize_seq(self).and_then(|()| json.end());
        }
        while json.end().is_err() {
            let row = self.parser.deserialize(&mut json)?;
            self.push(row)?;
        }
        Ok(())
    }

    fn push<E: de::Error>(&mut self, row: Value) -> Result<(), E> {
        let is_full = self.pending.len() >= BLOCK_ROWS || self.pending.heap_bytes() > BLOCK_BYTES;
        let flushed = if is_full { self.flush() } else { Ok(()) };
        self.failure = flushed.and_then(|()| self.pending.push_checked(row)).err();
        self.failure.as_ref().map_or(Ok(()), |failure| Err(E::custom(failure)))
    }

    fn flush(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.pending).finish();
        self.sender.send(rows).map_err(|_| Error::new("no more rows are wanted"))
    }
}

impl<'de> Visitor<'de> for &mut Rows {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(row) = items.next_element_seed(&mut self.parser)? {
            self.push(row)?;
        }
        Ok(())
    }
}
