//! The functions that take rows of any kind, and `random`.

use std::ops::{Range, RangeInclusive};

use rhai::Dynamic;
use rhaisin_formats::FieldOrder;
use rhaisin_value::{Result, Value};

use crate::items::Items;
use crate::registry::Call;
use crate::rows::{MAX_LISTED, Rows, too_long};
use crate::{Function, Group};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function {
            is_compiled: Some(|_, given| given[0].is::<Range<i64>>() || given[0].is::<RangeInclusive<i64>>()),
            ..Function::new(Group::General, "list", |call| Ok(list(call, "items", call.dynamic("items"))?.into()))
        }
            .takes(&["items"])
            .summary("An array from `Rows`, a table, a range or an array.")
            .example("list(1..=3)", "[1, 2, 3]")
            .example(r#"list(parallelize(["a"]).collect())"#, r#"[[0, "a"]]"#),
        Function::new(Group::General, "to_json", to_json)
            .takes(&["value"])
            .overrides::<rhai::Map>()
            .summary("A value or `Rows` as one line of JSON.")
            .details("`()` is `null`, and so are NaN and the infinities.")
            .example("to_json([1, (), 2.5])", r#""[1,null,2.5]""#),
        Function::new(Group::General, "describe", crate::verbs::describe)
            .takes(&["data"])
            .summary("Summarises each column of a table, `Rows` or an array.")
            .details("It gives each one's type, count, missing and distinct values, mean, spread, range and quartiles.")
            .example("parallelize([#{x: 1}, #{x: 4}]).describe()[0].mean", "2.5"),
        Function::new(Group::General, "random", |_| Ok(fastrand::f64().into()))
            .summary("A random number from 0 up to, but not including, 1.")
            .example("random() < 1", "true"),
    ]
}

fn list(call: &Call, name: &str, given: &Dynamic) -> Result<Vec<Dynamic>> {
    let (interrupt, mut listed) = (call.library.context.interrupt(), Vec::new());
    let check_length = |length: usize| match length {
        0..=MAX_LISTED => interrupt.check(),
        _ => Err(too_long()),
    };
    if let Some(rows) = Rows::of(given)? {
        let mut converter = call.library.host.converter();
        for items in rows.columns() {
            check_length(rows.len())?;
            listed.extend(items?.iter().map(|item| converter.dynamic(&item)));
        }
        return Ok(listed);
    }
    let items = Items::of(call, name, given)?;
    check_length(items.known_length().unwrap_or(0))?;
    items.each(|item| {
        listed.push(item.clone());
        check_length(listed.len())
    })?;
    Ok(listed)
}

/// The argument, with all the `Rows` and tables in it as arrays.
pub(super) fn plain(call: &Call, name: &str) -> Result<Value> {
    let mut value = call.value(name)?;
    list_within(call, &mut value).map(|()| value)
}

fn list_within(call: &Call, value: &mut Value) -> Result<()> {
    match value {
        Value::Opaque(_) => {
            let given = call.library.host.converter().dynamic(value);
            if Rows::of(&given)?.is_some() {
                *value =
                    call.library.host.converter().value(&list(call, "value", &given)?.into())?;
            }
        }
        Value::Array(items) => {
            items.make_mut().iter_mut().try_for_each(|item| list_within(call, item))?;
        }
        Value::Record(record) => {
            record.values_mut().iter_mut().try_for_each(|item| list_within(call, item))?;
        }
        _ => {}
    }
    Ok(())
}

fn to_json(call: &Call) -> Result<Dynamic> {
    Ok(rhaisin_formats::to_json(&plain(call, "value")?, FieldOrder::ByName)?.into())
}
