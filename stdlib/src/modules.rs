//! The modules that are built in.

use std::sync::Arc;

use rhai::{Engine, Module};

/// A module that scripts can use without an `import`.
pub struct BuiltInModule {
    pub name: &'static str,
    pub members: Vec<String>,
    pub module: Arc<Module>,
}

impl BuiltInModule {
    pub(crate) fn install(engine: &mut Engine, name: &'static str, module: Arc<Module>) -> Self {
        let members = module_members(&module);
        engine.register_static_module(name, module.clone());
        Self { name, members, module }
    }
}

/// All but a module's native functions, which Rhai does not list.
pub fn module_members(module: &Module) -> Vec<String> {
    let functions = module.iter_script_fn_info().filter(|info| info.1.is_public());
    let names = functions.map(|info| info.2).filter(|name| !name.contains('$'));
    let names = names.chain(module.iter_var().map(|(name, _)| name));
    names.chain(module.iter_sub_modules().map(|(name, _)| name)).map(str::to_owned).collect()
}
