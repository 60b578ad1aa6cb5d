//! The cells of a column as the text of CSV or JSON, without a value made of each.

use arrow_array::Array;
use rhaisin_value::{Column, Data, Result, Value};

use crate::{VALUE, failure};

/// How a format spells its cells.
pub(crate) trait Style {
    const NULL: &'static [u8];
    /// What stands around a time, whose text needs no escapes.
    const QUOTE: &'static [u8];

    /// Whether numbers and times can be written as they are.
    fn is_plain(&self) -> bool {
        true
    }

    fn text(&self, text: &str, out: &mut Vec<u8>);

    fn float(&self, x: f64, out: &mut Vec<u8>);

    fn value(&self, value: &Value, out: &mut Vec<u8>) -> Result<()>;
}

pub(crate) struct Cells<'c> {
    column: &'c Column,
    nulls: Option<&'c arrow_buffer::NullBuffer>,
    form: Form<'c>,
}

enum Form<'c> {
    Ints(&'c [i64]),
    Floats(std::borrow::Cow<'c, [f64]>),
    Texts(&'c arrow_array::StringViewArray),
    /// The entries of a dictionary are spelled once: `ends` has where each starts and ends in `text`.
    Coded {
        codes: &'c [u32],
        text: Vec<u8>,
        ends: Vec<usize>,
    },
    Times(&'c [i64], &'c rhaisin_value::TimeType),
    Digits(&'c arrow_array::StringViewArray),
    Values,
}

impl<'c> Cells<'c> {
    pub(crate) fn new(column: &'c Column, style: &impl Style) -> Self {
        let form = match column.data() {
            Data::Texts(texts) => Form::Texts(texts),
            _ if !style.is_plain() => Form::Values,
            Data::Ints(ints) => Form::Ints(ints.values()),
            Data::Floats(floats) => Form::Floats(floats.values()[..].into()),
            Data::Decimals { units, scale } => {
                let divisor = rhaisin_value::power_of_ten(*scale);
                Form::Floats(units.values().iter().map(|&units| units as f64 / divisor).collect())
            }
            Data::Dictionary { codes, entries } if entries.len() <= codes.len() => {
                // Only those that occur may be remarked on.
                let (mut text, mut ends, mut is_used) =
                    (Vec::new(), vec![0], vec![false; entries.len()]);
                codes.iter().flatten().for_each(|code| is_used[code as usize] = true);
                for (entry, is_used) in entries.iter().zip(is_used) {
                    entry.filter(|_| is_used).inspect(|entry| style.text(entry, &mut text));
                    ends.push(text.len());
                }
                Form::Coded { codes: codes.values(), text, ends }
            }
            Data::Times(ticks, time) => Form::Times(ticks.values(), time),
            Data::WideDecimals(wide) if wide.floats().values().iter().all(|x| x.is_finite()) => {
                Form::Digits(&wide.digits)
            }
            _ => Form::Values,
        };
        Self { column, nulls: column.validity(), form }
    }

    #[inline(always)]
    pub(crate) fn put<S: Style>(&self, row: usize, style: &S, out: &mut Vec<u8>) -> Result<()> {
        match &self.form {
            _ if self.nulls.is_some_and(|nulls| nulls.is_null(row)) => {
                out.extend_from_slice(S::NULL)
            }
            Form::Ints(ints) => {
                out.extend_from_slice(itoa::Buffer::new().format(ints[row]).as_bytes())
            }
            Form::Floats(floats) => style.float(floats[row], out),
            Form::Texts(texts) => style.text(texts.value(row), out),
            Form::Coded { codes, text, ends } => {
                let code = codes[row] as usize;
                out.extend_from_slice(&text[ends[code]..ends[code + 1]]);
            }
            Form::Times(ticks, time) => {
                out.extend_from_slice(S::QUOTE);
                time.write(ticks[row], &mut *out).map_err(failure)?;
                out.extend_from_slice(S::QUOTE);
            }
            Form::Digits(digits) => out.extend_from_slice(digits.value(row).as_bytes()),
            Form::Values => match self.column.text(row) {
                Some(text) => style.text(text, out),
                None => style.value(&self.column.get(row), out)?,
            },
        }
        Ok(())
    }
}

/// A column of a file. A row that is no map is its own `value`.
pub(crate) fn field(rows: &Column, name: &str) -> Column {
    match (rows.as_fields(), rows.as_values()) {
        (Some((shape, fields)), _) => shape
            .index_of(name)
            .map_or_else(|| Column::nulls(rows.len()), |index| fields[index].clone()),
        (_, None) if name == VALUE => rows.clone(),
        _ => {
            let cell = |row: Value| match &row {
                Value::Record(record) => record.get(name).cloned().into(),
                _ => Some(row).filter(|_| name == VALUE).into(),
            };
            rows.iter().map(cell).collect()
        }
    }
}
