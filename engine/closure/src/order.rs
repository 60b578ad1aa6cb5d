//! The order of a map's fields. Rhai's maps sort their keys, so it is lost in the interpreter and has
//! to be found again.

use std::collections::VecDeque;

use parking_lot::RwLock;
use rhaisin_value::{Column, Data, Record, Shape, Value};

use crate::Closure;

/// The orders that files and literals have given in a session.
#[derive(Default)]
pub(crate) struct ColumnOrders {
    newest_first: RwLock<VecDeque<Shape>>,
}

const REMEMBERED: usize = 128;

/// A wider map is taken for a dictionary, which has no order worth keeping.
const MAX_COLUMNS: usize = 1024;

impl ColumnOrders {
    pub(crate) fn remember(&self, shape: &Shape) {
        if !(2..=MAX_COLUMNS).contains(&shape.len()) {
            return;
        }
        let mut orders = self.newest_first.write();
        orders.retain(|known| known != shape);
        orders.truncate(REMEMBERED - 1);
        orders.push_front(shape.clone());
    }

    pub(crate) fn clear(&self) {
        self.newest_first.write().clear();
    }

    pub(crate) fn oldest_first(&self) -> Vec<Shape> {
        self.newest_first.read().iter().rev().cloned().collect()
    }

    /// Takes the names that fit each list of `hints` in turn, then those that fit a known order.
    /// Names that none has stay as they came.
    pub(crate) fn arrange(&self, mut names: Vec<&str>, hints: &[&[Shape]]) -> Shape {
        let (orders, mut arranged) = (self.newest_first.read(), Vec::with_capacity(names.len()));
        for hints in hints {
            while take_best(hints.iter(), 1, &mut names, &mut arranged) {}
        }
        while take_best(orders.iter(), 2, &mut names, &mut arranged) {}
        arranged.into_iter().chain(names).collect()
    }
}

/// Moves the names of the order that has the most of them, and of equally good ones the first. It
/// must have two, or else all of its own and at least `least`. Tells whether there was one.
fn take_best<'n, 's>(
    orders: impl DoubleEndedIterator<Item = &'s Shape>,
    least: usize,
    names: &mut Vec<&'n str>,
    arranged: &mut Vec<&'n str>,
) -> bool {
    let fit = |order: &Shape| {
        let shared = names.iter().filter(|name| order.contains(name)).count();
        (shared, shared == order.len())
    };
    let is_good = |order: &&Shape| matches!(fit(order), (2.., _)) || fit(order) == (least, true);
    let candidates = orders.rev().filter(|_| (2..=MAX_COLUMNS).contains(&names.len()));
    let Some(best) = candidates.filter(is_good).max_by_key(|order| fit(order)) else {
        return false;
    };
    let (mut known, rest): (Vec<_>, _) = names.iter().partition(|name| best.contains(name));
    known.sort_by_key(|name: &&str| best.index_of(name));
    arranged.extend(known);
    *names = rest;
    true
}

/// The interpreter cannot tell which literal made a map, or whether one did. So in every tier, a
/// result with just the names of one of the closure's literals has the order of the first such.
impl Closure<'_> {
    pub fn arrange(&self, results: Column) -> Column {
        if self.survey.shapes.iter().all(|shape| shape.len() < 2) {
            return results;
        }
        let all = |parts: &[Column]| parts.iter().map(|part| self.arrange(part.clone())).collect();
        if let Some((shape, fields)) = results.as_fields() {
            let (shape, fields) =
                self.in_order(shape, fields).unwrap_or((shape.clone(), fields.to_vec()));
            Column::from_fields(shape, all(&fields))
        } else if let Some(items) = results.as_items() {
            Column::from_items(all(items))
        } else if results.may_have_maps()
            && let Data::Mixed(mixed) = results.data()
            && mixed.values.iter().any(|value| self.is_out_of_order(value))
        {
            results.iter().map(|value| self.arrange_value(value)).collect()
        } else {
            results
        }
    }

    pub fn arrange_value(&self, result: Value) -> Value {
        let all = |parts: &[Value]| {
            Vec::from_iter(parts.iter().map(|part| self.arrange_value(part.clone())))
        };
        match &result {
            _ if !self.is_out_of_order(&result) => result,
            Value::Record(record) => {
                let (shape, values) = (record.shape(), all(record.values()));
                let (shape, values) =
                    self.in_order(shape, &values).unwrap_or((shape.clone(), values));
                Record::new(shape, values).into()
            }
            Value::Array(items) => all(items).into(),
            _ => result,
        }
    }

    fn is_out_of_order(&self, value: &Value) -> bool {
        let any = |parts: &[Value]| parts.iter().any(|part| self.is_out_of_order(part));
        match value {
            Value::Record(record) => {
                self.literal_for(record.shape()).is_some() || any(record.values())
            }
            Value::Array(items) => any(items),
            _ => false,
        }
    }

    /// The first literal with these names, if it has them in another order.
    pub(crate) fn literal_for(&self, shape: &Shape) -> Option<&Shape> {
        let has_names = |literal: &&Shape| {
            literal.len() == shape.len()
                && (*literal == shape || literal.names().all(|n| shape.contains(n)))
        };
        self.survey.shapes.iter().find(has_names).filter(|literal| *literal != shape)
    }

    fn in_order<T: Clone>(&self, shape: &Shape, fields: &[T]) -> Option<(Shape, Vec<T>)> {
        let literal = self.literal_for(shape)?;
        let fields =
            literal.names().filter_map(|name| shape.index_of(name)).map(|i| fields[i].clone());
        Some((literal.clone(), fields.collect()))
    }
}
