//! Arrays of numbers as vectors.

use std::sync::Arc;

use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_summary::{Arithmetic, Summary, sum_of_terms};
use rhaisin_value::{Array, Error, Result, Value, counted};

use super::series::of_arrays;
use super::{as_items, expected};
use crate::errors::to_rhai;
use crate::{Function, Library};

pub(super) fn functions() -> Vec<Function> {
    let of_two = |name, run| of_arrays(name, run).takes(&["other"]).passes_nulls(1);
    vec![
        of_two("plus", |a, b| combine(Arithmetic::Plus, a, &b[0]))
            .summary("Adds another array place by place, or a number to each.")
            .details("A `()` on either side gives `()` in its place. `+` joins two arrays.")
            .example("[1, 2].plus([10, 20])", "[11, 22]"),
        of_two("minus", |a, b| combine(Arithmetic::Minus, a, &b[0]))
            .summary("Subtracts another array place by place, or a number from each.")
            .example("[5, ()].minus(1)", "[4, ()]"),
        of_two("times", |a, b| combine(Arithmetic::Times, a, &b[0]))
            .summary("Multiplies by another array place by place, or by a number, as `*` does.")
            .example("[[1, 2].times([3, 4]), [1, 2] * 10]", "[[3, 8], [10, 20]]"),
        of_two("divided_by", |a, b| combine(Arithmetic::Over, a, &b[0]))
            .summary("Divides by another array place by place, or by a number, as `/` does. It gives floats.")
            .example("[1, 4] / 2", "[0.5, 2.0]"),
        of_two("dot", |a, b| dot(a, &b[0]))
            .summary("The dot product of two arrays, or `()` if either has a `()`.")
            .example("dot([1, 2], [3, 4])", "11"),
        of_arrays("norm", |a, _| norm(a)).passes_nulls(1).summary("The Euclidean length.").example("norm([3, 4])", "5.0"),
        of_two("distance", |a, b| distance(a, &b[0]))
            .summary("The Euclidean distance between two arrays.")
            .example("distance([1, 1], [4, 5])", "5.0"),
    ]
}

pub(super) fn install(library: &Arc<Library>, module: &mut Module) {
    fn add<N: Clone + Send + Sync + Into<Value> + 'static>(
        library: &Arc<Library>,
        module: &mut Module,
    ) {
        let scale = |symbol, operator| {
            let library = library.clone();
            move |array: rhai::Array, number: N| {
                let mut converter = library.host.converter();
                let scaled = converter
                    .value(&array.into())
                    .and_then(|array| combine(operator, &array, &number.into()));
                scaled
                    .map(|scaled| -> Dynamic { converter.dynamic(&scaled) })
                    .map_err(|error| to_rhai(error, symbol))
            }
        };
        let times = scale("*", Arithmetic::Times);
        FuncRegistration::new("*")
            .set_into_module(module, move |number: N, array: rhai::Array| times(array, number));
        FuncRegistration::new("*").set_into_module(module, scale("*", Arithmetic::Times));
        FuncRegistration::new("/").set_into_module(module, scale("/", Arithmetic::Over));
    }
    add::<i64>(library, module);
    add::<f64>(library, module);
}

pub(super) fn check_lengths(a: &Array, b: &Array) -> Result<()> {
    match a.len() == b.len() {
        true => Ok(()),
        false => Err(Error::new(format!(
            "one array has {}, and the other {}",
            counted(a.len(), "item"),
            b.len()
        ))),
    }
}

fn combine(operator: Arithmetic, array: &Value, other: &Value) -> Result<Value> {
    let items = as_items(array)?;
    match other {
        Value::Array(others) => {
            check_lengths(items, others).and_then(|()| operator.on_each(items, other))
        }
        Value::Int(_) | Value::Float(_) | Value::Unit => operator.on_each(items, other),
        _ => Err(expected("an array or a number", other)),
    }
}

/// As [`sum_of_terms`], which needs no array of the terms.
fn of_floats(a: &Value, b: &Value, term: impl Fn(f64, f64) -> f64) -> Option<f64> {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => sum_of_terms(a, b, term),
        _ => None,
    }
}

fn dot(a: &Value, b: &Value) -> Result<Value> {
    if let Some(sum) = of_floats(a, b, |a, b| a * b) {
        return Ok(sum.into());
    }
    let products = as_items(b).and_then(|_| combine(Arithmetic::Times, a, b))?;
    let products = as_items(&products)?;
    if products.items().any(|product| product.is_unit()) {
        Ok(Value::Unit)
    } else {
        Summary::Sum.of_array(products)
    }
}

/// The squares are floats, as those of integers would soon overflow.
fn norm(array: &Value) -> Result<Value> {
    if let Some(sum) = of_floats(array, array, |a, b| a * b) {
        return Ok(sum.sqrt().into());
    }
    let floats = combine(Arithmetic::Times, array, &Value::Float(1.0))?;
    Ok(dot(&floats, &floats)?.as_number().map(f64::sqrt).into())
}

fn distance(a: &Value, b: &Value) -> Result<Value> {
    match of_floats(a, b, |a, b| (a - b) * (a - b)) {
        Some(sum) => Ok(sum.sqrt().into()),
        None => as_items(b).and_then(|_| norm(&combine(Arithmetic::Minus, a, b)?)),
    }
}
