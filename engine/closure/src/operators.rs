//! The interpreter's versions of the operators and functions on numbers that differ from Rhai's own.
//!
//! Rhai's comparisons take any float below 2e-16 for zero, and its built-in operators cannot be
//! overloaded. So the comparisons are declared as custom operators, with the same precedence.

use std::any::TypeId;
use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rhai::{
    Array, Dynamic, Engine, EvalAltResult, FuncRegistration, ImmutableString, Map, Module,
    NativeCallContext as Caller, Position, RhaiFunc, Token,
};
use rhaisin_value::Value;

use crate::Host;
use crate::builtins::{BinaryOp, FLOAT_FUNCTIONS, reader};

type Evaluated = Result<Dynamic, Box<EvalAltResult>>;

const INT: TypeId = TypeId::of::<i64>();
const FLOAT: TypeId = TypeId::of::<f64>();
const TEXT: TypeId = TypeId::of::<ImmutableString>();
const NUMBERS: [[TypeId; 2]; 4] = [[INT, INT], [INT, FLOAT], [FLOAT, INT], [FLOAT, FLOAT]];

pub(crate) fn install(host: &Arc<Host>, engine: &mut Engine) {
    let mut module = Module::new();
    let mut add = |symbol: &'static str, types: &[[TypeId; 2]], run: Operator| {
        let (host, op) = (host.clone(), BinaryOp::from_symbol(symbol).expect("it is an operator"));
        let function = native(move |caller, sides| run(&host, caller, op, [sides[0], sides[1]]));
        for &types in types {
            FuncRegistration::new(symbol).set_into_module_raw(&mut module, types, function.clone());
        }
    };
    for symbol in ["==", "!=", "<", "<=", ">", ">="] {
        let precedence = Token::lookup_symbol_from_syntax(symbol).and_then(|t| t.precedence());
        let declared = engine
            .disable_symbol(symbol)
            .register_custom_operator(symbol, precedence.map_or(0, |level| level.get()));
        declared.expect("a disabled symbol can be an operator");
        // Rhai finds exact types sooner than it does any type.
        add(symbol, &NUMBERS, compare);
        add(symbol, &[[TEXT; 2], [TypeId::of::<Dynamic>(); 2]], compare);
    }
    add("/", &NUMBERS, calculate);
    add("-", &NUMBERS, calculate);
    add("-", &[[TEXT; 2], [TEXT, TypeId::of::<char>()]], remove_text);
    let own = host.clone();
    let join = move |caller: Caller, mut left: Array, right: Array| {
        if let Some(watch) = own.watches.find(caller.call_position(), "+") {
            own.show(&watch, &[&left.clone().into(), &right.clone().into()]);
        }
        left.extend(right);
        left
    };
    FuncRegistration::new("+").set_into_module(&mut module, join);
    add_integer_forms(&mut module);
    add_equality_of_collections(&mut module);
    engine.register_global_module(module.into());
}

type Operator = fn(&Host, &Caller, BinaryOp, [&Dynamic; 2]) -> Evaluated;

fn native(run: impl Fn(&Caller, &[&mut Dynamic]) -> Evaluated + Send + Sync + 'static) -> RhaiFunc {
    let func = Arc::new(move |caller: Option<Caller>, arguments: &mut [&mut Dynamic]| {
        run(&caller.ok_or("a function was called without its context")?, arguments)
    });
    RhaiFunc::Method { func, has_context: true, is_pure: true, is_volatile: false }
}

/// Rhai has `sqrt` and its kin for floats alone.
fn add_integer_forms(module: &mut Module) {
    let getters = FLOAT_FUNCTIONS.split(' ').map(|name| format!("get${name}"));
    for name in FLOAT_FUNCTIONS.split(' ').map(str::to_owned).chain(getters) {
        for types in [&[INT][..], &[INT, INT], &[INT, FLOAT], &[FLOAT, INT]] {
            let Some(read) = reader(&name, types.len() - 1) else { continue };
            let function = native(move |_, given| {
                let given = Vec::from_iter(given.iter().filter_map(|given| number(given)));
                Ok(read(&given[0], &given[1..]).as_ref().map_or(Dynamic::UNIT, dynamic))
            });
            FuncRegistration::new(&name).set_into_module_raw(module, types, function);
        }
    }
}

/// Rhai's own would show a pair of missing items to the operator's watch, as if they were its sides.
fn add_equality_of_collections(module: &mut Module) {
    fn all_equal<'a>(
        caller: &Caller,
        pairs: impl Iterator<Item = (&'a mut Dynamic, &'a mut Dynamic)>,
    ) -> Result<bool, Box<EvalAltResult>> {
        for (a, b) in pairs.filter(|(a, b)| !a.is_unit() || !b.is_unit()) {
            if caller.call_native_fn_raw("==", true, &mut [a, b])?.as_bool() != Ok(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }
    for (symbol, if_equal) in [("==", true), ("!=", false)] {
        let arrays = move |caller: Caller, a: &mut Array, mut b: Array| -> Evaluated {
            let is_equal = a.len() == b.len() && all_equal(&caller, a.iter_mut().zip(&mut b))?;
            Ok((is_equal == if_equal).into())
        };
        let maps = move |caller: Caller, a: &mut Map, mut b: Map| -> Evaluated {
            let is_equal =
                a.keys().eq(b.keys()) && all_equal(&caller, a.values_mut().zip(b.values_mut()))?;
            Ok((is_equal == if_equal).into())
        };
        FuncRegistration::new(symbol).with_purity(true).set_into_module(module, arrays);
        FuncRegistration::new(symbol).with_purity(true).set_into_module(module, maps);
    }
}

fn compare(host: &Host, caller: &Caller, op: BinaryOp, sides: [&Dynamic; 2]) -> Evaluated {
    let [left, right] = sides;
    if let (Some(left), Some(right)) = (number(left), number(right)) {
        return Ok(op.apply(left, right).as_ref().map_or(Dynamic::UNIT, dynamic));
    }
    let is_equality = matches!(op, BinaryOp::Equal | BinaryOp::NotEqual);
    let order = match order(left, right) {
        Some(order) => Some(order),
        None if left.type_id() != right.type_id() || left.is_unit() => {
            observe(host, caller, op, sides);
            (left.type_id() == right.type_id() && is_equality).then_some(Ordering::Equal)
        }
        None => match are_equal(left, right).filter(|_| is_equality) {
            Some(are_equal) => are_equal.then_some(Ordering::Equal),
            None => {
                let name = caller.engine().map_type_name(left.type_name());
                let signature = format!("{} ({name}, {name})", op.symbol());
                return Err(EvalAltResult::ErrorFunctionNotFound(signature, Position::NONE).into());
            }
        },
    };
    Ok(match order {
        Some(order) => op.on_ints(order as i64, 0).as_ref().map_or(Dynamic::UNIT, dynamic),
        None => (op == BinaryOp::NotEqual).into(),
    })
}

fn order(left: &Dynamic, right: &Dynamic) -> Option<Ordering> {
    if let (Ok(a), Ok(b)) = (left.as_immutable_string_ref(), right.as_immutable_string_ref()) {
        return Some(a.cmp(&b));
    } else if let (Ok(a), Ok(b)) = (left.as_bool(), right.as_bool()) {
        return Some(a.cmp(&b));
    }
    let is_text = |side: &Dynamic| side.is_char() || side.is_string();
    (is_text(left) && is_text(right)).then(|| left.to_string().cmp(&right.to_string()))
}

/// For the types that have no order.
fn are_equal(left: &Dynamic, right: &Dynamic) -> Option<bool> {
    fn of<T: PartialEq + Clone + Send + Sync + 'static>(a: &Dynamic, b: &Dynamic) -> Option<bool> {
        Some(*a.read_lock::<T>()? == *b.read_lock::<T>()?)
    }
    of::<rhai::Blob>(left, right)
        .or_else(|| of::<Range<i64>>(left, right))
        .or_else(|| of::<RangeInclusive<i64>>(left, right))
}

/// The errors are worded as Rhai's.
fn calculate(host: &Host, caller: &Caller, op: BinaryOp, sides: [&Dynamic; 2]) -> Evaluated {
    let [left, right] = sides;
    let Some(result) = number(left).zip(number(right)).and_then(|(a, b)| op.apply(a, b)) else {
        let fault = match (op, right.as_int()) {
            (BinaryOp::Divide, Ok(0)) => "Division by zero",
            (BinaryOp::Divide, _) => "Division overflow",
            _ => "Subtraction overflow",
        };
        let message = format!("{fault}: {left} {} {right}", op.symbol());
        return Err(EvalAltResult::ErrorArithmetic(message, Position::NONE).into());
    };
    if let (BinaryOp::Divide, Ok(a), Ok(b)) = (op, left.as_int(), right.as_int())
        && a % b != 0
    {
        observe(host, caller, op, sides);
    }
    Ok(dynamic(&result))
}

fn remove_text(host: &Host, caller: &Caller, op: BinaryOp, sides: [&Dynamic; 2]) -> Evaluated {
    observe(host, caller, op, sides);
    Ok(sides[0].to_string().replace(&sides[1].to_string(), "").into())
}

fn observe(host: &Host, caller: &Caller, op: BinaryOp, sides: [&Dynamic; 2]) {
    if let Some(watch) = host.watches.find(caller.call_position(), op.symbol()) {
        host.show(&watch, &sides);
    }
}

fn number(value: &Dynamic) -> Option<Value> {
    value.as_int().map(Value::Int).or(value.as_float().map(Value::Float)).ok()
}

fn dynamic(scalar: &Value) -> Dynamic {
    match *scalar {
        Value::Int(n) => n.into(),
        Value::Float(x) => x.into(),
        Value::Bool(b) => b.into(),
        _ => Dynamic::UNIT,
    }
}
