use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::picked::Picked;
use crate::scalars::{Scalar, Scalars};
use crate::size::Extent;
use crate::{ColumnBuilder, Record, Shape, Text, Value};

/// An immutable sequence of values. Uniform numbers and booleans are held unboxed, and uniform
/// records as one column for each field. Cloning shares the data.
#[derive(Clone, Debug)]
pub struct Column(pub(crate) Arc<Held>);

#[derive(Debug)]
pub(crate) enum Held {
    Ready(Data),
    /// Never records or arrays.
    Picked(Picked),
}

#[derive(Debug)]
pub(crate) enum Data {
    Bools(Scalars<bool>),
    Ints(Scalars<i64>),
    Floats(Scalars<f64>),
    /// `shape` is never empty, so the first field gives the length.
    Records {
        shape: Shape,
        fields: Vec<Column>,
    },
    /// Arrays of one length, which is not 0, as a column for each place.
    Arrays(Vec<Column>),
    /// Arrays of any length. `starts` has the place of each in `items`, and then the end of the
    /// last.
    Lists {
        starts: Column,
        items: Column,
    },
    Mixed {
        values: Vec<Value>,
        /// An estimate from whoever made the column, which spares measuring it.
        heap_bytes: Option<usize>,
        extent: OnceLock<Extent>,
    },
}

/// How a column holds its values. Each slice of `missing` rows is empty, or has a flag for every
/// row.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Bools {
        values: &'a [bool],
        missing: &'a [bool],
    },
    Ints {
        values: &'a [i64],
        missing: &'a [bool],
    },
    Floats {
        values: &'a [f64],
        missing: &'a [bool],
    },
    Values(&'a [Value]),
    /// Maps or arrays, in several columns.
    Parts,
}

impl Column {
    pub fn from_ints(values: Vec<i64>) -> Self {
        Data::Ints(Scalars { values, missing: Vec::new() }).into()
    }

    pub fn from_optional_ints(values: impl Iterator<Item = Option<i64>> + Clone) -> Self {
        let missing = values.clone().map(|value| value.is_none()).collect();
        Self::from_scalars(values.map(Option::unwrap_or_default).collect(), missing)
    }

    /// `missing` tells which rows are `()`. Rows past its end are not.
    pub fn from_scalars<T: Scalar>(values: Vec<T>, missing: Vec<bool>) -> Self {
        T::column(Scalars { values, missing })
    }

    pub fn from_floats(values: Vec<f64>) -> Self {
        Data::Floats(Scalars { values, missing: Vec::new() }).into()
    }

    /// Holds the values one by one, whatever they are.
    pub fn from_values(values: Vec<Value>) -> Self {
        Data::mixed(values).into()
    }

    /// Records from one column for each name. There is at least one, and all are equally long.
    pub fn from_fields(shape: Shape, fields: Vec<Column>) -> Self {
        assert!(shape.len() == fields.len() && fields.iter().all(|f| f.len() == fields[0].len()));
        assert!(!fields.is_empty(), "a column of records needs a field");
        Data::Records { shape, fields }.into()
    }

    /// Arrays from one column for each place. There is at least one, and all are equally long.
    pub fn from_items(items: Vec<Column>) -> Self {
        assert!(!items.is_empty() && items.iter().all(|item| item.len() == items[0].len()));
        Data::Arrays(items).into()
    }

    /// Arrays of the given lengths, which take their items in turn. It is for a closure's argument.
    pub fn from_lists(lengths: impl Iterator<Item = usize>, items: Column) -> Self {
        let (mut starts, mut end) = (vec![0], 0_usize);
        for length in lengths {
            end = end.saturating_add(length);
            starts.push(end as i64);
        }
        assert_eq!(end, items.len());
        Data::Lists { starts: Self::from_ints(starts), items }.into()
    }

    pub fn repeat(value: &Value, rows: usize) -> Self {
        match value {
            Value::Int(n) => Self::from_ints(vec![*n; rows]),
            Value::Float(x) => Self::from_floats(vec![*x; rows]),
            Value::Unit => Self::from_scalars(vec![0_i64; rows], vec![true; rows]),
            _ => std::iter::repeat_n(value.clone(), rows).collect(),
        }
    }

    #[inline]
    pub(crate) fn data(&self) -> &Data {
        match &*self.0 {
            Held::Ready(data) => data,
            Held::Picked(picked) => picked.data(),
        }
    }

    #[inline]
    pub fn view(&self) -> View<'_> {
        match self.data() {
            Data::Bools(Scalars { values, missing }) => View::Bools { values, missing },
            Data::Ints(Scalars { values, missing }) => View::Ints { values, missing },
            Data::Floats(Scalars { values, missing }) => View::Floats { values, missing },
            Data::Records { .. } | Data::Arrays(_) | Data::Lists { .. } => View::Parts,
            Data::Mixed { values, .. } => View::Values(values),
        }
    }

    pub fn len(&self) -> usize {
        if let Held::Picked(picked) = &*self.0 {
            return picked.rows;
        }
        match self.data() {
            Data::Bools(bools) => bools.values.len(),
            Data::Lists { starts, .. } => starts.len() - 1,
            Data::Ints(numbers) => numbers.values.len(),
            Data::Floats(numbers) => numbers.values.len(),
            Data::Records { fields: parts, .. } | Data::Arrays(parts) => parts[0].len(),
            Data::Mixed { values, .. } => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values, if every one is an integer.
    #[inline]
    pub fn as_ints(&self) -> Option<&[i64]> {
        match self.data() {
            Data::Ints(numbers) if numbers.missing.is_empty() => Some(&numbers.values),
            _ => None,
        }
    }

    /// The values, if every one is a float.
    #[inline]
    pub fn as_floats(&self) -> Option<&[f64]> {
        match self.data() {
            Data::Floats(numbers) if numbers.missing.is_empty() => Some(&numbers.values),
            _ => None,
        }
    }

    /// The values, if they are held one by one.
    pub fn as_values(&self) -> Option<&[Value]> {
        match self.data() {
            Data::Mixed { values, .. } => Some(values),
            _ => None,
        }
    }

    /// The names and their columns, if the values are records that are held by field.
    pub fn as_fields(&self) -> Option<(&Shape, &[Column])> {
        match &*self.0 {
            Held::Ready(Data::Records { shape, fields }) => Some((shape, fields)),
            _ => None,
        }
    }

    /// A column for each place, if the values are arrays that are held that way.
    pub fn as_items(&self) -> Option<&[Column]> {
        match &*self.0 {
            Held::Ready(Data::Arrays(items)) => Some(items),
            _ => None,
        }
    }

    /// Where each array starts and the last ends, and their items, if [`Self::from_lists`] made
    /// this.
    pub fn as_lists(&self) -> Option<[&Column; 2]> {
        match &*self.0 {
            Held::Ready(Data::Lists { starts, items }) => Some([starts, items]),
            _ => None,
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> Value {
        match self.data() {
            Data::Bools(bools) => bools.get(row),
            Data::Ints(numbers) => numbers.get(row),
            Data::Floats(numbers) => numbers.get(row),
            Data::Mixed { values, .. } => values[row].clone(),
            Data::Records { shape, fields } => record_at(shape, fields, row),
            Data::Arrays(items) => array_at(items, row),
            Data::Lists { starts, items } => list_at(starts, items, row),
        }
    }

    /// Overwrites `slot` with a row. A scan over records reuses one allocation this way.
    #[inline(always)]
    pub fn load(&self, row: usize, slot: &mut Value) {
        match (self.data(), slot) {
            (Data::Ints(numbers), Value::Int(n)) if !numbers.is_missing(row) => {
                *n = numbers.values[row];
            }
            (Data::Floats(numbers), Value::Float(x)) if !numbers.is_missing(row) => {
                *x = numbers.values[row];
            }
            (Data::Records { shape, fields }, slot) => load_record(shape, fields, row, slot),
            (_, slot) => *slot = self.get(row),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value> {
        (0..self.len()).map(|row| self.get(row))
    }

    pub fn slice(&self, rows: Range<usize>) -> Column {
        if rows.len() == self.len() { self.clone() } else { self.gather(rows) }
    }

    /// The given rows, in the given order.
    pub fn take(&self, rows: &[u32]) -> Column {
        if self.is_all(rows) {
            return self.clone();
        }
        self.gather(rows.iter().map(|&row| row as usize))
    }

    pub(crate) fn is_all(&self, rows: &[u32]) -> bool {
        rows.len() == self.len() && rows.iter().zip(0..).all(|(&row, place)| row == place)
    }

    fn gather(&self, rows: impl Iterator<Item = usize> + Clone) -> Column {
        match self.data() {
            Data::Bools(bools) => Data::Bools(bools.gather(rows)),
            Data::Lists { .. } => Data::mixed(rows.map(|row| self.get(row)).collect()),
            Data::Arrays(items) => {
                Data::Arrays(items.iter().map(|item| item.gather(rows.clone())).collect())
            }
            Data::Ints(numbers) => Data::Ints(numbers.gather(rows)),
            Data::Floats(numbers) => Data::Floats(numbers.gather(rows)),
            Data::Records { shape, fields } => Data::Records {
                shape: shape.clone(),
                fields: fields.iter().map(|field| field.gather(rows.clone())).collect(),
            },
            Data::Mixed { values, .. } => Data::mixed(rows.map(|row| values[row].copy()).collect()),
        }
        .into()
    }

    pub fn concat<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Column {
        let columns: Vec<_> = columns.into_iter().collect();
        if let [only] = columns[..] {
            return only.clone();
        }
        let mut builder = ColumnBuilder::with_capacity(columns.iter().map(|c| c.len()).sum());
        columns.into_iter().for_each(|column| builder.append(column));
        builder.finish()
    }

    /// The same rows for one thread to scan. Records may lack all but the `wanted` fields.
    pub fn for_scan(&self, wanted: Option<&[Text]>) -> Column {
        let Data::Records { shape, fields } = self.data() else { return self.clone() };
        let Some(wanted) = wanted else {
            return Data::Records { shape: shape.unshared(), fields: fields.clone() }.into();
        };
        let kept = kept_fields(shape, wanted);
        let shape = kept.iter().map(|&(_, name)| name.clone()).collect();
        Self::from_fields(shape, kept.iter().map(|&(index, _)| fields[index].clone()).collect())
    }

    /// An estimate of the memory that the column holds.
    pub fn bytes(&self) -> usize {
        if let Held::Picked(picked) = &*self.0 {
            return picked.bytes;
        }
        match self.data() {
            Data::Ints(_) | Data::Floats(_) => 8 * self.len(),
            Data::Bools(_) => self.len(),
            Data::Lists { starts, items } => starts.bytes() + items.bytes(),
            Data::Records { fields: parts, .. } | Data::Arrays(parts) => {
                parts.iter().map(Column::bytes).sum()
            }
            Data::Mixed { values, heap_bytes, .. } => {
                size_of_val(&values[..]) + heap_bytes.unwrap_or_else(|| self.heap_bytes())
            }
        }
    }
}

/// The wanted fields with their indexes. One is always kept, as a column of records needs one.
pub(crate) fn kept_fields<'a>(shape: &'a Shape, wanted: &[Text]) -> Vec<(usize, &'a Text)> {
    let fields = shape.names().enumerate();
    let kept: Vec<_> = fields.clone().filter(|(_, name)| wanted.contains(name)).collect();
    if kept.is_empty() { fields.take(1).collect() } else { kept }
}

fn record_at(shape: &Shape, fields: &[Column], row: usize) -> Value {
    Record::new(shape.clone(), fields.iter().map(|field| field.get(row))).into()
}

fn array_at(items: &[Column], row: usize) -> Value {
    items.iter().map(|item| item.get(row)).collect()
}

fn list_at(starts: &Column, items: &Column, row: usize) -> Value {
    let starts = starts.as_ints().unwrap_or_default();
    (starts[row]..starts[row + 1]).map(|item| items.get(item as usize)).collect()
}

fn load_record(shape: &Shape, fields: &[Column], row: usize, slot: &mut Value) {
    if let Value::Record(record) = slot
        && let Some(values) = record.reusable_values(shape)
    {
        fields.iter().zip(values).for_each(|(field, value)| field.load(row, value));
    } else {
        *slot = record_at(shape, fields, row);
    }
}

impl Data {
    pub(crate) fn mixed(values: Vec<Value>) -> Self {
        Self::Mixed { values, heap_bytes: None, extent: OnceLock::new() }
    }
}

impl From<Data> for Column {
    fn from(mut data: Data) -> Self {
        match &mut data {
            Data::Bools(bools) => bools.settle(),
            Data::Ints(numbers) => numbers.settle(),
            Data::Floats(numbers) => numbers.settle(),
            _ => {}
        }
        Self(Arc::new(Held::Ready(data)))
    }
}

impl Default for Column {
    fn default() -> Self {
        Data::mixed(Vec::new()).into()
    }
}

impl FromIterator<Value> for Column {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let values = values.into_iter();
        let mut builder = ColumnBuilder::with_capacity(values.size_hint().0);
        values.for_each(|value| builder.push(value));
        builder.finish()
    }
}
