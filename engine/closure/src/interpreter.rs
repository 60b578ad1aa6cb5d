//! The last tier, which judges the others.

use std::sync::atomic::Ordering::Relaxed;

use rhai::{Dynamic, FnPtr};
use rhaisin_value::{Result, Value};

use crate::{Closure, Converter, Environment};

/// Runs a closure in Rhai itself, on one thread.
pub(crate) struct Interpreter<'a> {
    closure: &'a Closure<'a>,
    converter: Converter<'a>,
    environment: Environment,
    pointer: FnPtr,
    calls: usize,
}

impl<'a> Interpreter<'a> {
    pub(crate) fn new(closure: &'a Closure<'a>) -> Self {
        let mut converter = Converter::for_calls(closure);
        let pointer = converter.pointer(&closure.function);
        Self {
            closure,
            converter,
            environment: closure.interpreted_environment(),
            pointer,
            calls: 0,
        }
    }

    pub(crate) fn call(&mut self, arguments: &[Value]) -> Result<Value> {
        let Closure { host, engine, function, survey, .. } = self.closure;
        if survey.may_change_captured && self.calls > 0 {
            self.pointer = self.converter.pointer(function);
        }
        self.calls += 1;
        arguments.iter().try_for_each(|argument| argument.probe_depth().map(drop))?;
        let arguments: Vec<Dynamic> = arguments.iter().map(|v| self.converter.dynamic(v)).collect();
        let result = self.environment.call(engine, &self.pointer, arguments);
        // Rhai's array methods turn an interrupt into an ordinary error, or swallow it.
        host.interrupt.check()?;
        self.converter.value(&result?)
    }
}

impl Drop for Interpreter<'_> {
    fn drop(&mut self) {
        self.closure.host.interpreted_calls.fetch_add(self.calls, Relaxed);
    }
}
