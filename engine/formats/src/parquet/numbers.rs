//! Decoding the pages of a flat column of numbers, dates or times, which is most of a scan's work.
//!
//! Arrow's decoder takes three passes over a batch for a column with a dictionary, and a fourth must
//! widen its integers. This one takes one. It leaves every other encoding and type to Arrow's.

use std::sync::Arc;

use arrow_array::{Array, Int64Array, make_array};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use arrow_schema::DataType;
use bytes::{Buf, Bytes};
use parquet::basic::{Encoding, Type as PhysicalType};
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::ChunkReader;
use parquet::file::serialized_reader::SerializedPageReader;
use rhaisin_value::{BLOCK_ROWS, with_simd};

pub(super) struct Numbers {
    pages: Box<dyn PageReader>,
    data_type: DataType,
    is_narrow: bool,
    is_optional: bool,
    dictionary: Vec<i64>,
    /// How many rows the present page still has.
    left: usize,
    /// 1 for each row that has a value, and 0 for the others.
    levels: Runs,
    values: Values,
}

enum Values {
    Plain(Bytes),
    Coded(Runs),
}

impl Numbers {
    /// Gives `None` for a column that it cannot decode.
    pub(super) fn new(
        file: impl ChunkReader + 'static,
        chunk: &ColumnChunkMetaData,
        data_type: &DataType,
        rows: usize,
    ) -> Result<Option<Self>> {
        use {DataType::*, Encoding::*};
        let is_narrow = match (chunk.column_type(), data_type) {
            (PhysicalType::INT32, Int32 | Date32) => true,
            (PhysicalType::INT64, Int64 | Decimal64(..) | Timestamp(..))
            | (PhysicalType::DOUBLE, Float64) => false,
            _ => return Ok(None),
        };
        if !chunk
            .encodings()
            .all(|encoding| matches!(encoding, PLAIN | PLAIN_DICTIONARY | RLE_DICTIONARY | RLE))
        {
            return Ok(None);
        }
        Ok(Some(Self {
            pages: Box::new(SerializedPageReader::new(Arc::new(file), chunk, rows, None)?),
            data_type: data_type.clone(),
            is_narrow,
            is_optional: chunk.column_descr().max_def_level() > 0,
            dictionary: Vec::new(),
            left: 0,
            levels: Runs::default(),
            values: Values::Plain(Bytes::new()),
        }))
    }

    pub(super) fn skip(&mut self, mut rows: usize) -> Result<()> {
        while rows > 0
            && let Some(page) = self.pages.peek_next_page()?
        {
            match page.num_levels.filter(|&count| count <= rows) {
                _ if page.is_dict => self.next_page()?,
                Some(count) => rows -= self.pages.skip_next_page().map(|()| count)?,
                None => break,
            }
        }
        (0..rows)
            .step_by(BLOCK_ROWS)
            .try_for_each(|done| self.slots(BLOCK_ROWS.min(rows - done)).map(drop))
    }

    /// The next rows. An `Int32` or a `Date32` comes as an `Int64`.
    pub(super) fn read(&mut self, rows: usize) -> Result<Arc<dyn Array>> {
        let slots = self.slots(rows)?;
        Ok(match self.is_narrow || self.data_type == DataType::Int64 {
            true => Arc::new(slots),
            false => make_array(
                slots.into_data().into_builder().data_type(self.data_type.clone()).build()?,
            ),
        })
    }

    pub(super) fn has_days(&self) -> bool {
        self.data_type == DataType::Date32
    }

    fn slots(&mut self, rows: usize) -> Result<Int64Array> {
        let (mut slots, mut levels) = (Vec::with_capacity(rows + GROUP), Vec::new());
        let mut present: Option<BooleanBufferBuilder> = None;
        while slots.len() < rows {
            while self.left == 0 {
                self.next_page()?;
            }
            let (start, count) = (slots.len(), self.left.min(rows - slots.len()));
            self.left -= count;
            if !self.is_optional || self.levels.skip_ones(count)? {
                self.decode(count, &mut slots)?;
                present.iter_mut().for_each(|present| present.append_n(count, true));
                continue;
            }
            levels.clear();
            self.levels.decode(count, &[0, 1], &mut levels)?;
            self.decode(levels.iter().sum::<i64>() as usize, &mut slots)?;
            let mut source = slots.len();
            slots.resize(start + count, 0);
            for (place, &level) in levels.iter().enumerate().rev() {
                source -= level as usize;
                slots[start + place] = level * slots[source];
            }
            let present = present.get_or_insert_with(|| BooleanBufferBuilder::new(rows));
            present.append_n(start - present.len(), true);
            levels.iter().for_each(|&level| present.append(level == 1));
        }
        let present = present.map(|mut present| NullBuffer::new(present.finish()));
        Ok(Int64Array::new(slots.into(), present.filter(|present| present.null_count() > 0)))
    }

    fn decode(&mut self, count: usize, slots: &mut Vec<i64>) -> Result<()> {
        match &mut self.values {
            Values::Plain(bytes) => plain(bytes, self.is_narrow, count, slots),
            Values::Coded(codes) => codes.decode(count, &self.dictionary, slots),
        }
    }

    fn next_page(&mut self) -> Result<()> {
        let (mut bytes, rows, encoding, level_bytes) = match self
            .pages
            .get_next_page()?
            .ok_or_else(cut_short)?
        {
            Page::DictionaryPage { mut buf, num_values, .. } => {
                self.dictionary.clear();
                return plain(&mut buf, self.is_narrow, num_values as usize, &mut self.dictionary);
            }
            Page::DataPage { buf, num_values, encoding, .. } if !self.is_optional => {
                (buf, num_values, encoding, 0)
            }
            Page::DataPage {
                mut buf,
                num_values,
                encoding,
                def_level_encoding: Encoding::RLE,
                ..
            } => {
                let length = buf.try_get_u32_le().map_err(|_| cut_short())?;
                (buf, num_values, encoding, length)
            }
            Page::DataPageV2 {
                mut buf,
                num_values,
                encoding,
                def_levels_byte_len,
                rep_levels_byte_len,
                ..
            } => {
                take(&mut buf, rep_levels_byte_len as usize)?;
                (buf, num_values, encoding, def_levels_byte_len)
            }
            Page::DataPage { .. } => return Err(undeclared()),
        };
        (self.left, self.levels) =
            (rows as usize, Runs::new(take(&mut bytes, level_bytes as usize)?, 1)?);
        self.values = match encoding {
            Encoding::PLAIN => Values::Plain(bytes),
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                let width = bytes.try_get_u8().unwrap_or(0);
                Values::Coded(Runs::new(bytes, width.into())?)
            }
            _ => return Err(undeclared()),
        };
        Ok(())
    }
}

fn plain(bytes: &mut Bytes, is_narrow: bool, count: usize, slots: &mut Vec<i64>) -> Result<()> {
    let bytes = take(bytes, count.saturating_mul(if is_narrow { 4 } else { 8 }))?;
    match is_narrow {
        true => slots.extend(bytes.as_chunks().0.iter().map(|&n| i64::from(i32::from_le_bytes(n)))),
        false => slots.extend(bytes.as_chunks().0.iter().map(|&n| i64::from_le_bytes(n))),
    }
    Ok(())
}

fn take(bytes: &mut Bytes, count: usize) -> Result<Bytes> {
    (count <= bytes.len()).then(|| bytes.split_to(count)).ok_or_else(cut_short)
}

fn cut_short() -> ParquetError {
    ParquetError::General("a column has fewer values than it states".to_owned())
}

fn undeclared() -> ParquetError {
    ParquetError::General("a page has an encoding that its column does not declare".to_owned())
}

fn unknown_code() -> ParquetError {
    ParquetError::General("a code lies outside its dictionary".to_owned())
}

/// Packed codes come in groups of so many.
const GROUP: usize = 8;

/// A group, and room to read a word from where its last code starts.
const WINDOW: usize = 40;

/// Codes in the hybrid of run-length encoding and bit packing.
#[derive(Default)]
struct Runs {
    bytes: Bytes,
    width: usize,
    /// A code, and how often it is yet to come.
    repeated: (usize, usize),
    /// How many groups the present packed run still has.
    groups: usize,
    /// What the last group had beyond what was asked for.
    spare: Vec<i64>,
}

impl Runs {
    fn new(bytes: Bytes, width: usize) -> Result<Self> {
        (width <= 32).then(|| Self { bytes, width, ..Self::default() }).ok_or_else(unknown_code)
    }

    /// Passes over so many codes if they are one run of ones.
    fn skip_ones(&mut self, count: usize) -> Result<bool> {
        if self.spare.is_empty() {
            self.find_run()?;
        }
        let are_ones = self.spare.is_empty() && self.repeated.0 == 1 && self.repeated.1 >= count;
        self.repeated.1 -= if are_ones { count } else { 0 };
        Ok(are_ones)
    }

    /// Appends what so many codes stand for.
    fn decode(&mut self, count: usize, dictionary: &[i64], slots: &mut Vec<i64>) -> Result<()> {
        let end = slots.len() + count;
        slots.append(&mut self.spare);
        while slots.len() < end {
            self.find_run()?;
            let (wanted, (code, times)) = (end - slots.len(), &mut self.repeated);
            if *times > 0 {
                slots.resize(
                    slots.len() + wanted.min(*times),
                    *dictionary.get(*code).ok_or_else(unknown_code)?,
                );
                *times -= wanted.min(*times);
                continue;
            }
            let groups = self.groups.min(wanted.div_ceil(GROUP));
            // Some writers leave out the bytes that would fill the last group.
            let length = (groups * self.width).min(self.bytes.len());
            if length * 8 < wanted.min(groups * GROUP) * self.width {
                return Err(cut_short());
            }
            let start = slots.len();
            let bad = with_simd(
                #[inline(always)]
                || unpack(&self.bytes, self.width, groups, dictionary, slots),
            );
            // The codes that fill the last group of a page may be anything.
            if bad.is_some_and(|place| {
                start + place < end || self.groups > groups || length < self.bytes.len()
            }) {
                return Err(unknown_code());
            }
            self.bytes.advance(length);
            self.groups -= groups;
        }
        self.spare.extend(slots.drain(end..));
        Ok(())
    }

    fn find_run(&mut self) -> Result<()> {
        while self.repeated.1 == 0 && self.groups == 0 {
            let mut header = 0;
            for shift in (0..35).step_by(7) {
                let byte = self.bytes.try_get_u8().map_err(|_| cut_short())?;
                header |= u64::from(byte & 0x7f) << shift;
                if byte < 0x80 {
                    break;
                }
            }
            if header & 1 == 1 {
                self.groups = (header >> 1) as usize;
            } else {
                let code =
                    self.bytes.try_get_uint_le(self.width.div_ceil(8)).map_err(|_| cut_short())?;
                self.repeated = (code as usize, (header >> 1) as usize);
            }
        }
        Ok(())
    }
}

/// Gives the place of the first code that the dictionary lacks, if any.
#[inline(always)]
fn unpack(
    bytes: &[u8],
    width: usize,
    groups: usize,
    dictionary: &[i64],
    slots: &mut Vec<i64>,
) -> Option<usize> {
    let (mask, mut bad, mut padded) = ((1_u64 << width) - 1, None, [0; WINDOW]);
    let places: [(usize, usize); GROUP] =
        std::array::from_fn(|place| (place * width / 8 % 32, place * width % 8));
    for group in 0..groups {
        let rest = bytes.get(group * width..).unwrap_or_default();
        let window: &[u8; WINDOW] = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let mut values = [0; GROUP];
        for (place, (value, &(byte, bit))) in values.iter_mut().zip(&places).enumerate() {
            let word =
                window[byte % 32..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word));
            match dictionary.get((word >> bit & mask) as usize) {
                Some(&found) => *value = found,
                None => bad = bad.or(Some(group * GROUP + place)),
            }
        }
        slots.extend_from_slice(&values);
    }
    bad
}
