//! The functions that have no effects. They take the engine's values, so compiled closures call them
//! directly.

mod arrays;
mod geography;
mod parse_time;
mod rounding;
mod text;
mod times;

use rhaisin_closure::Foreign;
use rhaisin_value::{Abbreviated, Error, Result, Text, Value};
pub(crate) use text::{Regex, install};
pub(crate) use times::seconds_of;

use crate::Function;

pub(crate) fn functions() -> Vec<Function> {
    let groups = [
        text::functions,
        times::functions,
        arrays::functions,
        rounding::functions,
        geography::functions,
    ];
    groups.into_iter().flat_map(|functions| functions()).collect()
}

#[inline]
pub(crate) fn with_handle<T: Clone + Send + Sync + 'static>(
    value: &Value,
    work: impl FnOnce(&T) -> Result<Value>,
) -> Result<Value> {
    let handle = value.downcast::<Foreign>().and_then(|foreign| foreign.dynamic().read_lock::<T>());
    work(&*handle.ok_or_else(|| expected("a handle", value))?)
}

pub(crate) fn as_text(value: &Value) -> Result<Text> {
    match value {
        Value::Str(text) => Ok(text.clone()),
        Value::Char(c) => Ok((*c).into()),
        other => Err(expected("a string", other)),
    }
}

fn optional_text(arguments: &[Value], index: usize) -> Result<Option<Text>> {
    arguments.get(index).filter(|given| !given.is_unit()).map(as_text).transpose()
}

#[cold]
fn expected(wanted: &str, found: &Value) -> Error {
    let error = Error::new(format!("expected {wanted}, but found {}", Abbreviated(found, 60)));
    if found.is_unit() {
        error.with_help("a missing value is `()`; test for it, or give a default with `??`")
    } else {
        error
    }
}
