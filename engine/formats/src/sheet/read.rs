//! The table in a sheet. People lay one out as they do CSV, with titles, remarks and numbers as text,
//! so it goes through the reader of CSV. Only one that `write` has made is taken cell by cell.

use std::collections::BTreeMap;
use std::fmt::Write;

use jiff::civil::Time;
use rhaisin_context::Context;
use rhaisin_value::{Result, Value};

use super::cells::{Cell, Cells, Content, check_size, load};
use super::{DATE_TIME, FLOAT, INTEGER, notes};
use crate::csv::{self, push_cell};
use crate::source::Entry;
use crate::table::unique_names;
use crate::{Decimal, Files, Input, Morsels, ReadOptions};

pub(crate) fn morsels<'a>(
    context: &Context,
    file: &Entry,
    files: &'a Files,
) -> Result<Morsels<'a>> {
    let (Cells { all, own_range }, options) = (load(context, file, files)?, &files.options);
    notes::of_gaps(&all).iter().for_each(|note| files.survey.note(&file.name, note));
    let has_layout =
        options.header == Some(false) || options.skip.is_some() || options.footer.is_some();
    let is_all = |&(row, column): &(u32, u32)| {
        all.iter().all(|cell| cell.row <= row && cell.column <= column)
    };
    match own_range.filter(|end| !has_layout && is_all(end)) {
        Some(end) => of_own(all, end, files),
        None => {
            let note = notes::of_text_numbers(&all).filter(|_| options.types.is_empty());
            note.inspect(|note| files.survey.note(&file.name, note));
            let text = Input::of_text(as_csv(&all, options)?);
            csv::morsels(&files.survey.csv, options, None, &file.name, Some(b','), text)
        }
    }
}

fn of_own<'a>(
    all: Vec<Cell>,
    (last_row, last_column): (u32, u32),
    files: &Files,
) -> Result<Morsels<'a>> {
    let (rows, width) = (last_row as usize, last_column as usize + 1);
    check_size(rows.saturating_mul(width))?;
    let (mut names, mut columns) =
        (vec![String::new(); width], vec![vec![Value::Unit; rows]; width]);
    for Cell { row, column, content, format } in all {
        let value = match (content, format) {
            (Content::Value(Value::Int(n)), Some(FLOAT)) => (n as f64).into(),
            (Content::Value(Value::Str(text)), Some(FLOAT)) => {
                text.parse().map_or(text.into(), Value::Float)
            }
            (Content::Value(Value::Str(text)), Some(INTEGER)) => {
                text.parse().map_or(text.into(), Value::Int)
            }
            (Content::Value(value), _) => value,
            (Content::Time(time), format)
                if format == Some(DATE_TIME) || time.time() != Time::MIN =>
            {
                time.to_string().into()
            }
            (Content::Time(time), _) => time.date().to_string().into(),
            (Content::Error(_) | Content::Formula, _) => Value::Unit,
        };
        match (row.checked_sub(1), value) {
            (Some(row), value) => columns[column as usize][row as usize] = value,
            (None, Value::Str(name)) => names[column as usize] = name.into(),
            (None, name) => names[column as usize] = name.to_string(),
        }
    }
    let names = unique_names(names.iter().map(String::as_str));
    files.survey.typing.lock().keep_text(&names);
    Ok(crate::files::of_values(names.names().cloned().zip(columns).collect()))
}

/// Each row of the sheet is a line. Columns that only titles and remarks use are left out.
fn as_csv(all: &[Cell], options: &ReadOptions) -> Result<String> {
    let rows = Vec::from_iter(all.chunk_by(|a, b| a.row == b.row));
    let is_wide = |row: &&[Cell]| row.len() > 1;
    let table = rows
        .iter()
        .position(is_wide)
        .zip(rows.iter().rposition(is_wide))
        .map_or(0..rows.len(), |(first, last)| first..last + 1);
    // For each column, its place in the table and whether it has any time of day.
    let mut columns = BTreeMap::<u32, (usize, bool)>::new();
    for cell in rows[table.clone()].iter().copied().flatten() {
        columns.entry(cell.column).or_default().1 |=
            matches!(cell.content, Content::Time(time) if time.time() != Time::MIN);
    }
    columns.values_mut().enumerate().for_each(|(place, column)| column.0 = place);
    check_size(
        rows.len()
            .saturating_mul(columns.len())
            .max(rows.last().map_or(0, |last| last[0].row as usize)),
    )?;
    let has_comma = |cell: &Cell| match &cell.content {
        Content::Value(Value::Str(text)) => {
            text.contains(',') && crate::table::Cell::of(text).is_number()
        }
        _ => false,
    };
    let sign = options.decimal.or((!all.iter().any(has_comma)).then_some(Decimal::Point));
    let (mut out, mut text, mut line) = (String::new(), String::new(), 0);
    for (index, row) in rows.iter().enumerate() {
        (line..row[0].row).for_each(|_| out.push('\n'));
        line = row[0].row + 1;
        let mut filled = 0;
        for cell in *row {
            let own = columns.get(&cell.column).copied().filter(|_| index >= table.start);
            let (place, has_times) = own.unwrap_or_default();
            (filled..place).for_each(|_| out.push(','));
            filled = place;
            spell(&cell.content, has_times, sign, &mut text);
            let is_remark =
                index >= table.end && (own.is_none() || place == 0 && text.contains(": "));
            if index < table.start || is_remark {
                // A line of one cell cannot be a row of the table.
                text = text.replace(['\n', '\r'], " ");
                filled = if is_remark { columns.len() } else { filled };
            }
            push_cell(&mut out, &text, b',', false);
        }
        (filled + 1..columns.len()).for_each(|_| out.push(','));
        out.push('\n');
    }
    Ok(out)
}

fn spell(content: &Content, has_times: bool, sign: Option<Decimal>, text: &mut String) {
    text.clear();
    let _ = match content {
        Content::Value(Value::Str(own)) => text.write_str(own),
        Content::Value(x @ Value::Float(_)) => match (sign, x.to_string()) {
            (Some(Decimal::Comma), own) => text.write_str(&own.replace('.', ",")),
            // Beside text such as `1,5`, the point of 1.234 would be taken to group thousands.
            (None, own)
                if own.rsplit_once('.').is_some_and(|parts| parts.1.len() == 3)
                    && !own.contains('e') =>
            {
                write!(text, "{own}0")
            }
            (_, own) => text.write_str(&own),
        },
        Content::Value(value) => write!(text, "{value}"),
        Content::Time(time) if has_times || time.time() != Time::MIN => write!(text, "{time}"),
        Content::Time(time) => write!(text, "{}", time.date()),
        Content::Error(_) | Content::Formula => Ok(()),
    };
}
