//! The module `tasks`, which is written in Rhai.

use rhai::{Engine, Module, Scope};
use rhaisin_closure::Host;

use crate::BuiltInModule;

/// The module's name and its source.
pub const TASKS: (&str, &str) = ("tasks", include_str!("../../modules/tasks.rhai"));

pub(crate) fn install_tasks(host: &Host, engine: &mut Engine) -> BuiltInModule {
    let (name, source) = TASKS;
    let mut ast = engine.compile(source).expect("the module is valid Rhai");
    ast.set_source(name);
    host.remember_source(&ast, source);
    let module = Module::eval_ast_as_new(Scope::new(), &ast, engine)
        .expect("the module only defines functions");
    BuiltInModule::install(engine, name, module.into())
}

/// The tasks are examples, so their help is their source: all of it, or one function's.
pub(crate) fn task_source(name: &str) -> Option<String> {
    let (module, source) = TASKS;
    if name == module {
        return Some(source.trim_end().to_owned());
    }
    let start = format!("\nfn {}(", name.strip_prefix("tasks::").unwrap_or(name));
    let functions: Vec<&str> =
        source.split_inclusive("\n}\n").filter(|text| text.contains(&start)).collect();
    (!functions.is_empty()).then(|| functions.concat().trim().to_owned())
}
