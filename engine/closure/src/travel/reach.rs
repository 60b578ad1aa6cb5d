//! Which constants a closure may read. The others stay behind, as they may be large or unable to
//! travel.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rhai::{ASTNode, Engine, Expr, Module, ScriptFuncDef};

use crate::Environment;
use crate::syntax::{ClosureLiteral, body, function_call, walk};

/// Goes by names alone, and so errs on the side of too many.
#[derive(Default)]
pub(super) struct Reach {
    unvisited: HashMap<String, Vec<Arc<ScriptFuncDef>>>,
    /// Each `NAME` of a `module::NAME` in the functions visited.
    pub(super) constants: HashSet<String>,
}

impl Reach {
    pub(super) fn new(engine: &Engine, environment: &Environment) -> Self {
        let mut reach = Self::default();
        environment.0.lib.iter().for_each(|layer| reach.add(script_functions(layer)));
        environment.0.iter_imports_raw().for_each(|(_, module)| reach.add_module(engine, module));
        reach
    }

    fn add_module(&mut self, engine: &Engine, module: &Arc<Module>) {
        self.add(functions_of(engine, module));
        module.iter_sub_modules().for_each(|(_, inner)| self.add_module(engine, inner));
    }

    fn add(&mut self, functions: Vec<Arc<ScriptFuncDef>>) {
        for function in functions {
            self.unvisited.entry(function.name.to_string()).or_default().push(function);
        }
    }

    pub(super) fn visit(&mut self, name: &str) {
        for function in self.unvisited.remove(name).unwrap_or_default() {
            walk(&body(&function), &mut |path| path.last().into_iter().for_each(|n| self.see(*n)));
        }
    }

    fn see(&mut self, node: ASTNode) {
        function_call(node).into_iter().for_each(|call| self.visit(&call.name));
        let ASTNode::Expr(expr) = node else { return };
        match expr {
            Expr::MethodCall(call, _) => self.visit(&call.name),
            Expr::StringConstant(name, _) => self.visit(name),
            Expr::Variable(variable, ..) if variable.2.is_empty() => self.visit(&variable.1),
            Expr::Variable(variable, ..) => drop(self.constants.insert(variable.1.to_string())),
            _ => ClosureLiteral::of(expr).into_iter().for_each(|f| self.visit(f.pointer.fn_name())),
        }
    }
}

pub(super) fn script_functions(module: &Module) -> Vec<Arc<ScriptFuncDef>> {
    module.iter_script_fn_info().map(|(.., function)| function.clone()).collect()
}

/// What the functions of a module can see, if it has any that can be called.
pub(super) fn inside(engine: &Engine, module: &Arc<Module>) -> Option<Environment> {
    let outside = Environment(engine.new_global_runtime_state());
    let mut functions = module.iter_script_fn_info();
    functions.find_map(|(_, _, name, arity, _)| outside.inside(engine, module.clone(), name, arity))
}

/// With the private ones.
pub(crate) fn functions_of(engine: &Engine, module: &Arc<Module>) -> Vec<Arc<ScriptFuncDef>> {
    let layers = inside(engine, module).map(|inside| inside.0.lib).unwrap_or_default();
    layers.iter().flat_map(|layer| script_functions(layer)).collect()
}
