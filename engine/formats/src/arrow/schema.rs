//! The type that each column is written as: the one that its file had, or that it is held in, or else
//! the plainest, whichever first gives its values back.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, StringArray, make_array};
use arrow_schema::{DataType, Field, FieldRef, TimeUnit};
use indexmap::IndexSet;
use rhaisin_context::Context;
use rhaisin_value::{Column, Data, Error, Result, Schema, Shape, Text, TimeType, Type, Value};

use super::kinds::{Kind, within};
use super::{map_type, to_arrow};
use crate::cells::field;
use crate::writer::names_in;
use crate::{Columns, Format, Writer, failure};

/// A column of a file that is being written.
pub(crate) struct Target {
    pub(crate) field: FieldRef,
    /// All batches of a file share one.
    dictionary: Option<(IndexSet<Text>, ArrayRef)>,
}

/// More different texts than this are no categories.
const MAX_DICTIONARY: usize = 1 << 20;

/// The types that some rows would be written as.
pub fn schema_of(context: &Context, rows: Columns, writer: &Writer) -> Result<Schema> {
    let targets = targets(context, rows, &names_in(context, rows)?, writer)?;
    Ok(targets
        .iter()
        .map(|target| (target.field.name().into(), target.field.data_type().clone()))
        .collect())
}

pub(crate) fn targets(
    context: &Context,
    rows: Columns,
    names: &Shape,
    writer: &Writer,
) -> Result<Vec<Target>> {
    let storable = |data_type: &DataType| map_type(data_type, &|own| storable(own, writer.format));
    let stated =
        names.names().filter_map(|name| Some((name.clone(), storable(writer.schema.get(name)?))));
    let mut types = if writer.is_settled {
        stated.collect()
    } else {
        fitting(context, rows, stated.collect())?
    };
    let open = Vec::from_iter(names.names().filter(|name| !types.contains_key(*name)));
    let mut found = vec![(Kind::default(), Vec::new()); open.len()];
    let look = |rows: &Column| {
        let of = |name: &&Text| {
            let column = field(rows, name);
            Ok((within(name, Kind::of_column(&column))?, suggestions(&column, writer.interprets)))
        };
        open.iter().map(of).collect::<Result<Vec<_>>>()
    };
    context.stream(rows().take(if open.is_empty() { 0 } else { usize::MAX }), look, |more| {
        for ((name, (kind, suggested)), (own, more)) in open.iter().zip(&mut found).zip(more) {
            within(name, kind.merge(own))?;
            if suggested.is_empty() {
                *suggested = more;
            }
        }
        Ok(())
    })?;
    for rank in 0..found.iter().map(|(_, suggested)| suggested.len()).max().unwrap_or(0) {
        let open = open.iter().zip(&found).filter(|(name, _)| !types.contains_key(**name));
        let suggested = open
            .filter_map(|(&name, (_, suggested))| {
                Some((name.clone(), storable(suggested.get(rank)?)))
            })
            .collect();
        types.extend(fitting(context, rows, suggested)?);
    }
    for (name, (kind, _)) in open.into_iter().zip(found) {
        types.entry(name.clone()).or_insert_with(|| kind.data_type(writer.interprets));
    }
    names
        .names()
        .map(|name| Target::new(context, rows, name, &types[name], writer.schema.get(name)))
        .collect()
}

/// Parquet has no seconds. A dictionary is seen to apart from its values.
fn storable(data_type: DataType, format: Format) -> DataType {
    match data_type {
        DataType::Dictionary(_, values) => *values,
        other if format != Format::Parquet => other,
        DataType::Timestamp(TimeUnit::Second, zone) => {
            DataType::Timestamp(TimeUnit::Millisecond, zone)
        }
        DataType::Time32(TimeUnit::Second) => DataType::Time32(TimeUnit::Millisecond),
        DataType::Date64 => DataType::Date32,
        other => other,
    }
}

/// Those of the types that fit all values of their column.
fn fitting(context: &Context, rows: Columns, types: Schema) -> Result<Schema> {
    let mut fits = vec![true; types.len()];
    let test = |rows: &Column| {
        Ok(Vec::from_iter(types.iter().map(|(name, to)| to_arrow::fits(&field(rows, name), to))))
    };
    context.stream(rows().take(if types.is_empty() { 0 } else { usize::MAX }), test, |own| {
        fits.iter_mut().zip(own).for_each(|(all, own)| *all &= own);
        Ok(())
    })?;
    Ok(types.into_iter().zip(fits).filter_map(|(column, fits)| fits.then_some(column)).collect())
}

/// The finer types that a column may have, the likeliest first. With `reads_text`, its text tells too.
fn suggestions(column: &Column, reads_text: bool) -> Vec<DataType> {
    let unit = |unit: &rhaisin_value::TimeUnit| {
        [TimeUnit::Second, TimeUnit::Millisecond, TimeUnit::Microsecond, TimeUnit::Nanosecond]
            [*unit as usize]
    };
    let timestamps = |zone: Option<Arc<str>>| {
        [TimeUnit::Microsecond, TimeUnit::Nanosecond]
            .map(|unit| DataType::Timestamp(unit, zone.clone()))
            .to_vec()
    };
    match (column.data(), column.first_present()) {
        (_, None) => Vec::new(),
        (Data::Times(_, TimeType::Date), _) => vec![DataType::Date32],
        (Data::Times(_, TimeType::Time(own)), _) if unit(own) < TimeUnit::Microsecond => {
            vec![DataType::Time32(unit(own))]
        }
        (Data::Times(_, TimeType::Time(own)), _) => vec![DataType::Time64(unit(own))],
        (Data::Times(_, TimeType::DateTime(own)), _) => {
            [vec![DataType::Timestamp(unit(own), None)], timestamps(None)].concat()
        }
        (Data::Times(_, TimeType::Instant(own, zone)), _) => {
            let zone = Some(Arc::from(zone.0.as_str()));
            [vec![DataType::Timestamp(unit(own), zone.clone())], timestamps(zone)].concat()
        }
        (&Data::Decimals { scale, .. }, _) => {
            vec![DataType::Decimal128(scale.max(18), scale as i8)]
        }
        (Data::WideDecimals(wide), _) => {
            let scales = wide
                .digits
                .iter()
                .flatten()
                .filter_map(|digits| Some(digits.split_once('.')?.1.len()));
            vec![DataType::Decimal128(38, scales.max().unwrap_or(0).min(38) as i8)]
        }
        (_, Some(first @ Value::Str(_))) if reads_text => {
            match (Type::of(&first), first.to_string().trim_matches('"').as_bytes()) {
                (Type::Date, _) => vec![DataType::Date32],
                (Type::DateTime, [.., b'Z']) => timestamps(Some("UTC".into())),
                (Type::DateTime, all @ [.., b'+' | b'-', _, _, b':', _, _]) => {
                    timestamps(Some(String::from_utf8_lossy(&all[all.len() - 6..]).into()))
                }
                (Type::DateTime, _) => timestamps(None),
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

impl Target {
    fn new(
        context: &Context,
        rows: Columns,
        name: &str,
        data_type: &DataType,
        stated: Option<&DataType>,
    ) -> Result<Self> {
        let target = |data_type, dictionary| {
            Ok(Self { field: Field::new(name, data_type, true).into(), dictionary })
        };
        let Some(DataType::Dictionary(key, _)) = stated.filter(|_| data_type.is_string()) else {
            return target(data_type.clone(), None);
        };
        let mut entries = IndexSet::<Text>::new();
        let texts = |rows: &Column| {
            Ok(IndexSet::<Text>::from_iter(
                field(rows, name).iter().filter_map(|value| to_arrow::text(&value)),
            ))
        };
        context.stream(rows(), texts, |own| {
            entries.extend(own.into_iter().take(MAX_DICTIONARY.saturating_sub(entries.len())));
            Ok(())
        })?;
        let values = arrow_cast::cast(&StringArray::from_iter_values(&entries), data_type)
            .map_err(failure)?;
        match entries.len() < MAX_DICTIONARY
            && to_arrow::fits(&Column::from_ints(vec![entries.len() as i64]), key)
        {
            true => target(
                DataType::Dictionary(key.clone(), data_type.clone().into()),
                Some((entries, values)),
            ),
            false => target(data_type.clone(), None),
        }
    }

    /// The same column of a Parquet file, from the type that is nearest to how it is held.
    pub(crate) fn as_held(&self) -> Self {
        let data_type = match self.field.data_type() {
            &DataType::Decimal128(digits @ ..=18, scale) => DataType::Decimal64(digits, scale),
            DataType::Dictionary(_, values) => (**values).clone(),
            other => other.clone(),
        };
        Self { field: Field::new(self.field.name(), data_type, true).into(), dictionary: None }
    }

    pub(crate) fn array(&self, rows: &Column) -> Result<ArrayRef> {
        let (name, data_type) = (self.field.name(), self.field.data_type());
        let (column, misfit) = (field(rows, name), || {
            Error::new(format!("the column {name:?} cannot be written as {data_type}"))
        });
        let (Some((entries, values)), DataType::Dictionary(key, _)) = (&self.dictionary, data_type)
        else {
            return to_arrow::array(&column, data_type).ok_or_else(misfit);
        };
        let code =
            |value: Value| entries.get_index_of(&to_arrow::text(&value)?).map(|code| code as i64);
        let codes = arrow_cast::cast(&Int64Array::from_iter(column.iter().map(code)), key)
            .map_err(failure)?;
        let data = codes
            .to_data()
            .into_builder()
            .data_type(data_type.clone())
            .child_data(vec![values.to_data()]);
        data.build().map(make_array).map_err(failure)
    }
}
