//! What lasts from cell to cell: variables, constants, functions and imports.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rhai::{
    AST, ASTNode, Caches, Dynamic, Engine, EvalAltResult, EvalContext, Expr, FnPtr,
    GlobalRuntimeState, Module, Position, Scope, ScriptFuncDef, Stmt, StmtBlock,
};

use crate::source::Source;

pub(crate) type Evaluated = Result<Dynamic, Box<EvalAltResult>>;

pub(crate) struct State {
    pub(crate) scope: Scope<'static>,
    /// Its `lib` is one module with the functions of all cells.
    pub(crate) global: GlobalRuntimeState,
    /// Rhai's positions name no source, so each function's is kept, by name and oldest first.
    definitions: HashMap<String, Vec<Definition>>,
}

pub(crate) struct Definition {
    pub(crate) function: Arc<ScriptFuncDef>,
    pub(crate) source: Arc<Source>,
}

impl State {
    pub(crate) fn new(engine: &Engine) -> Self {
        // Rhai records constants for `global::` only while some module of functions has content.
        let mut functions = Module::new();
        functions.set_var("filler", ());
        let mut global = engine.new_global_runtime_state();
        global.lib.push(functions.into());
        Self { scope: Scope::new(), global, definitions: HashMap::new() }
    }

    /// Rhai's own entry points would start each cell without the imports and constants.
    pub(crate) fn run(&mut self, engine: &Engine, statements: &[Stmt]) -> Evaluated {
        let block = StmtBlock::new(statements.to_vec(), Position::NONE, Position::NONE);
        let block = Expr::Stmt(block.into());
        let mut caches = Caches::new();
        let mut context =
            EvalContext::new(engine, &mut self.global, &mut caches, &mut self.scope, None);
        // Rhai marks this as deprecated to say that it may change. Its minor version is pinned.
        #[allow(deprecated)]
        context.eval_expression_tree_raw(&(&block).into(), false)
    }

    /// Ends a cell, with what its last statement gave.
    pub(crate) fn conclude(&mut self, result: Evaluated) -> Evaluated {
        self.drop_shadowed();
        result.or_else(|error| match *error {
            EvalAltResult::Return(value, _) | EvalAltResult::Exit(value, _) => Ok(value),
            _ => Err(error),
        })
    }

    pub(crate) fn define(&mut self, ast: &AST, source: &Arc<Source>) {
        for function in ast.iter_fn_def() {
            Arc::make_mut(&mut self.global.lib[0]).set_script_fn(function.clone());
            let overloads = self.definitions.entry(function.name.to_string()).or_default();
            overloads.retain(|old| {
                (old.function.params.len(), &old.function.this_type)
                    != (function.params.len(), &function.this_type)
            });
            overloads.push(Definition { function: function.clone(), source: source.clone() });
        }
    }

    /// `let` in a later cell hides a variable without freeing it.
    fn drop_shadowed(&mut self) {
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
        self.scope.iter_raw().map(|(name, ..)| name)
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
pub(crate) fn resolve(name: &str, context: &EvalContext) -> Option<Dynamic> {
    if let Some(variable) = context.scope().get(name) {
        // Rhai locks a captured variable during a method call on it, so that the closure in
        // `t.map_values(|v| t.get(v))` could not read `t`. A handle needs no such lock.
        let is_captured_handle =
            variable.is_shared() && rhaisin_stdlib::Handle::of(variable).is_some();
        return is_captured_handle.then(|| variable.clone());
    }
    // The parser takes any name that it does not know for a variable to capture, be it a constant
    // of the library or a function from an earlier cell.
    let is_function = |module: &Module| module.iter_script_fn_info().any(|info| info.2 == name);
    rhaisin_stdlib::constant(name).or_else(|| {
        context.iter_namespaces().any(is_function).then(|| FnPtr::new(name).ok().map(Into::into))?
    })
}
