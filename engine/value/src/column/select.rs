//! New columns from the rows of others: slices, gathers and concatenation.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, UInt32Array, new_null_array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_select::concat::concat;
use arrow_select::take::take;

use super::{Column, ColumnBuilder, Data, Held, WideDecimals};
use crate::{NO_KEY, Value};

impl Column {
    pub fn slice(&self, rows: Range<usize>) -> Column {
        if rows.len() == self.len() {
            return self.clone();
        }
        match self.data() {
            Data::Lists { offsets, items } => {
                let offsets = offsets.slice(rows.start..rows.end + 1);
                Self::new(Data::Lists { offsets, items: items.clone() })
            }
            Data::Mixed(mixed) => {
                Self::from_values(mixed.values[rows].iter().map(Value::copy).collect())
            }
            _ => self.map(|array| array.slice(rows.start, rows.len()), |c| c.slice(rows.clone())),
        }
    }

    /// The given rows, in the given order.
    pub fn take(&self, rows: &[u32]) -> Column {
        if self.is_all(rows) { self.clone() } else { self.gather(&rows.to_vec().into()) }
    }

    /// As [`Self::take`], with `()` for each row that is [`NO_KEY`].
    pub fn take_or_null(&self, rows: &[u32]) -> Column {
        let is_present = BooleanBuffer::collect_bool(rows.len(), |place| rows[place] != NO_KEY);
        match is_present.count_set_bits() {
            0 => Self::nulls(rows.len()),
            count if count == rows.len() => self.take(rows),
            _ if self.data().array().is_some() => {
                let rows = rows.iter().map(|&row| if row == NO_KEY { 0 } else { row });
                self.gather(&UInt32Array::new(rows.collect(), Some(is_present.into())))
            }
            _ => {
                let value = |&row: &u32| (row != NO_KEY).then(|| self.get(row as usize)).into();
                rows.iter().map(value).collect()
            }
        }
    }

    /// Which of the values are not `()`, if any is.
    pub fn presence(&self) -> Option<NullBuffer> {
        let present = match self.data() {
            Data::Nulls(_) => NullBuffer::new_null(self.len()),
            Data::Mixed(mixed) => mixed.values.iter().map(|value| !value.is_unit()).collect(),
            _ => return self.validity().cloned(),
        };
        (present.null_count() > 0).then_some(present)
    }

    pub(super) fn is_all(&self, rows: &[u32]) -> bool {
        rows.len() == self.len() && rows.iter().zip(0..).all(|(&row, place)| row == place)
    }

    pub(super) fn gather(&self, rows: &UInt32Array) -> Column {
        if let Held::Lazy(lazy) = &self.0.held
            && let Some(few) = lazy.gather_few(rows)
        {
            return few;
        }
        let places = rows.values().iter().map(|&row| row as usize);
        match self.data() {
            Data::Lists { offsets, items } => {
                let offsets = offsets.as_ints().unwrap_or_default();
                let spans = places.map(|row| offsets[row] as u32..offsets[row + 1] as u32);
                let items = items.take(&Vec::from_iter(spans.clone().flatten()));
                Self::from_lists(spans.map(|span| span.len()), items)
            }
            Data::Mixed(mixed) => {
                Self::from_values(places.map(|row| mixed.values[row].copy()).collect())
            }
            _ => self.map(|array| gather(array, rows), |part| part.gather(rows)),
        }
    }

    /// A column of the same type, from a new array or from new parts.
    fn map(
        &self,
        array: impl FnOnce(&dyn Array) -> ArrayRef,
        part: impl Fn(&Self) -> Self,
    ) -> Self {
        let data = self.data();
        Self::new(match (data, data.array()) {
            (_, Some(old)) => data.with_array(&array(old)),
            (Data::Records { shape, fields }, _) => {
                Data::Records { shape: shape.clone(), fields: map_fields(fields, part) }
            }
            (Data::Arrays(items), _) => Data::Arrays(items.iter().map(part).collect()),
            _ => return self.clone(),
        })
    }

    pub fn concat<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Column {
        let columns: Vec<_> = columns.into_iter().filter(|column| !column.is_empty()).collect();
        match columns[..] {
            [] => Self::default(),
            [only] => only.clone(),
            _ => concat_parts(&columns).or_else(|| concat_scalars(&columns)).unwrap_or_else(|| {
                let mut all = ColumnBuilder::with_capacity(columns.iter().map(|c| c.len()).sum());
                columns.iter().flat_map(|column| column.iter()).for_each(|value| all.push(value));
                all.finish()
            }),
        }
    }

    /// The same values, without holding on to much more memory than [`Self::bytes`] tells. Slices
    /// and gathered texts share the buffers of their source, which may be far larger.
    pub fn compact(&self) -> Column {
        let Held::Ready(data) = &self.0.held else { return self.clone() };
        match data {
            Data::Lists { .. } => self.gather(&UInt32Array::from_iter_values(0..self.len() as u32)),
            Data::Dictionary { codes, entries } if entries.len() > codes.len() => {
                self.without_dictionary().compact()
            }
            Data::Texts(texts) | Data::WideDecimals(WideDecimals { digits: texts, .. })
                if self.excess(texts).is_none() =>
            {
                let copy = |array: &dyn Array| Arc::new(copy(array).as_string_view().gc()) as _;
                self.map(copy, Self::clone)
            }
            _ => match data.array() {
                Some(array) if self.excess(array).is_some() => self.clone(),
                _ => self.map(copy, Self::compact),
            },
        }
    }

    /// What the buffers of this column's array hold beyond [`Self::bytes`], unless that is enough
    /// to be worth a copy.
    pub(crate) fn excess(&self, array: &dyn Array) -> Option<usize> {
        let bytes = self.bytes();
        Some(array.get_buffer_memory_size().saturating_sub(bytes)).filter(|&n| n <= bytes + SLACK)
    }
}

/// Arrow rounds the size of a buffer up.
const SLACK: usize = 128;

impl Data {
    /// `array` has the type of [`Self::array`].
    fn with_array(&self, array: &dyn Array) -> Self {
        match self {
            Self::Bools(_) => Self::Bools(array.as_boolean().clone()),
            Self::Ints(_) => Self::Ints(array.as_primitive().clone()),
            Self::Floats(_) => Self::Floats(array.as_primitive().clone()),
            Self::Texts(_) => Self::Texts(array.as_string_view().clone()),
            Self::Dictionary { entries, .. } => {
                Self::Dictionary { codes: array.as_primitive().clone(), entries: entries.clone() }
            }
            Self::Times(_, time) => Self::Times(array.as_primitive().clone(), time.clone()),
            Self::Decimals { scale, .. } => {
                Self::Decimals { units: array.as_primitive().clone(), scale: *scale }
            }
            Self::WideDecimals(_) => {
                Self::WideDecimals(WideDecimals::new(array.as_string_view().clone()))
            }
            _ => Self::Nulls(arrow_array::NullArray::new(array.len())),
        }
    }

    /// Whether the arrays of both mean their values in the same way.
    fn has_type_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Dictionary { entries: a, .. }, Self::Dictionary { entries: b, .. }) => {
                Arc::ptr_eq(a, b)
            }
            (Self::Times(_, a), Self::Times(_, b)) => a == b,
            (Self::Decimals { scale: a, .. }, Self::Decimals { scale: b, .. }) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

pub(super) fn gather(array: &dyn Array, rows: &UInt32Array) -> ArrayRef {
    take(array, rows, None).expect("Arrow gathers from every type of column")
}

/// The fields that no step reads are all `()`, and so share one result.
pub(super) fn map_fields(fields: &[Column], change: impl Fn(&Column) -> Column) -> Vec<Column> {
    let mut nulls = None;
    let field = |field: &Column| match &field.0.held {
        Held::Ready(Data::Nulls(_)) => nulls.get_or_insert_with(|| change(field)).clone(),
        _ => change(field),
    };
    fields.iter().map(field).collect()
}

fn copy(array: &dyn Array) -> ArrayRef {
    match array.data_type().is_primitive() {
        // Arrow would hand a lone array back as it is.
        true => concat(&[array, &array.slice(0, 0)]).expect("both have one type"),
        false => gather(array, &UInt32Array::from_iter_values(0..array.len() as u32)),
    }
}

/// Gives `None` unless all have the same parts.
fn concat_parts(columns: &[&Column]) -> Option<Column> {
    let each = |parts: &[&[Column]]| {
        let part = |index| Column::concat(parts.iter().map(|parts| &parts[index]));
        (0..parts[0].len()).map(part).collect()
    };
    let all = columns.iter();
    Some(match columns[0].data() {
        Data::Records { shape, .. } => {
            let fields = all.map(|c| c.as_fields().filter(|(own, _)| *own == shape).map(|c| c.1));
            Column::from_fields(shape.clone(), each(&fields.collect::<Option<Vec<_>>>()?))
        }
        Data::Arrays(first) => {
            let items = all.map(|c| c.as_items().filter(|items| items.len() == first.len()));
            Column::from_items(each(&items.collect::<Option<Vec<_>>>()?))
        }
        Data::Lists { .. } => {
            let (mut lengths, mut items) = (Vec::new(), Vec::new());
            for column in all {
                let [offsets, own] = column.as_lists()?;
                let offsets = offsets.as_ints()?;
                lengths.extend(offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize));
                items.push(own.slice(offsets[0] as usize..offsets[column.len()] as usize));
            }
            Column::from_lists(lengths.into_iter(), Column::concat(&items))
        }
        Data::Mixed(_) => {
            let values = all.map(|column| column.as_values()).collect::<Option<Vec<_>>>()?;
            Column::from_values(values.concat())
        }
        _ => return None,
    })
}

/// Gives `None` unless all hold one type of scalar.
fn concat_scalars(columns: &[&Column]) -> Option<Column> {
    let plain: Vec<_> = columns.iter().map(|&column| column.clone()).collect();
    concat_arrays(&plain).or_else(|| {
        let is_wide = plain.iter().any(|column| matches!(column.data(), Data::WideDecimals(_)));
        let alike = if is_wide { Column::with_wide_decimals } else { Column::without_decimals };
        concat_arrays(&Vec::from_iter(plain.iter().map(|c| alike(&c.without_dictionary()))))
    })
}

/// Texts that were gathered from a concatenation list all of its buffers.
const MAX_SHARED_BUFFERS: usize = 16;

fn concat_arrays(columns: &[Column]) -> Option<Column> {
    let is_typed = |data: &&Data| !matches!(data, Data::Nulls(_));
    let model = columns.iter().map(Column::data).find(is_typed).unwrap_or(columns[0].data());
    let data_type = model.array()?.data_type();
    let array = |column: &Column| match column.data() {
        Data::Nulls(nulls) => Some(new_null_array(data_type, nulls.len())),
        data if !data.has_type_of(model) => None,
        Data::Texts(texts) if texts.data_buffers().len() > MAX_SHARED_BUFFERS => {
            Some(Arc::new(texts.gc()) as ArrayRef)
        }
        data => data.array().map(|array| array.slice(0, array.len())),
    };
    let arrays = columns.iter().map(array).collect::<Option<Vec<_>>>()?;
    let all = concat(&Vec::from_iter(arrays.iter().map(|array| &**array))).ok()?;
    Some(Column::new(model.with_array(&all)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compact_column_holds_no_more_than_it_counts() {
        let texts: Column = (0..4000).map(|n| format!("{n:0100}").into()).collect();
        for whole in [Column::from_ints((0..4000).collect()), texts] {
            for kept in [10, 1900, 2100, 3000, 4000] {
                for part in [whole.slice(0..kept), whole.take(&Vec::from_iter(0..kept as u32))] {
                    let held = part.compact().data().array().unwrap().get_buffer_memory_size();
                    // A copy of texts rounds its own buffers up.
                    assert!(held <= part.bytes() + part.spare_bytes() + SLACK, "{kept}");
                }
            }
        }
    }
}
