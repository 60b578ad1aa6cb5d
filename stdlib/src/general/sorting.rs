//! Rhai's `array.sort(comparer)` silently takes two items as equal if the comparer fails or gives a
//! float. This one orders by a float, and tells of a failure.

use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use rhai::{
    Array, Dynamic, EvalAltResult, FnPtr, FuncRegistration, Module, NativeCallContext as Caller,
};
use rhaisin_context::Context;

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
    let context = context.clone();
    let by_name = move |caller: Caller, array: &mut Array, name: &str| -> Sorted {
        sort(&context, &caller, array, &FnPtr::new(name)?)
    };
    changing("sort").set_into_module(module, by_name);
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
