//! In a verb's closure, `()` passes through arithmetic and through the functions on numbers, text and
//! times, and as a condition it is false.
//!
//! Compiled code asks its program for the rule. The interpreter is taught it by a module of overloads
//! that only such a closure can see, and by [`conditions`].

mod conditions;

use std::any::TypeId;
use std::sync::Arc;

use conditions::Missing;
use rhai::{Dynamic, FuncRegistration, ImmutableString, Module, RhaiFunc};
use rhaisin_value::Value;

use crate::{Closure, Environment, Host};

/// Rhai's own functions that the rule covers, by their number of arguments from 1 up.
const FUNCTIONS: [&str; 3] = [
    "abs acos acosh asin asinh atan atanh bytes ceiling cos cosh exp floor fraction int is_empty is_even \
     is_finite is_infinite is_nan is_odd is_zero len ln log parse_float parse_int round sign sin sinh \
     split sqrt tan tanh to_chars to_degrees to_float to_int to_lower to_radians to_upper",
    "all atan contains ends_with filter hypot index_of log map max min parse_int some split starts_with \
     sub_string",
    "index_of split sub_string",
];

const PROPERTIES: &str = "bytes ceiling floor fraction int is_empty is_even is_finite is_infinite \
                          is_nan is_odd is_zero len round";
const OPERATORS: [&str; 11] = ["+", "-", "*", "/", "%", "**", "<<", ">>", "&", "|", "^"];

/// How many of the `count` arguments of one of Rhai's functions pass a `()` on.
pub(crate) fn null_places(name: &str, count: usize) -> usize {
    let (names, name) = match name.strip_prefix("get$") {
        Some(property) => (Some(&PROPERTIES), property),
        None => (FUNCTIONS.get(count.wrapping_sub(1)), name),
    };
    if names.is_some_and(|names| names.split(' ').any(|known| known == name)) { count } else { 0 }
}

/// An array may well be asked about a `()`, as in `() in items`.
#[inline]
pub(crate) fn is_null_call(places: usize, receiver: &Value, others: &[Value]) -> bool {
    receiver.is_unit()
        || !matches!(receiver, Value::Array(_))
            && others.iter().take(places - 1).any(Value::is_unit)
}

/// The tag of an environment in which the rule holds.
#[derive(Clone)]
struct PassesNulls;

impl Environment {
    /// The same place in a script, for a verb's closure.
    pub fn passing_nulls(mut self) -> Self {
        self.0.tag = Dynamic::from(PassesNulls);
        self
    }

    pub(crate) fn passes_nulls(&self) -> bool {
        self.0.tag.is::<PassesNulls>()
    }
}

impl Host {
    /// Whether a call of a function of the library gives `()`, as it is within a verb's closure.
    pub fn gives_null(
        &self,
        call: &rhai::NativeCallContext,
        places: usize,
        arguments: &[Value],
    ) -> bool {
        places > 0
            && call.global_runtime_state().tag.is::<PassesNulls>()
            && is_null_call(places, &arguments[0], &arguments[1..])
    }

    fn null_overloads(&self) -> Arc<Module> {
        self.null_overloads.get_or_init(|| overloads(self).into()).clone()
    }
}

impl Closure<'_> {
    pub fn passes_nulls(&self) -> bool {
        self.environment.passes_nulls()
    }

    /// What the interpreter runs it in.
    pub(crate) fn interpreted_environment(&self) -> Environment {
        let mut environment = self.environment.clone();
        if self.passes_nulls() {
            conditions::soften(self, &mut environment);
            environment.0.lib.push(self.host.null_overloads());
        } else {
            // Any tag keeps the functions that it calls from being compiled as parts of a cell.
            environment.0.tag = Dynamic::TRUE;
        }
        environment
    }
}

fn overloads(host: &Host) -> Module {
    let (mut module, unit) = (Module::new(), TypeId::of::<()>());
    let func =
        Arc::new(|_: Option<rhai::NativeCallContext>, _: &mut [&mut Dynamic]| Ok(Dynamic::UNIT));
    let give_null =
        RhaiFunc::Method { func, has_context: false, is_pure: true, is_volatile: false };
    let mut add = |name: &str, types: &[TypeId]| {
        FuncRegistration::new(name).set_into_module_raw(&mut module, types, give_null.clone());
    };
    // Rhai's own overload for text would come before one for any type.
    let missing = TypeId::of::<Missing>();
    for other in [TypeId::of::<ImmutableString>(), TypeId::of::<Dynamic>()] {
        [[other, missing], [missing, other]].iter().for_each(|types| add("+", types));
    }
    let mut add_all = |name: &str, count: usize, places: usize| {
        for place in 0..places {
            let mut types = vec![TypeId::of::<Dynamic>(); count];
            types[place] = unit;
            add(name, &types);
        }
    };
    for (names, count) in FUNCTIONS.iter().zip(1..) {
        names.split(' ').for_each(|name| add_all(name, count, count));
    }
    PROPERTIES.split(' ').for_each(|name| add_all(&format!("get${name}"), 1, 1));
    OPERATORS.iter().for_each(|symbol| add_all(symbol, 2, 2));
    ["+", "-", "!"].iter().for_each(|symbol| add_all(symbol, 1, 1));
    add_all("index$get$", 2, 1);
    // A function of the library looks at its other arguments itself.
    for (name, overloads) in &host.library {
        overloads.iter().for_each(|(count, f)| add_all(name, *count, f.null_places.min(1)));
    }
    module
}
