//! An order of rows, by some of their columns.

use serde::{Deserialize, Serialize};

use crate::{Column, Text, Value, encode_collated, sort_ranks};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub columns: Vec<Text>,
    /// One for each column.
    pub reversed: Vec<bool>,
    /// Whether `()` comes last in either direction. Otherwise it is the least value.
    pub nulls_last: bool,
}

/// No encoding starts with this byte, reversed or not.
const AFTER_ALL: u8 = u8::MAX;

impl Order {
    pub fn by(column: Text, reversed: bool) -> Self {
        Self { columns: vec![column], reversed: vec![reversed], nulls_last: true }
    }

    /// The row numbers in this order, given its columns. Equal rows stay as they came.
    pub fn rows(&self, columns: &[Column]) -> Vec<u32> {
        let mut rows = Vec::from_iter(0..columns[0].len() as u32);
        // A stable sort by each column in turn, the last first, leaves them in the order of all.
        for (column, &reversed) in columns.iter().zip(&self.reversed).rev() {
            let (ranks, mut nulls) = (column.ranks(), Vec::new());
            if let Some(present) = column.presence() {
                (rows, nulls) = rows.into_iter().partition(|&row| present.is_valid(row as usize));
            }
            let rank = |row: u32| if reversed { !ranks[row as usize] } else { ranks[row as usize] };
            let sorted =
                sort_ranks(rows.iter().zip(0..).map(|(&row, place)| (rank(row), place)).collect());
            rows = sorted.into_iter().map(|(_, place)| rows[place as usize]).collect();
            let place = if self.nulls_last || reversed { rows.len() } else { 0 };
            rows.splice(place..place, nulls);
        }
        rows
    }

    /// Blobs that order as the rows of this order's columns do.
    pub fn sort_keys(&self, columns: &[Column]) -> Column {
        let mut bytes = Vec::new();
        let keys = (0..columns[0].len()).map(|row| self.sort_key(columns, row, &mut bytes));
        Column::from_values(keys.collect())
    }

    /// One of [`Self::sort_keys`]. `bytes` is room to work in.
    pub fn sort_key(&self, columns: &[Column], row: usize, bytes: &mut Vec<u8>) -> Value {
        bytes.clear();
        for (column, &reversed) in columns.iter().zip(&self.reversed) {
            let (start, value) = (bytes.len(), column.get(row));
            if self.nulls_last && value.is_unit() {
                bytes.push(AFTER_ALL);
                continue;
            }
            encode_collated(&value, bytes);
            bytes[start..].iter_mut().filter(|_| reversed).for_each(|byte| *byte = !*byte);
        }
        Value::Blob(bytes[..].into())
    }
}
