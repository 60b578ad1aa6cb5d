//! Lowers Rhai's syntax tree to [`crate::ir`], or says what stands in the way.

mod callbacks;
mod calls;
mod chains;
mod expressions;
mod frame;
mod pieces;
mod statements;

use std::sync::Arc;

use rhai::{Engine, Position, ScriptFuncDef};
use rhaisin_value::Value;

use crate::ir::{Callable, Program, Routine, RoutineId};
use crate::syntax::{Facts, THIS, functions_in};
use crate::{Environment, Host};
pub(crate) use callbacks::each_method;
pub(crate) use chains::is_plain;
use frame::Frame;
pub(crate) use pieces::{Code, Items, OuterVariable, Source, lower_piece, slots};

/// A construct that only the interpreter runs.
pub(crate) struct Obstacle {
    pub(crate) construct: String,
    pub(crate) position: Position,
}

impl Obstacle {
    pub(crate) fn describe(self) -> String {
        let Self { construct, position } = self;
        match position.is_none() {
            true => format!("{construct} cannot be compiled"),
            false => format!("{construct} cannot be compiled ({position})"),
        }
    }
}

/// Where nothing bounds a loop, even one call may be worth native code.
const UNKNOWN_ROUNDS: usize = usize::MAX;
/// For a loop over an array or a string.
const USUAL_ITEMS: usize = 8;

type Lowered<T> = Result<T, Obstacle>;

fn obstacle<T>(construct: impl Into<String>, position: Position) -> Lowered<T> {
    Err(Obstacle { construct: construct.into(), position })
}

pub(crate) fn lower(
    host: &Host,
    engine: &Engine,
    environment: &Environment,
    function: &Arc<ScriptFuncDef>,
    leading: &[Value],
) -> Lowered<Program> {
    let (environments, passes_nulls) = (vec![environment.clone()], environment.passes_nulls());
    let program = Program { environments, rounds: 1, passes_nulls, ..Program::default() };
    let mut lowering = Lowering { host, engine, program, started: Vec::new(), open: Vec::new() };
    let root = lowering.routine(function, 0)?;
    if lowering.program.routines[root].this.is_some() {
        return obstacle("`this` outside a method", Position::NONE);
    }
    leading.iter().try_for_each(|value| lowering.make_callable_within(value, 0))?;
    Ok(lowering.program)
}

struct Lowering<'a> {
    host: &'a Host,
    engine: &'a Engine,
    program: Program,
    /// The definition of each routine, noted before it is lowered so that it can call itself.
    started: Vec<Arc<ScriptFuncDef>>,
    /// The routines that are still being lowered.
    open: Vec<RoutineId>,
}

impl Lowering<'_> {
    fn routine(&mut self, function: &Arc<ScriptFuncDef>, environment: usize) -> Lowered<RoutineId> {
        if let Some(id) = self.started.iter().position(|known| Arc::ptr_eq(known, function)) {
            if self.open.contains(&id) {
                self.note_loop(UNKNOWN_ROUNDS);
            }
            return Ok(id);
        }
        let id = self.started.len();
        self.started.push(function.clone());
        self.program.routines.push(Routine::default());

        let facts = Facts::of(function, &self.program.environments[environment]);
        let mut frame = Frame::new(environment, &facts);
        for name in &function.params {
            frame.declare(name);
        }
        let this = facts.uses_this().then(|| frame.declare(THIS));
        self.open.push(id);
        let body = self.block(&mut frame, &facts.statements)?;
        self.open.pop();
        self.program.routines[id] = frame.finish(function.params.len(), this, body);
        Ok(id)
    }

    /// Lowers all that a function value of this name could run.
    fn make_callable(&mut self, name: &str, environment: usize) -> Lowered<()> {
        if self.program.by_name.contains_key(name) {
            return Ok(());
        }
        self.program.has_callbacks = true;
        let is_also_native = self.host.native_names(self.engine).contains(name);
        let callable = |routines| Callable { routines, is_also_native };
        self.program.by_name.insert(name.to_owned(), callable(Vec::new()));
        let mut routines = Vec::new();
        for function in self.program.environments[environment].overloads(name) {
            // Rhai could call it on an item of an array, and so change the array.
            if Facts::of(&function, &self.program.environments[environment]).uses_this() {
                return obstacle("a stored function that uses `this`", Position::NONE);
            }
            routines.push(self.routine(&function, environment)?);
        }
        self.program.by_name.insert(name.to_owned(), callable(routines));
        Ok(())
    }

    fn make_callable_within(&mut self, value: &Value, environment: usize) -> Lowered<()> {
        for function in functions_in(value) {
            self.make_callable(function.pointer.fn_name(), environment)?;
            function.leading.iter().try_for_each(|v| self.make_callable_within(v, environment))?;
        }
        Ok(())
    }

    fn note_loop(&mut self, rounds: usize) {
        self.program.has_loops = true;
        self.expect_rounds(rounds);
    }

    fn expect_rounds(&mut self, rounds: usize) {
        self.program.rounds = self.program.rounds.saturating_mul(rounds.max(1));
    }

    fn environment(&self, frame: &Frame) -> &Environment {
        &self.program.environments[frame.environment]
    }
}
