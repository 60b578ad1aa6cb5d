//! Closures that a handle keeps.

use rhai::{Dynamic, FnPtr};
use rhaisin_closure::{Closure, Environment, Snapshot, drop_iteratively};
use rhaisin_value::Result;

use crate::registry::Call;

/// A closure that is kept for later. It is compiled anew for each run, with what it has captured by
/// then.
#[derive(Clone)]
pub(crate) struct Callback {
    pointer: FnPtr,
    environment: Environment,
}

impl Callback {
    pub(crate) fn new(call: &Call, pointer: FnPtr) -> Self {
        Self { pointer, environment: Environment::of(call.rhai) }
    }

    /// An argument of the call.
    pub(crate) fn of(call: &Call, name: &str) -> Result<Self> {
        Ok(Self::new(call, call.pointer(name)?))
    }

    /// The script function of a name, if it takes one of the given numbers of arguments.
    pub(crate) fn named(call: &Call, name: &str, arities: &[usize]) -> Option<Self> {
        Self::within(Environment::of(call.rhai), name, arities)
    }

    pub(crate) fn within(environment: Environment, name: &str, arities: &[usize]) -> Option<Self> {
        let callback = Self { pointer: FnPtr::new(name).ok()?, environment };
        arities.iter().any(|&arity| callback.takes(arity)).then_some(callback)
    }

    /// Whether it is written in Rhai and can be called with so many arguments.
    pub(crate) fn takes(&self, arguments: usize) -> bool {
        self.environment
            .has_function(self.pointer.fn_name(), self.pointer.curry().len() + arguments)
    }

    pub(crate) fn compile<'a>(&self, call: &Call<'a>, parameters: &[&str]) -> Result<Closure<'a>> {
        let environment = self.environment.updated(call.rhai);
        Closure::new(&call.library.host, call.rhai.engine(), environment, &self.pointer, parameters)
    }

    /// Runs it in Rhai itself, on this thread.
    pub(crate) fn call(&self, call: &Call, arguments: Vec<Dynamic>) -> Result<Dynamic> {
        self.environment.updated(call.rhai).call(call.rhai.engine(), &self.pointer, arguments)
    }
}

impl Drop for Callback {
    fn drop(&mut self) {
        self.pointer.iter_curry_mut().map(Dynamic::take).for_each(drop_iteratively);
    }
}

/// A closure in a plan.
#[derive(Clone)]
pub(crate) enum Kept {
    /// That of a `Graph`'s own step.
    Late(Callback),
    /// That of a verb.
    Captured(Snapshot),
}

impl Kept {
    pub(crate) fn late_pointer(&self) -> Option<&FnPtr> {
        if let Self::Late(callback) = self { Some(&callback.pointer) } else { None }
    }

    pub(crate) fn of(call: &Call, name: &str) -> Result<Self> {
        Callback::of(call, name).map(Self::Late)
    }

    pub(crate) fn compile<'a>(&self, call: &Call<'a>, parameters: &[&str]) -> Result<Closure<'a>> {
        match self {
            Self::Late(callback) => callback.compile(call, parameters),
            Self::Captured(snapshot) => snapshot.compile(&call.library.host, call.rhai.engine()),
        }
    }
}
