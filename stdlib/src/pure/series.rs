//! The functions that make a new array of an array. In a `window` they run on whole columns instead.

use rhaisin_closure::{Invoke, Shortcut};
use rhaisin_summary::{Rolling, Series};
use rhaisin_value::{Error, Numbering, Order, Result, Text, Value, check_value};

use super::summaries::cells;
use super::{as_column, as_items, as_text, expected};
use crate::{Function, Group, Parameter};

const N: Parameter = Parameter::new("n", "1", "By how many places.");

macro_rules! series {
    ($name:literal) => {
        of_arrays($name, |array, given| apply($name, array, given))
    };
}

pub(super) fn of_arrays(name: &'static str, run: Shortcut) -> Function {
    Function::pure(Group::Series, name, run).takes(&["array"]).only_on::<rhai::Array>()
}

pub(super) fn functions() -> Vec<Function> {
    vec![
        of_arrays("column", |array, given| {
            as_text(&given[0])?;
            Ok(cells(array, given)?.into_iter().cloned().collect())
        })
        .takes(&["name"])
        .summary("One field of each map in an array.")
        .example(r#"[#{n: 1}, #{n: 4}].column("n")"#, "[1, 4]"),
        series!("lag").options([N]).summary("The value before each.").example("[1, 2, 3].lag()", "[(), 1, 2]"),
        series!("lead").options([N]).summary("The value after each.").example("[1, 2, 3].lead(2)", "[3, (), ()]"),
        series!("diff").options([N]).summary("Each number less the one before it.").example("[1, 4, 9].diff()", "[(), 3, 5]"),
        series!("pct_change")
            .options([N])
            .summary("The change from the number before each, as a share of that.")
            .example("[8, 10, 5].pct_change()", "[(), 0.25, -0.5]"),
        series!("cum_sum")
            .summary("The running sum.")
            .details("Like `cum_min` and `cum_max`, it leaves a `()` as it is and goes on after it.")
            .example("[1, (), 2].cum_sum()", "[1, (), 3]"),
        series!("cum_min").summary("The least value so far.").example("[3, 1, 2].cum_min()", "[3, 1, 1]"),
        series!("cum_max").summary("The greatest value so far.").example("[1, 3, 2].cum_max()", "[1, 3, 3]"),
        series!("rank")
            .option("method", r#""min""#, "What equal values get: \"min\", \"max\", \"average\", \"dense\" or \"ordinal\".")
            .option("reverse", "false", "Gives the greatest value the rank 1.")
            .summary("The place of each value in their order, from 1. `()` has none.")
            .example("[5, 9, 5, ()].rank()", "[1, 3, 1, ()]"),
        series!("rolling")
            .with_callbacks(rolling)
            .takes(&["n", "summary"])
            .option("min_count", "()", "How many values a window needs that are not `()`. Without it, `n`.")
            .summary("A summary of the last `n` values, at each place.")
            .details(
                "The summary is \"sum\", \"mean\", \"median\", \"min\", \"max\", \"std\", \"variance\" or a
                closure that gets the window's array. It is `()` until the window is full.",
            )
            .example(r#"[1, 3, 8].rolling(2, "mean")"#, "[(), 2.0, 5.5]")
            .example("[1, 3, 9].rolling(2, |w| w[1] / w[0])", "[(), 3, 3]"),
        series!("ewm_mean")
            .takes(&["span"])
            .summary("The exponentially weighted mean so far.")
            .details("A value's weight shrinks by the share `2 / (span + 1)` with each later place, as in pandas. A `()` stays.")
            .example("[3, 6].ewm_mean(3)", "[3.0, 5.0]"),
        series!("interpolate")
            .summary("Replaces each `()` between two numbers by a point on the line between them.")
            .example("[(), 1, (), 4].interpolate()", "[(), 1.0, 2.5, 4.0]"),
        series!("fill_forward")
            .summary("Replaces each `()` by the last value before it.")
            .example("[(), 1, ()].fill_forward()", "[(), 1, 1]"),
        series!("fill_backward")
            .summary("Replaces each `()` by the next value after it.")
            .example("[(), 1, ()].fill_backward()", "[1, 1, ()]"),
        of_arrays("sorted", sorted)
            .option("reverse", "false", "Sorts from the greatest down.")
            .summary("The values in order, with `()` last.")
            .example("[3, (), 1.5].sorted()", "[1.5, 3, ()]"),
        of_arrays("unique", |array, _| unique(as_items(array)?))
            .summary("The first of each set of equal values.")
            .example("[3, 1, 3].unique()", "[3, 1]"),
    ]
}

fn apply(name: &str, array: &Value, given: &[Value]) -> Result<Value> {
    let (series, values) =
        (Series::called(name, given).ok_or_else(Error::bailout)??, as_column(array)?);
    Ok(series.apply(&values, &[0, values.len() as u32])?.iter().collect())
}

fn rolling(array: &Value, given: &[Value], invoke: Invoke) -> Result<Value> {
    let (items, (size, least), mut present) = (as_items(array)?, Rolling::sizes(given)?, 0);
    let at = |end: usize| {
        let start = (end + 1).saturating_sub(size);
        present += usize::from(!items[end].is_unit());
        present -= usize::from(start > 0 && !items[start - 1].is_unit());
        if present < least {
            Ok(Value::Unit)
        } else {
            invoke(&given[1], items[start..=end].iter().cloned().collect())
        }
    };
    (0..items.len()).map(at).collect()
}

fn sorted(array: &Value, given: &[Value]) -> Result<Value> {
    let reversed = match given.first() {
        None | Some(Value::Unit) => false,
        Some(&Value::Bool(reversed)) => reversed,
        Some(other) => return Err(expected("true or false", other)),
    };
    let items = as_items(array)?;
    items.iter().try_for_each(|item| check_value(item).map(drop))?;
    let places = Order::by(Text::new(), reversed).rows(&[as_column(array)?]);
    Ok(places.into_iter().map(|place| items[place as usize].clone()).collect())
}

fn unique(items: &[Value]) -> Result<Value> {
    let (mut numbering, mut firsts) = (Numbering::default(), Vec::new());
    for item in items {
        check_value(item)?;
        if numbering.number(item) as usize == firsts.len() {
            firsts.push(item.clone());
        }
    }
    Ok(firsts.into())
}
