//! Rounding a number or a quotient, and putting it in an interval.

use rhaisin_value::{Error, Result, Value, counted, power_of_ten};

use super::{as_items, expected};
use crate::{Function, Group};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::pure(Group::Numbers, "round", |x, digits| round(x, &digits[0]))
            .takes(&["x", "digits"])
            .summary("A number rounded to so many decimals. An integer and `()` stay as they are.")
            .details("Without `digits` it is Rhai's own function, which gives a whole float.")
            .example("round(3.14159, 2)", "3.14"),
        Function::pure(Group::Numbers, "int_div", |a, b| int_div(a, &b[0]))
            .takes(&["a", "b"])
            .passes_nulls(2)
            .summary("The quotient of two integers, without its remainder.")
            .details("It is `a / b`, and says that the remainder is meant to go, so it gets no note. It rounds towards zero.")
            .example("[int_div(7, 2), int_div(-7, 2)]", "[3, -3]"),
        Function::pure(Group::Numbers, "bin", bin)
            .takes(&["x", "edges"])
            .option("labels", "()", "What to give for each interval, in place of its name.")
            .summary("The name of the interval that a number lies in, or `()` for none.")
            .details("An interval has its lower edge, and the last has both. `-INF` and `INF` may be edges.")
            .example("[5, 10, 20, 21].map(|x| bin(x, [0, 10, 20]))", r#"["[0, 10)", "[10, 20]", "[10, 20]", ()]"#)
            .example(r#"bin(70, [0, 18, INF], ["child", "adult"])"#, r#""adult""#),
    ]
}

fn int_div(a: &Value, b: &Value) -> Result<Value> {
    match (a, b) {
        (Value::Int(_), Value::Int(0)) => {
            Err(Error::new(format!("division by zero: int_div({a}, 0)"))
                .with_help("test the divisor first, as in `if b != 0 { int_div(a, b) }`"))
        }
        (Value::Int(a), Value::Int(b)) => a
            .checked_div(*b)
            .map(Value::Int)
            .ok_or_else(|| Error::new(format!("division overflow: int_div({a}, {b})"))),
        (Value::Int(_), other) | (other, _) => Err(expected("an integer", other)),
    }
}

fn round(x: &Value, digits: &Value) -> Result<Value> {
    let &Value::Int(digits @ 0..=300) = digits else {
        return Err(expected("a number of decimals from 0 to 300", digits));
    };
    match *x {
        Value::Unit | Value::Int(_) => Ok(x.clone()),
        Value::Float(x) => Ok(round_float(x, digits as usize).into()),
        _ => Err(expected("a number", x)),
    }
}

/// Multiplying errs a little, so near a tie the float's exact value is rounded by way of text.
fn round_float(x: f64, digits: usize) -> f64 {
    let scale = power_of_ten(digits.min(15) as u8);
    let (scaled, whole) = (x * scale, (x * scale).round());
    match digits <= 15 && scaled.abs() < 1e12 && (scaled - whole).abs() < 0.499 {
        true => whole / scale,
        false => format!("{x:.digits$}").parse().unwrap_or(x),
    }
}

fn bin(x: &Value, given: &[Value]) -> Result<Value> {
    let (edges, labels) = (
        as_items(&given[0])?,
        given.get(1).filter(|labels| !labels.is_unit()).map(as_items).transpose()?,
    );
    let rises =
        |pair: &[Value]| pair[0].as_number().zip(pair[1].as_number()).is_some_and(|(a, b)| a < b);
    if edges.len() < 2 || !edges.windows(2).all(rises) {
        return Err(expected("two or more edges that rise", &given[0]));
    } else if let Some(labels) = labels.filter(|labels| labels.len() + 1 != edges.len()) {
        let (labels, intervals) =
            (counted(labels.len(), "label"), counted(edges.len() - 1, "interval"));
        return Err(Error::new(format!("`bin` has {labels} for {intervals}")));
    }
    let (number, last) = (x.as_number(), edges.len() - 1);
    if number.is_none() && !x.is_unit() {
        return Err(expected("a number", x));
    }
    let above = edges[..last].partition_point(|edge| edge.as_number() <= number);
    if above == 0 || number > edges[last].as_number() {
        return Ok(Value::Unit);
    }
    let name = || {
        format!("[{}, {}{}", edges[above - 1], edges[above], if above == last { ']' } else { ')' })
            .into()
    };
    Ok(labels.map_or_else(name, |labels| labels[above - 1].clone()))
}
