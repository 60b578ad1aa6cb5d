//! Reads the rows and the fields of an encoded column that are asked for.

use std::ops::Range;

use arrow_array::{BooleanArray, Int64Array, StringArray, StringViewArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};

use super::bytes::{Packed, Reader, damaged};
use super::encode::*;
use super::value::Decoder;
use crate::{Column, MAX_DEPTH, Record, Result, Scalar, Shape, Text, TimeType, TimeUnit, Value};

pub(super) enum EncodedColumn<'a> {
    Nulls,
    /// With a bit that is set for each `()`.
    Scalars(Bits<'a>, Scalars<'a>),
    Records(Shape, Vec<Self>),
    Arrays(Vec<Self>),
    /// With the offsets, and how many items there are.
    Lists(Packed<'a>, usize, Box<Self>),
    Mixed(Packed<'a>, &'a [u8]),
    /// The integers from this one on. It stands in for another column, and is never written.
    Counting(i64),
}

pub(super) enum Scalars<'a> {
    Bools(Bits<'a>),
    Ints(Packed<'a>),
    Floats(&'a [[u8; 8]]),
    Texts(Texts<'a>),
    Dictionary(Packed<'a>, Texts<'a>),
    Times(Packed<'a>, TimeType),
    Decimals(Packed<'a>, u8),
    WideDecimals(Texts<'a>),
}

/// Decoding a range is quicker than picking out its rows, if they are at least one in so many.
const MIN_DENSITY: usize = 8;

impl<'a> EncodedColumn<'a> {
    pub(super) fn read(reader: &mut Reader<'a>, rows: usize, depth: usize) -> Result<Self> {
        let parts = |reader: &mut Reader<'a>, count| match count > 0 && depth <= MAX_DEPTH {
            true => (0..count).map(|_| Self::read(reader, rows, depth + 1)).collect(),
            false => Err(damaged()),
        };
        Ok(match reader.byte()? {
            NULLS => Self::Nulls,
            RECORDS => {
                let shape = Decoder::default().shape(reader)?;
                Self::Records(shape.clone(), parts(reader, shape.len())?)
            }
            ARRAYS => Self::Arrays(reader.count().and_then(|count| parts(reader, count))?),
            LISTS if depth <= MAX_DEPTH => {
                let offsets = Packed::read(reader, rows + 1)?;
                let items = reader.check_rows(offsets.get(rows) as u64)?;
                Self::Lists(offsets, items, Self::read(reader, items, depth + 1)?.into())
            }
            MIXED => Self::Mixed(Packed::read(reader, rows)?, reader.bytes()?),
            tag => Self::Scalars(Bits(reader.bytes()?), Scalars::read(tag, reader, rows)?),
        })
    }

    pub(super) fn get(&self, row: usize) -> Result<Value> {
        Ok(match self {
            Self::Scalars(nulls, _) if nulls.get(row) => Value::Unit,
            Self::Scalars(_, Scalars::Ints(ints)) => ints.get(row).into(),
            Self::Scalars(_, Scalars::Floats(floats)) => f64::from_le_bytes(floats[row]).into(),
            Self::Scalars(_, Scalars::Texts(texts)) => texts.get(row)?.into(),
            Self::Scalars(_, Scalars::Dictionary(codes, entries)) => {
                entries.get(codes.get(row) as usize)?.into()
            }
            Self::Records(shape, fields) => {
                Record::try_from_fn(shape.clone(), |index| fields[index].get(row))?.into()
            }
            Self::Mixed(offsets, data) => {
                Decoder::default().value(&mut reader_at(offsets, data, row)?, 0)?
            }
            _ => self.decode(row..row + 1, None)?.get(0),
        })
    }

    pub(super) fn take(&self, rows: &[u32]) -> Result<Column> {
        let parts = |parts: &[Self]| parts.iter().map(|p| p.take(rows)).collect::<Result<_>>();
        let (least, most) = (rows.iter().min().unwrap_or(&0), rows.iter().max().unwrap_or(&0));
        let (places, span) = (rows.iter().map(|&row| row as usize), (most - least) as usize + 1);
        match self {
            Self::Records(shape, fields) => Ok(Column::from_fields(shape.clone(), parts(fields)?)),
            Self::Arrays(items) => parts(items).map(Column::from_items),
            Self::Mixed(offsets, data) => decode_values(offsets, data, places, None),
            // Their values alone would lack some digits.
            Self::Scalars(_, Scalars::WideDecimals(_)) => {
                let each = places.map(|row| self.decode(row..row + 1, None));
                Ok(Column::concat(&each.collect::<Result<Vec<_>>>()?))
            }
            _ if rows.len() * MIN_DENSITY < span => places.map(|row| self.get(row)).collect(),
            _ => {
                let all = self.decode(*least as usize..*least as usize + span, None)?;
                Ok(all.take(&Vec::from_iter(rows.iter().map(|row| row - least))))
            }
        }
    }

    /// Of records, all but the `wanted` fields are `()`.
    pub(super) fn decode(&self, rows: Range<usize>, wanted: Option<&[Text]>) -> Result<Column> {
        let part = |part: &Self| part.decode(rows.clone(), None);
        Ok(match self {
            Self::Nulls => Column::nulls(rows.len()),
            Self::Counting(first) => {
                Column::from_ints(rows.map(|row| first + row as i64).collect())
            }
            Self::Scalars(nulls, scalars) => {
                let validity = (!nulls.0.is_empty()).then(|| (!&nulls.decode(rows.clone())).into());
                scalars.decode(rows, validity).ok_or_else(damaged)?
            }
            Self::Records(shape, fields) => {
                let field = |(name, field)| match wanted {
                    Some(wanted) if !wanted.contains(name) => Ok(Column::nulls(rows.len())),
                    _ => part(field),
                };
                let fields = shape.names().zip(fields).map(field).collect::<Result<_>>()?;
                Column::from_fields(shape.clone(), fields)
            }
            Self::Arrays(items) => {
                Column::from_items(items.iter().map(part).collect::<Result<_>>()?)
            }
            Self::Lists(offsets, count, items) => {
                let offsets = checked(offsets, rows, *count).ok_or_else(damaged)?;
                let all = offsets[0] as usize..offsets[offsets.len() - 1] as usize;
                let lengths = offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize);
                Column::from_lists(lengths, items.decode(all, None)?)
            }
            Self::Mixed(offsets, data) => decode_values(offsets, data, rows, wanted)?,
        })
    }
}

impl<'a> Scalars<'a> {
    fn read(tag: u8, reader: &mut Reader<'a>, rows: usize) -> Result<Self> {
        Ok(match tag {
            BOOLS => Self::Bools(Bits(reader.bytes()?)),
            INTS => Self::Ints(Packed::read(reader, rows)?),
            FLOATS => Self::Floats(reader.take(rows.saturating_mul(8))?.as_chunks().0),
            TEXTS => Self::Texts(Texts::read(reader, rows)?),
            DICTIONARY => {
                let (codes, count) = (Packed::read(reader, rows)?, reader.count()?);
                Self::Dictionary(codes, Texts::read(reader, count)?)
            }
            TIMES => Self::Times(Packed::read(reader, rows)?, read_time_type(reader)?),
            DECIMALS => Self::Decimals(Packed::read(reader, rows)?, reader.byte()?),
            WIDE_DECIMALS => Self::WideDecimals(Texts::read(reader, rows)?),
            _ => return Err(damaged()),
        })
    }

    fn decode(&self, rows: Range<usize>, validity: Option<NullBuffer>) -> Option<Column> {
        let ints =
            |ints: &Packed| Int64Array::new(ints.unpack(rows.clone()).into(), validity.clone());
        match self {
            Self::Bools(bits) => Some(BooleanArray::new(bits.decode(rows), validity).into()),
            Self::Ints(packed) => Some(ints(packed).into()),
            Self::Floats(floats) => {
                let floats = floats[rows].iter().copied().map(f64::from_le_bytes);
                Some(Scalar::column(floats.collect(), validity))
            }
            Self::Texts(texts) => texts.decode(rows, validity).map(Column::from),
            Self::Dictionary(codes, entries) => {
                let codes = codes.unpack(rows).into_iter().map(|code| code as u32).collect();
                let entries = entries.decode(0..entries.count, None)?;
                Column::from_dictionary(UInt32Array::new(codes, validity), entries.into())
            }
            Self::Times(ticks, time) => Column::from_times(ints(ticks), time.clone()),
            Self::Decimals(units, scale) => Column::from_decimals(ints(units), *scale),
            Self::WideDecimals(digits) => {
                digits.decode(rows, validity).map(Column::from_wide_decimals)
            }
        }
    }
}

fn read_time_type(reader: &mut Reader) -> Result<TimeType> {
    let (kind, unit) = (reader.byte()?, TimeUnit::ALL.get(usize::from(reader.byte()?)));
    Ok(match (kind, unit.copied().ok_or_else(damaged)?) {
        (0, _) => TimeType::Date,
        (1, unit) => TimeType::Time(unit),
        (2, unit) => TimeType::DateTime(unit),
        (3, unit) => TimeType::instant(unit, reader.text()?),
        _ => return Err(damaged()),
    })
}

pub(super) struct Texts<'a> {
    count: usize,
    offsets: Packed<'a>,
    data: &'a [u8],
}

impl<'a> Texts<'a> {
    fn read(reader: &mut Reader<'a>, count: usize) -> Result<Self> {
        Ok(Self { count, offsets: Packed::read(reader, count + 1)?, data: reader.bytes()? })
    }

    fn get(&self, row: usize) -> Result<&'a str> {
        let span = || self.offsets.get(row) as usize..self.offsets.get(row + 1) as usize;
        let bytes = (row < self.count).then(span).and_then(|span| self.data.get(span));
        bytes.and_then(|bytes| str::from_utf8(bytes).ok()).ok_or_else(damaged)
    }

    fn decode(&self, rows: Range<usize>, validity: Option<NullBuffer>) -> Option<StringViewArray> {
        let offsets = checked(&self.offsets, rows, self.data.len().min(i32::MAX as usize))?;
        let (first, end) = (offsets[0], offsets[offsets.len() - 1]);
        let data = Buffer::from_vec(self.data[first as usize..end as usize].to_vec());
        let offsets = OffsetBuffer::new(offsets.iter().map(|at| (at - first) as i32).collect());
        let texts = StringViewArray::from(&StringArray::try_new(offsets, data, validity).ok()?);
        // Texts that all fit in their views need no buffer.
        Some(if texts.total_buffer_bytes_used() == 0 { texts.gc() } else { texts })
    }
}

/// The offsets of some rows and the end of the last, if they rise and stay within `count`.
fn checked(offsets: &Packed, rows: Range<usize>, count: usize) -> Option<Vec<i64>> {
    let offsets = offsets.unpack(rows.start..rows.end + 1);
    (offsets[0] >= 0 && offsets.is_sorted() && offsets[rows.len()] as usize <= count)
        .then_some(offsets)
}

fn decode_values(
    offsets: &Packed,
    data: &[u8],
    rows: impl ExactSizeIterator<Item = usize>,
    wanted: Option<&[Text]>,
) -> Result<Column> {
    let (mut decoder, mut values) = (Decoder::default(), Vec::with_capacity(rows.len()));
    for row in rows {
        let mut reader = reader_at(offsets, data, row)?;
        values.push(match wanted {
            Some(wanted) => decoder.fields(reader, wanted)?,
            None => decoder.value(&mut reader, 0)?,
        });
    }
    Ok(Column::from_values(values))
}

fn reader_at<'a>(offsets: &Packed, data: &'a [u8], row: usize) -> Result<Reader<'a>> {
    data.get(offsets.get(row) as usize..).map(Reader).ok_or_else(damaged)
}

/// One bit for each row. Rows past its end are clear.
pub(super) struct Bits<'a>(&'a [u8]);

impl Bits<'_> {
    fn get(&self, row: usize) -> bool {
        self.0.get(row / 8).is_some_and(|byte| byte >> (row % 8) & 1 == 1)
    }

    fn decode(&self, rows: Range<usize>) -> BooleanBuffer {
        match self.0.len() * 8 >= rows.end {
            true => BooleanBuffer::from_bits(self.0, rows.start, rows.len()),
            false => rows.map(|row| self.get(row)).collect(),
        }
    }
}
