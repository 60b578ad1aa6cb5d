//! What a file is, by its first bytes.

use rhaisin_value::{Error, Result};

use crate::Format;

/// Enough to hold the names of a workbook's first parts.
pub(crate) const START_BYTES: usize = 8 << 10;

/// The files of other tools for data, which `infer` does not know.
const OTHERS: [(&[u8], &str); 9] = [
    (b"FEA1", "a Feather file of version 1"),
    (b"\x89HDF", "an HDF5 file"),
    (b"Obj\x01", "an Avro file"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"\x80\x04\x95", "a Python pickle"),
    (b"\x80\x05\x95", "a Python pickle"),
    (b"<stata_dta>", "a Stata file"),
    (b"$FL2@", "an SPSS file"),
    (b"%PDF-", "a PDF document"),
];

/// Text that is no JSON is taken for CSV.
pub(crate) fn guess(start: &[u8]) -> Format {
    binary_format(start).unwrap_or(if is_json(start) { Format::Json } else { Format::Csv(b',') })
}

/// Refuses a file that is plainly of another kind.
pub(crate) fn check(start: &[u8], expected: Format) -> Result<()> {
    match (binary_format(start), other_kind(start, expected)) {
        (Some(found), _) if found.family() == expected.family() => Ok(()),
        (Some(found), _) => Err(misread(found, expected)),
        (_, Some(kind)) => Err(Error::new(format!("this is not {}, but {kind}", title(expected)))),
        _ if expected.is_text() => Ok(()),
        _ if start.is_empty() => {
            Err(Error::new(format!("this is not {}: it is empty", title(expected))))
        }
        _ if start.contains(&0) => Ok(()),
        _ => Err(misread(guess(start), expected)),
    }
}

pub(crate) fn misread(found: Format, expected: Format) -> Error {
    let kind = if matches!(found, Format::Csv(_)) { "text" } else { title(found) };
    Error::new(format!("this is not {}, but {kind}", title(expected)))
        .with_help(format!("`read(path, #{{format: {:?}}})` opens it", found.name()))
}

pub(crate) fn title(format: Format) -> &'static str {
    match format {
        Format::Csv(_) => "CSV",
        Format::Json | Format::JsonLines => "JSON",
        Format::Parquet => "Parquet",
        Format::Arrow | Format::ArrowStream => "Arrow",
        Format::Xlsx | Format::Workbook => "a spreadsheet",
        Format::Sqlite => "an SQLite database",
        Format::Lines => "text",
    }
}

pub(crate) fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04")
}

/// Whether text starts with a JSON object or array that has more in it than a bracketed name.
pub(crate) fn is_json(start: &[u8]) -> bool {
    let text = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start();
    let mut json = jiter::Jiter::new(text).with_allow_inf_nan();
    matches!(text, [b'{' | b'[', ..])
        && match json.next_skip() {
            Ok(()) => {
                matches!(text[json.current_index()..].trim_ascii_start(), [] | [b'{' | b'[', ..])
            }
            Err(error) => error.index + 8 >= text.len() && text.len() > 100,
        }
}

fn binary_format(start: &[u8]) -> Option<Format> {
    let has = |part: &[u8]| memchr::memmem::find(start, part).is_some();
    Some(match start {
        _ if !start.contains(&0) => return None,
        [b'P', b'A', b'R', b'1', ..] => Format::Parquet,
        [b'A', b'R', b'R', b'O', b'W', b'1', ..] => Format::Arrow,
        [0xff, 0xff, 0xff, 0xff, ..] => Format::ArrowStream,
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Format::Workbook,
        _ if start.starts_with(b"SQLite format 3\0") => Format::Sqlite,
        _ if is_zip(start) && has(b"opendocument.spreadsheet") => Format::Workbook,
        _ if is_zip(start) && has(b"xl/") => Format::Xlsx,
        _ => return None,
    })
}

fn other_kind(start: &[u8], expected: Format) -> Option<String> {
    let opens = |tag: &str| {
        let text = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start();
        expected != Format::Lines
            && text.get(..tag.len()).is_some_and(|own| own.eq_ignore_ascii_case(tag.as_bytes()))
    };
    let kind = match OTHERS.iter().find(|other| start.starts_with(other.0)) {
        Some((_, kind)) => kind,
        None if opens("<!doctype html") || opens("<html") || opens("<table") => "an HTML page",
        None if opens("<?xml") => "XML",
        None if is_zip(start) && expected.family() == Format::Xlsx => return None,
        // Text may start with the letters of a short signature, as `BMI` does.
        None if !start.contains(&0) || encoding_rs::Encoding::for_bom(start).is_some() => {
            return None;
        }
        None => {
            return infer::get(start)
                .map(|kind| format!("a file of the type {}", kind.mime_type()));
        }
    };
    Some(kind.to_owned())
}
