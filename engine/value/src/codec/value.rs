//! One value as bytes.

use super::bytes::{Reader, damaged, put_bytes, put_varint};
use crate::{Array, MAX_DEPTH, Record, Result, Shape, Text, Value};

const UNIT: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const INT: u8 = 3;
const FLOAT: u8 = 4;
const CHAR: u8 = 5;
const STR: u8 = 6;
const BLOB: u8 = 7;
const ARRAY: u8 = 8;
const RECORD: u8 = 9;

/// Appends a value that has passed [`crate::check_value`].
pub fn encode_value(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Unit => out.push(UNIT),
        Value::Bool(b) => out.push(if *b { TRUE } else { FALSE }),
        Value::Int(n) => {
            out.push(INT);
            put_varint(((n << 1) ^ (n >> 63)) as u64, out);
        }
        Value::Float(x) => {
            out.push(FLOAT);
            out.extend(x.to_le_bytes());
        }
        Value::Char(c) => {
            out.push(CHAR);
            put_varint(u64::from(*c), out);
        }
        Value::Str(text) => {
            out.push(STR);
            put_bytes(text.as_bytes(), out);
        }
        Value::Blob(bytes) => {
            out.push(BLOB);
            put_bytes(bytes, out);
        }
        Value::Array(items) => {
            out.push(ARRAY);
            put_varint(items.len() as u64, out);
            items.iter().for_each(|item| encode_value(item, out));
        }
        Value::Record(record) => {
            out.push(RECORD);
            put_shape(record.shape(), out);
            record.values().iter().for_each(|value| encode_value(value, out));
        }
        Value::Opaque(_) => unreachable!("only checked values are stored"),
    }
}

pub(super) fn put_shape(shape: &Shape, out: &mut Vec<u8>) {
    put_varint(shape.len() as u64, out);
    shape.names().for_each(|name| put_bytes(name.as_bytes(), out));
}

pub fn decode_value(bytes: &[u8]) -> Result<Value> {
    Decoder::default().value(&mut Reader(bytes), 0)
}

/// Decodes values one after another, and lets records with the same names share a shape.
#[derive(Default)]
pub(super) struct Decoder<'a> {
    recent_shapes: Vec<(&'a [u8], Shape)>,
}

const RECENT_SHAPES: usize = 8;

impl<'a> Decoder<'a> {
    pub(super) fn value(&mut self, reader: &mut Reader<'a>, depth: usize) -> Result<Value> {
        Ok(match reader.byte()? {
            UNIT => Value::Unit,
            FALSE => false.into(),
            TRUE => true.into(),
            INT => reader.varint().map(|n| (n >> 1) as i64 ^ -((n & 1) as i64))?.into(),
            FLOAT => f64::from_bits(reader.word()?).into(),
            CHAR => {
                let code = u32::try_from(reader.varint()?).ok();
                code.and_then(char::from_u32).ok_or_else(damaged)?.into()
            }
            STR => reader.text()?.into(),
            BLOB => Value::Blob(reader.bytes()?.into()),
            ARRAY if depth <= MAX_DEPTH => {
                let count = reader.count()?;
                let mut items = Array::with_capacity(count);
                for _ in 0..count {
                    items.push(self.value(reader, depth + 1)?);
                }
                items.into()
            }
            RECORD if depth <= MAX_DEPTH => {
                Record::try_from_fn(self.shape(reader)?, |_| self.value(reader, depth + 1))?.into()
            }
            _ => return Err(damaged()),
        })
    }

    /// A value which, if it is a record, has `()` in all but the `wanted` fields.
    pub(super) fn fields(&mut self, mut reader: Reader<'a>, wanted: &[Text]) -> Result<Value> {
        if reader.0.first() != Some(&RECORD) {
            return self.value(&mut reader, 0);
        }
        reader.byte()?;
        let shape = self.shape(&mut reader)?;
        let mut names = shape.names();
        let record = Record::try_from_fn(shape.clone(), |_| {
            match names.next().is_some_and(|name| wanted.contains(name)) {
                true => self.value(&mut reader, 1),
                false => self.skip(&mut reader, 1).map(|()| Value::Unit),
            }
        });
        Ok(record?.into())
    }

    fn skip(&mut self, reader: &mut Reader<'a>, depth: usize) -> Result<()> {
        let parts = match reader.byte()? {
            UNIT | FALSE | TRUE => 0,
            INT | CHAR => reader.varint().map(|_| 0)?,
            FLOAT => reader.word().map(|_| 0)?,
            STR | BLOB => reader.bytes().map(|_| 0)?,
            ARRAY if depth <= MAX_DEPTH => reader.count()?,
            RECORD if depth <= MAX_DEPTH => self.shape(reader)?.len(),
            _ => return Err(damaged()),
        };
        (0..parts).try_for_each(|_| self.skip(reader, depth + 1))
    }

    pub(super) fn shape(&mut self, reader: &mut Reader<'a>) -> Result<Shape> {
        let start = reader.0;
        if let Some((bytes, shape)) = self.recent_shapes.iter().find(|s| start.starts_with(s.0)) {
            reader.take(bytes.len())?;
            return Ok(shape.clone());
        }
        let count = reader.count()?;
        let shape = (0..count).map(|_| reader.text()).collect::<Result<Shape>>()?;
        if shape.len() != count {
            return Err(damaged());
        }
        self.recent_shapes.truncate(RECENT_SHAPES - 1);
        self.recent_shapes.insert(0, (&start[..start.len() - reader.0.len()], shape.clone()));
        Ok(shape)
    }
}
