//! Runs cells, for every front end.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rhai::module_resolvers::FileModuleResolver;
use rhai::{Dynamic, Engine, OptimizationLevel, Stmt};
use rhaisin_closure::Host;
use rhaisin_context::{Context, FULL_STACK_BYTES, Interrupt, Meter, stack_bytes};
use rhaisin_render::{Extent, Shown};
use rhaisin_stdlib::{BuiltInModule, Console, Library, Registry, Role, check_call_level, to_rhai};

use crate::imports::Imports;
use crate::last_value::LastValue;
use crate::monitor::Monitor;
use crate::notes::review;
use crate::runaway::Runaway;
use crate::scan::{open_brackets, significant};
use crate::source::Source;
use crate::state::{Evaluated, State, resolve};
use crate::{Failure, Settings, guarded};

/// Runs on a thread with a stack of [`crate::stack_bytes`].
pub struct Session {
    pub(crate) engine: Arc<Engine>,
    pub(crate) library: Arc<Library>,
    pub(crate) built_in_modules: Vec<BuiltInModule>,
    pub(crate) state: State,
    pub(crate) console: Arc<Monitor>,
    pub(crate) interrupt: Interrupt,
    pub(crate) meter: Option<&'static Meter>,
    pub(crate) max_memory: usize,
    runaway: Arc<Runaway>,
    /// Finds the file of a module, for an error that lies in it.
    pub(crate) modules: FileModuleResolver,
    import_folder: Arc<Mutex<PathBuf>>,
    pub(crate) times_every_cell: bool,
    /// Whether each statement is shown before it runs.
    pub echoes: bool,
    /// The code of the cells that have succeeded, for `:save`.
    pub(crate) succeeded: Vec<String>,
    /// The text of the last cell that had code, for `:edit`.
    pub(crate) last_cell: String,
    /// Whether the cell that is running is none of the user's.
    pub(crate) is_aside: bool,
}

/// These two are sized for a full stack.
const MAX_CALL_LEVELS: usize = 1000;
pub(crate) const MAX_EXPRESSION_DEPTH: usize = 256;

pub enum Outcome {
    Done(Option<Shown>),
    Quit,
}

impl Session {
    /// The front end raises `interrupt` to stop a cell, and clears it before the next. It stays
    /// raised until then, as Rhai's array methods let a script catch the first sign of it.
    pub fn new(settings: &Settings, console: Arc<dyn Console>, interrupt: Interrupt) -> Self {
        Self::in_role(Role::Session, settings, console, interrupt)
    }

    pub(crate) fn in_role(
        role: Role,
        settings: &Settings,
        console: Arc<dyn Console>,
        interrupt: Interrupt,
    ) -> Self {
        rhaisin_closure::seed_hashes();
        let console = Monitor::new(console, !settings.no_notes);
        let (progress, monitor) = (console.progress.clone(), console.clone());
        let notice = move |text: &str| monitor.notice(text);
        let context = Context::new(
            settings.threads(),
            settings.memory(),
            interrupt.clone(),
            progress,
            notice,
        )
        .with_meter(settings.meter);
        let library =
            Library::new(context, &settings.data_dir(), settings.mode(), role, console.clone());
        let runaway = Arc::<Runaway>::default();
        let mut engine = new_engine(interrupt.clone(), library.host.clone(), runaway.clone());
        let built_in_modules = library.install(&mut engine);
        let import_folder = Arc::<Mutex<PathBuf>>::default();
        engine.set_module_resolver(Imports::new(
            import_folder.clone(),
            &built_in_modules,
            &library,
            console.clone(),
        ));
        let engine = library.share(engine);
        let mut session = Self {
            state: State::new(&engine),
            engine,
            library,
            built_in_modules,
            console,
            interrupt,
            meter: settings.meter,
            max_memory: settings.max_memory(),
            runaway,
            modules: FileModuleResolver::new(),
            import_folder,
            times_every_cell: false,
            echoes: false,
            succeeded: Vec::new(),
            last_cell: String::new(),
            is_aside: false,
        };
        session.import_from(Path::new(""));
        session
    }

    pub fn interrupt(&self) -> &Interrupt {
        &self.interrupt
    }

    pub fn registry(&self) -> &Registry {
        &self.library.registry
    }

    /// Runs a cell: its commands, then its code. Errors call it by `name`.
    pub fn execute(&mut self, name: &str, code: &str) -> Result<Outcome, Failure> {
        self.console.start_cell();
        self.interrupt.make_current();
        self.runaway.start_cell(&self.state.scope);
        self.meter.inspect(|meter| meter.start(self.max_memory, &self.interrupt));
        let outcome = guarded(|| self.run_cell(Source::new(name, code)));
        let ran_out = self.meter.is_some_and(Meter::stop);
        self.library.end_cell();
        self.console.end_cell();
        let outcome = outcome.inspect_err(|_| self.state.recover()).flatten();
        if ran_out { Err(Failure::out_of_memory(self.max_memory, outcome.err())) } else { outcome }
    }

    /// Runs code for a tool, which leaves the last value and the record of cells as they were.
    pub fn execute_aside(&mut self, name: &str, code: &str) -> Result<Outcome, Failure> {
        self.is_aside = true;
        let outcome = self.execute(name, code);
        self.is_aside = false;
        outcome
    }

    /// Forgets variables, functions, imports and temporary tables.
    pub fn reset(&mut self) {
        self.state = State::new(&self.engine);
        self.succeeded.clear();
        self.library.reset();
    }

    /// The text of the last cell that had code, which may have come from `:edit`.
    pub fn last_cell(&self) -> &str {
        &self.last_cell
    }

    pub fn import_from(&mut self, folder: &Path) {
        self.modules.set_base_path(folder);
        *self.import_folder.lock() = folder.to_owned();
    }

    pub(crate) fn run_code(&mut self, source: Source, code: &str) -> Result<Outcome, Failure> {
        let Some(value) = self.evaluate(source, code)? else { return Ok(Outcome::Done(None)) };
        let shown = self.library.show(&value, asked_extent(code));
        if !self.is_aside {
            self.state.last_value.keep(&mut self.state.scope, value);
        }
        Ok(Outcome::Done(Some(shown?)))
    }

    /// Gives the value that is to be shown.
    pub(crate) fn evaluate(
        &mut self,
        mut source: Source,
        written: &str,
    ) -> Result<Option<Dynamic>, Failure> {
        let tokens = significant(written);
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return Ok(None) };
        let continued = Some(&self.state.last_value).filter(|_| first.text == ".");
        let opening = continued.and_then(LastValue::receiver);
        let target = continued.and_then(LastValue::target).map(str::to_owned);
        source.hidden_lines = usize::from(opening.is_some());
        let source = Arc::new(source);
        let code =
            &opening.map_or(written.into(), |opening| Cow::from(format!("{opening}\n{written}")));
        let ast = self.engine.compile(code).map_err(|e| self.failure(&e.into(), &source))?;
        self.library.host.remember_literals(&ast);
        self.library.host.remember_source(&ast, code);

        let watches = review(&self.library.host, &self.console, Some(&self.state), &ast, &source);
        self.remember_replaced(&ast);
        self.state.define(&self.library.host, &self.engine, &ast, &source, &watches);
        self.library.call_sites.start_cell([&ast, &self.state.functions()]);
        let result = match &target {
            Some(name) => self.run_continuing(name, ast.statements()),
            None if self.echoes => self.run_echoing(&ast, &source),
            None => self.state.run(&self.library.host, &self.engine, ast.statements()),
        };
        let value = self.state.conclude(result).map_err(|e| self.failure(&e, &source))?;
        self.interrupt.check()?;
        self.note_stale_captures(&ast, &source);
        let still_open = target.filter(|_| last.text != ";" && ast.statements().len() == 1);
        if !self.is_aside {
            self.succeeded.push(written.trim().to_owned());
            if still_open.is_none() {
                self.state.last_value.end_cell(&ast, last.text == ";");
            }
        }
        if let Some(name) = still_open.filter(|_| !value.is_unit()) {
            self.console.notice(&format!("this continues the `let`, so `{name}` now holds:"));
        }
        Ok((last.text != ";" && !value.is_unit()).then(|| value.flatten()))
    }

    /// A variable gets the result of the first statement. A method that works in place gives none.
    fn run_continuing(&mut self, name: &str, statements: &[Stmt]) -> Evaluated {
        let (first, rest) = statements.split_at(statements.len().min(1));
        let value = self.state.run(&self.library.host, &self.engine, first)?.flatten();
        match self.state.scope.is_constant(name) {
            _ if value.is_unit() || self.is_aside => {}
            Some(true) => _ = self.state.scope.push_constant_dynamic(name, value.clone()),
            _ => _ = self.state.scope.push_dynamic(name, value.clone()),
        }
        if rest.is_empty() {
            Ok(value)
        } else {
            self.state.run(&self.library.host, &self.engine, rest)
        }
    }
}

/// Code that ends by asking for some rows is shown all of them.
fn asked_extent(code: &str) -> Extent {
    const ASKING: [&str; 7] = ["bottom", "describe", "head", "sample", "tail", "take", "top"];
    let tokens = significant(code);
    let asks =
        tokens.split_last().is_some_and(|(last, before)| match open_brackets(before).pop() {
            Some(bracket @ 1..) if last.text == ")" => ASKING.contains(&before[bracket - 1].text),
            Some(bracket) => {
                last.text == "]"
                    && before[bracket..].iter().any(|token| token.text.starts_with(".."))
            }
            None => false,
        });
    Extent { is_asked: asks, ..Extent::default() }
}

fn new_engine(interrupt: Interrupt, host: Arc<Host>, runaway: Arc<Runaway>) -> Engine {
    let mut engine = Engine::new();
    engine
        // The optimiser would fold away what errors point to, and cannot see later cells.
        .set_optimization_level(OptimizationLevel::None)
        .set_max_call_levels(MAX_CALL_LEVELS * (stack_bytes() >> 20) / (FULL_STACK_BYTES >> 20))
        .set_max_expr_depths(MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_DEPTH)
        .on_progress(move |_| interrupt.is_raised().then_some(Dynamic::UNIT));
    // Rhai marks this as deprecated to say that it may change. Its minor version is pinned.
    #[allow(deprecated)]
    engine.on_var(move |name, _, mut context| {
        check_call_level(context.engine(), context.call_level())?;
        resolve(name, &mut context, &host, &runaway).map_err(|error| to_rhai(error, name))
    });
    engine
}
