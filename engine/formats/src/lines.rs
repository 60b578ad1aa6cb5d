//! Text as one row for each line.

use rhaisin_value::Value;

use crate::files::morsel;
use crate::{Input, Morsels};

pub(crate) fn morsels<'a>(input: Input) -> Morsels<'a> {
    Box::new(input.chunks(0).map(|chunk| {
        chunk.map(|chunk| morsel(move || Ok(vec![lines(chunk.text()?).map(Value::from).collect()])))
    }))
}

/// Lines end with `\n`, `\r\n` or `\r`.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive('\n').flat_map(|line| {
        let line = line.strip_suffix('\n').unwrap_or(line);
        line.strip_suffix('\r').unwrap_or(line).split('\r')
    })
}
