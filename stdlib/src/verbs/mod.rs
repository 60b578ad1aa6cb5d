//! The row verbs. Each adds a few operators to the plan of its receiver, by way of a [`Chain`].

mod chain;
mod choosing;
mod columns;
mod describe;
mod grouping;
mod joining;
mod reading;
mod reshaping;
mod summaries;

use chain::Chain;
pub(crate) use chain::rows_of;
pub(crate) use describe::describe;
pub(crate) use grouping::{Groups, install, unused_groups};
pub(crate) use reading::of_arrays;
use rhai::{Array, Dynamic, FnPtr, NativeCallContext};
use rhaisin_closure::{Closure, Environment};
use rhaisin_store::Table;
pub(crate) use summaries::{count_rows, summarise};

use crate::pipelines::Graph;
use crate::registry::Run;
use crate::{Function, Group, Handle};

pub(crate) fn functions() -> Vec<Function> {
    let groups = [
        choosing::functions,
        columns::functions,
        grouping::functions,
        joining::functions,
        reshaping::functions,
        reading::functions,
    ];
    groups.into_iter().flat_map(|functions| functions()).collect()
}

/// A function of the same name that is declared later takes the calls that have its own form.
fn verb(name: &'static str, run: Run) -> Function {
    Function::new(Group::Verbs, name, run)
        .also_on::<Table>()
        .also_on::<Array>()
        .also_on::<Graph>()
        .gives(Handle::Rows)
}

/// Whether an argument is a closure of so many parameters, and of no fewer.
pub(crate) fn takes(call: &NativeCallContext, given: &Dynamic, parameters: usize) -> bool {
    let Some(pointer) = given.read_lock::<FnPtr>() else { return false };
    let environment = Environment::of(call);
    let has_other =
        environment.has_function(pointer.fn_name(), pointer.curry().len() + 3 - parameters);
    Closure::arity(&environment, &pointer) == Some(parameters) && !has_other
}

/// Whether an argument can stand for a closure of two parameters.
pub(crate) fn names_function(call: &NativeCallContext, given: &Dynamic) -> bool {
    let Ok(name) = given.as_immutable_string_ref() else {
        return !given.is_map() && !given.is_array();
    };
    let is_native = |function: rhai::FuncInfo| {
        (function.metadata.name == name.as_str() && function.metadata.num_params == 2).then_some(())
    };
    Environment::of(call).has_function(&name, 2)
        || !call.engine().collect_fn_metadata(None, is_native, true).is_empty()
}
