//! Late materialisation: filtering records without copying the fields that nobody goes on to read.
//! Until a field is read, it counts against the budget at its old size.

use std::sync::{Mutex, OnceLock, PoisonError};

use arrow_array::{Array, UInt32Array};

use super::{Column, Data, Held};
use crate::Text;
use crate::size::Bounds;

/// Some rows of another column, which are copied out of it when they are first read.
#[derive(Debug)]
pub(crate) struct Lazy {
    pub(crate) rows: usize,
    /// Those of the other column, which is kept until then.
    pub(crate) bytes: usize,
    pub(crate) spare_bytes: usize,
    pub(crate) bounds: Bounds,
    /// How many lazy columns lie behind this one.
    depth: usize,
    /// The other column and the rows, until they have been copied.
    source: Mutex<Option<(Column, UInt32Array)>>,
    column: OnceLock<Column>,
}

/// Fewer rows than one in so many are not worth keeping the others for.
const MIN_SHARE: usize = 4;
const MAX_DEPTH: usize = 4;

impl Lazy {
    #[inline(never)]
    pub(crate) fn data(&self) -> &Data {
        self.column().data()
    }

    fn column(&self) -> &Column {
        self.column.get_or_init(|| {
            let source = self.source.lock().unwrap_or_else(PoisonError::into_inner).take();
            source.map(|(source, rows)| source.gather(&rows)).unwrap_or_default()
        })
    }

    /// A few of its rows, straight from the other column if it has not been read.
    pub(super) fn gather_few(&self, rows: &UInt32Array) -> Option<Column> {
        (rows.len() * MIN_SHARE < self.rows && rows.nulls().is_none()).then_some(())?;
        let (source, own) = self.source.lock().unwrap_or_else(PoisonError::into_inner).clone()?;
        Some(source.gather(&UInt32Array::from_iter_values(
            rows.values().iter().map(|&row| own.value(row as usize)),
        )))
    }
}

impl Column {
    /// As [`Self::take`], for the rows that a filter keeps.
    pub fn filter(&self, rows: &[u32]) -> Column {
        if self.as_fields().is_none() || self.is_all(rows) || rows.len() * MIN_SHARE < self.len() {
            return self.take(rows);
        }
        self.gather_later(&rows.to_vec().into())
    }

    /// Copies at once the numeric fields that the filter read in `scanned`. They are still in the
    /// processor's cache, and later each would cost a second trip to memory.
    pub fn with_numbers_of(self, scanned: &Column) -> Column {
        let (Some((shape, fields)), Some((read, columns))) =
            (self.as_fields(), scanned.as_fields())
        else {
            return self;
        };
        let is_cached = |name: &Text| {
            let data = read.index_of(name).map(|index| columns[index].data());
            matches!(data, Some(Data::Ints(_) | Data::Floats(_)))
        };
        let field = |(name, field): (&Text, &Column)| match &field.0.held {
            Held::Lazy(lazy) if is_cached(name) => lazy.column().clone(),
            _ => field.clone(),
        };
        Self::from_fields(shape.clone(), shape.names().zip(fields).map(field).collect())
    }

    fn gather_later(&self, rows: &UInt32Array) -> Column {
        let depth = match &self.0.held {
            Held::Ready(Data::Records { shape, fields }) => {
                let fields = super::select::map_fields(fields, |field| field.gather_later(rows));
                return Self::from_fields(shape.clone(), fields);
            }
            Held::Ready(Data::Nulls(_) | Data::Arrays(_) | Data::Lists { .. })
            | Held::Lazy(Lazy { depth: MAX_DEPTH, .. }) => return self.gather(rows),
            Held::Ready(_) => 0,
            Held::Lazy(lazy) => lazy.depth + 1,
        };
        Self::from(Held::Lazy(Lazy {
            rows: rows.len(),
            bytes: self.bytes(),
            spare_bytes: self.spare_bytes(),
            bounds: self.bounds(),
            depth,
            source: Mutex::new(Some((self.clone(), rows.clone()))),
            column: OnceLock::new(),
        }))
    }
}
