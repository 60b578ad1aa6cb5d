//! `sort` with a closure that compares two items.

use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use rhaisin_value::{Array, Value};

use super::callbacks::Ready;
use super::{Flow, Machine, OrDefer, Stop};
use crate::builtins::BinaryOp;
use crate::ir::{Expr, Slot};

/// Fewer items are sorted in less time than it takes to look for their keys.
const MIN_KEYED: usize = 8;

impl Machine<'_> {
    pub(super) fn sort(
        &mut self,
        frame: &mut [Value],
        callback: &Ready,
        items: &mut Array,
    ) -> Flow<()> {
        if let Ready::Inline(parameters, Expr::Binary(op, sides, _)) = callback
            && items.len() >= MIN_KEYED
            && !self.program.passes_nulls
            && let [Some(left), Some(right)] = sides.each_ref().map(|side| key_of(side, parameters))
            && left != right
        {
            let keys = [(parameters[left], &sides[0]), (parameters[right], &sides[1])];
            return self.sort_by_keys(frame, *op, keys, left > right, items);
        }
        sort_by(items.make_mut(), |a, b| {
            order(self.call_back(frame, callback, [a.clone(), b.clone()])?)
        })
    }

    /// For a closure such as `|a, b| b.n - a.n`, each side is worked out once for each item.
    fn sort_by_keys(
        &mut self,
        frame: &mut [Value],
        op: BinaryOp,
        keys: [(Slot, &Expr); 2],
        is_swapped: bool,
        items: &mut Array,
    ) -> Flow<()> {
        let mut keyed = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            self.poll(frame)?;
            let [left, right] = keys.map(|(slot, key)| {
                frame[slot] = item.clone();
                self.value(frame, key)
            });
            keyed.push((left?, right?, index));
        }
        sort_by(&mut keyed, |a, b| {
            (!self.host.interrupt.is_raised()).then_some(()).ok_or(Stop::Interrupted)?;
            let answer = match if is_swapped { (&b.0, &a.1) } else { (&a.0, &b.1) } {
                (Value::Int(left), Value::Int(right)) => op.on_ints(*left, *right),
                (Value::Float(left), Value::Float(right)) => op.on_floats(*left, *right),
                (left, right) => op.apply(left.copy(), right.copy()),
            };
            order(answer.or_defer()?)
        })?;
        let unsorted = items.make_mut();
        *items = keyed.iter().map(|&(.., index)| unsorted[index].take()).collect();
        Ok(())
    }
}

/// Which of two parameters an expression uses, if it uses just one and only reads.
fn key_of(side: &Expr, parameters: &[Slot]) -> Option<usize> {
    let (mut side, mut only_reads) = (side.clone(), true);
    side.visit_mut(&mut |expr| {
        only_reads &= match expr {
            Expr::Read(call) => call.function.reader.is_some(),
            Expr::Local(_) | Expr::Const(_) | Expr::Field(..) | Expr::Index(_) => true,
            _ => matches!(expr, Expr::Unary(..) | Expr::Binary(..) | Expr::Observed(..)),
        };
    });
    let used = side.used_slots();
    let mut places = (0..parameters.len()).filter(|&place| used.contains(&parameters[place]));
    places.next().filter(|_| only_reads && places.next().is_none())
}

#[inline]
fn order(answer: Value) -> Flow<Ordering> {
    match answer {
        Value::Int(order) => Ok(order.cmp(&0)),
        Value::Float(order) => order.partial_cmp(&0.0).or_defer(),
        Value::Bool(before) => Ok(if before { Ordering::Less } else { Ordering::Greater }),
        _ => Err(Stop::Defer),
    }
}

/// Only unwinding ends the standard sort early. It may also panic on what is no total order.
fn sort_by<T>(items: &mut [T], mut compare: impl FnMut(&T, &T) -> Flow<Ordering>) -> Flow<()> {
    let sort =
        || items.sort_by(|a, b| compare(a, b).unwrap_or_else(|stop| resume_unwind(Box::new(stop))));
    catch_unwind(AssertUnwindSafe(sort))
        .map_err(|panic| panic.downcast().map_or(Stop::Defer, |stop| *stop))
}
