//! eggroll's tables.

mod catalog;
mod computing;
mod job;
mod loading;
mod operation;
mod source;
mod storage;

use std::sync::Arc;

pub(crate) use catalog::EmptyTable;
pub(crate) use job::spell_setting;
pub(crate) use loading::{numbered, table_of};
pub(crate) use operation::{Deferred, may_defer, takes_deferred};
use rhai::{Dynamic, Engine, FuncRegistration, Module};

use rhaisin_store::Table;
use rhaisin_value::Result;

use crate::errors::to_rhai;
use crate::registry::Argument;
use crate::{BuiltInModule, Function, Group, Library};

pub(crate) fn functions() -> Vec<Function> {
    let groups = [job::functions, catalog::functions, storage::functions, computing::functions];
    groups.into_iter().flat_map(|functions| functions()).collect()
}

/// A captured table becomes a read-only view of what it holds now.
pub(crate) fn freeze(value: Dynamic) -> Result<Dynamic> {
    Table::read(&value).map_or(Ok(value), |table| table.frozen().map(Dynamic::from))
}

/// The type's name, properties and printed form, and the module `eggroll`.
pub(crate) fn install(
    library: &Arc<Library>,
    module: &mut Module,
    engine: &mut Engine,
) -> Vec<BuiltInModule> {
    module.set_custom_type::<Table>("Table");
    for name in ["to_string", "to_debug"] {
        FuncRegistration::new(name).set_into_module(module, |table: &mut Table| table.to_string());
    }
    let getter = FuncRegistration::new_getter;
    getter("name").set_into_module(module, |t: &mut Table| t.name().name().to_owned());
    getter("namespace").set_into_module(module, |t: &mut Table| t.name().namespace().to_owned());
    getter("in_place_computing").set_into_module(module, |t: &mut Table| t.in_place);
    getter("partitions").set_into_module(module, |t: &mut Table| {
        t.partitions().map(|p| p.count() as i64).map_err(|error| to_rhai(error, "partitions"))
    });

    job::install(module);

    let (mut eggroll, mut modules) = (Module::new(), Vec::new());
    library.registry.bind(library, &mut eggroll, |function| function.group == Group::Tables);
    for (name, settings) in job::settings() {
        eggroll.set_sub_module(name, settings.clone());
        modules.push(BuiltInModule::install(engine, name, settings));
    }
    let mut eggroll = BuiltInModule::install(engine, "eggroll", eggroll.into());
    let functions = library.registry.functions().iter().filter(|f| f.group == Group::Tables);
    eggroll.members.extend(functions.map(|function| function.name.to_owned()));
    modules.push(eggroll);
    modules
}
