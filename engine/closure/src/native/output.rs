//! From what a kernel has written to columns and values.

use arrow_array::{BooleanArray, Float64Array, Int64Array};
use arrow_buffer::{BooleanBuffer, Buffer as Bytes, NullBuffer};
use rhaisin_value::{Column, ColumnBuilder, Record, Scalar, Shape, Value};

use super::kinds::Kinds;

/// Where each part of a result is found.
pub(super) enum Output {
    /// A leaf of the arguments that the closure only passes on. The kernel never touches it.
    Shared(usize),
    Constant(Value),
    Stored(usize),
    Record(Shape, Vec<Output>),
    Array(Vec<Output>),
}

impl Default for Output {
    fn default() -> Self {
        Self::Constant(Value::Unit)
    }
}

impl Output {
    /// `part` gives a column for each shared leaf and each buffer.
    pub(super) fn column(&self, rows: usize, part: &mut impl FnMut(&Self) -> Column) -> Column {
        let mut all = |parts: &[Self]| parts.iter().map(|p| p.column(rows, part)).collect();
        match self {
            Self::Record(shape, fields) => Column::from_fields(shape.clone(), all(fields)),
            Self::Array(items) => Column::from_items(all(items)),
            Self::Constant(value) => Column::repeat(value, rows),
            Self::Shared(_) | Self::Stored(_) => part(self),
        }
    }

    /// As [`Self::column`], for one row.
    #[inline]
    pub(super) fn value(&self, part: &impl Fn(&Self) -> Value) -> Value {
        match self {
            Self::Record(shape, fields) => {
                Record::new(shape.clone(), fields.iter().map(|field| field.value(part))).into()
            }
            Self::Array(items) => items.iter().map(|item| item.value(part)).collect(),
            Self::Constant(value) => value.clone(),
            Self::Shared(_) | Self::Stored(_) => part(self),
        }
    }
}

/// One part of the results, for each item that a kernel has made.
#[derive(Default)]
pub(super) struct Buffer {
    pub(super) bits: Vec<u64>,
    /// The tags, if there are several kinds. Plain booleans are here too, and have no `bits`.
    pub(super) bytes: Vec<u8>,
}

impl Buffer {
    /// Whether a buffer of these kinds has `bits`, and whether it has `bytes`.
    pub(super) fn parts(kinds: Kinds) -> (bool, bool) {
        (kinds != Kinds::BOOL, kinds == Kinds::BOOL || !kinds.is_single())
    }

    /// `boxed` gives the value at an address.
    pub(super) fn take_column<'v>(
        &mut self,
        kinds: Kinds,
        boxed: impl Fn(u64) -> &'v Value,
    ) -> Column {
        if kinds == Kinds::BOOL {
            return BooleanArray::new(bitmap(&self.bytes), None).into();
        }
        let found = self.bytes.iter().fold(Kinds::NONE, |all, &tag| all | Kinds::of_tag(tag));
        let present = if kinds.is_single() { kinds } else { found - Kinds::UNIT };
        if !matches!(present, Kinds::BOOL | Kinds::INT | Kinds::FLOAT) {
            let mut column = ColumnBuilder::with_capacity(self.bits.len());
            for item in 0..self.bits.len() {
                match self.kind(item, kinds) {
                    Kinds::BOXED => column.push_ref(boxed(self.bits[item])),
                    _ => column.push(self.value(item, kinds, &boxed)),
                }
            }
            return column.finish();
        }
        let is_valid = |item| self.bytes[item] != Kinds::UNIT.tag();
        let validity = || NullBuffer::new(BooleanBuffer::collect_bool(self.bytes.len(), is_valid));
        let validity = found.meets(Kinds::UNIT).then(validity);
        let mut bits = std::mem::take(&mut self.bits);
        bits.shrink_to_fit();
        match present {
            Kinds::BOOL => Scalar::column(bits.iter().map(|&b| b as u8 != 0).collect(), validity),
            Kinds::INT => Int64Array::new(Bytes::from_vec(bits).into(), validity).into(),
            _ => Float64Array::new(Bytes::from_vec(bits).into(), validity).into(),
        }
    }

    #[inline]
    pub(super) fn value<'v>(
        &self,
        item: usize,
        kinds: Kinds,
        boxed: impl Fn(u64) -> &'v Value,
    ) -> Value {
        if kinds == Kinds::BOOL {
            return Value::Bool(self.bytes[item] != 0);
        }
        let bits = self.bits[item];
        match self.kind(item, kinds) {
            Kinds::UNIT => Value::Unit,
            Kinds::BOOL => Value::Bool(bits as u8 != 0),
            Kinds::INT => Value::Int(bits as i64),
            Kinds::FLOAT => Value::Float(f64::from_bits(bits)),
            _ => boxed(bits).clone(),
        }
    }

    #[inline]
    fn kind(&self, item: usize, kinds: Kinds) -> Kinds {
        self.bytes.get(item).map_or(kinds, |&tag| Kinds::of_tag(tag))
    }

    /// The selection vector of plain booleans, whose first is for the row `first`.
    pub(super) fn selection(&self, first: u32) -> Vec<u32> {
        let (mut rows, (whole, rest)) = (vec![0; self.bytes.len() + 8], self.bytes.as_chunks());
        // Eight rows are written at a time, and those that are not selected get overwritten.
        let mut count = rhaisin_value::with_simd(
            #[inline(always)]
            || {
                let (rows, mut base, mut count) = (&mut rows[..], first, 0);
                for eight in whole {
                    let (places, selected) = &SET_BITS[usize::from(mask(eight))];
                    rows[count..count + 8].copy_from_slice(&places.map(|place| base + place));
                    (base, count) = (base + 8, count + selected);
                }
                count
            },
        );
        for (&is_selected, row) in rest.iter().zip(first + 8 * whole.len() as u32..) {
            rows[count] = row;
            count += usize::from(is_selected);
        }
        rows.truncate(count);
        rows
    }
}

/// For each byte, the places of its set bits and how many they are.
static SET_BITS: [([u32; 8], usize); 256] = {
    let (mut table, mut index) = ([([0; 8], 0); 256], 0);
    while index < 256 * 8 {
        let (byte, bit) = (index / 8, index % 8);
        if byte >> bit & 1 == 1 {
            table[byte].0[table[byte].1] = bit as u32;
            table[byte].1 += 1;
        }
        index += 1;
    }
    table
};

/// A bit for each of some bytes that are 0 or 1.
#[inline(always)]
fn mask(bytes: &[u8; 8]) -> u8 {
    // The product gathers the low bit of each byte in the top byte.
    (u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

fn bitmap(bytes: &[u8]) -> BooleanBuffer {
    let (whole, rest) = bytes.as_chunks();
    let last = (!rest.is_empty()).then(|| rest.iter().rfold(0, |mask, &bit| mask << 1 | bit));
    BooleanBuffer::new(Vec::from_iter(whole.iter().map(mask).chain(last)).into(), 0, bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_become_a_bitmap_and_a_selection_vector() {
        for length in 0..40 {
            let holds = |row: &u32| (row * row + length) % 7 < 3;
            let bytes: Vec<u8> = (0..length).map(|row| holds(&row).into()).collect();
            let expected = Vec::from_iter((0..length).filter(holds));
            assert_eq!(Vec::from_iter(bitmap(&bytes).set_indices_u32()), expected);
            assert_eq!(Buffer { bits: Vec::new(), bytes }.selection(0), expected);
        }
    }
}
