//! What lasts from cell to cell: variables, constants, functions and imports.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rhai::{
    AST, ASTNode, Caches, Dynamic, Engine, EvalAltResult, EvalContext, FnPtr, GlobalRuntimeState,
    ImmutableString, Module, Position, Scope, ScriptFuncDef, Stmt,
};
use rhaisin_closure::{Host, Watch};

use crate::last_value::{HIDDEN_NAME, LastValue};
use crate::notes::Replaced;
use crate::runaway::Runaway;
use crate::source::Source;

pub(crate) type Evaluated = Result<Dynamic, Box<EvalAltResult>>;

pub(crate) struct State {
    pub(crate) scope: Scope<'static>,
    /// Its `lib` is one module with the functions of all cells.
    pub(crate) global: GlobalRuntimeState,
    /// Rhai's positions name no source, so each function's is kept, by name and oldest first.
    definitions: HashMap<String, Vec<Definition>>,
    /// The name of each closure that a cell has defined. Every pointer to it shares this string.
    closures: Vec<ImmutableString>,
    /// How many of those were in use when the others were last dropped.
    closures_in_use: usize,
    pub(crate) replaced: Replaced,
    pub(crate) last_value: LastValue,
    /// Whether `return` or `exit` has ended a cell.
    pub(crate) has_returned: bool,
}

const UNSWEPT_CLOSURES: usize = 256;

pub(crate) struct Definition {
    pub(crate) function: Arc<ScriptFuncDef>,
    /// What Rhai runs in its place, whose loops can be compiled.
    instrumented: Arc<ScriptFuncDef>,
    pub(crate) source: Arc<Source>,
    /// They last for as long as something holds them.
    _watches: Vec<Arc<Watch>>,
}

impl State {
    pub(crate) fn new(engine: &Engine) -> Self {
        let mut global = engine.new_global_runtime_state();
        global.lib.push(no_functions().into());
        let (scope, definitions, closures, closures_in_use) = Default::default();
        let (replaced, last_value, has_returned) = Default::default();
        Self {
            scope,
            global,
            definitions,
            closures,
            closures_in_use,
            replaced,
            last_value,
            has_returned,
        }
    }

    /// Leaves the calls that a panic cut short.
    pub(crate) fn recover(&mut self) {
        self.global.lib.truncate(1);
        (self.global.level, self.global.scope_level, self.global.source) = (0, 0, None);
        self.drop_shadowed();
    }

    /// Rhai's own entry points would start each cell without the imports and constants.
    pub(crate) fn run(&mut self, host: &Host, engine: &Engine, statements: &[Stmt]) -> Evaluated {
        let mut caches = Caches::new();
        let mut context =
            EvalContext::new(engine, &mut self.global, &mut caches, &mut self.scope, None);
        host.run_cell(&mut context, statements)
    }

    /// A variable's value. Only so many items of an array may be there.
    pub(crate) fn variable(
        &self,
        host: &Host,
        name: &str,
        items: usize,
    ) -> Option<Cow<'_, Dynamic>> {
        self.scope.get(name).map(|variable| host.peek(variable, items))
    }

    /// Ends a cell, with what its last statement gave.
    pub(crate) fn conclude(&mut self, result: Evaluated) -> Evaluated {
        self.drop_shadowed();
        result.or_else(|error| match *error {
            EvalAltResult::Return(value, _) | EvalAltResult::Exit(value, _) => {
                self.has_returned = true;
                Ok(value)
            }
            _ => Err(error),
        })
    }

    pub(crate) fn define(
        &mut self,
        host: &Host,
        engine: &Engine,
        ast: &AST,
        source: &Arc<Source>,
        watches: &[Arc<Watch>],
    ) {
        if self.closures.len() > 2 * self.closures_in_use + UNSWEPT_CLOSURES {
            self.drop_unused_closures();
        }
        let instrumented = host.instrument(engine, ast, &self.global.lib[0]);
        for (function, instrumented) in ast.iter_fn_def().zip(instrumented) {
            self.closures.extend(is_closure_name(&function.name).then(|| function.name.clone()));
            Arc::make_mut(&mut self.global.lib[0]).set_script_fn(instrumented.clone());
            let overloads = self.definitions.entry(function.name.to_string()).or_default();
            overloads.retain(|old| {
                (old.function.params.len(), &old.function.this_type)
                    != (function.params.len(), &function.this_type)
            });
            overloads.push(Definition {
                function: function.clone(),
                instrumented,
                source: source.clone(),
                _watches: watches.iter().filter(|w| w.lies_in(function)).cloned().collect(),
            });
        }
    }

    /// A closure is unused when only its definition and our list hold its name. A cell that is run
    /// again may give the same name another string, so there can be several to ask.
    fn drop_unused_closures(&mut self) {
        self.closures.sort_by_key(|name| name.as_ptr());
        self.closures.dedup_by(|a, b| a.ptr_eq(b));
        let (mut in_use, definitions) = (HashSet::new(), &self.definitions);
        self.closures.retain(|name| {
            let is_defined =
                definitions[name.as_str()].iter().any(|d| d.function.name.ptr_eq(name));
            let is_held = name.strong_count() > 1 + usize::from(is_defined);
            in_use.extend(is_held.then(|| name.to_string()));
            is_held || is_defined
        });
        self.closures.retain(|name| in_use.contains(name.as_str()));
        self.closures_in_use = self.closures.len();
        self.definitions.retain(|name, _| !is_closure_name(name) || in_use.contains(name));
        self.global.lib[0] = self.module(|definition| &definition.instrumented).into();
    }

    /// The functions of all cells, as they were written.
    pub(crate) fn functions(&self) -> AST {
        AST::new_from_module(self.module(|definition| &definition.function))
    }

    fn module(&self, form: fn(&Definition) -> &Arc<ScriptFuncDef>) -> Module {
        let mut functions = no_functions();
        for definition in self.definitions.values().flatten() {
            functions.set_script_fn(form(definition).clone());
        }
        functions
    }

    /// `let` in a later cell hides a variable without freeing it.
    fn drop_shadowed(&mut self) {
        self.last_value.yield_name(&self.scope);
        let mut names = HashSet::new();
        if self.scope.iter_raw().all(|(name, ..)| names.insert(name)) {
            return;
        }
        let mut variables: Vec<_> = std::mem::take(&mut self.scope).into_iter().collect();
        let mut names = HashSet::new();
        variables.reverse();
        variables.retain(|(name, ..)| names.insert(name.clone()));
        for (name, value, _) in variables.into_iter().rev() {
            self.scope.push_dynamic(name, value);
        }
    }

    pub(crate) fn variable_names(&self) -> impl Iterator<Item = &str> {
        self.scope.iter_raw().map(|(name, ..)| name).filter(|name| *name != HIDDEN_NAME)
    }

    /// The functions that cells have named.
    pub(crate) fn function_names(&self) -> impl Iterator<Item = &str> {
        self.definitions.keys().map(String::as_str).filter(|name| !is_closure_name(name))
    }

    pub(crate) fn overloads(&self, name: &str) -> &[Definition] {
        self.definitions.get(name).map_or(&[], Vec::as_slice)
    }

    /// An error names a function but not its arity, so the position tells overloads apart.
    pub(crate) fn source_of(&self, name: &str, position: Position) -> Option<&Arc<Source>> {
        let overloads = self.overloads(name);
        let found = overloads.iter().rfind(|overload| has_node_at(&overload.function, position));
        found.or(overloads.last()).map(|overload| &overload.source)
    }
}

/// Rhai records constants for `global::` only while some module of functions has content.
fn no_functions() -> Module {
    let mut functions = Module::new();
    functions.set_var("filler", ());
    functions
}

pub(crate) fn is_closure_name(name: &str) -> bool {
    name.starts_with("anon$")
}

fn has_node_at(function: &Arc<ScriptFuncDef>, position: Position) -> bool {
    let mut module = Module::new();
    module.set_script_fn(function.clone());
    let is_elsewhere = |node: &ASTNode| node.position() != position;
    !AST::new_from_module(module).walk(&mut |path| path.last().is_none_or(is_elsewhere))
}

/// Looks a name up before Rhai does, for the sake of closures.
pub(crate) fn resolve(
    name: &str,
    context: &mut EvalContext,
    host: &Host,
    runaway: &Runaway,
) -> rhaisin_value::Result<Option<Dynamic>> {
    context.this_ptr().map(|this| runaway.check(this)).transpose()?;
    if let Some(variable) = context.scope().get(name) {
        // Rhai panics if it is asked the type of a locked variable. It reports the race itself.
        if variable.is_shared() && variable.is_locked() {
            return Ok(None);
        } else if Host::is_held(variable) {
            return host.release(context.scope_mut(), name).map(|()| None);
        }
        runaway.check(variable)?;
        // Rhai locks a captured variable during a method call on it, so that the closure in
        // `t.map_values(|v| t.get(v))` could not read `t`. A handle needs no such lock.
        let is_captured_handle =
            variable.is_shared() && rhaisin_stdlib::Handle::of(variable).is_some();
        return Ok(is_captured_handle.then(|| variable.clone()));
    }
    // The parser takes any name that it does not know for a variable to capture, be it a constant
    // of the library or a function from an earlier cell.
    let is_function = |module: &Module| module.iter_script_fn_info().any(|info| info.2 == name);
    Ok(rhaisin_stdlib::constant(name).or_else(|| {
        context.iter_namespaces().any(is_function).then(|| FnPtr::new(name).ok().map(Into::into))?
    }))
}
