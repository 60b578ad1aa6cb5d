//! Numbers with more digits than a script's have. A column that has any gets one type for all of them.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use arrow_schema::DataType;
use serde::{Deserialize, Serialize};

use super::{decimal, map_type};

/// The most digits that any float keeps, and any integer.
const FLOAT_DIGITS: u8 = 15;
const INTEGER_DIGITS: u8 = 18;

/// What a column's decimals and unsigned integers become.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Digits {
    /// Integers or floats that lose nothing.
    #[default]
    Exact,
    Floats,
    Text,
}

impl Digits {
    pub(crate) fn note(self, column: &str) -> Option<String> {
        match self {
            Self::Exact => None,
            Self::Floats => Some(format!(
                "the column {column:?} has decimals of more than {FLOAT_DIGITS} digits, which a script sees rounded to floats; \
                 `#{{types: #{{{column:?}: \"string\"}}}}` gives all the digits"
            )),
            Self::Text => Some(format!(
                "the column {column:?} has numbers that would lose digits, so its numbers are text; \
                 `#{{types: #{{{column:?}: \"float\"}}}}` rounds them"
            )),
        }
    }
}

/// The kinds of numbers that a column has had. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Seen(Arc<AtomicU8>);

pub(super) const SHORT: u8 = 1;
pub(super) const LONG_DECIMAL: u8 = 2;
pub(super) const LONG_UNSIGNED: u8 = 4;

impl Seen {
    pub(super) fn set(&self, kinds: u8) {
        self.0.fetch_or(kinds, Relaxed);
    }

    pub(crate) fn add(&self, other: &Self) {
        self.set(other.0.load(Relaxed));
    }

    pub(crate) fn add_short(&self) {
        self.set(SHORT);
    }

    pub(crate) fn is_decided(&self) -> bool {
        self.0.load(Relaxed) > LONG_DECIMAL
    }

    /// Unsigned integers are ids, for which the last digit matters most. Only a column of its own can
    /// hold digits behind its floats. The first readers gave text where all numbers were long.
    pub(crate) fn digits(&self, is_nested: bool, interprets: bool) -> Digits {
        match self.0.load(Relaxed) {
            0 | SHORT => Digits::Exact,
            LONG_DECIMAL if !interprets => Digits::Text,
            kinds if kinds & LONG_UNSIGNED != 0 || is_nested => Digits::Text,
            _ => Digits::Floats,
        }
    }
}

pub(crate) fn may_be_wide(data_type: &DataType) -> bool {
    let is_wide = Cell::new(false);
    map_type(data_type, &|own| {
        let is_long = |(scale, digits)| {
            scale < 0 || digits > if scale == 0 { INTEGER_DIGITS } else { FLOAT_DIGITS }
        };
        is_wide.set(is_wide.get() || own == DataType::UInt64 || decimal(&own).is_some_and(is_long));
        own
    });
    is_wide.get()
}

/// Whether a float gives a decimal back.
pub(crate) fn suits_float(decimal: &str) -> bool {
    let significant = decimal.trim_matches(['-', '.', '0']);
    significant.len() - usize::from(significant.contains('.')) <= FLOAT_DIGITS.into()
}
