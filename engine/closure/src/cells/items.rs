//! What a loop goes through, a round at a time for the interpreter and in batches for compiled code.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rhai::packages::{BasicIteratorPackage, Package};
use rhai::{Dynamic, EvalAltResult, EvalContext, Module};
use rhaisin_value::{Array, Value};

use super::held::weight_of;
use super::site::Header;
use super::{Evaluated, Held};
use crate::lower::{Code, Items, slots};
use crate::{Converter, Host};

pub(super) struct Rounds<'s> {
    header: Option<&'s Header>,
    source: Source,
    /// How many rounds are done.
    pub(super) done: i64,
    count: Option<i64>,
}

enum Source {
    /// The first of them.
    Numbers(i64),
    Values(Values),
}

#[derive(Default)]
struct Values {
    /// Those that are engine values, and the round of the first.
    ready: Array,
    first: i64,
    weight: usize,
    /// The next, if it could not be converted.
    refused: Option<Evaluated>,
    rest: Option<Box<dyn Iterator<Item = Evaluated>>>,
}

/// The weight of the items that are converted at once.
const FETCHED: usize = 1 << 14;

impl<'s> Rounds<'s> {
    pub(super) fn new(
        host: &Host,
        context: &mut EvalContext,
        header: Option<&'s Header>,
    ) -> Result<Self, Box<EvalAltResult>> {
        let Some(Header { source, start, .. }) = header else {
            return Ok(Self { header, source: Source::Numbers(0), done: 0, count: None });
        };
        let mut given = context.eval_expression_tree(&source.into())?.flatten();
        let numbers = |first: i64, end: i128| {
            (
                Source::Numbers(first),
                Some((end - i128::from(first)).clamp(0, i64::MAX.into()) as i64),
            )
        };
        let held = given.read_lock::<Held>().map(|held| held.clone());
        let (source, count) = match held {
            Some(Held { value: Value::Array(ready), may_have_functions: false }) => {
                let count = Some(ready.len() as i64);
                (Source::Values(Values { ready, ..Values::default() }), count)
            }
            _ if let Some(range) = given.read_lock::<Range<i64>>() => {
                numbers(range.start, range.end.into())
            }
            _ if let Some(range) = given.read_lock::<RangeInclusive<i64>>() => {
                numbers(*range.start(), i128::from(*range.end()) + 1)
            }
            held => {
                held.inspect(|held| given = host.rhai_form(&held.value).unwrap_or_default());
                let count = given.as_array_ref().ok().map(|items| items.len() as i64);
                let rest =
                    Some(iterate(host, context, given).ok_or(EvalAltResult::ErrorFor(*start))?);
                (Source::Values(Values { rest, ..Values::default() }), count)
            }
        };
        Ok(Self { header, source, done: 0, count })
    }

    pub(super) fn code(&self) -> Code<'s> {
        let is_numbers = matches!(self.source, Source::Numbers(_));
        let items = if is_numbers { Items::Numbers } else { Items::Array };
        self.header.map_or(Code::While, |header| header.code(items))
    }

    pub(super) fn left(&self) -> Option<i64> {
        self.count.map(|count| count - self.done)
    }

    /// For when there are no more items for compiled code.
    pub(super) fn is_over(&self) -> bool {
        !matches!(self.source, Source::Values(Values { refused: Some(_), .. }))
    }

    /// Sets the loop's variables for the interpreter, and tells whether there is another round.
    pub(super) fn start_next(
        &mut self,
        host: &Host,
        context: &mut EvalContext,
    ) -> Result<bool, Box<EvalAltResult>> {
        if self.left() == Some(0) {
            return Ok(false);
        }
        let number = self.done;
        self.done += 1;
        let Some(header) = self.header else { return Ok(true) };
        let item = match &mut self.source {
            Source::Numbers(first) => (*first + number).into(),
            Source::Values(values) => match values.take(host, number) {
                Some(Ok(item)) => item.flatten(),
                Some(Err(mut error)) if error.position().is_none() => {
                    error.set_position(header.source.position());
                    return Err(error);
                }
                other => return other.transpose().map(|_| false),
            },
        };
        let counter = header.counter.as_ref().map(|name| (name, number.into()));
        for (name, value) in counter.into_iter().chain([(&header.item, item)]) {
            // A closure that has captured the variable sees each new value.
            let variable =
                context.scope_mut().get_mut(name).and_then(Dynamic::write_lock::<Dynamic>);
            variable.into_iter().zip([value]).for_each(|(mut variable, value)| *variable = value);
        }
        Ok(true)
    }

    /// Gives a piece its items, and tells before which round they end. That is the next only if
    /// there are no more for compiled code.
    pub(super) fn lend(&mut self, host: &Host, frame: &mut [Value]) -> i64 {
        match &mut self.source {
            Source::Numbers(first) => {
                frame[slots::OFFSET] = Value::Int(*first);
                self.count.unwrap_or(i64::MAX)
            }
            Source::Values(values) => {
                frame[slots::ITEMS] = Value::Unit;
                if values.end() == self.done {
                    values.fetch(host);
                }
                frame[slots::OFFSET] = Value::Int(-values.first);
                frame[slots::ITEMS] = values.ready.clone().into();
                values.end()
            }
        }
    }

    /// The weight of the items that have been fetched, and are kept as their rounds may run again.
    pub(super) fn kept(&self) -> usize {
        if let Source::Values(values) = &self.source { values.weight } else { 0 }
    }

    /// The rounds that are done will not run again.
    pub(super) fn forget(&mut self) {
        if let Source::Values(values @ Values { rest: Some(_), .. }) = &mut self.source {
            values.ready = values.ready[(self.done - values.first) as usize..].into();
            (values.first, values.weight) = (self.done, 0);
        }
    }
}

impl Values {
    fn end(&self) -> i64 {
        self.first + self.ready.len() as i64
    }

    fn take(&mut self, host: &Host, round: i64) -> Option<Evaluated> {
        if round < self.end() {
            let item = self.ready.item((round - self.first) as usize);
            return Some(Ok(Converter::for_cell(host).dynamic(&item)));
        }
        (self.ready, self.first) = (Array::new(), round + 1);
        self.refused.take().or_else(|| self.rest.as_mut()?.next())
    }

    fn fetch(&mut self, host: &Host) {
        let (mut converter, most) = (Converter::for_cell(host), self.weight + FETCHED);
        while self.refused.is_none()
            && self.weight < most
            && let Some(item) = self.rest.as_mut().and_then(Iterator::next)
        {
            let value = item.as_ref().ok().and_then(|item| converter.value(item).ok());
            match value.filter(|_| converter.met.iter().all(|met| met.functions.is_empty())) {
                Some(value) => {
                    self.weight += weight_of(&value);
                    self.ready.push(value);
                }
                None => self.refused = Some(item),
            }
        }
    }
}

/// Rhai shows its iterators only as those of an imported module.
fn iterate(
    host: &Host,
    context: &EvalContext,
    given: Dynamic,
) -> Option<Box<dyn Iterator<Item = Evaluated>>> {
    if given.is_array() {
        return Some(Box::new(given.into_array().ok()?.into_iter().map(Ok)));
    }
    let (library, all) = &host.cells.iterators;
    let all = all.get_or_init(|| {
        let mut all = Module::clone(&BasicIteratorPackage::new().as_shared_module());
        library.get().inspect(|library| _ = all.merge(library));
        all.build_index();
        Arc::new(all)
    });
    let mut global = context.engine().new_global_runtime_state();
    global.push_import("iterators", all.clone());
    Some(Box::new(global.get_iter(given.type_id())?(given).fuse()))
}
