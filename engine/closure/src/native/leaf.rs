//! The leaves of the arguments: the columns that are not made of others, which native code reads in
//! place.

use arrow_buffer::BooleanBuffer;
use rhaisin_value::{Column, Data, TimeType};

use super::kinds::{Kinds, address};

/// All that the code which reads a leaf depends on.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct LeafType {
    pub(super) encoding: Encoding,
    pub(super) has_nulls: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Nulls,
    Bools,
    Ints,
    Floats,
    /// With their scale.
    Decimals(u8),
    Texts,
    Dictionary,
    Dates,
    Times,
    Values,
}

/// Where a leaf's slots lie, or its validity bitmap.
#[derive(Clone, Copy, Default)]
pub(super) struct Slots {
    pub(super) address: u64,
    /// In a bitmap, the bit of the first row.
    pub(super) first_bit: u64,
}

impl LeafType {
    pub(super) const VALUES: Self = Self { encoding: Encoding::Values, has_nulls: false };

    pub(super) fn of(column: &Column) -> Self {
        let encoding = match column.data() {
            Data::Nulls(_) => Encoding::Nulls,
            Data::Bools(_) => Encoding::Bools,
            Data::Ints(_) => Encoding::Ints,
            Data::Floats(_) | Data::WideDecimals(_) => Encoding::Floats,
            Data::Decimals { scale, .. } => Encoding::Decimals(*scale),
            Data::Texts(_) => Encoding::Texts,
            Data::Dictionary { .. } => Encoding::Dictionary,
            Data::Times(_, TimeType::Date) => Encoding::Dates,
            Data::Times(..) => Encoding::Times,
            Data::Mixed(_) => Encoding::Values,
            Data::Records { .. } | Data::Arrays(_) | Data::Lists { .. } => {
                unreachable!("a leaf has no parts")
            }
        };
        Self { encoding, has_nulls: column.validity().is_some() }
    }

    /// What its values may be.
    pub(super) fn kinds(self) -> Kinds {
        let present = match self.encoding {
            Encoding::Nulls => Kinds::UNIT,
            Encoding::Bools => Kinds::BOOL,
            Encoding::Ints => Kinds::INT,
            Encoding::Floats | Encoding::Decimals(_) => Kinds::FLOAT,
            Encoding::Values => Kinds::ANY,
            _ => Kinds::BOXED,
        };
        if self.has_nulls { present | Kinds::UNIT } else { present }
    }

    /// Whether a script sees its values as strings, though no [`rhaisin_value::Value`] holds them.
    pub(super) fn is_text(self) -> bool {
        self.kinds() - Kinds::UNIT == Kinds::BOXED
    }
}

impl Slots {
    /// Those of text are not for native code, and have no address.
    pub(super) fn of_values(column: &Column) -> Self {
        let address = match column.data() {
            Data::Bools(bools) => return Self::of_bits(bools.values()),
            Data::Ints(ints) | Data::Decimals { units: ints, .. } | Data::Times(ints, _) => {
                address(ints.values().as_ptr())
            }
            Data::Floats(floats) => address(floats.values().as_ptr()),
            Data::WideDecimals(wide) => address(wide.floats().values().as_ptr()),
            Data::Mixed(mixed) => address(mixed.values.as_ptr()),
            _ => 0,
        };
        Self { address, first_bit: 0 }
    }

    pub(super) fn of_validity(column: &Column) -> Self {
        column.validity().map(|valid| Self::of_bits(valid.inner())).unwrap_or_default()
    }

    fn of_bits(bits: &BooleanBuffer) -> Self {
        Self { address: address(bits.values().as_ptr()), first_bit: bits.offset() as u64 }
    }
}
