//! Sorting an array. Rhai's `sort()` refuses integers among floats, and its `sort(comparer)` silently
//! takes two items as equal if the comparer fails or gives a float.

use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use rhai::{
    Array, Dynamic, EvalAltResult, FnPtr, FuncRegistration, Module, NativeCallContext as Caller,
};
use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Error, Value, compare_keys};

use crate::Library;
use crate::errors::to_rhai;
use crate::registry::invoke;
use crate::verbs::takes;

type Sorted = Result<(), Box<EvalAltResult>>;

const NOTE: &str = "`sort` could not compare some items; it takes a closure such as \
                    `|a, b| a.n - b.n`, which gives a number or a boolean";

pub(crate) fn install(library: &Arc<Library>, module: &mut Module) {
    let (changing, context) =
        (|name| FuncRegistration::new(name).with_purity(false), &library.context);
    let shared = context.clone();
    changing("sort").set_into_module(
        module,
        move |caller: Caller, array: &mut Array, comparer: FnPtr| {
            sort(&shared, &caller, array, &comparer)
        },
    );
    let shared = library.clone();
    // A closure of one parameter gives a key, and so the call is that of the verb.
    changing("sort_by").set_into_module(
        module,
        move |caller: Caller, array: &mut Array, closure: FnPtr| {
            let mut given = Dynamic::from(closure.clone());
            match shared.registry.verb("sort_by").filter(|_| takes(&caller, &given, 1)) {
                Some(verb) => {
                    invoke(&shared, verb, &caller, &mut [&mut array.clone().into(), &mut given])
                }
                None => sort(&shared.context, &caller, array, &closure).map(Dynamic::from),
            }
        },
    );
    for name in ["order", "order_by"] {
        let context = context.clone();
        let order = move |caller: Caller, mut copy: Array, comparer: FnPtr| {
            sort(&context, &caller, &mut copy, &comparer).map(|()| copy)
        };
        FuncRegistration::new(name).set_into_module(module, order);
    }
    for (name, copying, descends) in [("sort", "order", false), ("sort_desc", "order_desc", true)] {
        let library = library.clone();
        let in_place = move |array: &mut Array| -> Sorted {
            sort_by_value(&library, array, descends).map_err(|error| to_rhai(error, name))
        };
        changing(name).set_into_module(module, in_place.clone());
        let order = move |mut copy: Array| in_place(&mut copy).map(|()| copy);
        FuncRegistration::new(copying).set_into_module(module, order);
    }
    let context = context.clone();
    let by_name = move |caller: Caller, array: &mut Array, name: &str| -> Sorted {
        sort(&context, &caller, array, &FnPtr::new(name)?)
    };
    changing("sort").set_into_module(module, by_name);
}

fn sort_by_value(library: &Library, array: &mut Array, descends: bool) -> Result<(), Error> {
    if array.len() < 2 {
        return Ok(());
    } else if array.iter().all(Dynamic::is_int) {
        array
            .sort_unstable_by_key(|item| item.as_int().map(|n| if descends { !n } else { n }).ok());
        return Ok(());
    }
    let mut converter = library.host.converter();
    let keys = array.iter().map(|item| converter.value(item)).collect::<Result<Vec<_>, _>>()?;
    check_sortable(&keys)?;
    let mut keyed = Vec::from_iter(keys.into_iter().zip(std::mem::take(array)));
    keyed.sort_by(|(a, _), (b, _)| if descends { compare_keys(b, a) } else { compare_keys(a, b) });
    array.extend(keyed.into_iter().map(|(_, item)| item));
    Ok(())
}

fn check_sortable(keys: &[Value]) -> Result<(), Error> {
    let first = &keys[0];
    let fits = |key: &&Value| match (first, key) {
        (Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_)) => true,
        (Value::Record(_) | Value::Opaque(_), _) => false,
        _ => std::mem::discriminant(first) == std::mem::discriminant(key),
    };
    let Some(other) = keys[1..].iter().find(|key| !fits(key)) else { return Ok(()) };
    let help = match (first, other) {
        (Value::Unit, _) | (_, Value::Unit) => {
            "`sorted(array)` takes missing values too, and `retain(|x| x != ())` drops them"
        }
        (Value::Record(_), _) => {
            "maps are sorted by a field: `array.sort_by(|r| r.x)` gives them in order"
        }
        _ => "give the items one type first, or compare them in a closure: `sort(|a, b| ..)`",
    };
    let [first, other] = [first, other].map(|key| Abbreviated(key, 60));
    Err(Error::new(format!("`sort` cannot compare {first} with {other}")).with_help(help))
}

fn sort(context: &Context, caller: &Caller, array: &mut Array, comparer: &FnPtr) -> Sorted {
    let mut has_failed = false;
    let compare = |a: &Dynamic, b: &Dynamic| {
        if context.interrupt().is_raised() {
            // Only unwinding ends the standard sort early. It keeps all the items.
            resume_unwind(Box::new(()));
        }
        let answer = comparer.call_raw(caller, None, [a.clone(), b.clone()]);
        answer.ok().and_then(order).unwrap_or_else(|| {
            has_failed = true;
            a.type_id().cmp(&b.type_id())
        })
    };
    // The standard sort may panic on a comparison that is no total order.
    let sorted = catch_unwind(AssertUnwindSafe(|| array.sort_by(compare)));
    context.interrupt().check().map_err(|error| to_rhai(error, "sort"))?;
    if has_failed {
        context.notice(NOTE);
    }
    sorted.map_err(|_| "error in comparer for sorting".into())
}

fn order(answer: Dynamic) -> Option<Ordering> {
    match (answer.as_int(), answer.as_bool()) {
        (Ok(number), _) => Some(number.cmp(&0)),
        (_, Ok(is_first)) => Some(if is_first { Ordering::Less } else { Ordering::Greater }),
        _ => answer.as_float().ok()?.partial_cmp(&0.0),
    }
}
