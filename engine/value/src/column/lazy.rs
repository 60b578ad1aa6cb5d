//! Late materialisation: filtering records without copying the fields that nobody goes on to read.
//! Until a field is read, it counts against the budget at its old size.

use std::sync::{Arc, LazyLock};

use arrow_array::UInt32Array;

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
    column: LazyLock<Column, Box<dyn FnOnce() -> Column + Send>>,
}

/// Fewer rows than one in so many are not worth keeping the others for.
const MIN_SHARE: usize = 4;
const MAX_DEPTH: usize = 4;

impl Lazy {
    #[inline(never)]
    pub(crate) fn data(&self) -> &Data {
        self.column.data()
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
        let field = |(name, field): (&Text, &Column)| match &*field.0 {
            Held::Lazy(lazy) if is_cached(name) => Column::clone(&lazy.column),
            _ => field.clone(),
        };
        Self::from_fields(shape.clone(), shape.names().zip(fields).map(field).collect())
    }

    fn gather_later(&self, rows: &UInt32Array) -> Column {
        let depth = match &*self.0 {
            Held::Ready(Data::Records { shape, fields }) => {
                let fields = fields.iter().map(|field| field.gather_later(rows));
                return Self::from_fields(shape.clone(), fields.collect());
            }
            Held::Ready(Data::Nulls(_) | Data::Arrays(_) | Data::Lists { .. })
            | Held::Lazy(Lazy { depth: MAX_DEPTH, .. }) => return self.gather(rows),
            Held::Ready(_) => 0,
            Held::Lazy(lazy) => lazy.depth + 1,
        };
        let (source, own_rows) = (self.clone(), rows.clone());
        Self(Arc::new(Held::Lazy(Lazy {
            rows: rows.len(),
            bytes: self.bytes(),
            spare_bytes: self.spare_bytes(),
            bounds: self.bounds(),
            depth,
            column: LazyLock::new(Box::new(move || source.gather(&own_rows))),
        })))
    }
}
