//! Advice on errors that come of a value: out of range, of another type, or no number.

use rhai::EvalAltResult::{self, *};

const OVERFLOW: &str = "integers end at about 9.2e18; work in floats, as in `to_float(a) * b`";

pub(super) fn hint(error: &EvalAltResult) -> Option<String> {
    let advice = match error {
        ErrorArithmetic(text, _) => arithmetic(text)?,
        ErrorArrayBounds(0, ..) => "the array is empty; `get(i)` gives `()` where there is no item",
        ErrorArrayBounds(length, ..) | ErrorStringBounds(length @ 1.., ..) => {
            let last = length - 1;
            return Some(format!(
                "indexes go from 0 to {last}, and -1 is the last too; `get(i)` gives `()` past the end"
            ));
        }
        ErrorStringBounds(..) => {
            "the string is empty; `get(i)` gives `()` where there is no character"
        }
        ErrorMismatchDataType(expected, found, _) if expected == "bool" => match found.as_str() {
            "()" => "the condition is missing; `x == true` is false for `()`",
            _ => "only a boolean is a condition: write `n != 0`, `x != ()` or `!items.is_empty()`",
        },
        ErrorNonPureMethodCallOnConstant(..) | ErrorAssignmentToConstant(..) => {
            "declare it with `let`, or work on a copy: `let copy = NAME;`"
        }
        ErrorFor(_) => "write `0..n` for numbers, and `map.keys()` or `map.values()` for a map",
        _ => return None,
    };
    Some(advice.to_owned())
}

/// Rhai gives all of these as one kind of error, which only its words tell apart.
fn arithmetic(text: &str) -> Option<&'static str> {
    Some(match text {
        _ if text.starts_with("Error parsing") => {
            "`to_number(text)` gives `()` for what is no number, and also reads \"1.5\" and \"1,200\""
        }
        _ if text.contains("by zero") && text.ends_with(" 0") => {
            "test the divisor first, as in `if b != 0 { a / b }`; with floats, the result is `inf` or NaN"
        }
        _ if text.contains("negative power") => "make the base a float, as in `2.0 ** -1`",
        _ if text.contains("to_int") => {
            "the float is too large for an integer; `floor` and `round` keep it one"
        }
        _ if text.contains("overflow") => OVERFLOW,
        _ => return None,
    })
}

/// For a function or an operator that does not take these types.
pub(super) fn conversion(name: &str, types: &[&str]) -> Option<&'static str> {
    let is_number = |name: &&str| matches!(*name, "i64" | "f64");
    let is_operator = matches!(name, "-" | "*" | "/" | "%" | "**");
    Some(match (name, types) {
        ("to_int", ["string"]) => {
            "`parse_int(text)` reads an integer, and `to_number(text)` any number"
        }
        ("to_float", ["string"]) => {
            "`parse_float(text)` reads a float, and `to_number(text)` any number"
        }
        ("parse_int", [number]) if is_number(number) => {
            "it is a number already; `to_int(x)` drops its fraction"
        }
        ("parse_float", [number]) if is_number(number) => {
            "it is a number already; `to_float(x)` makes it a float"
        }
        ("to_int" | "to_float", ["bool"]) => "write `if x { 1 } else { 0 }`",
        ("^", _) if types.contains(&"f64") => "a power is written `x ** 2`",
        ("&" | "|", _) if types.contains(&"f64") => "conditions are joined by `&&` and `||`",
        ("%", ["string", _]) => "a template is written `text ${x}`, in backticks",
        (_, [_, _]) if is_operator && types.contains(&"string") => {
            "`to_number(text)` makes a number of a text"
        }
        ("+" | "-" | "*" | "/", [_, _]) if types.contains(&"array") => {
            "`plus`, `minus`, `times` and `divided_by` work item by item"
        }
        _ => return None,
    })
}
