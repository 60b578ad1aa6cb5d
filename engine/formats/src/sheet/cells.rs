//! The cells of one sheet of a workbook.

use std::fs::File;
use std::io::BufReader;

use calamine::{
    DataRef, ExcelDateTime, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, Xlsb, Xlsx,
};
use jiff::civil::{DateTime, Time};
use rhaisin_context::Context;
use rhaisin_value::{Error, Result, Text, Value, counted, quoted, thousands};

use super::{DATE_TIME, FLOAT, INTEGER, OWN_RANGE};
use crate::guard::guarded;
use crate::source::{Entry, check_archive};
use crate::{Files, Format, Sheet, signature};

/// Empty cells within the table count too.
const MAX_CELLS: usize = 50_000_000;

pub(super) struct Cell {
    pub(super) row: u32,
    pub(super) column: u32,
    pub(super) content: Content,
    /// Its format, if that is one of ours.
    pub(super) format: Option<&'static str>,
}

pub(super) enum Content {
    Value(Value),
    /// A date, and a time of day that may be midnight.
    Time(DateTime),
    /// Such as `#DIV/0!`.
    Error(Text),
    /// One whose value was not saved, as libraries leave it.
    Formula,
}

pub(super) struct Cells {
    /// Those that are not empty, row by row.
    pub(super) all: Vec<Cell>,
    /// The last row and column of [`OWN_RANGE`], if that starts at the corner of this sheet.
    pub(super) own_range: Option<(u32, u32)>,
}

type Workbook = Sheets<BufReader<File>>;

/// Without a `sheet`, it is the first that is shown and has cells.
pub(super) fn load(context: &Context, file: &Entry, files: &Files) -> Result<Cells> {
    let mut workbook = open(context, file, files)?;
    let sheets = Vec::from_iter(
        workbook
            .sheets_metadata()
            .iter()
            .filter(|sheet| sheet.typ == SheetType::WorkSheet)
            .cloned(),
    );
    let names = Vec::from_iter(sheets.iter().map(|sheet| sheet.name.as_str()));
    let missing = |wanted: String| {
        Error::new(format!("there is no sheet {wanted}"))
            .with_help(format!("the sheets are {}", quoted(&names)))
    };
    let candidates = match &files.options.sheet {
        Some(Sheet::At(place)) => vec![
            *names.get(*place).ok_or_else(|| missing(format!("{place}, as they count from 0")))?,
        ],
        Some(Sheet::Named(wanted)) => {
            let is_like = |name: &&str| name.trim().to_lowercase() == wanted.trim().to_lowercase();
            let found = names
                .iter()
                .copied()
                .find(|name| name == wanted)
                .or(names.iter().copied().find(is_like));
            vec![found.ok_or_else(|| missing(format!("{wanted:?}")))?]
        }
        None => Vec::from_iter(
            sheets
                .iter()
                .filter(|sheet| sheet.visible == SheetVisible::Visible)
                .map(|sheet| sheet.name.as_str()),
        ),
    };
    for name in candidates {
        let mut all = cells_of(context, &mut workbook, name)?;
        if all.is_empty() {
            continue;
        } else if files.options.sheet.is_none() && names.len() > 1 {
            let count = counted(names.len(), "sheet");
            files.survey.note(
                &file.name,
                format_args!(
                    "read {name:?} of {count}; `sheet` chooses among {}",
                    quoted(names.iter().take(20))
                ),
            );
        }
        all.sort_by_key(|cell| (cell.row, cell.column));
        let own_range = workbook
            .defined_names()
            .iter()
            .find(|defined| defined.0 == OWN_RANGE)
            .and_then(|defined| corner(&defined.1, name));
        return Ok(Cells { all, own_range });
    }
    Ok(Cells { all: Vec::new(), own_range: None })
}

/// The bytes tell its kind, as programs give a workbook any of the endings.
fn open(context: &Context, file: &Entry, files: &Files) -> Result<Workbook> {
    let reader = || File::open(&file.path).map(BufReader::new);
    if !signature::is_zip(&file.start()?) {
        let [first, second] = [reader()?, reader()?];
        // A workbook with a password lies in the container of the old format.
        return guarded(Format::Xlsx, || Xls::new(first)).map(Sheets::Xls).map_err(|error| {
            match guarded(Format::Xlsx, || Ok::<_, Error>(Xlsx::new(second))) {
                Ok(Err(calamine::XlsxError::Password)) => {
                    Error::new("the workbook has a password").with_help("save a copy without one")
                }
                _ => error,
            }
        });
    }
    let parts = check_archive(context, &file.path, &files.source.access)?;
    let (reader, has) = (reader()?, |part: &str| parts.iter().any(|own| own.ends_with(part)));
    match (has("content.xml"), has("workbook.bin")) {
        (true, _) => guarded(Format::Xlsx, || Ods::new(reader)).map(Sheets::Ods),
        (_, true) => guarded(Format::Xlsx, || Xlsb::new(reader)).map(Sheets::Xlsb),
        _ => guarded(Format::Xlsx, || Xlsx::new(reader)).map(Sheets::Xlsx),
    }
}

fn cells_of(context: &Context, workbook: &mut Workbook, name: &str) -> Result<Vec<Cell>> {
    let mut all = Vec::new();
    let mut add = |(row, column), content: Option<Content>, format| {
        all.extend(content.map(|content| Cell { row, column, content, format }));
        context.interrupt().check().and_then(|()| check_size(all.len()))
    };
    if let Sheets::Xlsx(workbook) = workbook {
        let mut reader = guarded(Format::Xlsx, || workbook.worksheet_cells_reader(name))?;
        let own = |style: &calamine::Style| {
            [INTEGER, FLOAT, DATE_TIME].into_iter().find(|own| {
                style.number_format.as_ref().is_some_and(|format| format.format_code == *own)
            })
        };
        let (formats, mut empty) = (Vec::from_iter(reader.styles().iter().map(own)), Vec::new());
        while let Some((cell, style)) = guarded(Format::Xlsx, || reader.next_cell_with_style_id())?
        {
            empty.extend((*cell.get_value() == DataRef::Empty).then(|| cell.get_position()));
            add(
                cell.get_position(),
                content(cell.get_value()),
                formats.get(style).copied().flatten(),
            )?;
        }
        drop(reader);
        empty.sort_unstable();
        let mut reader = guarded(Format::Xlsx, || workbook.worksheet_cells_reader(name))?;
        while !empty.is_empty()
            && let Some(cell) = guarded(Format::Xlsx, || reader.next_formula())?
        {
            let is_unsaved =
                !cell.get_value().is_empty() && empty.binary_search(&cell.get_position()).is_ok();
            add(cell.get_position(), is_unsaved.then_some(Content::Formula), None)?;
        }
    } else {
        let range = guarded(Format::Xlsx, || workbook.worksheet_range(name))?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, data) in range.used_cells() {
            add((top + row as u32, left + column as u32), content(&borrowed(data)), None)?;
        }
    }
    Ok(all)
}

pub(super) fn check_size(cells: usize) -> Result<()> {
    match cells <= MAX_CELLS {
        true => Ok(()),
        false => Err(Error::new(format!(
            "the sheet spans more than the limit of {} cells",
            thousands(MAX_CELLS)
        ))),
    }
}

fn borrowed(data: &calamine::Data) -> DataRef<'_> {
    use calamine::Data;
    match data {
        Data::Int(n) => DataRef::Int(*n),
        Data::Float(x) => DataRef::Float(*x),
        Data::String(text) => DataRef::SharedString(text),
        Data::Bool(b) => DataRef::Bool(*b),
        Data::DateTime(time) => DataRef::DateTime(*time),
        Data::DateTimeIso(text) => DataRef::DateTimeIso(text.clone()),
        Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}

fn content(data: &DataRef) -> Option<Content> {
    Some(Content::Value(match data {
        DataRef::Empty | DataRef::SharedString("") => return None,
        DataRef::String(text) if text.is_empty() => return None,
        DataRef::Int(n) => (*n).into(),
        DataRef::Float(x) => number(*x),
        DataRef::Bool(b) => (*b).into(),
        DataRef::String(text) => text.as_str().into(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Error(error) => return Some(Content::Error(error.to_string().into())),
        DataRef::DateTime(time) => return Some(of_serial(time)),
        DataRef::DateTimeIso(text) => {
            return Some(text.parse().map_or(Content::Value(text.as_str().into()), Content::Time));
        }
        // OpenDocument holds a time of day as the time since midnight.
        DataRef::DurationIso(text) => match text.parse::<jiff::SignedDuration>() {
            Ok(since) => Time::MIN
                .checked_add(since)
                .map_or(number(since.as_secs_f64()), |time| time.to_string().into()),
            Err(_) => text.as_str().into(),
        },
    }))
}

/// A sheet has only floats.
fn number(x: f64) -> Value {
    if x.fract() == 0.0 && x.abs() <= (1_u64 << 53) as f64 {
        Value::Int(x as i64)
    } else {
        x.into()
    }
}

/// A duration becomes seconds, and a time without a day its text.
fn of_serial(serial: &ExcelDateTime) -> Content {
    let ((year, month, day, hour, minute, second, millis), days) =
        (serial.to_ymd_hms_milli(), serial.as_f64());
    let time = Time::new(hour as i8, minute as i8, second as i8, i32::from(millis) * 1_000_000);
    let date = jiff::civil::Date::new(year as i16, month as i8, day as i8);
    match (date, time) {
        _ if serial.is_duration() => Content::Value(number((days * 86_400_000.0).round() / 1000.0)),
        (_, Ok(time)) if (0.0..1.0).contains(&days) => Content::Value(time.to_string().into()),
        (Ok(date), Ok(time)) if (0.0..2_958_466.0).contains(&days) => {
            Content::Time(date.to_datetime(time))
        }
        _ => Content::Value(number(days)),
    }
}

/// The end of a range such as `Sheet1!$A$1:$C$9`, counted from 0.
fn corner(range: &str, sheet: &str) -> Option<(u32, u32)> {
    let (name, end) = range.rsplit_once("!$A$1")?;
    let name = name.strip_prefix('\'').and_then(|name| name.strip_suffix('\'')).unwrap_or(name);
    (name.replace("''", "'") == sheet).then_some(())?;
    let Some(end) = end.strip_prefix(":$") else { return end.is_empty().then_some((0, 0)) };
    let (letters, row) =
        end.split_once('$').filter(|(letters, _)| (1..=3).contains(&letters.len()))?;
    let column = letters.bytes().fold(0, |column, letter| 26 * column + u32::from(letter & 31));
    Some((row.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}
