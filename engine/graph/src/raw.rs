//! Vectors of numbers on their way to another process, as bytes. One by one would take far longer.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use bitpacking::{BitPacker, BitPacker4x};
use bytemuck::Pod;
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// For a vector that is no field of its own.
#[derive(Default, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Raw<T: Number>(#[serde(with = "self")] pub(crate) Vec<T>);

pub trait Number: Pod {
    fn encode(numbers: &[Self]) -> Cow<'_, [u8]> {
        bytemuck::cast_slice(numbers).into()
    }

    fn decode(bytes: &[u8]) -> Option<Vec<Self>> {
        Some(bytes.chunks_exact(size_of::<Self>()).map(bytemuck::pod_read_unaligned).collect())
    }
}

impl Number for u8 {}
impl Number for u64 {}
impl Number for f64 {}

const BLOCK: usize = BitPacker4x::BLOCK_LEN;
/// Beside a block's width, this bit says that it holds the difference of each number from the last.
const IS_DELTA: u8 = 1 << 7;

/// These are vertices, mostly in rising order, and most of what a superstep moves. So they are
/// bit-packed: after their count, each block has its width and its bits.
impl Number for u32 {
    fn encode(numbers: &[Self]) -> Cow<'_, [u8]> {
        let (packer, mut bytes) = (BitPacker4x::new(), numbers.len().to_le_bytes().to_vec());
        let ((blocks, rest), mut padded) = (numbers.as_chunks::<BLOCK>(), [0; BLOCK]);
        padded[..rest.len()].copy_from_slice(rest);
        let (mut last, mut packed) = (0, [0; size_of::<[u32; BLOCK]>()]);
        for block in blocks.iter().chain([&padded]) {
            let (plain, delta) = (packer.num_bits(block), packer.num_bits_sorted(last, block));
            let (header, length) = match delta < plain {
                true => (delta | IS_DELTA, packer.compress_sorted(last, block, &mut packed, delta)),
                false => (plain, packer.compress(block, &mut packed, plain)),
            };
            bytes.push(header);
            bytes.extend_from_slice(&packed[..length]);
            last = block[BLOCK - 1];
        }
        bytes.into()
    }

    fn decode(bytes: &[u8]) -> Option<Vec<Self>> {
        let (packer, (count, mut bytes)) = (BitPacker4x::new(), bytes.split_first_chunk()?);
        let count =
            Some(usize::from_le_bytes(*count)).filter(|count| count / BLOCK < bytes.len())?;
        let (mut numbers, mut last) = (vec![0; (count / BLOCK + 1) * BLOCK], 0);
        for block in numbers.chunks_exact_mut(BLOCK) {
            let header = *bytes.split_off_first()?;
            let width = Some(header & !IS_DELTA).filter(|&width| u32::from(width) <= Self::BITS)?;
            let packed = bytes.split_off(..BitPacker4x::compressed_block_size(width))?;
            match header & IS_DELTA {
                0 => packer.decompress(packed, block, width),
                _ => packer.decompress_sorted(last, packed, block, width),
            };
            last = block[BLOCK - 1];
        }
        numbers.truncate(count);
        Some(numbers)
    }
}

pub(crate) fn serialize<T: Number, S: Serializer>(
    numbers: &[T],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(&T::encode(numbers))
}

pub(crate) fn deserialize<'de, T: Number, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_bytes(Numbers(PhantomData))
}

struct Numbers<T>(PhantomData<T>);

impl<T: Number> Visitor<'_> for Numbers<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the bytes of some numbers")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Vec<T>, E> {
        T::decode(bytes).ok_or_else(|| E::custom("its numbers are cut short"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vertices_come_back_whatever_their_count_and_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 5 * BLOCK, 1000] {
            for (most, sorted) in [(0, 1), (9, 300), (1 << 20, 1), (1 << 20, 300), (u32::MAX, 1000)]
            {
                let mut numbers = Vec::from_iter((0..count).map(|_| random.u32(..=most)));
                numbers.chunks_mut(sorted).for_each(<[_]>::sort_unstable);
                let bytes = u32::encode(&numbers);
                assert_eq!(u32::decode(&bytes[..bytes.len() - 1]), None);
                assert_eq!(u32::decode(&bytes), Some(numbers));
            }
        }
    }
}
