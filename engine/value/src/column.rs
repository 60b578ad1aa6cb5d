use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::size::Size;
use crate::{ColumnBuilder, Record, Shape, Text, Value};

/// An immutable sequence of values. Uniform numbers are held unboxed, and uniform records as one
/// column for each field. Cloning shares the data.
#[derive(Clone, Debug)]
pub struct Column(pub(crate) Arc<Data>);

#[derive(Debug)]
pub(crate) enum Data {
    Ints(Numbers<i64>),
    Floats(Numbers<f64>),
    /// `shape` is never empty, so the first field gives the length.
    Records {
        shape: Shape,
        fields: Vec<Column>,
    },
    Mixed {
        values: Vec<Value>,
        heap_bytes: OnceLock<usize>,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Numbers<T> {
    pub(crate) values: Vec<T>,
    /// Which rows are `()`. Rows past its end are not, so it is empty when none is.
    pub(crate) missing: Vec<bool>,
}

impl<T: Copy + Default + Into<Value>> Numbers<T> {
    #[inline]
    pub(crate) fn is_missing(&self, row: usize) -> bool {
        self.missing.get(row) == Some(&true)
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Value {
        if self.is_missing(row) { Value::Unit } else { self.values[row].into() }
    }

    pub(crate) fn push_missing(&mut self) {
        self.missing.resize(self.values.len(), false);
        self.missing.push(true);
        self.values.push(T::default());
    }

    fn gather(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let missing = match !self.missing.is_empty() && rows.clone().any(|row| self.is_missing(row))
        {
            true => rows.clone().map(|row| self.is_missing(row)).collect(),
            false => Vec::new(),
        };
        Self { values: rows.map(|row| self.values[row]).collect(), missing }
    }
}

impl Column {
    pub fn from_ints(values: Vec<i64>) -> Self {
        Data::Ints(Numbers { values, missing: Vec::new() }).into()
    }

    pub fn from_optional_ints(values: impl Iterator<Item = Option<i64>> + Clone) -> Self {
        let has_gaps = values.clone().any(|value| value.is_none());
        let missing = if has_gaps {
            values.clone().map(|value| value.is_none()).collect()
        } else {
            Vec::new()
        };
        Data::Ints(Numbers { values: values.map(Option::unwrap_or_default).collect(), missing })
            .into()
    }

    pub fn from_floats(values: Vec<f64>) -> Self {
        Data::Floats(Numbers { values, missing: Vec::new() }).into()
    }

    /// Records from one column for each name. There is at least one, and all are equally long.
    pub fn from_fields(shape: Shape, fields: Vec<Column>) -> Self {
        assert!(shape.len() == fields.len() && fields.iter().all(|f| f.len() == fields[0].len()));
        assert!(!fields.is_empty(), "a column of records needs a field");
        Data::Records { shape, fields }.into()
    }

    pub fn len(&self) -> usize {
        match &*self.0 {
            Data::Ints(numbers) => numbers.values.len(),
            Data::Floats(numbers) => numbers.values.len(),
            Data::Records { fields, .. } => fields[0].len(),
            Data::Mixed { values, .. } => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values, if every one is an integer.
    #[inline]
    pub fn as_ints(&self) -> Option<&[i64]> {
        match &*self.0 {
            Data::Ints(numbers) if numbers.missing.is_empty() => Some(&numbers.values),
            _ => None,
        }
    }

    /// The values, if every one is a float.
    #[inline]
    pub fn as_floats(&self) -> Option<&[f64]> {
        match &*self.0 {
            Data::Floats(numbers) if numbers.missing.is_empty() => Some(&numbers.values),
            _ => None,
        }
    }

    /// The values, if they are held one by one.
    pub fn as_values(&self) -> Option<&[Value]> {
        match &*self.0 {
            Data::Mixed { values, .. } => Some(values),
            _ => None,
        }
    }

    /// The names and their columns, if the values are records that are held by field.
    pub fn as_fields(&self) -> Option<(&Shape, &[Column])> {
        match &*self.0 {
            Data::Records { shape, fields } => Some((shape, fields)),
            _ => None,
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> Value {
        match &*self.0 {
            Data::Ints(numbers) => numbers.get(row),
            Data::Floats(numbers) => numbers.get(row),
            Data::Mixed { values, .. } => values[row].clone(),
            Data::Records { shape, fields } => record_at(shape, fields, row),
        }
    }

    /// Overwrites `slot` with a row. A scan over records reuses one allocation this way.
    #[inline(always)]
    pub fn load(&self, row: usize, slot: &mut Value) {
        match (&*self.0, slot) {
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
        if rows.len() == self.len() && rows.iter().zip(0..).all(|(&row, place)| row == place) {
            return self.clone();
        }
        self.gather(rows.iter().map(|&row| row as usize))
    }

    fn gather(&self, rows: impl Iterator<Item = usize> + Clone) -> Column {
        match &*self.0 {
            Data::Ints(numbers) => Data::Ints(numbers.gather(rows)),
            Data::Floats(numbers) => Data::Floats(numbers.gather(rows)),
            Data::Records { shape, fields } => Data::Records {
                shape: shape.clone(),
                fields: fields.iter().map(|field| field.gather(rows.clone())).collect(),
            },
            Data::Mixed { values, .. } => {
                Data::mixed(rows.map(|row| values[row].clone()).collect())
            }
        }
        .into()
    }

    pub fn concat<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Column {
        let mut builder = ColumnBuilder::default();
        columns.into_iter().for_each(|column| builder.append(column));
        builder.finish()
    }

    /// The same rows for one thread to scan. Records may lack all but the `wanted` fields.
    pub fn for_scan(&self, wanted: Option<&[Text]>) -> Column {
        let Data::Records { shape, fields } = &*self.0 else { return self.clone() };
        let Some(wanted) = wanted else {
            return Data::Records { shape: shape.unshared(), fields: fields.clone() }.into();
        };
        let kept = kept_fields(shape, wanted);
        let shape = kept.iter().map(|&(_, name)| name.clone()).collect();
        Self::from_fields(shape, kept.iter().map(|&(index, _)| fields[index].clone()).collect())
    }

    /// An estimate of the memory that the column holds.
    pub fn bytes(&self) -> usize {
        match &*self.0 {
            Data::Ints(_) | Data::Floats(_) => 8 * self.len(),
            Data::Records { fields, .. } => fields.iter().map(Column::bytes).sum(),
            Data::Mixed { values, heap_bytes } => {
                size_of_val(&values[..]) + heap_bytes.get_or_init(|| measure_heap(values))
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

fn load_record(shape: &Shape, fields: &[Column], row: usize, slot: &mut Value) {
    if let Value::Record(record) = slot
        && let Some(values) = record.reusable_values(shape)
    {
        fields.iter().zip(values).for_each(|(field, value)| field.load(row, value));
    } else {
        *slot = record_at(shape, fields, row);
    }
}

fn measure_heap(values: &[Value]) -> usize {
    let mut size = Size::default();
    for value in values {
        // What cannot be measured cannot be stored either, and is refused where it is stored.
        let _ = size.add(value, 0);
    }
    size.heap
}

impl Data {
    pub(crate) fn mixed(values: Vec<Value>) -> Self {
        Self::Mixed { values, heap_bytes: OnceLock::new() }
    }
}

impl From<Data> for Column {
    fn from(data: Data) -> Self {
        Self(Arc::new(data))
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
