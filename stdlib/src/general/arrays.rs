//! Rhai's `retain` and `drain` close the gap of each item that they take out. These give the same
//! results in one pass.

use rhai::{Array, EvalAltResult, FnPtr, FuncRegistration, Module, NativeCallContext as Caller};

pub(crate) fn install(module: &mut Module) {
    for (name, keeps) in [("retain", true), ("drain", false)] {
        let run = move |caller: Caller, array: &mut Array, test: FnPtr| {
            sift(&caller, name, array, &test, keeps)
        };
        FuncRegistration::new(name).with_purity(false).set_into_module(module, run);
    }
}

/// Keeps the items for which the test gives `keeps`, and gives the others.
fn sift(
    caller: &Caller,
    name: &str,
    array: &mut Array,
    test: &FnPtr,
    keeps: bool,
) -> Result<Array, Box<EvalAltResult>> {
    let (mut index, mut outcome) = (-1_i64, Ok(()));
    let goes = |item: &mut _| {
        index += 1;
        // After a failure, the rest stay.
        outcome.is_ok()
            && test
                .call_raw_with_extra_args(name, caller, Some(item), [], [index.into()], Some(0))
                .map_err(|error| outcome = Err(error))
                .is_ok_and(|answer| answer.as_bool().unwrap_or(false) != keeps)
    };
    let taken = array.extract_if(.., goes).collect();
    outcome.map(|()| taken)
}
