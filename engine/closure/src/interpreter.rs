//! The last tier, which judges the others.

use rhai::{Dynamic, FnPtr};
use rhaisin_value::{Result, Value};

use crate::timings::{Calls, Tier};
use crate::{Closure, Converter, Environment};

/// Runs a closure in Rhai itself, on one thread.
pub(crate) struct Interpreter<'a> {
    closure: &'a Closure<'a>,
    converter: Converter<'a>,
    environment: Environment,
    pointer: FnPtr,
    calls: Calls<'a>,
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
            calls: Calls::new(closure, Tier::Interpreted),
        }
    }

    pub(crate) fn call(&mut self, arguments: &[Value]) -> Result<Value> {
        let Closure { host, engine, function, survey, .. } = self.closure;
        if survey.may_change_captured && self.calls.count > 0 {
            self.pointer = self.converter.pointer(function);
        }
        self.calls.count += 1;
        arguments.iter().try_for_each(|argument| argument.probe_depth().map(drop))?;
        let arguments: Vec<Dynamic> = arguments.iter().map(|v| self.converter.dynamic(v)).collect();
        let result = self.environment.call(engine, &self.pointer, arguments);
        // Rhai's array methods turn an interrupt into an ordinary error, or swallow it.
        host.interrupt.check()?;
        self.converter.value(&result?)
    }
}
