//! Putting the library together, and installing it in an engine.

use std::any::TypeId;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use rhai::{Dynamic, Engine, Module};
use rhaisin_closure::{Host, Mode, journal};
use rhaisin_cluster::{Cluster, ClusterGraph};
use rhaisin_context::Context;
use rhaisin_exec::Executor;
use rhaisin_store::Catalog;
use rhaisin_value::{Abbreviated, Result, Shape, Text};

use crate::registry::{Argument, nearest};
use crate::{
    BuiltInModule, CallSites, Console, Handle, Registry, Stream, cluster, files, general, graphs,
    pictures, pipelines, pure, rows, tables, verbs,
};

/// The functions, and the state that they share.
pub struct Library {
    pub registry: Registry,
    pub host: Arc<Host>,
    pub catalog: Catalog,
    pub call_sites: Arc<CallSites>,
    pub executor: Executor,
    /// With these two, `Rows` can run their plan where Rhai gives no context, as in a `for`.
    pub(crate) this: Weak<Self>,
    pub(crate) engine: OnceLock<Weak<Engine>>,
    pub(crate) context: Arc<Context>,
    pub(crate) console: Arc<dyn Console>,
    pub(crate) libraries: graphs::Libraries,
    pub(crate) data_folder: PathBuf,
    /// Those that `table` has found empty in this cell.
    pub(crate) empty_tables: Mutex<Vec<tables::EmptyTable>>,
    /// Outlives a reset, for the next `init`.
    pub(crate) last_cluster: Mutex<Option<Arc<Cluster>>>,
}

/// What a process is for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Session,
    /// It does one task on a cluster, and has no persistent tables.
    Worker,
}

impl Library {
    pub fn new(
        context: Context,
        data_folder: &Path,
        mode: Mode,
        role: Role,
        console: Arc<dyn Console>,
    ) -> Arc<Self> {
        let context = Arc::new(context);
        let notices = context.clone();
        let warn = move |field: &str, known: &Shape| notices.notice(&absent_field(field, known));
        let mut host = Host::new(
            mode,
            context.interrupt().clone(),
            freeze,
            cluster::pack_handle,
            |handle| Handle::of(handle).map(Handle::name),
            Box::new(warn),
        );
        let groups = [
            general::functions(),
            verbs::functions(),
            pure::functions(),
            files::functions(),
            pictures::functions(),
            tables::functions(),
            pipelines::functions(),
            graphs::functions(),
        ];
        let registry = Registry::new(groups.into_iter().flatten().collect());
        registry.add_shortcuts(&mut host);
        host.set_rules(crate::notes::interests);
        let keep_closures = [Handle::Graph, Handle::PropertyGraph, Handle::Context];
        let keep_closures =
            keep_closures.map(Handle::type_id).into_iter().chain([TypeId::of::<ClusterGraph>()]);
        host.describe_library(keep_closures.collect(), fastrand::f64);
        pure::add_column_forms(&mut host);
        graphs::add_shortcuts(&mut host);
        let catalog = Catalog::new(context.clone(), data_folder, role == Role::Session);
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            engine: OnceLock::new(),
            registry,
            host: host.into(),
            executor: Executor::new(catalog.scratch().clone()),
            catalog,
            call_sites: Arc::default(),
            context,
            console,
            libraries: Default::default(),
            data_folder: data_folder.to_owned(),
            empty_tables: Mutex::default(),
            last_cluster: Mutex::default(),
        })
    }

    pub fn install(self: &Arc<Self>, engine: &mut Engine) -> Vec<BuiltInModule> {
        let (mut module, mut iterators) = (Module::new(), Module::new());

        self.registry.bind(self, &mut module, |_| true);
        rows::install(self, &mut module, &mut iterators);
        pure::install(self, &mut module);
        general::sorting::install(self, &mut module);
        general::arrays::install(&mut module);
        general::clock::install(&mut module);
        general::printing::install(&mut module);
        verbs::install(&mut module);
        general::growing::install(&self.context, &mut module);
        pictures::install(&mut module);
        pipelines::install(&mut module);
        let mut modules = tables::install(self, &mut module, engine);
        modules.push(graphs::install(self, &mut module, engine));
        engine.register_global_module(module.into());
        self.host.install(engine, iterators);
        modules.push(pipelines::install_tasks(&self.host, engine));

        let console = self.console.clone();
        let print = move |text: &str| {
            let _ = journal::once(|| {
                console.write(Stream::Out, &format!("{text}\n"));
                Ok(Dynamic::UNIT)
            });
        };
        engine.on_print(print.clone()).on_debug(move |text, _, _| print(text));
        modules
    }

    /// Takes the engine that it was installed in, once that is complete.
    pub fn share(&self, engine: Engine) -> Arc<Engine> {
        let engine = Arc::new(engine);
        self.engine.get_or_init(|| Arc::downgrade(&engine));
        engine
    }

    /// Forgets what scripts have left in the library, but for persistent tables.
    pub fn reset(&self) {
        self.catalog.reset();
        self.executor.switch_to(None);
        self.libraries.clear();
        self.host.forget_code();
    }
}

/// A closure that runs in parallel gets read-only views of the handles that it captured.
fn freeze(value: Dynamic) -> Result<Dynamic> {
    // Threads must not each run the plan of the same `Rows`.
    rows::Rows::read(&value).map(|rows| rows.held().map(drop)).transpose()?;
    tables::freeze(value).map(pipelines::freeze)
}

fn absent_field(field: &str, known: &Shape) -> String {
    let names: Vec<&str> = known.names().map(Text::as_str).collect();
    let advice = match nearest(field, names.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("they have {}", Abbreviated(names.join(", "), 200)),
    };
    format!("a closure read the field `{field}`, which none of its rows had; {advice}")
}

/// The value of a constant that every script can use.
pub fn constant(name: &str) -> Option<Dynamic> {
    (name == "INF").then(|| f64::INFINITY.into())
}
