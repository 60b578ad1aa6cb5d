//! A closure whose result is a map literal, or an array mapped to one. Its caller would only take
//! those maps apart into columns, so they are never built.

use rhaisin_value::{Shape, Value};

use super::places::look;
use super::{Flow, Machine, Stop, store};
use crate::ir::{Callback, Each, EachMethod, Expr, Jump, Routine};

/// A closure's result.
pub enum Spread<'r> {
    Whole(Value),
    /// Any number of maps of one shape: the fields of one after another.
    Fields(&'r Shape, &'r mut Vec<Value>),
}

/// Either a value, or the number of the shape of what is in [`Machine::fields`].
type Outcome = Result<Value, usize>;

impl Machine<'_> {
    pub(crate) fn run_spread(&mut self, routine: &Routine, frame: &mut [Value]) -> Flow<Outcome> {
        self.poll(frame)?;
        self.fields.clear();
        match self.spread(frame, &routine.body) {
            Err(Stop::Jump(Jump::Return)) => Ok(Ok(self.carried.take())),
            outcome => outcome,
        }
    }

    pub(crate) fn spread_fields(&mut self, shape: usize) -> Spread<'_> {
        Spread::Fields(&self.shapes[shape], &mut self.fields)
    }

    fn spread(&mut self, frame: &mut [Value], expr: &Expr) -> Flow<Outcome> {
        match expr {
            Expr::Block(statements) if let [others @ .., last] = &statements[..] => {
                others.iter().try_for_each(|statement| self.effect(frame, statement))?;
                self.spread(frame, last)
            }
            Expr::If(parts) => {
                let branch = if self.condition(frame, &parts[0])? { &parts[1] } else { &parts[2] };
                self.spread(frame, branch)
            }
            Expr::Record { shape, values } if !values.is_empty() => {
                self.push_fields(frame, values).map(|()| Err(*shape))
            }
            Expr::Each(each) => self.spread_each(frame, each),
            _ => self.value(frame, expr).map(Ok),
        }
    }

    fn spread_each(&mut self, frame: &mut [Value], each: &Each) -> Flow<Outcome> {
        if let Callback::Inline { parameters, body: Expr::Record { shape, values } } =
            &each.callback
            && let (EachMethod::Map, &[parameter], [_, ..]) =
                (each.method, &parameters[..], &**values)
            && each.array.path.is_empty()
            && let Some(Value::Array(items)) = look(frame, &each.array, &[])
        {
            for item in &items.clone() {
                self.poll(frame)?;
                store(&mut frame[parameter], item.clone());
                // Such a `return` ends only the callback.
                self.push_fields(frame, values).map_err(|stop| {
                    if stop == Stop::Jump(Jump::Return) { Stop::Defer } else { stop }
                })?;
            }
            return Ok(Err(*shape));
        }
        self.each(frame, each).map(Ok)
    }

    #[inline]
    fn push_fields(&mut self, frame: &mut [Value], values: &[Expr]) -> Flow<()> {
        for expr in values {
            let value = match super::places::peek(frame, expr) {
                Some(value) => value.copy(),
                None => self.value(frame, expr)?,
            };
            self.fields.push(value);
        }
        Ok(())
    }
}
