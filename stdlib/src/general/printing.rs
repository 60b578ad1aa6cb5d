//! Rhai's spelling of arrays and maps, which goes on through an interrupt. This one stops.

use std::fmt::Write;

use rhai::{
    Array, Dynamic, EvalAltResult, FuncRegistration, Map, Module, NativeCallContext as Caller,
};

type Spelled<T = String> = Result<T, Box<EvalAltResult>>;

pub(crate) fn install(module: &mut Module) {
    for name in ["print", "debug", "to_string", "to_debug"] {
        FuncRegistration::new(name).set_into_module(module, |caller: Caller, items: &mut Array| {
            list(&caller, ["[", "]"], items.iter_mut().map(|item| (None, item)))
        });
        FuncRegistration::new(name).set_into_module(module, |caller: Caller, map: &mut Map| {
            list(
                &caller,
                ["#{", "}"],
                map.iter_mut().map(|(name, item)| (Some(name.as_str()), item)),
            )
        });
    }
}

fn list<'i>(
    caller: &Caller,
    [open, close]: [&str; 2],
    items: impl Iterator<Item = (Option<&'i str>, &'i mut Dynamic)>,
) -> Spelled {
    let mut text = open.to_owned();
    for (place, (name, item)) in items.enumerate() {
        text += if place > 0 { ", " } else { "" };
        let _ = name.map(|name| write!(text, "{name:?}: "));
        let _ = match caller.call_native_fn_raw("to_debug", true, &mut [item]) {
            Ok(spelling) => write!(text, "{spelling}"),
            Err(error) if matches!(*error, EvalAltResult::ErrorTerminated(..)) => {
                return Err(error);
            }
            Err(_) => write!(text, "{item:?}"),
        };
    }
    Ok(text + close)
}
