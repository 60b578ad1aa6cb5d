//! Telling how a file holds its rows, and cutting it into chunks of them.

use std::io::{Cursor, Read};

use rhaisin_value::{Error, Result};

use super::LONE_ROW;
use super::document::{self, Rows};
use super::parse::{mend_surrogates, reader};
use super::rows::{Framing, parse};
use crate::chunks::{Chunk, Chunks, line_ends};
use crate::files::morsel;
use crate::source::Entry;
use crate::{Files, Format, Input, Morsels, signature};

const CHUNK_BYTES: usize = 1 << 20;

/// With `is_lines`, the file's name or the user says that each value is a row.
pub(crate) fn morsels<'a>(
    files: &'a Files,
    file: &'a Entry,
    is_lines: bool,
    input: Input,
) -> Result<Morsels<'a>> {
    let (options, text) = (&files.options, input.sample.trim_ascii_start());
    let is_lone_row = match input.sample[..] {
        [LONE_ROW, b'[' | b'{', next, ..] => !next.is_ascii_whitespace(),
        _ => false,
    };
    let has_maps = text.get(1..).is_some_and(|items| items.trim_ascii_start().starts_with(b"{"));
    let (is_first_whole, has_second) = first_lines(text);
    let has_rows = is_lines || is_lone_row || is_first_whole && has_second;
    let may_wrap = options.field.is_some() || options.interprets && !has_rows;
    let start = input.sample.len() - text.len();
    match text.first() {
        Some(b'{') if may_wrap => of_document(files, file, input),
        Some(_) if options.field.is_some() => {
            Err(Error::new("`field` names a part of an object, and this file is none"))
        }
        Some(b'[') if !(is_lone_row || is_first_whole && (has_second || is_lines && !has_maps)) => {
            let line = 1 + line_ends(&input.sample[..start]);
            match text[1..].trim_ascii() {
                b"]" if input.is_whole => Ok(Box::new(std::iter::empty())),
                b"" if input.is_whole => {
                    Err(Error::new("this is not JSON: its array is never closed"))
                }
                _ => Ok(of_text(files, file, input.text_from(start + 1), line, Framing::Items)),
            }
        }
        _ if is_first_whole => Ok(lines(files, file, input)),
        Some(&first)
            if !b"{[".contains(&first)
                && reader(text).next_skip().is_err()
                && !text.starts_with(b"/")
                && !text.contains(&0) =>
        {
            Err(signature::misread(Format::Csv(b','), Format::Json).within("line 1"))
        }
        _ => Ok(of_text(files, file, input.text_from(0), 1, Framing::Values)),
    }
}

/// Whether a file can be cut at any line.
pub(crate) fn is_json_lines(sample: &[u8]) -> bool {
    first_lines(sample.trim_ascii_start()) == (true, true)
}

/// Whether the first line is a whole value, and whether anything follows it.
fn first_lines(text: &[u8]) -> (bool, bool) {
    let (first, rest) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
    let mut json = reader(first);
    (json.next_skip().and_then(|()| json.finish()).is_ok(), !rest.trim_ascii().is_empty())
}

pub(crate) fn lines<'a>(files: &'a Files, file: &'a Entry, input: Input) -> Morsels<'a> {
    of_text(files, file, input.text_from(0), 1, Framing::Lines)
}

fn of_text<'a>(
    files: &'a Files,
    file: &'a Entry,
    text: impl Read + Send + 'a,
    line: usize,
    framing: Framing,
) -> Morsels<'a> {
    let chunks = Chunks::new(text, line, move |bytes| framing.scan(bytes)).with_size(CHUNK_BYTES);
    let decode = move |mut chunk: Chunk| {
        let parse = |chunk: &Chunk| parse(chunk, framing, files.options.interprets);
        parse(&chunk)
            .or_else(|error| if mend(files, file, &mut chunk) { parse(&chunk) } else { Err(error) })
    };
    Box::new(chunks.map(move |chunk| chunk.map(|chunk| morsel(move || decode(chunk)))))
}

fn mend(files: &Files, file: &Entry, chunk: &mut Chunk) -> bool {
    let is_mended = mend_surrogates(&mut chunk.bytes);
    if is_mended {
        files
            .survey
            .note(&file.name, "read half a surrogate pair, which is no character, as U+FFFD");
    }
    is_mended
}

/// An object may have the rows anywhere in it, so it is held whole.
fn of_document<'a>(files: &'a Files, file: &'a Entry, input: Input) -> Result<Morsels<'a>> {
    let mut whole = Chunk { bytes: Vec::new(), first_line: 1, first_column: 0, is_last: true };
    input.text_from(0).read_to_end(&mut whole.bytes)?;
    mend(files, file, &mut whole);
    let Some((rows, note)) = document::find(&whole, files.options.field.as_deref())? else {
        return Ok(of_text(files, file, Cursor::new(whole.bytes), 1, Framing::Values));
    };
    if files.options.field.is_none() {
        files.survey.note(
            &file.name,
            format_args!("{note}; `#{{format: \"jsonl\"}}` reads the object as one row"),
        );
    }
    Ok(match rows {
        Rows::Array(span) if whole.bytes[span.start + 1..span.end].trim_ascii() == b"]" => {
            Box::new(std::iter::empty())
        }
        Rows::Array(span) => {
            let (line, mut text) =
                (1 + line_ends(&whole.bytes[..span.start]), Cursor::new(whole.bytes));
            text.set_position(span.start as u64 + 1);
            of_text(files, file, text.take(span.len() as u64 - 1), line, Framing::Items)
        }
        Rows::Columns(columns) => {
            files.survey.add_names(columns.iter().map(|column| &column.0));
            crate::files::of_values(columns)
        }
    })
}
