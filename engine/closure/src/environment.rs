//! What is in scope for a closure, beside its captured variables.

use std::sync::Arc;

use rhai::{
    AST, Caches, Dynamic, Engine, EvalAltResult, EvalContext, Expr, FnCallExpr, FnPtr,
    GlobalRuntimeState, Module, NativeCallContext, Position, RhaiFunc, Scope, ScriptFuncDef, Stmt,
};
use rhaisin_value::Cause;

const MODULE: &str = "library";

/// The script functions, imports and constants that a closure can see.
#[derive(Clone)]
pub struct Environment(pub(crate) GlobalRuntimeState);

impl Environment {
    /// What is visible where a native function was called.
    pub fn of(call: &NativeCallContext) -> Self {
        Self(call.global_runtime_state().clone())
    }

    /// Just the functions of some code.
    pub(crate) fn of_ast(engine: &Engine, ast: &AST) -> Self {
        let mut global = engine.new_global_runtime_state();
        global.lib.push(ast.shared_lib().clone());
        Self(global)
    }

    /// The same place in a script, with the functions that cells have defined by the time of `call`.
    pub fn updated(&self, call: &NativeCallContext) -> Self {
        // Within a verb's closure, the first module is not that of the cells.
        let cells =
            call.global_runtime_state().lib.first().filter(|_| !Self::of(call).passes_nulls());
        let mut global = self.0.clone();
        if let (Some(old), Some(new)) = (global.lib.first_mut(), cells) {
            *old = new.clone();
        }
        // A function that calls itself through the library must still meet the limit on depth.
        global.level = global.level.max(call.call_level());
        Self(global)
    }

    /// The script functions of a name, one for each way to call it.
    pub(crate) fn overloads(&self, name: &str) -> Vec<Arc<ScriptFuncDef>> {
        let mut found: Vec<Arc<ScriptFuncDef>> = Vec::new();
        let all = self.0.lib.iter().rev().flat_map(|module| module.iter_script_fn_info());
        for (.., definition) in all.filter(|info| info.2 == name) {
            let shadowed = found.iter().any(|known| {
                known.params.len() == definition.params.len()
                    && known.this_type == definition.this_type
            });
            if !shadowed {
                found.push(definition.clone());
            }
        }
        found
    }

    pub fn has_function(&self, name: &str, arity: usize) -> bool {
        self.function(name, arity).is_some()
    }

    /// Calls a function in Rhai's interpreter.
    pub fn call(
        &self,
        engine: &Engine,
        function: &FnPtr,
        arguments: Vec<Dynamic>,
    ) -> rhaisin_value::Result<Dynamic> {
        let context =
            NativeCallContext::new_with_all_fields(engine, "", None, &self.0, Position::NONE);
        function.call_raw(&context, None, arguments).map_err(|error| Cause::Script(error).into())
    }

    pub(crate) fn function(&self, name: &str, arity: usize) -> Option<Arc<ScriptFuncDef>> {
        self.overloads(name).into_iter().find(|definition| definition.params.len() == arity)
    }

    /// The script function that `module::name(..)` calls, and what that function can see.
    pub(crate) fn module_function(
        &self,
        engine: &Engine,
        call: &FnCallExpr,
    ) -> Option<(Arc<ScriptFuncDef>, Environment)> {
        let module = self.0.get_shared_import(self.0.find_import(call.namespace.root())?)?;
        self.function_in(engine, module, call.hashes.native())
    }

    /// What a function of a module can see, if the module has it.
    pub fn inside(
        &self,
        engine: &Engine,
        module: Arc<Module>,
        name: &str,
        arity: usize,
    ) -> Option<Self> {
        let source = module.id().map(Into::into);
        // Only Rhai's parser can hash a function's name.
        let call =
            engine.compile_expression(format!("{MODULE}::{name}({})", "0,".repeat(arity))).ok()?;
        let [Stmt::Expr(call)] = call.statements() else { return None };
        let Expr::FnCall(call, _) = &**call else { return None };
        let (_, mut inside) = self.function_in(engine, module, call.hashes.native())?;
        inside.0.source = source;
        Some(inside)
    }

    fn function_in(
        &self,
        engine: &Engine,
        module: Arc<Module>,
        hash: u64,
    ) -> Option<(Arc<ScriptFuncDef>, Environment)> {
        // The look-up is by a hash that leaves out the module's name, so it is shown only this one.
        let mut only_module = engine.new_global_runtime_state();
        only_module.push_import(MODULE, module);
        let (function, _) = only_module.get_qualified_fn(hash, false)?;
        let RhaiFunc::Script { fn_def, env: Some(own) } = &*function else { return None };

        let mut inside = self.0.clone();
        inside.lib.extend(own.lib.iter().cloned());
        for (name, module) in &own.imports {
            inside.push_import(name.clone(), module.clone());
        }
        inside.constants = own.constants.clone();
        Some((fn_def.clone(), Self(inside)))
    }

    /// Evaluates a name that is no local variable: a constant or a function.
    pub(crate) fn look_up(
        &self,
        engine: &Engine,
        variable: &Expr,
    ) -> Result<Dynamic, Box<EvalAltResult>> {
        let (mut global, mut caches, mut scope) = (self.0.clone(), Caches::new(), Scope::new());
        global.always_search_scope = true;
        EvalContext::new(engine, &mut global, &mut caches, &mut scope, None)
            .eval_expression_tree(&variable.into())
    }
}
