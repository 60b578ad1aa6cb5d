//! Compiles the loops and calls of a cell, with the compiler of closures.
//!
//! Rhai's interpreter still runs the cell. `instrument` puts a `Site` in the place of each statement
//! that may be worth compiling, and the site decides when it is reached. It then lowers its code to a
//! `Piece`, moves the variables in, has a `Run` try portable and native code, and moves them back.
//! What compiled code gives up is undone and left to the interpreter, which meets the sites within.

mod explain;
mod held;
mod instrument;
mod items;
mod piece;
mod run;
mod site;
mod variables;

use std::any::TypeId;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
pub(crate) use held::{Held, weight, weight_of};
use parking_lot::Mutex;
use rhai::{AST, Dynamic, Engine, EvalAltResult, EvalContext, Module, ScriptFuncDef, Stmt};

use self::instrument::Instrumenter;
use self::site::Site;
use crate::syntax::{Preparer, block, body, install_copies, install_stubs, is_instrumented, stub};
use crate::{Environment, Host, Mode};

type Evaluated = Result<Dynamic, Box<EvalAltResult>>;

/// No script can write it, as it is no name.
const KEYWORD: &str = "compiled site";

#[derive(Default)]
pub(crate) struct Cells {
    /// By the address of the site. They hold for one of the cell's outermost statements, as the next
    /// may define other constants.
    pieces: Mutex<HashMap<usize, piece::Cached>>,
    /// The library's, and then those with Rhai's own.
    iterators: (OnceLock<Arc<Module>>, OnceLock<Arc<Module>>),
    /// The types of the library whose functions may run a closure that they were given earlier.
    pub(crate) keep_closures: Vec<TypeId>,
    pub(crate) random: Option<fn() -> f64>,
}

impl Host {
    /// Tells which types of the library keep closures, and how its `random` draws a number.
    pub fn describe_library(&mut self, keep_closures: Vec<TypeId>, random: fn() -> f64) {
        (self.cells.keep_closures, self.cells.random) = (keep_closures, Some(random));
    }

    /// `iterators` has what `for` needs for the types of the library.
    pub fn install(self: &Arc<Self>, engine: &mut Engine, iterators: Module) {
        install_stubs(engine);
        install_copies(engine);
        crate::operators::install(self, engine);
        engine.register_global_module(
            self.cells.iterators.0.get_or_init(|| iterators.into()).clone(),
        );
        let host = self.clone();
        let enter = move |context: &mut EvalContext, _: &[rhai::Expression], state: &Dynamic| {
            state.read_lock::<Arc<Site>>().ok_or("this name is reserved")?.run(&host, context)
        };
        engine.register_custom_syntax_with_state_raw(KEYWORD, |_, _, _| Ok(None), false, enter);
    }

    /// What to define in the place of each of a cell's functions. `known` has those of earlier cells.
    pub fn instrument(
        &self,
        engine: &Engine,
        ast: &AST,
        known: &Module,
    ) -> Vec<Arc<ScriptFuncDef>> {
        let is_defined = |name: &str| {
            ast.iter_fn_def().any(|function| function.name == name)
                || known.iter_script_fn_info().any(|info| info.2 == name)
        };
        let instrument = |function: &Arc<ScriptFuncDef>| {
            (self.mode != Mode::Interpreted).then_some(())?;
            let mut statements = body(function);
            let mut instrumenter = Instrumenter::of_function(&function.name, &is_defined);
            instrumenter.statements(&mut statements);
            (!instrumenter.sites.is_empty()).then_some(())?;
            stub(engine, function, body(function), Some(statements))
        };
        let environment = Environment::of_ast(engine, ast);
        let replace = |function: &Arc<ScriptFuncDef>| {
            let prepared = Preparer::function(self, engine, &environment, function);
            let stub = instrument(&prepared).unwrap_or(prepared);
            if let Some(text) = self.sources.of(function).filter(|_| !Arc::ptr_eq(&stub, function))
            {
                self.sources.remember([&stub].into_iter(), &text);
            }
            stub
        };
        ast.iter_fn_def().map(replace).collect()
    }

    /// Runs some of a cell's outermost statements, whose variables stay in scope.
    pub fn run_cell(&self, context: &mut EvalContext, statements: &[Stmt]) -> Evaluated {
        let environment = Environment(context.global_runtime_state().clone());
        // A function that has no sites is over before it could be compiled.
        let is_long = |name: &str| {
            environment
                .overloads(name)
                .iter()
                .any(|function| self.is_eager() || is_instrumented(function))
        };
        let mut statements = statements.to_vec();
        let mut preparer = Preparer::new(self, context.engine(), &environment);
        let captured = context.scope().iter_raw().filter(|(.., value)| value.is_shared());
        preparer.captured.extend(captured.map(|(name, ..)| name.into()));
        preparer.statements(&mut statements);
        if self.mode != Mode::Interpreted {
            Instrumenter::of_cell(&is_long).statements(&mut statements);
        }
        statements.into_iter().try_fold(Dynamic::UNIT, |_, statement| {
            let statement = block(vec![statement]);
            // Rhai marks this as deprecated to say that it may change. Its minor version is pinned.
            #[allow(deprecated)]
            let result = context.eval_expression_tree_raw(&(&statement).into(), false);
            self.cells.pieces.lock().clear();
            result
        })
    }

    /// Whether all that can be compiled is, however little work it has.
    fn is_eager(&self) -> bool {
        self.mode != Mode::Adaptive
    }
}
