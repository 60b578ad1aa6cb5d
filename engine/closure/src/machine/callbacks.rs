//! The array methods that call back for each item.

use std::borrow::Borrow;

use rhaisin_value::{Array, Record, Value};

use super::places::{look, reach};
use super::{Flow, Machine, OrDefer, Stop, store};
use crate::ir::{Callback, Each, EachMethod, Expr, Routine, Slot};
use crate::opaque::{Function, Streamed};

pub(super) enum Ready<'c> {
    Inline(&'c [Slot], &'c Expr),
    Function(&'c Routine, &'c Function),
}

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn each(&mut self, frame: &mut [Value], each: &Each) -> Flow {
        let indexes = self.indexes(frame, &each.array)?;
        let function;
        let callback = match &each.callback {
            Callback::Inline { parameters, body } => Ready::Inline(parameters, body),
            Callback::Value(expr) => {
                function = self.value(frame, expr)?;
                if let Some(shortcut) = each.otherwise.library.shortcut
                    && let Some(receiver @ Value::Opaque(_)) = look(frame, &each.array, &indexes)
                    && receiver.downcast::<Streamed>().is_none()
                {
                    return shortcut(receiver, &[function]).map_err(|_| Stop::Defer);
                }
                self.ready(each.method, function.downcast().or_defer()?).or_defer()?
            }
        };
        let initial = self.value(frame, &each.initial)?;
        let mut items = match self.read_place(frame, &each.array, &indexes)? {
            Value::Array(items) => items,
            Value::Record(record) => return self.over_fields(frame, each, &callback, &record),
            Value::Unit if each.otherwise.library.null_places > 0 => return Ok(Value::Unit),
            other => {
                let Streamed { items, .. } = other.downcast().or_defer()?;
                return self.read_items(frame, each.method, &callback, items(), initial);
            }
        };
        let result = match (each.method, initial) {
            (EachMethod::Zip, Value::Array(others)) => {
                let mut results = self.new_array(items.len().min(others.len()));
                for (index, (a, b)) in items.items().zip(others.items()).enumerate() {
                    let offered = [a.copy(), b.copy(), index.into()];
                    results.push(self.call_back(frame, &callback, offered)?);
                }
                return Ok(results.into());
            }
            (EachMethod::ReduceRev, initial) => {
                return items.items().enumerate().try_rfold(initial, |total, (index, item)| {
                    self.call_back(frame, &callback, [total, item.copy(), index.into()])
                });
            }
            (method, _) if method.changes_array() => {
                match self.change_items(frame, method, &callback, &mut items) {
                    // What `for_each` has done so far is kept.
                    stop @ Err(Stop::Interrupted) if method == EachMethod::ForEach => stop,
                    Err(Stop::Interrupted) => return Err(Stop::Interrupted),
                    // Rhai's versions leave a half-changed array, or swallow what is thrown.
                    result => Ok(result.map_err(|_| {
                        self.defer_at(&format!("a callback of `{}`", each.otherwise.name), &[])
                    })?),
                }
            }
            (method, initial) => {
                return self.read_items(frame, method, &callback, items.items(), initial);
            }
        };
        self.change(&mut frame[each.array.slot], &each.array.path, |_, root, path| {
            *reach(root, path, &indexes).or_defer()? = items.into();
            result
        })
    }

    /// A map's `map` and `filter`, whose callback takes a name and a value.
    fn over_fields(
        &mut self,
        frame: &mut [Value],
        each: &Each,
        callback: &Ready,
        record: &Record,
    ) -> Flow {
        let is_plain = matches!(each.method, EachMethod::Map | EachMethod::Filter)
            && matches!(callback, Ready::Inline([_, _], _))
            && record.get(&each.otherwise.name).is_none();
        is_plain.then_some(()).or_defer()?;
        let mut made = Record::default();
        for (name, value) in record.sorted() {
            match self.call_back(frame, callback, [name.clone().into(), value.clone()])? {
                result if each.method == EachMethod::Map => *made.entry(name) = result,
                Value::Bool(true) => *made.entry(name) = value.clone(),
                _ => {}
            }
        }
        Ok(made.into())
    }

    fn ready<'c>(&self, method: EachMethod, function: &'c Function) -> Option<Ready<'c>>
    where
        Self: 'c,
    {
        let id =
            self.program.callback(method, function.pointer.fn_name(), function.leading.len())?;
        Some(Ready::Function(&self.program.routines[id], function))
    }

    /// The callback takes as many of `offered` as it has parameters.
    #[inline]
    pub(super) fn call_back<const N: usize>(
        &mut self,
        frame: &mut [Value],
        callback: &Ready,
        offered: [Value; N],
    ) -> Flow {
        match callback {
            Ready::Inline(parameters, body) => {
                for (&slot, argument) in parameters.iter().zip(offered) {
                    store(&mut frame[slot], argument);
                }
                self.body(frame, body)
            }
            Ready::Function(routine, function) => {
                let wanted = routine.parameters.len() - function.leading.len();
                self.call_function(routine, function, offered.into_iter().take(wanted))
            }
        }
    }

    fn read_items(
        &mut self,
        frame: &mut [Value],
        method: EachMethod,
        callback: &Ready,
        items: impl Iterator<Item = impl Borrow<Value>>,
        initial: Value,
    ) -> Flow {
        if matches!(method, EachMethod::Zip | EachMethod::ReduceRev) || method.changes_array() {
            return Err(Stop::Defer);
        } else if method == EachMethod::Reduce {
            return items.enumerate().try_fold(initial, |total, (index, item)| {
                self.call_back(frame, callback, [total, item.borrow().clone(), index.into()])
            });
        }
        let known = if method == EachMethod::Map { items.size_hint().0 } else { 0 };
        let mut kept = self.new_array(known);
        for (index, item) in items.enumerate() {
            let item: &Value = item.borrow();
            let result = self.call_back(frame, callback, [item.clone(), index.into()])?;
            let holds = matches!(result, Value::Bool(true));
            match method {
                EachMethod::Map => kept.push(result),
                EachMethod::Filter if holds => kept.push(item.clone()),
                EachMethod::Some if holds => return Ok(true.into()),
                EachMethod::All if !holds => return Ok(false.into()),
                EachMethod::Find if holds => return Ok(item.clone()),
                EachMethod::FindMap if !result.is_unit() => return Ok(result),
                EachMethod::IndexOf if holds => return Ok(index.into()),
                _ => {}
            }
        }
        Ok(match method {
            EachMethod::Map | EachMethod::Filter => kept.into(),
            EachMethod::Some => false.into(),
            EachMethod::All => true.into(),
            EachMethod::IndexOf => Value::Int(-1),
            _ => Value::Unit,
        })
    }

    pub(crate) fn new_array(&self, capacity: usize) -> Array {
        match self.program.is_of_cell() {
            true => Array::packing(capacity),
            false => Array::with_capacity(capacity),
        }
    }

    fn change_items(
        &mut self,
        frame: &mut [Value],
        method: EachMethod,
        callback: &Ready,
        items: &mut Array,
    ) -> Flow {
        match (method, callback) {
            (EachMethod::ForEach, Ready::Inline([this, ..], _)) => {
                for (index, item) in items.make_mut().iter_mut().enumerate() {
                    let result = self.call_back(frame, callback, [item.take(), index.into()]);
                    *item = frame[*this].take();
                    result?;
                }
                Ok(Value::Unit)
            }
            (EachMethod::Retain | EachMethod::Drain, _) => {
                let mut dropped = Array::new();
                for (index, item) in std::mem::take(items).into_iter().enumerate() {
                    let result = self.call_back(frame, callback, [item.clone(), index.into()])?;
                    match matches!(result, Value::Bool(true)) == (method == EachMethod::Retain) {
                        true => items.push(item),
                        false => dropped.push(item),
                    }
                }
                Ok(dropped.into())
            }
            (EachMethod::Sort, _) => self.sort(frame, callback, items).map(|()| Value::Unit),
            _ => Err(Stop::Defer),
        }
    }
}
