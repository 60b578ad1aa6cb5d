//! Summaries of an array, or of one field of an array of maps.

use rhaisin_closure::Shortcut;
use rhaisin_summary::Summary;
use rhaisin_value::{Array, FieldName, Numbering, Result, Value, check_value, collate};

use super::{expected, optional_text};
use crate::{Function, Group, Parameter};

const COLUMN: Parameter =
    Parameter::new("column", "()", "For an array of maps, the field to look at.");

pub(super) fn functions() -> Vec<Function> {
    let function = |name, run: Shortcut| {
        Function::pure(Group::Numbers, name, run).takes(&["array"]).only_on::<rhai::Array>()
    };
    let summary = |name, run| function(name, run).options([COLUMN]);
    vec![
        summary("sum", |array, given| summarise(Summary::Sum, array, given))
            .summary("The sum of the numbers.")
            .details("Like the other summaries, it passes over `()`. Integers give an integer. Floats are added exactly and rounded once, so their order does not matter.")
            .example("[1, (), 2].sum()", "3")
            .example(r#"[#{km: 1.5}, #{km: 2}].sum("km")"#, "3.5"),
        summary("mean", |array, given| summarise(Summary::Mean, array, given))
            .summary("The mean of the numbers, or `()` for none.")
            .example("[1, 2].mean()", "1.5"),
        summary("median", |array, given| summarise(Summary::Median, array, given))
            .summary("The middle number, or the mean of the middle two, as a float.")
            .example("[9, 1, 2].median()", "2.0"),
        summary("min", |array, given| summarise(Summary::Min, array, given))
        .summary("The least value, or `()` for none.")
        .details("Values order as in a pipeline's `sort`, where NaN is the greatest number.")
        .example("[3, (), 2.5].min()", "2.5"),
        summary("max", |array, given| summarise(Summary::Max, array, given))
        .summary("The greatest value, or `()` for none.")
        .example(r#"["a", "c", "b"].max()"#, r#""c""#),
        summary("counts", |array, given| counts(&cells(array, given)?))
            .summary("A `[value, count]` pair for each value, the commonest first.")
            .details("Equal counts come in the order of first appearance. `()` is counted too.")
            .example(r#"["b", "a", "a"].counts()"#, r#"[["a", 2], ["b", 1]]"#),
        function("top", top)
            .takes(&["n"])
            .options([COLUMN])
            .summary("The `n` greatest items, from the greatest down.")
            .details("Of equal items the earlier comes first.")
            .example("[3, 9, 5].top(2)", "[9, 5]")
            .example(r#"[#{a: "x", n: 1}, #{a: "y", n: 4}].top(1, "n")"#, r#"[#{a: "y", n: 4}]"#),
    ]
}

static UNIT: Value = Value::Unit;

fn items(array: &Value) -> Result<&Array> {
    if let Value::Array(items) = array { Ok(items) } else { Err(expected("an array", array)) }
}

/// The items, or their fields if a column is given.
fn cells<'v>(array: &'v Value, given: &[Value]) -> Result<Vec<&'v Value>> {
    let items = items(array)?;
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

fn summarise(summary: Summary, array: &Value, given: &[Value]) -> Result<Value> {
    match optional_text(given, 0)? {
        Some(_) => summary.of(cells(array, given)?.into_iter()),
        None => summary.of(items(array)?.iter()),
    }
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
    let mut ranked: Vec<_> = cells(array, &given[1..])?.into_iter().zip(items(array)?).collect();
    ranked.sort_by(|a, b| collate(b.0, a.0));
    Ok(ranked.into_iter().take(count as usize).map(|(_, item)| item.clone()).collect())
}
