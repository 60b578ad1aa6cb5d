//! What a session lends to its closures.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use rhai::{AST, Dynamic, Engine, Module};
use rhaisin_context::Interrupt;
use rhaisin_value::{Column, Result, Shape, Value};
use serde::{Deserialize, Serialize};

use crate::cells::Cells;
use crate::native::Compiler;
use crate::order::ColumnOrders;
use crate::travel::{Sources, functions_of};
use crate::{Converter, Timings, Watches, syntax};

/// A function of the library, given its first argument and the others.
pub type Shortcut = fn(&Value, &[Value]) -> Result<Value>;

/// As a [`Shortcut`], for a call among whose arguments is a closure.
pub type WithCallbacks = fn(&Value, &[Value], Invoke) -> Result<Value>;

/// Calls a closure with one argument.
pub type Invoke<'i> = &'i mut dyn FnMut(&Value, Value) -> Result<Value>;

/// A function's result for each row, given a column for some of its arguments, and then all its
/// arguments with `()` in the place of those. It gives `()` for a row that has one, and `None` if it
/// would fail on any.
pub type ColumnFunction = fn(&[&Column], &[Value]) -> Option<Column>;

/// The ways in which compiled code can call a function of the library. None has any effects.
#[derive(Clone, Copy, Default)]
pub struct LibraryFunction {
    pub shortcut: Option<Shortcut>,
    /// That of another function of the same name, for another type of first argument.
    pub overload: Option<Shortcut>,
    pub with_callbacks: Option<WithCallbacks>,
    /// With the places of the arguments that it takes as columns.
    pub by_column: Option<(&'static [usize], ColumnFunction)>,
    /// In a verb's closure, a `()` among so many leading arguments is the result.
    pub null_places: usize,
}

/// Gets a field that a closure read and no row had, with the fields that they did have.
type AbsenceHandler = Box<dyn Fn(&str, &Shape) + Send + Sync>;

/// How far closures are compiled.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    Interpreted,
    Portable,
    /// To native code, once there is enough work to repay that.
    #[default]
    Adaptive,
    /// To native code, however little work there is.
    Native,
}

pub struct Host {
    pub mode: Mode,
    pub(crate) compiler: Compiler,
    pub(crate) interrupt: Interrupt,
    pub(crate) freeze: fn(Dynamic) -> Result<Dynamic>,
    pub(crate) pack_handle: fn(&Value) -> Result<Vec<u8>>,
    pub(crate) name_handle: fn(&Dynamic) -> Option<&'static str>,
    pub(crate) sources: Sources,
    pub(crate) parsed: crate::travel::Parsed,
    pub(crate) on_absent_field: AbsenceHandler,
    pub(crate) library: HashMap<&'static str, Vec<(usize, LibraryFunction)>>,
    /// The functions written in Rust that may have an effect, or give another result next time.
    pub(crate) effects: HashSet<&'static str>,
    /// Those of them that make or extend a plan. A cell calls them in the interpreter, where the
    /// calls of a chain are fused.
    pub(crate) operations: HashSet<&'static str>,
    pub(crate) cells: Cells,
    pub timings: Timings,
    pub watches: Watches,
    pub(crate) orders: ColumnOrders,
    pub(crate) interpreted_calls: AtomicUsize,
    pub(crate) native_calls: AtomicUsize,
    native_names: OnceLock<HashSet<String>>,
    pub(crate) null_overloads: OnceLock<Arc<Module>>,
}

/// `Fn` can name any function.
const RHAI_EFFECTS: [&str; 7] = ["print", "debug", "sleep", "timestamp", "elapsed", "exit", "Fn"];

impl Host {
    /// `freeze` turns a captured handle, such as a table, into a read-only view of what it holds
    /// now. `pack_handle` turns that into bytes for another process, and `name_handle` names its type.
    pub fn new(
        mode: Mode,
        interrupt: Interrupt,
        freeze: fn(Dynamic) -> Result<Dynamic>,
        pack_handle: fn(&Value) -> Result<Vec<u8>>,
        name_handle: fn(&Dynamic) -> Option<&'static str>,
        on_absent_field: AbsenceHandler,
    ) -> Self {
        Self {
            mode,
            compiler: match mode {
                Mode::Interpreted | Mode::Portable => Compiler::without_target(),
                Mode::Adaptive | Mode::Native => Compiler::default(),
            },
            native_calls: AtomicUsize::new(0),
            interrupt,
            freeze,
            pack_handle,
            name_handle,
            sources: Sources::default(),
            parsed: Default::default(),
            on_absent_field,
            library: HashMap::default(),
            effects: RHAI_EFFECTS.into_iter().collect(),
            operations: HashSet::default(),
            cells: Cells::default(),
            timings: Timings::default(),
            watches: Watches::default(),
            orders: ColumnOrders::default(),
            interpreted_calls: AtomicUsize::new(0),
            native_names: OnceLock::new(),
            null_overloads: OnceLock::new(),
        }
    }

    /// Lets compiled code call a function of the library without going through Rhai. It must have
    /// no effects, and stay out of the [`crate::journal`], which would miss these calls.
    pub fn add_shortcut(&mut self, name: &'static str, arity: usize, function: Shortcut) {
        self.add_function(
            name,
            arity,
            LibraryFunction { shortcut: Some(function), ..Default::default() },
        );
    }

    /// As [`Self::add_shortcut`].
    pub fn add_function(&mut self, name: &'static str, arity: usize, function: LibraryFunction) {
        let overloads = self.library.entry(name).or_default();
        match overloads.iter_mut().find(|(count, _)| *count == arity) {
            Some((_, known)) => known.overload = function.shortcut,
            None => overloads.push((arity, function)),
        }
    }

    /// Tells of a function of the library that is no shortcut.
    pub fn add_effect(&mut self, name: &'static str) {
        self.effects.insert(name);
    }

    /// Tells that an effect makes or extends a plan.
    pub fn add_operation(&mut self, name: &'static str) {
        self.operations.insert(name);
    }

    pub fn converter(&self) -> Converter<'_> {
        Converter::new(self)
    }

    /// Remembers the order in which a script's map literals name their fields.
    pub fn remember_literals(&self, ast: &AST) {
        ast.walk(&mut |path| {
            if let Some(shape) = path.last().and_then(|node| syntax::literal_shape(*node)) {
                self.orders.remember(&shape);
            }
            true
        });
    }

    /// Keeps the text that some functions were compiled from, as they travel in that form.
    pub fn remember_source(&self, ast: &AST, text: &str) {
        self.sources.remember(ast.iter_fn_def(), text);
    }

    /// As [`Self::remember_source`], for a module's functions.
    pub fn remember_module_source(&self, engine: &Engine, module: &Arc<Module>, text: &str) {
        self.sources.remember(functions_of(engine, module).iter(), text);
    }

    /// How many calls of closures have run in the interpreter so far.
    pub fn interpreted_calls(&self) -> usize {
        self.interpreted_calls.load(Relaxed)
    }

    /// How many calls of closures have run in native code so far.
    pub fn native_calls(&self) -> usize {
        self.native_calls.load(Relaxed)
    }

    /// Frees the native code that is kept for later closures.
    pub fn forget_code(&self) {
        self.compiler.forget();
    }

    /// The names of the functions that are written in Rust, operators and getters included.
    pub fn native_names(&self, engine: &Engine) -> &HashSet<String> {
        self.native_names.get_or_init(|| {
            let name = |info: rhai::FuncInfo| Some(info.metadata.name.to_string());
            engine.collect_fn_metadata(None, name, true).into_iter().collect()
        })
    }
}
