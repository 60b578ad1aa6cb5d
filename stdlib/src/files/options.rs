//! The options of the readers, each declared once, and the formats that each is for.

use std::time::Duration;

use rhaisin_formats::{
    Access, CAST_TYPES, Decimal, FORMATS, Format, GivenType, ReadOptions, Sheet, Source,
};
use rhaisin_value::{Error, Result, Text, quoted};

use crate::Parameter;
use crate::registry::{Argument, Call, Options};

pub(super) const ENCODING: Parameter = Parameter::new(
    "encoding",
    "()",
    "Such as \"windows-1252\". Without it the text is UTF-8, or what its byte-order mark says.",
);
pub(super) const TYPES: Parameter = Parameter::new(
    "types",
    "()",
    "A map from columns to \"int\", \"float\", \"bool\", \"string\", \"date\", \"datetime\", a format such
    as \"%d/%m/%Y\", or \"number\", which takes a currency and a per cent sign.",
);
pub(super) const NULLS: Parameter =
    Parameter::new("nulls", "()", "Cells that mean `()` in any column, such as `[\"-\"]`.");
pub(super) const FIELD: Parameter =
    Parameter::new("field", "()", "Where the rows lie in a JSON object, such as \"data.items\".");

/// In the order in which `read_csv` has always taken them.
pub(super) const CSV: [Parameter; 7] = [
    Parameter::new(
        "delimiter",
        "()",
        "One character. A comma, semicolon, tab or bar is recognised.",
    ),
    Parameter::new("header", "()", "Whether the first row names the columns."),
    Parameter::new("skip", "()", "How many lines lie above the header."),
    ENCODING,
    TYPES,
    NULLS,
    Parameter::new("decimal", "()", "What starts a fraction: \".\" or \",\"."),
];
pub(super) const MORE_CSV: [Parameter; 4] = [
    Parameter::new("footer", "()", "How many lines lie below the table, not counting blank ones."),
    Parameter::new(
        "ragged",
        "()",
        "Whether a short row is padded with `()`, and a long one adds columns.",
    ),
    Parameter::new(
        "escape",
        "()",
        "A character, such as \"\\\\\", that makes a quote or a delimiter after it text.",
    ),
    Parameter::new("aligned", "()", "Whether spaces keep the columns apart."),
];
pub(super) const OTHER_FORMATS: [Parameter; 4] = [
    FIELD,
    Parameter::new(
        "sheet",
        "()",
        "A sheet's name, or its number from 0. Otherwise it is the first.",
    ),
    Parameter::new("table", "()", "A table or a view of an SQLite database."),
    Parameter::new("query", "()", "A `SELECT` statement for an SQLite database."),
];
pub(super) const ANY_FORMAT: [Parameter; 3] = [
    Parameter::new("source", "()", "The name of a column to add, which has each row's file."),
    Parameter::new("timeout", "30", "How many seconds a server may be silent."),
    Parameter::new(
        "max_size",
        "()",
        "How many bytes a compressed file may expand to. Otherwise it is 256 MB, or 200 times its size.",
    ),
];

/// An option that the function may not have at all.
pub(super) fn given<T: Argument>(call: &Call, name: &str) -> Result<Option<T>> {
    if call.declares(name) { call.get(name) } else { Ok(None) }
}

pub(super) fn format(call: &Call) -> Result<Option<Format>> {
    let Some(name) = call.get::<Option<String>>("format")? else { return Ok(None) };
    Format::named(name.trim_start_matches('.').to_lowercase().as_str()).map(Some).ok_or_else(|| {
        call.refuse(
            "format",
            &format!("one of {}", quoted(FORMATS.map(|known| known.0))),
            call.dynamic("format"),
        )
    })
}

/// Refuses an option that means nothing to a format.
pub(super) fn check_options(call: &Call, format: Format) -> Result<()> {
    let (csv, json, sheet) = (Format::Csv(b','), Format::Json, Format::Xlsx);
    let rules: [(&[&str], &[Format], &str); 6] = [
        (&["delimiter", "ragged", "escape", "aligned", "escape_formulas"], &[csv], "CSV"),
        (&["header", "skip", "footer"], &[csv, sheet], "CSV and spreadsheets"),
        (&["encoding"], &[csv, json, Format::Lines], "text"),
        (&["field"], &[json], "JSON"),
        (&["sheet"], &[sheet], "spreadsheets"),
        (&["table", "query"], &[Format::Sqlite], "SQLite"),
    ];
    for (names, _, kind) in rules.into_iter().filter(|rule| !rule.1.contains(&format.family())) {
        if let Some(name) =
            names.iter().find(|name| call.declares(name) && !call.dynamic(name).is_unit())
        {
            return Err(Error::new(format!(
                "`{name}` is an option for {kind}, and the format here is {}",
                format.name()
            )));
        }
    }
    Ok(())
}

pub(super) fn source(call: &Call, interprets: bool) -> Result<Source> {
    let timeout = Duration::try_from_secs_f64(call.get("timeout")?)
        .ok()
        .filter(|time| !time.is_zero() && time.as_secs() < 1 << 30);
    let access = Access {
        encoding: given(call, "encoding")?,
        timeout: Some(timeout.ok_or_else(|| {
            call.refuse("timeout", "a number of seconds above 0", call.dynamic("timeout"))
        })?),
        max_size: given::<usize>(call, "max_size")?.map(|bytes| bytes as u64),
        limits_gzip: interprets,
    };
    Source::new(&call.library.context, &call.get::<Vec<String>>("path")?, access)
}

pub(super) fn read_options(call: &Call, interprets: bool) -> Result<ReadOptions> {
    let types = given::<Options>(call, "types")?.unwrap_or_default().into_iter();
    Ok(ReadOptions {
        interprets,
        types: types
            .map(|(name, kind)| Ok((name.into(), column_type(&kind)?)))
            .collect::<Result<_>>()?,
        nulls: given(call, "nulls")?,
        decimal: given::<String>(call, "decimal")?.map(|sign| decimal(&sign)).transpose()?,
        source: given::<String>(call, "source")?.map(Text::from),
        header: given(call, "header")?,
        skip: given(call, "skip")?,
        footer: given(call, "footer")?,
        delimiter: character(call, "delimiter")?,
        escape: character(call, "escape")?,
        aligned: given(call, "aligned")?,
        ragged: given(call, "ragged")?.unwrap_or(false),
        field: given(call, "field")?,
        sheet: match given::<usize>(call, "sheet") {
            Ok(place) => place.map(Sheet::At),
            Err(_) => given(call, "sheet")?.map(Sheet::Named),
        },
        table: given(call, "table")?,
        query: given(call, "query")?,
    })
}

pub(super) fn character(call: &Call, name: &str) -> Result<Option<u8>> {
    let Some(text) = given::<String>(call, name)? else { return Ok(None) };
    match *text.as_bytes() {
        [byte] if !b"\"\r\n".contains(&byte) => Ok(Some(byte)),
        _ if name == "escape" => Err(Error::new(format!("{text:?} cannot be an escape"))
            .with_help(r#"give one ASCII character, such as "\\""#)),
        _ => Err(Error::new(format!("{text:?} cannot be a delimiter")).with_help(
            "give one ASCII character, such as \";\" or \"\\t\"; \
             for runs of spaces, pass `#{aligned: true}`",
        )),
    }
}

fn decimal(sign: &str) -> Result<Decimal> {
    match sign {
        "." => Ok(Decimal::Point),
        "," => Ok(Decimal::Comma),
        _ => Err(Error::new(format!("`decimal` must be \".\" or \",\", but is {sign:?}"))),
    }
}

fn column_type(name: &str) -> Result<GivenType> {
    match CAST_TYPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some(&(_, plain)) => Ok(GivenType::Plain(plain)),
        None if ["number", "currency", "money", "percent"].contains(&&*name.to_lowercase()) => {
            Ok(GivenType::Number)
        }
        None if name.len() > 1 && name.contains('%') => Ok(GivenType::Format(name.into())),
        None => Err(Error::new(format!("there is no column type {name:?}")).with_help(format!(
            "the types are {}, \"number\", and formats such as \"%d/%m/%Y\"",
            quoted(CAST_TYPES.iter().take(6).map(|known| known.0))
        ))),
    }
}
