//! Rhai's functions on numbers.

use rhaisin_value::Value;

use super::{Reader, int};

/// A function from numbers to a float.
pub(crate) struct FloatFunction {
    reader: Reader,
    /// The same as an `extern "C" fn`, for native code.
    pub(crate) pointer: *const (),
}

macro_rules! of_float {
    ($function:path) => {{
        extern "C" fn call(x: f64) -> f64 {
            $function(x)
        }
        FloatFunction {
            reader: |x, _| Some(call(x.as_number()?).into()),
            pointer: call as *const (),
        }
    }};
}

macro_rules! of_floats {
    ($function:path) => {{
        extern "C" fn call(x: f64, y: f64) -> f64 {
            $function(x, y)
        }
        let reader: Reader = |x, args| Some(call(x.as_number()?, args[0].as_number()?).into());
        FloatFunction { reader, pointer: call as *const () }
    }};
}

macro_rules! rounding {
    ($function:path) => {{
        let reader: Reader = |x, _| match *x {
            Value::Int(n) => Some(n.into()),
            _ => Some($function(float(x)?).into()),
        };
        FloatFunction { reader, ..of_float!($function) }
    }};
}

/// The names that [`float_function`] knows, but for getters.
pub(crate) const FLOAT_FUNCTIONS: &str = "sqrt exp ln log sin cos tan sinh cosh tanh asin acos atan \
    asinh acosh atanh hypot to_radians to_degrees floor ceiling round int fraction";

/// Whether it gives an integer back as it is.
pub(crate) fn is_rounding(name: &str) -> bool {
    matches!(name, "floor" | "ceiling" | "round" | "int")
}

pub(crate) fn float_function(name: &str, arity: usize) -> Option<FloatFunction> {
    Some(match (name, arity) {
        ("sqrt", 0) => of_float!(f64::sqrt),
        ("exp", 0) => of_float!(f64::exp),
        ("ln", 0) => of_float!(f64::ln),
        ("log", 0) => of_float!(f64::log10),
        ("log", 1) => of_floats!(f64::log),
        ("sin", 0) => of_float!(f64::sin),
        ("cos", 0) => of_float!(f64::cos),
        ("tan", 0) => of_float!(f64::tan),
        ("sinh", 0) => of_float!(f64::sinh),
        ("cosh", 0) => of_float!(f64::cosh),
        ("tanh", 0) => of_float!(f64::tanh),
        ("asin", 0) => of_float!(f64::asin),
        ("acos", 0) => of_float!(f64::acos),
        ("atan", 0) => of_float!(f64::atan),
        ("asinh", 0) => of_float!(f64::asinh),
        ("acosh", 0) => of_float!(f64::acosh),
        ("atanh", 0) => of_float!(f64::atanh),
        ("atan", 1) => of_floats!(f64::atan2),
        ("hypot", 1) => of_floats!(f64::hypot),
        ("to_radians", 0) => of_float!(f64::to_radians),
        ("to_degrees", 0) => of_float!(f64::to_degrees),
        ("floor" | "get$floor", 0) => rounding!(f64::floor),
        ("ceiling" | "get$ceiling", 0) => rounding!(f64::ceil),
        ("round" | "get$round", 0) => rounding!(f64::round),
        ("int" | "get$int", 0) => rounding!(f64::trunc),
        ("fraction" | "get$fraction", 0) => of_float!(f64::fract),
        _ => return None,
    })
}

pub(super) fn reader(name: &str, arity: usize) -> Option<Reader> {
    Some(match (name, arity) {
        ("is_nan" | "get$is_nan", 0) => |value, _| Some(float(value)?.is_nan().into()),
        ("is_finite" | "get$is_finite", 0) => |value, _| Some(float(value)?.is_finite().into()),
        ("is_infinite" | "get$is_infinite", 0) => {
            |value, _| Some(float(value)?.is_infinite().into())
        }
        ("is_zero" | "get$is_zero", 0) => |value, _| Some((value.as_number()? == 0.0).into()),
        ("is_odd" | "get$is_odd", 0) => |value, _| Some((int(value)? % 2 != 0).into()),
        ("is_even" | "get$is_even", 0) => |value, _| Some((int(value)? % 2 == 0).into()),
        ("abs", 0) => |value, _| match value {
            Value::Int(n) => Some(n.checked_abs()?.into()),
            other => Some(float(other)?.abs().into()),
        },
        ("sign", 0) => |value, _| Some(Value::Int(value.as_number()?.partial_cmp(&0.0)? as i64)),
        ("to_float", 0) => |value, _| value.as_number().map(Value::Float),
        ("to_int", 0) => |value, _| match *value {
            Value::Int(n) => Some(n.into()),
            Value::Char(c) => Some(i64::from(u32::from(c)).into()),
            Value::Float(x) if x.abs() < i64::MAX as f64 => Some((x as i64).into()),
            _ => None,
        },
        ("int_div", 1) => |a, args| Some(int(a)?.checked_div(int(&args[0])?)?.into()),
        ("max", 1) => |a, args| pick(a, &args[0], |a, b| a >= b, Ord::max),
        ("min", 1) => |a, args| pick(a, &args[0], |a, b| a <= b, Ord::min),
        _ => float_function(name, arity)?.reader,
    })
}

fn float(value: &Value) -> Option<f64> {
    if let Value::Float(x) = value { Some(*x) } else { None }
}

/// Between floats, a NaN in either place gives the second.
fn pick(
    a: &Value,
    b: &Value,
    keeps_first: fn(f64, f64) -> bool,
    of_ints: fn(i64, i64) -> i64,
) -> Option<Value> {
    if let (Value::Int(a), Value::Int(b)) = (a, b) {
        return Some(of_ints(*a, *b).into());
    }
    let (a, b) = (a.as_number()?, b.as_number()?);
    Some(if keeps_first(a, b) { a } else { b }.into())
}
