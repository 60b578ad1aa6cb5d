//! Calls of built-in functions, script functions and function values.

use rhaisin_value::{Error, Value};
use smallvec::SmallVec;

use super::places::{look, peek, reach};
use super::{Flow, Machine, OrDefer, Stop};
use crate::builtins::has_own_method;
use crate::ir::{Expr, MutateCall, Native, ReadCall, Routine, RoutineCall};
use crate::opaque::{Function, is_function};
use crate::{WithCallbacks, journal};

type Arguments = SmallVec<[Value; 3]>;

impl<'a> Machine<'a> {
    fn arguments(&mut self, frame: &mut [Value], exprs: &[Expr]) -> Flow<Arguments> {
        let mut arguments = Arguments::new();
        for expr in exprs {
            arguments.push(self.value(frame, expr)?);
        }
        Ok(arguments)
    }

    #[inline(never)]
    pub(super) fn read_call(&mut self, frame: &mut [Value], call: &ReadCall) -> Flow {
        let Some((receiver, others)) = call.arguments.split_first() else {
            return self.call_bare(&call.function);
        };
        if let (Some(number @ (Value::Int(_) | Value::Float(_))), []) =
            (peek(frame, receiver), others)
            && let Some(result) = call.function.reader.and_then(|reader| reader(number, &[]))
        {
            return Ok(result);
        }
        let (owned, arguments);
        let receiver = if peek(frame, receiver).is_some() {
            arguments = self.arguments(frame, others)?;
            peek(frame, receiver).or_defer()?
        } else {
            owned = self.value(frame, receiver)?;
            arguments = self.arguments(frame, others)?;
            &owned
        };
        match (&call.watch, receiver, &arguments[..]) {
            (None, ..) => {}
            (Some(watch), Value::Array(items), [item]) if call.function.name == "contains" => {
                items.items().next().inspect(|first| watch.observe(&[first, item]));
            }
            (Some(watch), ..) => watch.observe(&[receiver]),
        }
        match call.function.applies_to(receiver, call.is_method) {
            true => self.read_native(&call.function, receiver, &arguments),
            false => Err(self.defer_at(&format!("`{}`", call.function.name), &[receiver])),
        }
    }

    /// Calls a function that takes no arguments.
    pub(crate) fn call_bare(&mut self, function: &Native) -> Flow {
        // A simulation may call it in every round.
        if let ("random", Some(random)) = (function.name.as_str(), self.host.cells.random) {
            self.record_effect(1)?;
            let number = journal::once(|| Ok(random().into())).ok();
            return number.and_then(|number| number.as_float().ok()).map(Value::Float).or_defer();
        }
        self.call_rhai(function.environment, &function.name, [])
    }

    pub(crate) fn read_native(
        &mut self,
        function: &Native,
        receiver: &Value,
        others: &[Value],
    ) -> Flow {
        if let (Some(run), Value::Array(_)) = (function.library.with_callbacks, receiver)
            && others.iter().any(is_function)
        {
            return self.with_callbacks(run, receiver, others);
        }
        let is_cells = self.program.is_of_cell() && function.library.shortcut.is_some();
        let needs_note = is_cells && may_name_absent_field(receiver, others);
        match (!needs_note).then(|| function.read(receiver, others)).flatten() {
            Some(Value::Record(record)) if is_cells => {
                self.converter.remember(record.shape());
                Ok(record.into())
            }
            Some(result) => Ok(result),
            None => {
                let arguments = std::iter::once(receiver).chain(others);
                self.call_rhai(function.environment, &function.name, arguments)
            }
        }
    }

    fn with_callbacks(&mut self, run: WithCallbacks, receiver: &Value, others: &[Value]) -> Flow {
        let mut stop = Stop::Defer;
        let result = run(receiver, others, &mut |function, argument| {
            let call = || {
                let function: &Function = function.downcast().or_defer()?;
                let arity = function.leading.len() + 1;
                let routine =
                    self.overloads(function).find(|routine| routine.parameters.len() == arity);
                self.call_function(routine.or_defer()?, function, [argument])
            };
            call().map_err(|cause| {
                stop = if cause == Stop::Interrupted { cause } else { Stop::Defer };
                Error::bailout()
            })
        });
        result.map_err(|_| stop)
    }

    #[inline(never)]
    pub(super) fn mutate_call(&mut self, frame: &mut [Value], call: &MutateCall) -> Flow {
        let indexes = self.indexes(frame, &call.receiver)?;
        let mut arguments = self.arguments(frame, &call.arguments)?;
        self.change(&mut frame[call.receiver.slot], &call.receiver.path, |machine, root, path| {
            machine.mutate(call, reach(root, path, &indexes).or_defer()?, &mut arguments)
        })
    }

    #[inline]
    pub(crate) fn mutate(
        &mut self,
        call: &MutateCall,
        receiver: &mut Value,
        arguments: &mut [Value],
    ) -> Flow {
        if has_own_method(receiver, &call.function.name) {
            return Err(self.defer_at(&format!("`{}`", call.function.name), &[receiver]));
        }
        match call.mutator.and_then(|mutator| mutator(receiver, arguments)) {
            Some(result) => Ok(result),
            None => self.mutate_in_rhai(&call.function, receiver, arguments),
        }
    }

    #[inline(never)]
    pub(super) fn routine_call(&mut self, frame: &mut [Value], call: &RoutineCall) -> Flow {
        let routine = &self.program.routines[call.routine];
        let mut inner = self.spare_frames.pop().unwrap_or_default();
        for argument in &call.arguments {
            inner.push(self.value(frame, argument)?);
        }
        let Some((place, name)) = &call.this else { return self.enter(routine, inner, None) };

        let indexes = self.indexes(frame, place)?;
        if has_own_method(look(frame, place, &indexes).or_defer()?, name) {
            return Err(self.defer_at(&format!("`{name}` (map)"), &[]));
        }
        let this = reach(&mut frame[place.slot], &place.path, &indexes).or_defer()?;
        self.enter(routine, inner, Some(this))
    }

    #[inline(never)]
    pub(super) fn value_call(&mut self, frame: &mut [Value], operands: &[Expr]) -> Flow {
        let (function, others) = operands.split_first().or_defer()?;
        let owned = match peek(frame, function) {
            Some(_) => None,
            None => Some(self.value(frame, function)?),
        };
        let arguments = self.arguments(frame, others)?;
        let function = owned.as_ref().or_else(|| peek(frame, function));
        self.call_value(function.or_defer()?, arguments)
    }

    pub(crate) fn call_value(&mut self, function: &Value, arguments: Arguments) -> Flow {
        let function: &Function = function.downcast().or_defer()?;
        let arity = function.leading.len() + arguments.len();
        let routine = self.overloads(function).find(|routine| routine.parameters.len() == arity);
        self.call_function(routine.or_defer()?, function, arguments)
    }

    pub(super) fn overloads(
        &self,
        function: &Function,
    ) -> impl Iterator<Item = &'a Routine> + use<'a> {
        let program = self.program;
        let callable = program.by_name.get(function.pointer.fn_name());
        callable.into_iter().flat_map(|c| &c.routines).map(|&id| &program.routines[id])
    }

    pub(super) fn call_function(
        &mut self,
        routine: &Routine,
        function: &Function,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Flow {
        let mut inner = self.spare_frames.pop().unwrap_or_default();
        inner.extend(function.leading.iter().cloned().chain(arguments));
        self.enter(routine, inner, None)
    }

    /// Runs a routine in `frame`, which holds just its arguments.
    fn enter(
        &mut self,
        routine: &Routine,
        mut frame: Vec<Value>,
        this: Option<&mut Value>,
    ) -> Flow {
        frame.resize_with(routine.slots, Value::default);
        let mut this = match routine.this {
            Some(slot) => Some((slot, this.or_defer()?)),
            None => None,
        };
        let mut swap_this = |frame: &mut [Value]| {
            if let Some((slot, this)) = &mut this {
                std::mem::swap(&mut frame[*slot], this);
            }
        };
        self.calls_left = self.calls_left.checked_sub(1).or_defer()?;
        swap_this(&mut frame);
        let result = self.run(routine, &mut frame);
        swap_this(&mut frame);
        self.calls_left += 1;
        frame.clear();
        self.spare_frames.push(frame);
        result
    }
}

/// The library tells a cell of a column that no item has, which its shortcuts do not.
fn may_name_absent_field(receiver: &Value, others: &[Value]) -> bool {
    let Value::Array(items) = receiver else { return false };
    let first = || items.iter().find(|item| !item.is_unit());
    others.iter().any(|other| match other {
        Value::Str(name) => matches!(first(), Some(Value::Record(row)) if row.get(name).is_none()),
        _ => is_function(other),
    })
}
