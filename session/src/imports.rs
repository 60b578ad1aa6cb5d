//! Finding the modules that a script imports.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rhai::module_resolvers::{FileModuleResolver, StaticModuleResolver};
use rhai::{Engine, EvalAltResult, Module, ModuleResolver, Position, Scope, Shared};
use rhaisin_closure::{Host, Watch};
use rhaisin_stdlib::{BuiltInModule, CallSites, Library, to_rhai};
use rhaisin_value::Error;

use crate::monitor::Monitor;
use crate::notes::review;
use crate::source::Source;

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
    monitor: Arc<Monitor>,
    /// By path. While its text stays the same, a module gets no note twice.
    reviewed: Mutex<HashMap<String, Reviewed>>,
}

struct Reviewed {
    source: Arc<Source>,
    _watches: Vec<Arc<Watch>>,
}

impl Imports {
    pub(crate) fn new(
        folder: Arc<Mutex<PathBuf>>,
        built_in: &[BuiltInModule],
        library: &Library,
        monitor: Arc<Monitor>,
    ) -> Self {
        let mut known = StaticModuleResolver::new();
        built_in.iter().for_each(|module| known.insert(module.name, (*module.module).clone()));
        Self {
            folder,
            built_in: known,
            host: library.host.clone(),
            call_sites: library.call_sites.clone(),
            monitor,
            reviewed: Mutex::default(),
        }
    }

    fn run(&self, engine: &Engine, source: Source) -> Result<Shared<Module>, Box<EvalAltResult>> {
        let (source, mut reviewed) = (Arc::new(source), self.reviewed.lock());
        let code = source.code();
        let ast = engine.compile(&code)?;
        self.call_sites.add_module(&ast);
        if reviewed.get(&source.name).is_none_or(|old| old.source.text != source.text) {
            let _watches = review(&self.host, &self.monitor, None, &ast, &source);
            reviewed.insert(source.name.clone(), Reviewed { source: source.clone(), _watches });
        }
        drop(reviewed);
        let mut ast = self.host.prepare(engine, &ast);
        ast.set_source(source.name.as_str());
        let module = Module::eval_ast_as_new(Scope::new(), &ast, engine)?.into();
        self.host.remember_module_source(engine, &module, &code);
        Ok(module)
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
        let Ok(file) = Source::read(&files.get_file_path(path, None)) else {
            // A built-in module needs no `import`, but takes one unless a file has its name.
            return self.built_in.resolve(engine, source, path, position);
        };
        self.run(engine, Source::new(path, &file.text))
            .map_err(|error| EvalAltResult::ErrorInModule(path.to_owned(), error, position).into())
    }
}
