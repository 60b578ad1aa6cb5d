//! Writes a column as bytes in which any row, or any field, can be read without the rest.

use std::ops::Range;

use arrow_array::{Array, StringViewArray};
use arrow_buffer::BooleanBuffer;

use super::bytes::{Packed, put_bytes, put_varint};
use super::value::{encode_value, put_shape};
use crate::{Column, Data, TimeType};

pub(super) const INTS: u8 = 1;
pub(super) const FLOATS: u8 = 2;
pub(super) const RECORDS: u8 = 3;
pub(super) const MIXED: u8 = 4;
pub(super) const NULLS: u8 = 5;
pub(super) const BOOLS: u8 = 6;
pub(super) const TEXTS: u8 = 7;
pub(super) const DICTIONARY: u8 = 8;
pub(super) const TIMES: u8 = 9;
pub(super) const DECIMALS: u8 = 10;
pub(super) const ARRAYS: u8 = 11;
pub(super) const LISTS: u8 = 12;
pub(super) const WIDE_DECIMALS: u8 = 13;

pub(super) fn encode_column(column: &Column, out: &mut Vec<u8>) {
    let start = |tag, out: &mut Vec<u8>| {
        out.push(tag);
        put_bits(column.validity().map(|valid| !valid.inner()), out);
    };
    match column.data() {
        Data::Nulls(_) => out.push(NULLS),
        Data::Bools(bools) => {
            start(BOOLS, out);
            put_bits(Some(bools.values().clone()), out);
        }
        Data::Ints(ints) => {
            start(INTS, out);
            Packed::put(ints.values(), out);
        }
        Data::Floats(floats) => {
            start(FLOATS, out);
            out.extend(floats.values().iter().flat_map(|x| x.to_le_bytes()));
        }
        Data::Texts(texts) => {
            start(TEXTS, out);
            put_texts(texts, out);
        }
        Data::Dictionary { entries, .. } if entries.len() > column.len() => {
            encode_column(&column.without_dictionary(), out);
        }
        Data::Dictionary { codes, entries } => {
            start(DICTIONARY, out);
            Packed::put(&Vec::from_iter(codes.values().iter().map(|&code| code.into())), out);
            put_varint(entries.len() as u64, out);
            put_texts(entries, out);
        }
        Data::Times(ticks, time) => {
            start(TIMES, out);
            Packed::put(ticks.values(), out);
            put_time_type(time, out);
        }
        Data::Decimals { units, scale } => {
            start(DECIMALS, out);
            Packed::put(units.values(), out);
            out.push(*scale);
        }
        Data::WideDecimals(wide) => {
            start(WIDE_DECIMALS, out);
            put_texts(&wide.digits, out);
        }
        Data::Records { shape, fields } => {
            out.push(RECORDS);
            put_shape(shape, out);
            fields.iter().for_each(|field| encode_column(field, out));
        }
        Data::Arrays(items) => {
            out.push(ARRAYS);
            put_varint(items.len() as u64, out);
            items.iter().for_each(|item| encode_column(item, out));
        }
        Data::Lists { offsets, items } => {
            let offsets = offsets.as_ints().unwrap_or_default();
            let Range { start, end } = offsets[0]..offsets[column.len()];
            out.push(LISTS);
            Packed::put(&Vec::from_iter(offsets.iter().map(|offset| offset - start)), out);
            encode_column(&items.slice(start as usize..end as usize), out);
        }
        Data::Mixed(mixed) => {
            let (mut data, mut offsets) = (Vec::new(), Vec::with_capacity(column.len()));
            for value in &mixed.values {
                offsets.push(data.len() as i64);
                encode_value(value, &mut data);
            }
            out.push(MIXED);
            Packed::put(&offsets, out);
            put_bytes(&data, out);
        }
    }
}

fn put_bits(bits: Option<BooleanBuffer>, out: &mut Vec<u8>) {
    let Some(bits) = bits else { return put_bytes(&[], out) };
    // Whole words, so that the bits past the last row are clear.
    let words = bits.bit_chunks().iter_padded().flat_map(u64::to_le_bytes);
    put_bytes(&Vec::from_iter(words.take(bits.len().div_ceil(8))), out);
}

fn put_texts(texts: &StringViewArray, out: &mut Vec<u8>) {
    let all = || texts.iter().map(Option::unwrap_or_default);
    let mut offsets = vec![0];
    all().for_each(|text| offsets.push(offsets[offsets.len() - 1] + text.len() as i64));
    let bytes = offsets[texts.len()];
    Packed::put(&offsets, out);
    put_varint(bytes as u64, out);
    out.reserve(bytes as usize);
    all().for_each(|text| out.extend_from_slice(text.as_bytes()));
}

fn put_time_type(time: &TimeType, out: &mut Vec<u8>) {
    match time {
        TimeType::Date => out.extend([0, 0]),
        TimeType::Time(unit) => out.extend([1, *unit as u8]),
        TimeType::DateTime(unit) => out.extend([2, *unit as u8]),
        TimeType::Instant(unit, zone) => {
            out.extend([3, *unit as u8]);
            put_bytes(zone.0.as_bytes(), out);
        }
    }
}
