//! The array methods that call back for each item.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rhaisin_value::{Array, Value};

use super::places::{look, reach};
use super::{Flow, Machine, OrDefer, Stop, store};
use crate::ir::{Callback, Each, EachMethod, Expr, Routine, Slot};
use crate::opaque::{Function, Streamed};

enum Ready<'c> {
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
            Value::Unit if each.otherwise.library.null_places > 0 => return Ok(Value::Unit),
            other => {
                let Streamed { items, .. } = other.downcast().or_defer()?;
                return self.read_items(frame, each.method, &callback, items(), initial);
            }
        };
        let result = match each.method {
            EachMethod::ForEach | EachMethod::Retain | EachMethod::Sort => {
                // Rhai's versions leave a half-changed array, or swallow what is thrown.
                self.change_items(frame, each.method, &callback, &mut items)
                    .map_err(|stop| if stop == Stop::Interrupted { stop } else { Stop::Defer })?
            }
            method => return self.read_items(frame, method, &callback, items.iter(), initial),
        };
        self.change(&mut frame[each.array.slot], &each.array.path, |_, root, path| {
            *reach(root, path, &indexes).or_defer()? = items.into();
            Ok(result)
        })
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
    fn call_back<const N: usize>(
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
        if method == EachMethod::Reduce {
            return items.enumerate().try_fold(initial, |total, (index, item)| {
                self.call_back(frame, callback, [total, item.borrow().clone(), index.into()])
            });
        }
        let known = if method == EachMethod::Map { items.size_hint().0 } else { 0 };
        let mut kept = Vec::with_capacity(known);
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
                    self.call_back(frame, callback, [item.take(), index.into()])?;
                    *item = frame[*this].take();
                }
                Ok(Value::Unit)
            }
            (EachMethod::Retain, _) => {
                let mut dropped = Array::new();
                for (index, item) in std::mem::take(items).into_iter().enumerate() {
                    match self.call_back(frame, callback, [item.clone(), index.into()])? {
                        Value::Bool(true) => items.push(item),
                        _ => dropped.push(item),
                    }
                }
                Ok(dropped.into())
            }
            (EachMethod::Sort, _) => self.sort(frame, callback, items.make_mut()),
            _ => Err(Stop::Defer),
        }
    }

    fn sort(&mut self, frame: &mut [Value], callback: &Ready, items: &mut [Value]) -> Flow {
        let mut outcome = Ok(Value::Unit);
        let mut compare =
            |a: &Value, b: &Value| match self.call_back(frame, callback, [a.clone(), b.clone()])? {
                Value::Int(order) => Ok(order.cmp(&0)),
                Value::Float(order) => order.partial_cmp(&0.0).or_defer(),
                Value::Bool(before) => Ok(if before { Ordering::Less } else { Ordering::Greater }),
                _ => Err(Stop::Defer),
            };
        // The standard sort may panic on a comparison that is no total order.
        let sorted = catch_unwind(AssertUnwindSafe(|| {
            items.sort_by(|a, b| match outcome {
                Ok(_) => {
                    compare(a, b).map_err(|stop| outcome = Err(stop)).unwrap_or(Ordering::Equal)
                }
                Err(_) => Ordering::Equal,
            });
        }));
        sorted.map_or(Err(Stop::Defer), |()| outcome)
    }
}
