//! Rounding to some decimals.

use rhaisin_value::{Result, Value};

use super::expected;
use crate::{Function, Group};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::pure(Group::Numbers, "round", |x, digits| round(x, &digits[0]))
            .takes(&["x", "digits"])
            .summary("A number rounded to so many decimals. An integer and `()` stay as they are.")
            .details("Without `digits` it is Rhai's own function, which gives a whole float.")
            .example("round(3.14159, 2)", "3.14"),
    ]
}

/// Going through text rounds the float's exact value, which multiplying would not.
fn round(x: &Value, digits: &Value) -> Result<Value> {
    let &Value::Int(digits @ 0..=300) = digits else {
        return Err(expected("a number of decimals from 0 to 300", digits));
    };
    match *x {
        Value::Unit | Value::Int(_) => Ok(x.clone()),
        Value::Float(x) => Ok(format!("{x:.*}", digits as usize).parse().unwrap_or(x).into()),
        _ => Err(expected("a number", x)),
    }
}
