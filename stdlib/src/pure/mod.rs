//! The functions that have no effects. They take the engine's values, so compiled closures call them
//! directly.

mod formatting;
mod geography;
mod numbers;
mod series;
mod strings;
mod summaries;
mod text;
mod times;
mod vectors;
mod words;

use std::sync::Arc;

use rhai::Module;
use rhaisin_closure::Foreign;
use rhaisin_value::{Abbreviated, Column, Error, Result, Text, Value};
pub(crate) use strings::add_column_forms;
pub(crate) use summaries::check_columns;
pub(crate) use text::Regex;

use crate::{Function, Library};

pub(crate) fn functions() -> Vec<Function> {
    let groups = [
        summaries::functions,
        series::functions,
        vectors::functions,
        strings::functions,
        formatting::functions,
        text::functions,
        times::functions,
        numbers::functions,
        geography::functions,
    ];
    groups.into_iter().flat_map(|functions| functions()).collect()
}

pub(crate) fn install(library: &Arc<Library>, module: &mut Module) {
    text::install(module);
    vectors::install(library, module);
}

#[inline]
pub(crate) fn with_handle<T: Clone + Send + Sync + 'static, R>(
    value: &Value,
    work: impl FnOnce(&T) -> Result<R>,
) -> Result<R> {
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

fn as_items(array: &Value) -> Result<&rhaisin_value::Array> {
    if let Value::Array(items) = array { Ok(items) } else { Err(expected("an array", array)) }
}

fn as_column(array: &Value) -> Result<Column> {
    Ok(as_items(array)?.items().map(std::borrow::Cow::into_owned).collect())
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
