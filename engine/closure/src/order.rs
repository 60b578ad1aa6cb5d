use std::collections::VecDeque;

use parking_lot::RwLock;
use rhaisin_value::Shape;

/// Rhai's maps sort their keys. This remembers the orders that files and literals gave, so that a
/// map that has been through the interpreter gets its order back.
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

    pub(crate) fn oldest_first(&self) -> Vec<Shape> {
        self.newest_first.read().iter().rev().cloned().collect()
    }

    /// Follows the known order that shares the most names, then the same for the rest. Names that
    /// no order has stay as they came.
    pub(crate) fn arrange(&self, mut names: Vec<&str>) -> Shape {
        let orders = self.newest_first.read();
        let mut arranged = Vec::with_capacity(names.len());
        while (2..=MAX_COLUMNS).contains(&names.len()) {
            let fit = |order: &Shape| {
                let shared = names.iter().filter(|name| order.contains(name)).count();
                (shared, shared == order.len())
            };
            // Of equal fits `max_by_key` gives the last, so it is shown the newest last.
            let best = orders.iter().rev().max_by_key(|order| fit(order));
            let Some(best) = best.filter(|order| fit(order).0 >= 2) else { break };
            let (mut known, rest): (Vec<_>, _) = names.iter().partition(|name| best.contains(name));
            known.sort_by_key(|name: &&str| best.index_of(name));
            arranged.extend(known);
            names = rest;
        }
        arranged.into_iter().chain(names).collect()
    }
}
