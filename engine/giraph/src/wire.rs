//! Numbers, texts and columns, as Java's data streams and the host's `Column` have them.

use std::io::{Read, Result, Write};

use rhaisin_value::{Abbreviated, Column, Value};

const NOTHING: u8 = 0;
const BOOLEAN: u8 = 1;
const INTEGER: u8 = 2;
const FLOAT: u8 = 3;
const TEXT: u8 = 4;
const OTHER: u8 = 5;

pub(crate) fn put_count(out: &mut dyn Write, count: usize) -> Result<()> {
    let count =
        i32::try_from(count).map_err(|_| std::io::Error::other("this is too large for Java"))?;
    out.write_all(&count.to_be_bytes())
}

pub(crate) fn put_bytes(out: &mut dyn Write, bytes: impl AsRef<[u8]>) -> Result<()> {
    put_count(out, bytes.as_ref().len()).and_then(|()| out.write_all(bytes.as_ref()))
}

pub(crate) fn put_texts(out: &mut dyn Write, texts: &[impl AsRef<[u8]>]) -> Result<()> {
    put_count(out, texts.len())
        .and_then(|()| texts.iter().try_for_each(|text| put_bytes(out, text)))
}

pub(crate) fn put_column(out: &mut dyn Write, column: &Column) -> Result<()> {
    let (mut kinds, mut words, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    for value in column.iter() {
        let mut text = |kind, text: String| {
            texts.push(text);
            (kind, texts.len() as u64 - 1)
        };
        let (kind, word) = match value {
            Value::Unit => (NOTHING, 0),
            Value::Bool(b) => (BOOLEAN, b.into()),
            Value::Int(n) => (INTEGER, n as u64),
            Value::Float(x) => (FLOAT, x.to_bits()),
            Value::Char(c) => text(TEXT, c.into()),
            Value::Str(string) => text(TEXT, string.into()),
            other => text(OTHER, Abbreviated(other, 40).to_string()),
        };
        kinds.push(kind);
        words.extend(word.to_be_bytes());
    }
    put_bytes(out, kinds)?;
    out.write_all(&words)?;
    put_texts(out, &texts)
}

pub(crate) fn take<const N: usize>(input: &mut dyn Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn take_bytes(input: &mut dyn Read) -> Result<Vec<u8>> {
    let mut bytes = vec![0; u32::from_be_bytes(take(input)?) as usize];
    input.read_exact(&mut bytes).map(|()| bytes)
}

pub(crate) fn take_text(input: &mut dyn Read) -> Result<String> {
    String::from_utf8(take_bytes(input)?).map_err(std::io::Error::other)
}

pub(crate) fn take_column(input: &mut dyn Read) -> Result<Column> {
    let kinds = take_bytes(input)?;
    let mut words = vec![[0; 8]; kinds.len()];
    input.read_exact(words.as_flattened_mut())?;
    let texts = (0..u32::from_be_bytes(take(input)?)).map(|_| take_text(input));
    let mut texts = texts.collect::<Result<Vec<_>>>()?.into_iter();
    let value = |(kind, word): (u8, [u8; 8])| match kind {
        BOOLEAN => (word != [0; 8]).into(),
        INTEGER => i64::from_be_bytes(word).into(),
        FLOAT => f64::from_be_bytes(word).into(),
        TEXT => texts.next().into(),
        _ => Value::Unit,
    };
    Ok(kinds.into_iter().zip(words).map(value).collect())
}
