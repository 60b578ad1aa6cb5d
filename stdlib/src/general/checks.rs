//! Assertions.

use rhai::Dynamic;
use rhaisin_value::{Abbreviated, Error, Result, Value, compare_keys};

use super::data::plain;
use crate::registry::Call;
use crate::{Function, Group};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::General, "assert", assert)
            .takes(&["condition"])
            .option("message", r#""assertion failed""#, "The error to give.")
            .summary("Fails unless a condition holds.")
            .example("assert(1 < 2)", "()"),
        Function::new(Group::General, "assert_eq", assert_eq)
            .takes(&["actual", "expected"])
            .summary("Fails unless two values are equal.")
            .details("`Rows` and tables count as arrays. `1` equals `1.0`, and NaN itself.")
            .example(r#"assert_eq(parallelize(["a"]).collect(), [[0, "a"]])"#, "()"),
    ]
}

fn assert(call: &Call) -> Result<Dynamic> {
    if call.get("condition")? {
        Ok(Dynamic::UNIT)
    } else {
        Err(Error::new(call.get::<String>("message")?))
    }
}

fn assert_eq(call: &Call) -> Result<Dynamic> {
    let (actual, expected) = (plain(call, "actual")?, plain(call, "expected")?);
    if let Some(opaque) = first_opaque(&actual).or(first_opaque(&expected)) {
        return Err(Error::new(format!("`assert_eq` cannot compare a value of type {opaque}")));
    }
    if compare_keys(&actual, &expected).is_eq() {
        return Ok(Dynamic::UNIT);
    }
    let (actual, expected) = (Abbreviated(actual, 400), Abbreviated(expected, 400));
    Err(Error::new(format!("assertion failed: {actual} is not {expected}")))
}

fn first_opaque(value: &Value) -> Option<&str> {
    match value {
        Value::Opaque(opaque) => Some(opaque.type_name()),
        Value::Array(items) => items.iter().find_map(first_opaque),
        Value::Record(record) => record.values().iter().find_map(first_opaque),
        _ => None,
    }
}
