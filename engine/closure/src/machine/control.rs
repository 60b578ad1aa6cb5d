//! Blocks, loops, `switch` and `try`.

use std::borrow::Cow;

use rhaisin_value::Value;

use super::{Flow, Machine, OrDefer, Stop, store};
use crate::ir::{Expr, For, Jump, Source, Switch, Try, While};
use crate::opaque::{Range, Streamed};

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn block(&mut self, frame: &mut [Value], statements: &[Expr]) -> Flow {
        let Some((last, others)) = statements.split_last() else { return Ok(Value::Unit) };
        for statement in others {
            self.effect(frame, statement)?;
        }
        self.value(frame, last)
    }

    #[inline(never)]
    pub(super) fn while_loop(&mut self, frame: &mut [Value], repeat: &While) -> Flow {
        let mut skips_test = repeat.is_do;
        loop {
            self.poll(frame)?;
            if !skips_test && !self.condition(frame, &repeat.condition)? {
                return Ok(Value::Unit);
            }
            skips_test = match self.effect(frame, &repeat.body) {
                Ok(()) => false,
                Err(Stop::Jump(Jump::Continue)) => repeat.is_do,
                Err(Stop::Jump(Jump::Break)) => return Ok(self.carried.take()),
                Err(stop) => return Err(stop),
            };
        }
    }

    #[inline(never)]
    pub(super) fn for_loop(&mut self, frame: &mut [Value], repeat: &For) -> Flow {
        let source = match &repeat.source {
            Source::Range { ends, inclusive } => {
                let (start, end) = (self.int(frame, &ends[0])?, self.int(frame, &ends[1])?);
                return self.over_range(frame, repeat, Range { start, end, inclusive: *inclusive });
            }
            Source::Stepped([from, to, step]) => {
                let (from, to) = (self.int(frame, from)?, self.int(frame, to)?);
                let numbers = stepped(from, to, self.int(frame, step)?).or_defer()?;
                return self.over(frame, repeat, numbers.map(Value::Int));
            }
            Source::Chars(text) => match self.value(frame, text)? {
                text @ Value::Str(_) => text,
                _ => return Err(Stop::Defer),
            },
            Source::Value(source) => self.value(frame, source)?,
        };
        match source {
            Value::Array(items) if items.is_packed() => {
                self.over(frame, repeat, items.items().map(Cow::into_owned))
            }
            Value::Array(items) => self.over(frame, repeat, items.into_iter()),
            Value::Str(text) => self.over(frame, repeat, text.chars().map(Value::Char)),
            ref other if let Some(Streamed { items, .. }) = other.downcast() => {
                self.over(frame, repeat, items())
            }
            other => match other.downcast() {
                Some(&range) => self.over_range(frame, repeat, range),
                None => Err(self.defer_at("`for`", &[&other])),
            },
        }
    }

    fn int(&mut self, frame: &mut [Value], expr: &Expr) -> Flow<i64> {
        match self.value(frame, expr)? {
            Value::Int(n) => Ok(n),
            _ => Err(Stop::Defer),
        }
    }

    fn over_range(&mut self, frame: &mut [Value], repeat: &For, range: Range) -> Flow {
        if range.inclusive {
            self.over(frame, repeat, (range.start..=range.end).map(Value::Int))
        } else {
            self.over(frame, repeat, (range.start..range.end).map(Value::Int))
        }
    }

    fn over(
        &mut self,
        frame: &mut [Value],
        repeat: &For,
        items: impl Iterator<Item = Value>,
    ) -> Flow {
        for (index, item) in items.enumerate() {
            self.poll(frame)?;
            match (&mut frame[repeat.item], item) {
                (Value::Int(old), Value::Int(new)) => *old = new,
                (slot, item) => store(slot, item),
            }
            if let Some(counter) = repeat.counter {
                store(&mut frame[counter], index.into());
            }
            match self.effect(frame, &repeat.body) {
                Ok(()) | Err(Stop::Jump(Jump::Continue)) => {}
                Err(Stop::Jump(Jump::Break)) => return Ok(self.carried.take()),
                Err(stop) => return Err(stop),
            }
        }
        Ok(Value::Unit)
    }

    #[inline(never)]
    pub(super) fn switch(&mut self, frame: &mut [Value], switch: &Switch) -> Flow {
        let subject = self.value(frame, &switch.subject)?;
        // What Rhai cannot hash, it cannot store either.
        rhaisin_value::check_value(&subject).map_err(|_| Stop::Defer)?;
        let subject = self.converter.dynamic(&subject);
        let by_literal = switch.cases.get(&Switch::hash(&subject)).into_iter().flatten().copied();
        let by_range = switch.ranges.iter().filter(|range| range.contains(&subject));
        for arm in by_literal.chain(by_range.map(|range| range.index())) {
            let [condition, result] = &switch.arms[arm];
            if self.condition(frame, condition)? {
                return self.value(frame, result);
            }
        }
        switch.otherwise.map_or(Ok(Value::Unit), |arm| self.value(frame, &switch.arms[arm][1]))
    }

    /// Catches what the script throws. Any other failure is caught in the interpreter.
    #[inline(never)]
    pub(super) fn try_catch(&mut self, frame: &mut [Value], attempt: &Try) -> Flow {
        let thrown = match self.value(frame, &attempt.body) {
            Err(Stop::Jump(Jump::Throw)) => self.carried.take(),
            result => return result,
        };
        if let Some(slot) = attempt.caught {
            frame[slot] = thrown;
        }
        match self.effect(frame, &attempt.handler) {
            // Whether `()` is thrown anew or means "again" depends on how deep the `throw` is.
            Err(Stop::Jump(Jump::Throw)) if self.carried.is_unit() => Err(Stop::Defer),
            result => result.map(|()| Value::Unit),
        }
    }
}

/// `range(from, to, step)`, unless the step is zero or could overflow.
fn stepped(from: i64, to: i64, step: i64) -> Option<impl Iterator<Item = i64>> {
    from.checked_add(step).and(to.checked_add(step)).filter(|_| step != 0)?;
    let numbers = std::iter::successors(Some(from), move |n| n.checked_add(step));
    Some(numbers.take_while(move |&n| if step > 0 { n < to } else { n > to }))
}
