//! The master of a vertex program. It runs in Rhai itself, so it may change what it captured.

use std::sync::Arc;

use parking_lot::Mutex;
use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_graph::Size;
use rhaisin_graph::program::Control;
use rhaisin_value::{Result, Value, check_value};

use crate::callback::Callback;
use crate::registry::{Argument, Call};
use crate::{Function, Group, Library};

#[derive(Clone)]
pub(crate) struct Master {
    control: Arc<Mutex<Control>>,
    size: Size,
    params: Value,
}

pub(super) fn run_master(
    call: &Call,
    code: &Callback,
    size: Size,
    params: &Value,
    control: &mut Control,
) -> Result<()> {
    let master =
        Master { control: Mutex::new(control.clone()).into(), size, params: params.clone() };
    drop(code.call(call, vec![Dynamic::from(master.clone())])?);
    *control = master.control.lock().clone();
    Ok(())
}

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::Master, "halt", |call| {
            call.receiver::<Master>()?.control.lock().is_halted = true;
            Ok(Dynamic::UNIT)
        })
        .summary("Ends the app before this superstep.")
        .details("A master also has the properties `superstep`, `params`, `num_vertices` and `num_edges`.")
        .example(
            "vertex_app(|v, messages| (), #{master: |master| if master.superstep == 3 { master.halt() }})\n    .call(load_from(#{vertices: [1]})).report",
            "#{supersteps: 3}",
        ),
        Function::new(Group::Master, "aggregated", |call| {
            call.result(call.receiver::<Master>()?.control.lock().aggregated(&call.get::<String>("name")?)?.clone())
        })
        .takes(&["name"])
        .summary("What an aggregator came to in the last superstep.")
        .example(
            "vertex_app(|v, messages| v.aggregate(\"done\", true), #{aggregators: #{done: \"or\"},\n    master: |master| if master.aggregated(\"done\") { master.halt() }})\n    .call(load_from(#{vertices: [1]})).report.supersteps",
            "1",
        ),
        Function::new(Group::Master, "set_aggregated", |call| {
            let (name, value) = (call.get::<String>("name")?, call.value("value")?);
            check_value(&value)?;
            call.receiver::<Master>()?.control.lock().set_aggregated(&name, value).map(Dynamic::from)
        })
        .takes(&["name", "value"])
        .summary("Sets what the vertices read of an aggregator in this superstep.")
        .example(
            "vertex_app(|v, messages| v.value = v.aggregated(\"n\"), #{aggregators: #{n: \"sum\"},\n    master: |master| master.set_aggregated(\"n\", 7), max_round: 1})\n    .call(load_from(#{vertices: [1]})).to_numpy()",
            "[7]",
        ),
    ]
}

pub(super) fn install(library: &Arc<Library>, module: &mut Module) {
    module.set_custom_type::<Master>("Master");
    let (getter, library) = (FuncRegistration::new_getter, library.clone());
    getter("superstep").set_into_module(module, |m: &mut Master| m.control.lock().superstep as i64);
    getter("num_vertices").set_into_module(module, |m: &mut Master| m.size.vertices as i64);
    getter("num_edges").set_into_module(module, |m: &mut Master| m.size.edges as i64);
    getter("params")
        .set_into_module(module, move |m: &mut Master| library.host.converter().dynamic(&m.params));
}

impl Argument for Master {
    const EXPECTED: &'static str = "a master";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|master| master.clone())
    }
}
