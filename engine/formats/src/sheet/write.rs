//! Writing a workbook of one sheet. Text is always stored as text, so it is never a formula.

use arrow_array::Array;
use jiff::civil::{Date, DateTime};
use rhaisin_context::Context;
use rhaisin_value::{Data, Error, Result, Shape, Type, Value, counted, thousands};
use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError, row_col_to_cell_absolute};

use super::{DATE, DATE_TIME, EPOCH, FLOAT, INTEGER, OWN_RANGE};
use crate::arrow::suits_float;
use crate::cells::field;
use crate::{Columns, FieldOrder, Output, Writer, failure, to_json};

const MAX_ROWS: usize = 1_048_575;
const MAX_COLUMNS: usize = 16_384;

/// So many rows decide how wide a column is, up to so many characters.
const MEASURED_ROWS: usize = 100;
const MAX_WIDTH: usize = 60;

const FIRST_DAY: Date = Date::constant(1900, 3, 1);

pub(crate) fn write(
    context: &Context,
    rows: Columns,
    names: &Shape,
    file: &mut Output,
    writer: &Writer,
) -> Result<()> {
    let count = rows().map(|rows| Ok(rows?.len())).sum::<Result<usize>>()?;
    if count > MAX_ROWS || names.len() > MAX_COLUMNS {
        let (rows, columns) = (counted(count, "row"), counted(names.len(), "column"));
        return Err(Error::new(format!(
            "there are {rows} and {columns}, and a sheet holds {} and {}",
            thousands(MAX_ROWS),
            thousands(MAX_COLUMNS)
        ))
        .with_help("write CSV or Parquet"));
    }
    let (mut workbook, formats) = (Workbook::new(), Formats::new());
    let sheet = workbook.add_worksheet_with_constant_memory().map_err(failure)?;
    sheet
        .set_name(writer.sheet.as_deref().unwrap_or("Sheet1"))
        .and_then(|sheet| sheet.set_freeze_panes(1, 0))
        .map_err(failure)?;
    let first = rows().next().transpose()?.unwrap_or_default();
    for (name, place) in names.names().zip(0..) {
        let cells = field(&first, name);
        let lengths = cells.iter().take(MEASURED_ROWS).map(|cell| cell.to_string().chars().count());
        let width = lengths.fold(name.chars().count() + 2, usize::max).clamp(8, MAX_WIDTH);
        sheet
            .set_column_width(place, width as f64)
            .and_then(|sheet| {
                sheet.write_string_with_format(0, place, name.as_str(), &formats.header)
            })
            .map_err(failure)?;
    }
    let (stage, mut line) = (context.progress().stage(Some(count)), 0);
    for rows in rows() {
        let rows = context.interrupt().check().and(rows)?;
        let fields = Vec::from_iter(names.names().map(|name| field(&rows, name)));
        for row in 0..rows.len() {
            line += 1;
            for ((name, field), place) in names.names().zip(&fields).zip(0..) {
                let written = match field.data() {
                    Data::WideDecimals(wide)
                        if wide.digits.is_valid(row) && !suits_float(wide.digits.value(row)) =>
                    {
                        sheet
                            .write_string_with_format(
                                line,
                                place,
                                wide.digits.value(row),
                                &formats.float,
                            )
                            .map(drop)
                            .map_err(failure)
                    }
                    _ => formats.put(sheet, (line, place), field.get(row)),
                };
                written.map_err(|error| {
                    error.within(format_args!("row {}, column {:?}", line - 1, name.as_str()))
                })?;
            }
        }
        stage.finish(rows.len());
    }
    if let Some(last) = names.len().checked_sub(1) {
        let range = format!(
            "='{}'!$A$1:{}",
            sheet.name().replace('\'', "''"),
            row_col_to_cell_absolute(line, last as u16)
        );
        workbook.define_name(OWN_RANGE, &range).map_err(failure)?;
    }
    workbook.save_to_writer(file).map_err(failure)
}

struct Formats {
    header: Format,
    integer: Format,
    float: Format,
    date: Format,
    date_time: Format,
}

impl Formats {
    fn new() -> Self {
        let [integer, float, date, date_time] =
            [INTEGER, FLOAT, DATE, DATE_TIME].map(|code| Format::new().set_num_format(code));
        Self { header: Format::new().set_bold(), integer, float, date, date_time }
    }

    /// What a cell cannot hold exactly is written as its text.
    fn put(&self, sheet: &mut Worksheet, (row, column): (u32, u16), value: Value) -> Result<()> {
        let written: Result<_, XlsxError> = match &value {
            Value::Unit => return Ok(()),
            &Value::Bool(b) => sheet.write_boolean(row, column, b),
            &Value::Int(n) if n.unsigned_abs() < 100_000_000_000 => {
                sheet.write_number(row, column, n as f64)
            }
            // Excel keeps 15 digits, and without a format shows 11.
            &Value::Int(n) if n.unsigned_abs() < 1_000_000_000_000_000 => {
                sheet.write_number_with_format(row, column, n as f64, &self.integer)
            }
            Value::Int(_) => {
                sheet.write_string_with_format(row, column, value.to_string(), &self.integer)
            }
            &Value::Float(x) if !x.is_finite() => {
                sheet.write_string_with_format(row, column, x.to_string(), &self.float)
            }
            &Value::Float(x) if x.fract() == 0.0 && x.abs() < 1e16 => {
                sheet.write_number_with_format(row, column, x, &self.float)
            }
            &Value::Float(x) => sheet.write_number(row, column, x),
            Value::Char(c) => sheet.write_string(row, column, *c),
            Value::Str(text) => match (Type::of(&value), serial(text)) {
                (Type::Date, Some(days)) => {
                    sheet.write_number_with_format(row, column, days, &self.date)
                }
                (Type::DateTime, Some(days)) => {
                    sheet.write_number_with_format(row, column, days, &self.date_time)
                }
                _ => sheet.write_string(row, column, text.as_str()),
            },
            nested => sheet.write_string(row, column, to_json(nested, FieldOrder::Given)?),
        };
        written.map(drop).map_err(failure)
    }
}

/// A cell has no zone, and keeps milliseconds.
fn serial(text: &str) -> Option<f64> {
    let time =
        text.get(4..5).filter(|&sign| sign == "-").and_then(|_| text.parse::<DateTime>().ok())?;
    let is_exact =
        (text.len() == 10 || time.to_string() == text) && time.subsec_nanosecond() % 1_000_000 == 0;
    (is_exact && time.date() >= FIRST_DAY)
        .then(|| EPOCH.duration_until(time).as_millis() as f64 / 86_400_000.0)
}
