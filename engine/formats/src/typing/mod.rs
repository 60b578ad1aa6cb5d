//! Converting the columns that a reader has made: to the types that the user gave, and text to dates.

mod cast;
mod readings;

pub use cast::{CAST_TYPES, cast};
use indexmap::IndexMap;
use parking_lot::Mutex;
use rhaisin_value::{Column, Data, Error, Result, Shape, Text, Type, Value};
use serde::{Deserialize, Serialize};

use self::readings::{Evidence, Reading};
use crate::{Format, GivenType, ReadOptions, shown};

/// What the cells of each column allow.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Survey(IndexMap<Text, Evidence>);

/// Whether a column may be converted in one of several ways, which all its cells decide together.
pub(crate) fn guesses(options: &ReadOptions, format: Format) -> bool {
    finds_dates(format) && options.interprets
        || options
            .types
            .iter()
            .any(|(_, given)| readings::candidates(Some(given), options).len() > 1)
}

fn finds_dates(format: Format) -> bool {
    !format.has_schema() && format != Format::Lines
}

/// Refuses a type for a column that is not there.
pub(crate) fn require(options: &ReadOptions, names: &Shape) -> Result<()> {
    match options.types.iter().find(|(name, _)| !names.contains(name)) {
        None => Ok(()),
        Some((name, _)) => Err(Error::new(format!(
            "`types` names the column {:?}, which is not there",
            name.as_str()
        ))
        .with_help(names.advice(name))),
    }
}

pub(crate) fn convert(
    survey: &Mutex<Survey>,
    options: &ReadOptions,
    format: Format,
    name: &Text,
    column: &Column,
) -> Result<Column> {
    let given = options.type_of(name);
    // CSV's reader has taken the marks out before it chose the types.
    let nulls = if matches!(format, Format::Csv(_)) { &[] } else { options.given_nulls() };
    let column = &without(nulls, column);
    let mut evidence = survey.lock().0.entry(name.clone()).or_default().clone();
    let converted = match given {
        None if !finds_dates(format) || evidence.is_text => return Ok(column.clone()),
        None => {
            if evidence.has_serials != Some(false) && column.first_present().is_some() {
                evidence.has_serials = Some(has_serials(name, column));
            }
            evidence.is_mixed |= options.interprets && is_mixed(column);
            evidence
                .read(column, &readings::candidates(None, options), options.interprets)
                .filter(|_| options.interprets)
        }
        Some(&GivenType::Plain(to)) if to != Type::Date && to != Type::DateTime => {
            Some(exact_cast(column, name, to)?)
        }
        Some(given) => {
            let (candidates, texts) =
                (readings::candidates(Some(given), options), exact_cast(column, name, Type::Text)?);
            let read = evidence
                .read(&texts, &candidates, true)
                .or_else(|| evidence.first_of(&texts, &candidates));
            Some(match (given, read) {
                // A column of times may also have several spellings, if none of its cells is ambiguous.
                (&GivenType::Plain(to), read) => exact_cast(&read.unwrap_or(texts), name, to)?,
                (_, Some(read)) => read,
                (_, None) => refuse_any(&texts, name, &candidates[evidence.likeliest()])?,
            })
        }
    };
    survey.lock().0.entry(name.clone()).or_default().merge(evidence);
    Ok(converted.unwrap_or_else(|| column.clone()))
}

fn without(nulls: &[String], column: &Column) -> Column {
    let is_null = |value: &Value| match value {
        Value::Str(text) => nulls.iter().any(|null| null == text.trim()),
        Value::Int(_) | Value::Float(_) => {
            nulls.iter().any(|null| null.parse().ok() == value.as_number())
        }
        _ => false,
    };
    match !nulls.is_empty() && column.iter().any(|value| is_null(&value)) {
        true => {
            column.iter().map(|value| if is_null(&value) { Value::Unit } else { value }).collect()
        }
        false => column.clone(),
    }
}

fn has_serials(name: &str, column: &Column) -> bool {
    let is_serial = |cell: Value| {
        cell.is_unit() || cell.as_number().is_some_and(|days| readings::SERIALS.contains(&days))
    };
    let is_date = |word: &str| {
        ["date", "datum", "day", "fecha"].iter().any(|own| word.eq_ignore_ascii_case(own))
            || word.ends_with("Date")
    };
    name.split(|c: char| !c.is_alphabetic()).any(is_date) && column.iter().all(is_serial)
}

fn is_mixed(column: &Column) -> bool {
    let has = |family| column.iter().any(|value| Type::of(&value).family() == family);
    matches!(column.data(), Data::Mixed(_)) && has(Type::Number) && has(Type::Text)
}

/// Unlike the verb, it drops no fraction.
fn exact_cast(column: &Column, name: &str, to: Type) -> Result<Column> {
    let refuse = |row: usize| misfit(&column.get(row), name, described(to));
    let has_fraction = |value: Value| matches!(value, Value::Float(x) if x.fract() != 0.0);
    let is_inexact = to == Type::Int && !matches!(column.data(), Data::Ints(_));
    match is_inexact.then(|| column.iter().position(has_fraction)).flatten() {
        Some(row) => Err(refuse(row)),
        None => cast(column, name, to, true).map_err(|(row, _)| refuse(row)),
    }
}

/// Gives the column back if all its cells are `()`.
fn refuse_any(texts: &Column, name: &str, reading: &Reading) -> Result<Column> {
    let mut cells = texts.iter().filter(|cell| !cell.is_unit());
    let is_misfit = |cell: &Value| !matches!(cell, Value::Str(text) if reading.fits(text));
    match cells.clone().find(is_misfit).or(cells.next()) {
        Some(cell) => Err(misfit(&cell, name, &reading.to_string())),
        None => Ok(texts.clone()),
    }
}

pub(crate) fn described(expected: Type) -> &'static str {
    match expected {
        Type::Int => "an integer",
        Type::Float => "a number",
        Type::Bool => "true or false",
        Type::Text => "text",
        _ => "a date in a known spelling",
    }
}

pub(crate) fn misfit(cell: &Value, name: &str, expected: &str) -> Error {
    let cell = if let Value::Str(text) = cell { text.to_string() } else { cell.to_string() };
    let other = match rhaisin_value::parse_number(&cell, None) {
        Some(_) => "; the type \"number\" takes a currency and a per cent sign",
        None if expected.contains("date") => {
            "; a type such as \"%d/%m/%Y\" gives the format of dates"
        }
        None => "",
    };
    let cell = shown(&cell);
    Error::new(format!("{cell} in the column {name:?} is not {expected}"))
        .with_help(format!("if it marks a missing value, pass `#{{nulls: [{cell}]}}`{other}"))
}

impl Survey {
    pub(crate) fn names(&self) -> impl Iterator<Item = &Text> {
        self.0.keys()
    }

    /// For a file that tells text from dates by itself. A type that the user gives still holds.
    pub(crate) fn keep_text(&mut self, names: &Shape) {
        names.names().for_each(|name| self.0.entry(name.clone()).or_default().is_text = true);
    }

    pub(crate) fn add_later(&mut self, later: Self) {
        later
            .0
            .into_iter()
            .for_each(|(name, evidence)| self.0.entry(name).or_default().merge(evidence));
    }

    /// The notes, or `None` if some cells were read in a way that the others have ruled out.
    pub(crate) fn conclude(&mut self, options: &ReadOptions) -> Result<Option<Vec<String>>> {
        let (mut notes, mut stands) = (Vec::new(), true);
        for (name, evidence) in &mut self.0 {
            let given = options.type_of(name);
            let candidates = readings::candidates(given, options);
            stands &= evidence.end_pass(&candidates) || given.is_none() && !options.interprets;
            notes.extend(evidence.note(name, &candidates, given.is_some(), options.interprets)?);
        }
        Ok(stands.then_some(notes))
    }
}
