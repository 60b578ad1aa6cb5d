use rhaisin_context::Context;
use rhaisin_value::{Result, Value};

use crate::{Sink, Source};

/// One string for each line, empty ones too, without its ending.
pub fn read_lines(context: &Context, source: &Source, sink: &mut dyn Sink) -> Result<()> {
    source.each(context, |_, input| {
        context.stream(
            input.chunks(0),
            |chunk| Ok(lines(chunk.text()?).map(Value::from).collect()),
            |rows| sink.push(rows),
        )
    })
}

/// Lines end with `\n`, `\r\n` or `\r`.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive('\n').flat_map(|line| {
        let line = line.strip_suffix('\n').unwrap_or(line);
        line.strip_suffix('\r').unwrap_or(line).split('\r')
    })
}
