//! The list of functions, and how Rhai calls them.

mod arguments;
mod call;
mod function;
mod help;
mod stock;

use std::any::TypeId;
use std::sync::Arc;

pub(crate) use arguments::{Argument, Options, invalid};
pub(crate) use call::Call;
use function::Code;
pub(crate) use function::Run;
pub use function::{Example, Function, Group, Parameter};
use rhai::{Dynamic, EvalAltResult, FuncRegistration, Module, NativeCallContext, RhaiFunc};
use rhaisin_closure::journal;
use rhaisin_closure::{Host, LibraryFunction};
use rhaisin_value::Cause;
pub use rhaisin_value::nearest;
pub use stock::stock_examples;

use crate::errors::{check_call_level, to_rhai, without_panic};
use crate::tables::{Deferred, takes_deferred};
use crate::{Handle, Library};

pub struct Registry {
    functions: Vec<Function>,
}

impl Registry {
    pub(crate) fn new(functions: Vec<Function>) -> Self {
        Self { functions }
    }

    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The functions that have a name or an alias.
    pub fn find<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Function> {
        self.functions.iter().filter(move |function| function.names().any(|known| known == name))
    }

    pub fn is_alias(&self, name: &str) -> bool {
        self.functions.iter().any(|function| function.alias == Some(name))
    }

    /// Those that take a first argument of some type, with the ones that were made for it first.
    pub fn find_for<'a>(&'a self, name: &'a str, first: TypeId) -> Vec<&'a Function> {
        let mut found = Vec::from_iter(self.find(name).filter(|function| function.suits(first)));
        found.sort_by_key(|function| function.own_type() != Some(first));
        found
    }

    pub(crate) fn verb(&self, name: &str) -> Option<&Function> {
        self.functions
            .iter()
            .find(|function| function.name == name && function.group == Group::Verbs)
    }

    /// Whether the function of this name can take `Rows` whose plan has not run.
    pub(crate) fn takes_plans(&self, name: &str) -> bool {
        name == "explain"
            || self
                .find(name)
                .any(|f| matches!(f.group, Group::Verbs | Group::Rows | Group::Summaries))
    }

    pub(crate) fn add_shortcuts(&self, host: &mut Host) {
        for function in &self.functions {
            let Code::Pure(run) = function.code else {
                let plans = matches!(
                    function.result,
                    Some(Handle::Table | Handle::Rows | Handle::Groups | Handle::Graph)
                ) || takes_deferred(function.name);
                function.names().for_each(|name| host.add_effect(name));
                function.names().filter(|_| plans).for_each(|name| host.add_operation(name));
                continue;
            };
            for count in function.arities() {
                let compiled = LibraryFunction { shortcut: Some(run), ..function.compiled };
                host.add_function(function.name, function.receiver.iter().len() + count, compiled);
            }
        }
    }

    /// Registers each function under all its names, for every number of arguments that it takes.
    pub(crate) fn bind(
        &self,
        library: &Arc<Library>,
        module: &mut Module,
        wanted: impl Fn(&Function) -> bool,
    ) {
        for (index, function) in self.functions.iter().enumerate().filter(|(_, f)| wanted(f)) {
            let native = native(library.clone(), index);
            for count in function.arities() {
                let mut types: Vec<TypeId> =
                    function.receiver.iter().map(|r| r.type_id()).collect();
                let arity = types.len() + count;
                types.extend(function.first_type);
                types.resize(arity, TypeId::of::<Dynamic>());
                let mut register = |types: &[TypeId]| {
                    for name in function.names() {
                        FuncRegistration::new(name).set_into_module_raw(
                            module,
                            types,
                            native.clone(),
                        );
                    }
                };
                register(&types);
                let is_fusable =
                    function.receiver == Some(Handle::Table) && takes_deferred(function.name);
                for first in function
                    .other_types
                    .iter()
                    .copied()
                    .chain(is_fusable.then(TypeId::of::<Deferred>))
                {
                    register(&[&[first], &types[1..]].concat());
                }
            }
            for &first in &function.overridden {
                FuncRegistration::new(function.name).set_into_module_raw(
                    module,
                    [first],
                    native.clone(),
                );
            }
        }
    }
}

fn native(library: Arc<Library>, index: usize) -> RhaiFunc {
    let run = move |context: Option<NativeCallContext>, arguments: &mut [&mut Dynamic]| {
        let context = context.ok_or("a function was called without its context")?;
        let own = &library.registry.functions[index];
        if let Some(mut usual) = own.rewrite.and_then(|rewrite| rewrite(arguments)) {
            return invoke(&library, own, &context, &mut Vec::from_iter(&mut usual));
        }
        let verb = own.is_verb.filter(|is_verb| is_verb(&context, arguments));
        invoke(
            &library,
            verb.and_then(|_| library.registry.verb(own.name)).unwrap_or(own),
            &context,
            arguments,
        )
    };
    // A method gets its first argument without a copy. None changes it, so constants can call it.
    RhaiFunc::Method { func: Arc::new(run), has_context: true, is_pure: true, is_volatile: true }
}

pub(crate) fn invoke(
    library: &Library,
    function: &Function,
    context: &NativeCallContext,
    arguments: &mut [&mut Dynamic],
) -> Result<Dynamic, Box<EvalAltResult>> {
    check_call_level(context.engine(), context.call_level())?;
    let code = function.code_for(arguments);
    let call = |arguments: &[&mut Dynamic], is_outermost| {
        let result = Call::new(library, function, context, arguments, is_outermost)
            .and_then(|c| c.run(code));
        // A result that an interrupt has cut short must not be kept.
        result.and_then(|value| library.context.interrupt().check().map(|()| value))
    };
    let raise = |error| to_rhai(error, function.name);
    if matches!(code, Code::Pure(_))
        || function.is_compiled.is_some_and(|test| test(context, arguments))
    {
        return without_panic(|| call(arguments, false).map_err(raise));
    }
    let activity = library.context.progress().activity(function.name);
    let timings = activity.is_outermost().then_some(&library.host.timings);
    let _span = timings.and_then(|timings| timings.call(context.call_position(), function.name));
    let call = |arguments: &[&mut Dynamic]| call(arguments, activity.is_outermost());
    journal::once(|| {
        without_panic(|| match call(arguments) {
            // Fused operations have only to be right when they succeed.
            Err(error)
                if !matches!(error.cause(), Cause::Interrupted)
                    && let Some(deferred) =
                        arguments.first().and_then(|first| Deferred::read(first)) =>
            {
                *arguments[0] = deferred.run_unfused(library, context)?;
                call(arguments).map_err(raise)
            }
            outcome => outcome.map_err(raise),
        })
    })
}
