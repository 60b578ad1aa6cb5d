//! Finding the modules that a script imports.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rhai::module_resolvers::{FileModuleResolver, StaticModuleResolver};
use rhai::{Engine, EvalAltResult, Module, ModuleResolver, Position, Shared};
use rhaisin_closure::Host;
use rhaisin_stdlib::{BuiltInModule, CallSites, Library, to_rhai};
use rhaisin_value::Error;

const MAX_IMPORT_LEVELS: usize = 100;

thread_local! {
    static LEVELS: Cell<usize> = const { Cell::new(0) };
}

/// Modules are read anew at each `import`, so that an edit takes effect.
pub(crate) struct Imports {
    folder: Arc<Mutex<PathBuf>>,
    built_in: StaticModuleResolver,
    host: Arc<Host>,
    call_sites: Arc<CallSites>,
}

impl Imports {
    pub(crate) fn new(
        folder: Arc<Mutex<PathBuf>>,
        built_in: &[BuiltInModule],
        library: &Library,
    ) -> Self {
        let mut known = StaticModuleResolver::new();
        built_in.iter().for_each(|module| known.insert(module.name, (*module.module).clone()));
        Self {
            folder,
            built_in: known,
            host: library.host.clone(),
            call_sites: library.call_sites.clone(),
        }
    }
}

impl ModuleResolver for Imports {
    fn resolve(
        &self,
        engine: &Engine,
        source: Option<&str>,
        path: &str,
        position: Position,
    ) -> Result<Shared<Module>, Box<EvalAltResult>> {
        struct Restore(usize);
        impl Drop for Restore {
            fn drop(&mut self) {
                LEVELS.set(self.0);
            }
        }
        let outer = Restore(LEVELS.replace(LEVELS.get() + 1));
        if outer.0 >= MAX_IMPORT_LEVELS {
            let error = Error::new("imports nest too deeply")
                .with_help(format!("does `{path}` import itself, or a module that imports it?"));
            return Err(to_rhai(error, "import"));
        }
        let files = FileModuleResolver::new_with_path(self.folder.lock().clone());
        // Its statements run as it is resolved.
        let text = std::fs::read_to_string(files.get_file_path(path, None)).ok();
        if let Some(ast) = text.as_ref().and_then(|text| engine.compile(text).ok()) {
            self.call_sites.add_module(&ast);
        }
        let module = match files.resolve(engine, source, path, position) {
            // A built-in module needs no `import`, but takes one unless a file has its name.
            Err(error) if matches!(*error, EvalAltResult::ErrorModuleNotFound(..)) => {
                return self.built_in.resolve(engine, source, path, position);
            }
            outcome => outcome?,
        };
        if let Some(text) = text {
            self.host.remember_module_source(engine, &module, &text);
        }
        Ok(module)
    }
}
