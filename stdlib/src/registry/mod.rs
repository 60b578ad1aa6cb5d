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
pub use function::{Example, Function, Group, Parameter};
use rhai::{Dynamic, FuncRegistration, Module, NativeCallContext, RhaiFunc};
use rhaisin_closure::Host;
use rhaisin_closure::journal;
pub use stock::stock_examples;

use crate::errors::{check_call_level, to_rhai, without_panic};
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

    /// The type that a call gives, if it is a handle.
    pub fn result_type(&self, name: &str, receiver: Option<TypeId>) -> Option<TypeId> {
        let function = self.find(name).find(|f| f.receiver.map(Handle::type_id) == receiver)?;
        function.result.map(Handle::type_id)
    }

    pub(crate) fn add_shortcuts(&self, host: &mut Host) {
        for function in &self.functions {
            let Code::Pure(run) = function.code else { continue };
            for count in function.arities() {
                host.add_shortcut(function.name, function.receiver.iter().len() + count, run);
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
                for name in function.names() {
                    FuncRegistration::new(name).set_into_module_raw(module, &types, native.clone());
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
    let is_pure = matches!(library.registry.functions[index].code, Code::Pure(_));
    let run = move |context: Option<NativeCallContext>, arguments: &mut [&mut Dynamic]| {
        let function = &library.registry.functions[index];
        let context = context.ok_or("a function was called without its context")?;
        check_call_level(context.engine(), context.call_level())?;
        let call = || {
            without_panic(|| {
                let result =
                    Call::new(&library, function, &context, arguments).and_then(|c| c.run());
                // A result that an interrupt has cut short must not be kept.
                let whole = result.and_then(|v| library.context.interrupt().check().map(|()| v));
                whole.map_err(|error| to_rhai(error, function.name))
            })
        };
        if is_pure {
            return call();
        }
        let _activity = library.context.progress().activity(function.name);
        journal::once(call)
    };
    // A method gets its first argument without a copy. None changes it, so constants can call it.
    RhaiFunc::Method { func: Arc::new(run), has_context: true, is_pure: true, is_volatile: true }
}

/// The candidate that a misspelt name most likely meant.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let distance = |candidate: &str| strsim::damerau_levenshtein(&name, &candidate.to_lowercase());
    let best = candidates.into_iter().min_by_key(|&candidate| (distance(candidate), candidate))?;
    (distance(best) <= name.chars().count() / 3).then_some(best)
}
