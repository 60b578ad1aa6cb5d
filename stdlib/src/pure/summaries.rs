//! The summaries, and how they are computed for an array. [`crate::verbs`] does so for all else.

use rhaisin_closure::{Invoke, Shortcut, is_function};
use std::borrow::Cow;

use rhaisin_summary::Summary;
use rhaisin_value::{
    Column, Error, FieldName, Numbering, Result, Shape, Value, check_value, collate,
};

use super::{as_items, expected, optional_text};
use crate::registry::Call;
use crate::{Function, Group, Parameter};

const COLUMN: Parameter = Parameter::new(
    "column",
    "()",
    "For rows, the column to look at or a closure. `Rows`, tables and groups also take an array of columns, and without any use all that suit.",
);
const FIELD: Parameter =
    Parameter::new("column", "()", "For an array of maps, the field to look at.");

macro_rules! summary {
    ($name:literal) => {
        of_arrays($name, |array, given| {
            summarise($name, array, given, &mut |_, _| Err(Error::bailout()))
        })
        .with_callbacks(|array, given, invoke| summarise($name, array, given, invoke))
        .on_rows(crate::verbs::summarise)
    };
}

fn of_arrays(name: &'static str, run: Shortcut) -> Function {
    Function::pure(Group::Summaries, name, run).takes(&["data"]).only_on::<rhai::Array>()
}

pub(super) fn functions() -> Vec<Function> {
    let pair = [
        Parameter::new("x", "()", "A column or a closure."),
        Parameter::new("y", "()", "Another. Two arrays of numbers are given as `data` and `x`."),
    ];
    vec![
        summary!("sum")
            .options([COLUMN])
            .summary("The sum of the numbers.")
            .details(
                "Like the other summaries, it takes an array, `Rows`, a table or groups, passes over `()`, and takes
                booleans as 0 and 1. Integers give an integer. Floats are added exactly and rounded once, so their
                order does not matter. Arrays of one length are added place by place.",
            )
            .example("[1, (), 2].sum()", "3")
            .example(r#"[#{km: 1.5}, #{km: 2}].sum("km")"#, "3.5")
            .example("to_rows([#{price: 3, n: 2}]).sum(|r| r.price * r.n)", "6"),
        summary!("mean")
            .options([COLUMN])
            .summary("The mean of the numbers, or `()` for none.")
            .example("[1, 2].mean()", "1.5")
            .example("[[0, 2], [1, 4]].mean()", "[0.5, 3.0]"),
        summary!("median")
            .options([COLUMN])
            .summary("The middle number, or the mean of the middle two, as a float.")
            .example("[9, 1, 2].median()", "2.0"),
        summary!("quantile")
            .takes(&["p"])
            .options([COLUMN])
            .summary("The number below which the share `p` of them lies.")
            .details("Between two numbers it is interpolated linearly, as in NumPy.")
            .example("[10, 20, 30].quantile(0.25)", "15.0"),
        summary!("min")
            .options([COLUMN])
            .summary("The least value, or `()` for none.")
            .details("Values order as in `sort_by`, where NaN is the greatest number.")
            .example("[3, (), 2.5].min()", "2.5"),
        summary!("max")
            .options([COLUMN])
            .summary("The greatest value, or `()` for none.")
            .example(r#"["a", "c", "b"].max()"#, r#""c""#),
        summary!("std")
            .options([COLUMN])
            .summary("The standard deviation of a sample, or `()` for fewer than two numbers.")
            .example("[1, 3, 5].std()", "2.0"),
        summary!("variance")
            .options([COLUMN])
            .summary("The variance of a sample, or `()` for fewer than two numbers.")
            .example("[1, 3, 5].variance()", "4.0"),
        summary!("count")
            .options([COLUMN])
            .summary("How many values are neither `()` nor false.")
            .example("[1, (), 7].count()", "2")
            .example("[1, (), 7].count(|x| x > 5)", "1"),
        summary!("count_distinct")
            .options([COLUMN])
            .summary("How many different values there are, apart from `()`.")
            .example("[1, 1, (), 7].count_distinct()", "2"),
        summary!("mode")
            .options([COLUMN])
            .summary("The commonest value, or of several the first.")
            .example("[4, 7, 7].mode()", "7"),
        summary!("corr")
            .options(pair)
            .summary("Pearson's correlation of two columns.")
            .details("A row with a `()` in either is passed over. Without columns, `Rows` give the matrix of those that have numbers.")
            .example(r#"[#{a: 1, b: 5}, #{a: 2, b: 3}].corr("a", "b")"#, "-1.0")
            .example("corr([1, 2, 3], [2, 4, 6])", "1.0"),
        summary!("cov")
            .options(pair)
            .summary("The covariance of a sample of two columns.")
            .example("cov([1, 2, 3], [2, 4, 6])", "2.0"),
        summary!("fit_line")
            .options(pair)
            .summary("The least-squares line of `y` on `x`: its `slope`, `intercept` and `r2`.")
            .example("fit_line([0, 1, 2], [1, 3, 5])", "#{slope: 2.0, intercept: 1.0, r2: 1.0}"),
        of_arrays("counts", |array, given| counts(&cells(array, given)?))
            .options([FIELD])
            .or_verb(|_, given| given.get(1).is_some_and(|column| column.is_array() || column.is_fnptr()))
            .summary("For an array, a `[value, count]` pair for each value, the commonest first.")
            .details("Equal counts come in the order of first appearance. `()` is counted too.")
            .example(r#"["b", "a", "a"].counts()"#, r#"[["a", 2], ["b", 1]]"#),
        of_arrays("top", top)
            .takes(&["n"])
            .options([FIELD])
            .or_verb(|_, given| given.get(2).is_some_and(|column| column.is_array() || column.is_fnptr()))
            .summary("The `n` greatest items of an array, from the greatest down.")
            .details("Of equal items the earlier comes first.")
            .example("[3, 9, 5].top(2)", "[9, 5]")
            .example(r#"[#{a: "x", n: 1}, #{a: "y", n: 4}].top(1, "n")"#, r#"[#{a: "y", n: 4}]"#),
    ]
}

/// These gave a result for a field that no item has before there was a check, and so only warn.
const LENIENT: [&str; 7] = ["sum", "mean", "median", "min", "max", "counts", "top"];

/// A field that no map of an array has is a slip if the script names it, but a closure may well meet a
/// group that lacks it.
pub(crate) fn check_columns(call: &Call, arguments: &[Value]) -> Result<()> {
    let (Value::Array(items), context) = (&arguments[0], &call.library.context) else {
        return Ok(());
    };
    let shapes = || {
        items
            .iter()
            .filter_map(|item| if let Value::Record(row) = item { Some(row.shape()) } else { None })
    };
    let is_absent =
        |name: &str| shapes().next().is_some() && !shapes().any(|shape| shape.contains(name));
    let names_columns =
        Summary::exists(call.name()) || matches!(call.name(), "column" | "counts" | "top");
    for given in arguments[1..].iter().filter(|_| names_columns) {
        if let Value::Str(name) = given
            && is_absent(name)
            && context.progress().activity(call.name()).is_outermost()
        {
            let names: Shape = shapes().flat_map(Shape::names).cloned().collect();
            match LENIENT.contains(&call.name()) {
                true => context.notice(&format!(
                    "no item has the field {:?}; {}",
                    name.as_str(),
                    names.advice(name)
                )),
                false => names.require(name)?,
            }
        }
    }
    Ok(())
}

static UNIT: Value = Value::Unit;

/// The items, or their fields if a column is given.
pub(super) fn cells<'v>(array: &'v Value, given: &[Value]) -> Result<Vec<&'v Value>> {
    let items = as_items(array)?;
    let Some(column) = optional_text(given, 0)? else { return Ok(items.iter().collect()) };
    let name = FieldName::new(&column);
    let cell = |item: &'v Value| match item {
        Value::Record(record) => {
            Ok(name.index_in(record.shape()).map_or(&UNIT, |i| &record.values()[i]))
        }
        other => Err(expected("a map", other)),
    };
    items.iter().map(cell).collect()
}

fn summarise(name: &str, array: &Value, given: &[Value], invoke: Invoke) -> Result<Value> {
    let ((summary, given), items) = (Summary::called(name, given)?, as_items(array)?);
    let mut values = |column: &Value| match is_function(column) {
        true => {
            items.items().map(|item| invoke(column, item.into_owned())).collect::<Result<Column>>()
        }
        false => Ok(cells(array, std::slice::from_ref(column))?.into_iter().cloned().collect()),
    };
    let pair = match (summary.columns(), given) {
        (1, [] | [Value::Unit]) => return summary.of_array(items),
        (1, [function]) if is_function(function) => return summary.of(values(function)?.iter()),
        (1, _) => return summary.of(cells(array, given)?.into_iter()),
        (_, [Value::Array(others)] | [Value::Array(others), Value::Unit]) => {
            super::vectors::check_lengths(items, others)?;
            [items, others].map(|side| side.items().map(Cow::into_owned).collect())
        }
        (_, [x, y]) if !x.is_unit() && !y.is_unit() => [values(x)?, values(y)?],
        _ => {
            return Err(Error::new(format!("`{name}` needs two columns, or a second array"))
                .with_help("`to_rows(array).corr()` gives the matrix"));
        }
    };
    summary.of_column(&Column::from_items(pair.to_vec()))
}

fn counts(values: &[&Value]) -> Result<Value> {
    let (mut numbering, mut counts) =
        (Numbering::default(), Vec::with_capacity(values.len().min(1024)));
    for &value in values {
        check_value(value)?;
        let number = numbering.number(value) as usize;
        match counts.get_mut(number) {
            Some((_, count)) => *count += 1,
            None => counts.push((value, 1)),
        }
    }
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    Ok(counts
        .into_iter()
        .map(|(value, count)| Value::pair(value.clone(), Value::Int(count)))
        .collect())
}

fn top(array: &Value, given: &[Value]) -> Result<Value> {
    let Value::Int(count @ 0..) = given[0] else {
        return Err(expected("a count of 0 or more", &given[0]));
    };
    let mut ranked: Vec<_> = cells(array, &given[1..])?.into_iter().zip(as_items(array)?).collect();
    ranked.sort_by(|a, b| collate(b.0, a.0));
    Ok(ranked.into_iter().take(count as usize).map(|(_, item)| item.clone()).collect())
}
