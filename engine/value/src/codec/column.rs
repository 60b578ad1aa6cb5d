//! A column as bytes in which any one row, or any one field, can be read without the rest.

use std::borrow::Borrow;

use super::bytes::{Packed, Reader, damaged, put_bytes};
use super::value::{Decoder, encode_value, put_shape};
use crate::column::{Data, kept_fields};
use crate::scalars::Scalars;
use crate::{Column, MAX_DEPTH, Record, Result, Shape, Text, Value};

const INTS: u8 = 1;
const FLOATS: u8 = 2;
const RECORDS: u8 = 3;
const MIXED: u8 = 4;

pub(super) fn encode_column(column: &Column, out: &mut Vec<u8>) {
    match column.data() {
        Data::Ints(numbers) => {
            out.push(INTS);
            put_missing(&numbers.missing, out);
            Packed::put(&numbers.values, out);
        }
        Data::Floats(numbers) => {
            out.push(FLOATS);
            put_missing(&numbers.missing, out);
            out.extend(numbers.values.iter().flat_map(|x| x.to_le_bytes()));
        }
        Data::Records { shape, fields } => {
            out.push(RECORDS);
            put_shape(shape, out);
            fields.iter().for_each(|field| encode_column(field, out));
        }
        Data::Mixed { values, .. } => put_values(values.iter(), out),
        Data::Bools(_) | Data::Arrays(_) | Data::Lists { .. } => put_values(column.iter(), out),
    }
}

fn put_values(values: impl ExactSizeIterator<Item = impl Borrow<Value>>, out: &mut Vec<u8>) {
    let mut data = Vec::new();
    let mut offsets = Vec::with_capacity(values.len());
    for value in values {
        offsets.push(data.len() as i64);
        encode_value(value.borrow(), &mut data);
    }
    out.push(MIXED);
    Packed::put(&offsets, out);
    put_bytes(&data, out);
}

fn put_missing(missing: &[bool], out: &mut Vec<u8>) {
    let to_byte = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
    put_bytes(&missing.chunks(8).map(to_byte).collect::<Vec<_>>(), out);
}

pub(super) enum EncodedColumn<'a> {
    Ints {
        missing: Bits<'a>,
        values: Packed<'a>,
    },
    Floats {
        missing: Bits<'a>,
        values: &'a [[u8; 8]],
    },
    Records {
        shape: Shape,
        fields: Vec<EncodedColumn<'a>>,
    },
    Mixed {
        offsets: Packed<'a>,
        data: &'a [u8],
    },
    /// Stands in for another column, and is never written.
    Counting {
        first: i64,
    },
}

impl<'a> EncodedColumn<'a> {
    pub(super) fn read(reader: &mut Reader<'a>, rows: usize, depth: usize) -> Result<Self> {
        Ok(match reader.byte()? {
            INTS => {
                Self::Ints { missing: Bits(reader.bytes()?), values: Packed::read(reader, rows)? }
            }
            FLOATS => Self::Floats {
                missing: Bits(reader.bytes()?),
                values: reader.take(rows.saturating_mul(8))?.as_chunks().0,
            },
            RECORDS if depth <= MAX_DEPTH => {
                let shape = Decoder::default().shape(reader)?;
                if shape.is_empty() {
                    return Err(damaged());
                }
                let fields = (0..shape.len()).map(|_| Self::read(reader, rows, depth + 1));
                Self::Records { fields: fields.collect::<Result<_>>()?, shape }
            }
            MIXED => Self::Mixed { offsets: Packed::read(reader, rows)?, data: reader.bytes()? },
            _ => return Err(damaged()),
        })
    }

    pub(super) fn get(&self, row: usize) -> Result<Value> {
        Ok(match self {
            Self::Ints { missing, .. } | Self::Floats { missing, .. } if missing.get(row) => {
                Value::Unit
            }
            Self::Ints { values, .. } => values.get(row).into(),
            Self::Counting { first } => (first + row as i64).into(),
            Self::Floats { values, .. } => f64::from_le_bytes(values[row]).into(),
            Self::Records { shape, fields } => {
                Record::try_from_fn(shape.clone(), |index| fields[index].get(row))?.into()
            }
            Self::Mixed { offsets, data } => {
                Decoder::default().value(&mut reader_at(offsets, data, row)?, 0)?
            }
        })
    }

    pub(super) fn take(&self, rows: &[u32]) -> Result<Column> {
        let places = rows.iter().map(|&row| row as usize);
        Ok(match self {
            Self::Counting { first } => {
                Column::from_ints(places.map(|row| first + row as i64).collect())
            }
            Self::Ints { missing, values } => Column::from_scalars(
                places.map(|row| values.get(row)).collect(),
                missing.take(rows),
            ),
            Self::Floats { missing, values } => {
                let values = places.map(|row| f64::from_le_bytes(values[row]));
                Column::from_scalars(values.collect(), missing.take(rows))
            }
            Self::Records { shape, fields } => {
                let fields = fields.iter().map(|field| field.take(rows));
                Column::from_fields(shape.clone(), fields.collect::<Result<_>>()?)
            }
            Self::Mixed { offsets, data } => {
                let mut decoder = Decoder::default();
                let values =
                    places.map(|row| decoder.value(&mut reader_at(offsets, data, row)?, 0));
                Column::from_values(values.collect::<Result<_>>()?)
            }
        })
    }

    /// Records may lack all but the `wanted` fields.
    pub(super) fn decode(&self, rows: usize, wanted: Option<&[Text]>) -> Result<Column> {
        Ok(match self {
            &Self::Counting { first } => {
                return Ok(Column::from_ints((first..first + rows as i64).collect()));
            }
            Self::Ints { missing, values } => {
                Data::Ints(Scalars { values: values.to_vec(), missing: missing.to_vec(rows) })
            }
            Self::Floats { missing, values } => Data::Floats(Scalars {
                values: values.iter().copied().map(f64::from_le_bytes).collect(),
                missing: missing.to_vec(rows),
            }),
            Self::Records { shape, fields } => {
                let kept = match wanted {
                    Some(wanted) => kept_fields(shape, wanted),
                    None => shape.names().enumerate().collect(),
                };
                let decoded = kept.iter().map(|&(index, _)| fields[index].decode(rows, None));
                Data::Records {
                    fields: decoded.collect::<Result<_>>()?,
                    shape: kept.iter().map(|&(_, name)| name.clone()).collect(),
                }
            }
            Self::Mixed { offsets, data } => {
                let (mut decoder, mut reader) = (Decoder::default(), Reader(data));
                let mut values = Vec::with_capacity(rows);
                for row in 0..rows {
                    values.push(match wanted {
                        Some(wanted) => decoder.fields(reader_at(offsets, data, row)?, wanted)?,
                        None => decoder.value(&mut reader, 0)?,
                    });
                }
                Data::mixed(values)
            }
        }
        .into())
    }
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

    fn take(&self, rows: &[u32]) -> Vec<bool> {
        let rows = if self.0.is_empty() { &[] } else { rows };
        rows.iter().map(|&row| self.get(row as usize)).collect()
    }

    fn to_vec(&self, rows: usize) -> Vec<bool> {
        (0..rows.min(self.0.len() * 8)).map(|row| self.get(row)).collect()
    }
}
