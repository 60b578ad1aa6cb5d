//! Columns of values in Arrow's layout.
//!
//! A type of column is not a type of value. To a script a date is its ISO 8601 text and a decimal is
//! a number, so no result may depend on which [`Data`] holds the values.

mod builder;
mod compare;
mod decimal;
mod fields;
mod lazy;
mod scalars;
mod select;
mod text;
mod text_builder;
mod time;

use std::sync::{Arc, OnceLock};

use arrow_array::{
    Array, BooleanArray, Float64Array, Int64Array, NullArray, StringViewArray, UInt32Array,
};
use arrow_buffer::NullBuffer;

pub use self::builder::{ColumnBuilder, MAX_FIELD_COLUMNS};
pub use self::decimal::{WideDecimals, power_of_ten};
pub(crate) use self::lazy::Lazy;
pub use self::text::short_view;
pub use self::text_builder::TextBuilder;
pub use self::time::{TimeType, TimeUnit};
use crate::size::Extent;
use crate::{Record, Shape, Text, Value};

/// An immutable sequence of values. Clones and slices share the data.
#[derive(Clone, Debug)]
pub struct Column(pub(crate) Arc<Shared>);

#[derive(Debug)]
pub(crate) struct Shared {
    pub(crate) held: Held,
    /// Counting texts takes a pass over them, which a column that passes through a verb is spared.
    pub(crate) text_bytes: OnceLock<usize>,
}

impl From<Held> for Column {
    fn from(held: Held) -> Self {
        Self(Arc::new(Shared { held, text_bytes: OnceLock::new() }))
    }
}

#[derive(Debug)]
pub(crate) enum Held {
    Ready(Data),
    /// Holds scalars only: of records, each field is lazy by itself.
    Lazy(Lazy),
}

/// How a column holds its values. A null is `()`, and the slot under it means nothing.
#[derive(Debug)]
pub enum Data {
    Nulls(NullArray),
    Bools(BooleanArray),
    Ints(Int64Array),
    Floats(Float64Array),
    Texts(StringViewArray),
    /// Each code is a place in `entries`, which has no nulls and may repeat a text.
    Dictionary {
        codes: UInt32Array,
        entries: Arc<StringViewArray>,
    },
    Times(Int64Array, TimeType),
    /// Floats that are `units` ÷ 10^`scale`, where a float holds both exactly.
    Decimals {
        units: Int64Array,
        scale: u8,
    },
    WideDecimals(WideDecimals),
    /// `shape` is never empty, so the first field gives the length.
    Records {
        shape: Shape,
        fields: Vec<Column>,
    },
    /// Arrays of one length, which is not 0, as a column for each place.
    Arrays(Vec<Column>),
    /// Arrays of any length. `offsets` has the place of each in `items`, and then the end of the
    /// last. They never fall, and lie within `items`.
    Lists {
        offsets: Column,
        items: Column,
    },
    Mixed(Mixed),
}

/// Values that are held one by one.
#[derive(Debug)]
pub struct Mixed {
    pub values: Vec<Value>,
    pub(crate) extent: OnceLock<Extent>,
}

/// A type that a [`Column`] holds unboxed.
pub trait Scalar: Copy + Default + Into<Value> {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>) -> Column;
}

impl Scalar for bool {
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>) -> Column {
        BooleanArray::new(values.into(), nulls).into()
    }
}

impl Scalar for i64 {
    fn column(mut values: Vec<Self>, nulls: Option<NullBuffer>) -> Column {
        values.shrink_to_fit();
        Int64Array::new(values.into(), nulls).into()
    }
}

impl Scalar for f64 {
    fn column(mut values: Vec<Self>, nulls: Option<NullBuffer>) -> Column {
        values.shrink_to_fit();
        Float64Array::new(values.into(), nulls).into()
    }
}

impl Column {
    pub(crate) fn new(data: Data) -> Self {
        Held::Ready(data).into()
    }

    /// So many `()`.
    pub fn nulls(rows: usize) -> Self {
        Self::new(Data::Nulls(NullArray::new(rows)))
    }

    pub fn from_ints(values: Vec<i64>) -> Self {
        Scalar::column(values, None)
    }

    pub fn from_floats(values: Vec<f64>) -> Self {
        Scalar::column(values, None)
    }

    pub fn from_options<T: Scalar>(values: impl Iterator<Item = Option<T>> + Clone) -> Self {
        let present = || values.clone().map(|value| value.is_some());
        let nulls = present().any(|is_present| !is_present).then(|| present().collect());
        T::column(values.map(Option::unwrap_or_default).collect(), nulls)
    }

    /// Each bit of `present` tells whether a value is there, from the lowest of the first word on.
    pub fn from_masked<T: Scalar>(values: Vec<T>, present: Vec<u64>) -> Self {
        let nulls =
            NullBuffer::new(arrow_buffer::BooleanBuffer::new(present.into(), 0, values.len()));
        T::column(values, (nulls.null_count() > 0).then_some(nulls))
    }

    /// Holds the values one by one, whatever they are.
    pub fn from_values(values: Vec<Value>) -> Self {
        Self::new(Data::Mixed(Mixed { values, extent: OnceLock::new() }))
    }

    /// Records from one column for each name. There is at least one, and all are equally long.
    pub fn from_fields(shape: Shape, fields: Vec<Column>) -> Self {
        assert!(shape.len() == fields.len() && fields.iter().all(|f| f.len() == fields[0].len()));
        assert!(!fields.is_empty(), "a column of records needs a field");
        Self::new(Data::Records { shape, fields })
    }

    /// Arrays from one column for each place. There is at least one, and all are equally long.
    pub fn from_items(items: Vec<Column>) -> Self {
        assert!(!items.is_empty() && items.iter().all(|item| item.len() == items[0].len()));
        Self::new(Data::Arrays(items))
    }

    /// Arrays of the given lengths, which take their items in turn.
    pub fn from_lists(lengths: impl Iterator<Item = usize>, items: Column) -> Self {
        let (mut offsets, mut end) = (vec![0], 0_usize);
        for length in lengths {
            end = end.saturating_add(length);
            offsets.push(end as i64);
        }
        assert_eq!(end, items.len());
        Self::new(Data::Lists { offsets: Self::from_ints(offsets), items })
    }

    pub fn repeat(value: &Value, rows: usize) -> Self {
        match value {
            Value::Int(n) => Self::from_ints(vec![*n; rows]),
            Value::Float(x) => Self::from_floats(vec![*x; rows]),
            Value::Unit => Self::nulls(rows),
            Value::Str(_) => Self::from_iter([value.clone()]).take(&vec![0; rows]),
            _ => std::iter::repeat_n(value.clone(), rows).collect(),
        }
    }

    #[inline]
    pub fn data(&self) -> &Data {
        match &self.0.held {
            Held::Ready(data) => data,
            Held::Lazy(lazy) => lazy.data(),
        }
    }

    /// Whether both are the very same column.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn len(&self) -> usize {
        match &self.0.held {
            Held::Lazy(lazy) => lazy.rows,
            Held::Ready(Data::Ints(ints)) => ints.len(),
            Held::Ready(Data::Lists { offsets, .. }) => offsets.len() - 1,
            Held::Ready(Data::Records { fields: parts, .. } | Data::Arrays(parts)) => {
                parts[0].len()
            }
            Held::Ready(Data::Mixed(mixed)) => mixed.values.len(),
            Held::Ready(scalars) => scalars.array().map_or(0, Array::len),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The validity bitmap of a column of scalars, if any of them is `()`.
    #[inline]
    pub fn validity(&self) -> Option<&NullBuffer> {
        self.data().array()?.nulls().filter(|nulls| nulls.null_count() > 0)
    }

    /// The values, if they are held as integers and none is `()`.
    #[inline]
    pub fn as_ints(&self) -> Option<&[i64]> {
        match self.data() {
            Data::Ints(ints) if ints.null_count() == 0 => Some(ints.values()),
            _ => None,
        }
    }

    /// The values, if they are held as floats and none is `()`.
    #[inline]
    pub fn as_floats(&self) -> Option<&[f64]> {
        match self.data() {
            Data::Floats(floats) if floats.null_count() == 0 => Some(floats.values()),
            _ => None,
        }
    }

    /// The values, if they are held one by one.
    pub fn as_values(&self) -> Option<&[Value]> {
        if let Data::Mixed(mixed) = self.data() { Some(&mixed.values) } else { None }
    }

    /// The names and their columns, if the values are records that are held by field.
    pub fn as_fields(&self) -> Option<(&Shape, &[Column])> {
        match &self.0.held {
            Held::Ready(Data::Records { shape, fields }) => Some((shape, fields)),
            _ => None,
        }
    }

    /// A column for each place, if the values are arrays that are held that way.
    pub fn as_items(&self) -> Option<&[Column]> {
        if let Held::Ready(Data::Arrays(items)) = &self.0.held { Some(items) } else { None }
    }

    /// The offsets and the items of [`Data::Lists`].
    pub fn as_lists(&self) -> Option<[&Column; 2]> {
        match &self.0.held {
            Held::Ready(Data::Lists { offsets, items }) => Some([offsets, items]),
            _ => None,
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> Value {
        match self.data() {
            Data::Ints(ints) => ints.is_valid(row).then(|| ints.value(row)).into(),
            Data::Floats(floats) => floats.is_valid(row).then(|| floats.value(row)).into(),
            Data::Mixed(mixed) => mixed.values[row].clone(),
            _ => self.get_other(row),
        }
    }

    fn get_other(&self, row: usize) -> Value {
        match self.data() {
            Data::Texts(_) | Data::Dictionary { .. } => self.text(row).into(),
            Data::Bools(bools) if bools.is_valid(row) => bools.value(row).into(),
            Data::Times(ticks, time) if ticks.is_valid(row) => time.text(ticks.value(row)).into(),
            Data::Decimals { units, scale } if units.is_valid(row) => {
                (units.value(row) as f64 / power_of_ten(*scale)).into()
            }
            Data::WideDecimals(wide) if wide.digits.is_valid(row) => {
                wide.floats().value(row).into()
            }
            Data::Records { shape, fields } => record_at(shape, fields, row),
            Data::Arrays(items) => items.iter().map(|item| item.get(row)).collect(),
            Data::Lists { offsets, items } => {
                let offsets = offsets.as_ints().unwrap_or_default();
                (offsets[row]..offsets[row + 1]).map(|item| items.get(item as usize)).collect()
            }
            _ => Value::Unit,
        }
    }

    /// Overwrites `slot` with a row. A scan over records reuses one allocation this way.
    #[inline(always)]
    pub fn load(&self, row: usize, slot: &mut Value) {
        match (self.data(), slot) {
            (Data::Ints(ints), Value::Int(n)) if ints.is_valid(row) => *n = ints.value(row),
            (Data::Floats(floats), Value::Float(x)) if floats.is_valid(row) => {
                *x = floats.value(row);
            }
            (Data::Records { shape, fields }, slot) => load_record(shape, fields, row, slot),
            (_, slot) => *slot = self.get(row),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    /// The same rows for one thread to scan. Records may lack all but the `wanted` fields.
    pub fn project(&self, wanted: Option<&[Text]>) -> Column {
        let Some((shape, fields)) = self.as_fields() else { return self.clone() };
        let Some(wanted) = wanted else {
            return Self::new(Data::Records { shape: shape.unshared(), fields: fields.to_vec() });
        };
        let kept = kept_fields(shape, wanted);
        let shape = kept.iter().map(|&(_, name)| name.clone()).collect();
        Self::from_fields(shape, kept.iter().map(|&(index, _)| fields[index].clone()).collect())
    }
}

impl Data {
    /// The array that has a slot for each row, unless the values have parts or are mixed.
    #[inline]
    pub(crate) fn array(&self) -> Option<&dyn Array> {
        Some(match self {
            Self::Nulls(nulls) => nulls,
            Self::Bools(bools) => bools,
            Self::Ints(ints) | Self::Times(ints, _) | Self::Decimals { units: ints, .. } => ints,
            Self::Floats(floats) => floats,
            Self::Texts(texts) | Self::WideDecimals(WideDecimals { digits: texts, .. }) => texts,
            Self::Dictionary { codes, .. } => codes,
            Self::Records { .. } | Self::Arrays(_) | Self::Lists { .. } | Self::Mixed(_) => {
                return None;
            }
        })
    }
}

/// Whether every number that is not null passes a test.
fn all_valid(numbers: &Int64Array, holds: impl Fn(i64) -> bool) -> bool {
    // The first pass has no branch, and is enough as a rule.
    crate::with_simd(
        #[inline(always)]
        || {
            let mut failures = 0_u64;
            for &n in &numbers.values()[..] {
                failures |= u64::from(!holds(n));
            }
            failures == 0
        },
    ) || numbers.iter().flatten().all(holds)
}

/// The wanted fields with their indexes. One is always kept, as a column of records needs one.
fn kept_fields<'a>(shape: &'a Shape, wanted: &[Text]) -> Vec<(usize, &'a Text)> {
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

macro_rules! column_from {
    ($($array:ty => $variant:ident),*) => {$(
        impl From<$array> for Column {
            fn from(array: $array) -> Self {
                Self::new(Data::$variant(array))
            }
        }
    )*};
}

column_from!(
    BooleanArray => Bools, Int64Array => Ints, Float64Array => Floats, StringViewArray => Texts
);

impl Default for Column {
    fn default() -> Self {
        Self::from_values(Vec::new())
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
