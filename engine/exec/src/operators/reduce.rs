//! Calling a reducer with the rows of each key.

use std::ops::Range;

use rhaisin_closure::{Aggregated, Closure, Subject};
use rhaisin_store::{Block, Scratch};
use rhaisin_summary::Aggregate;
use rhaisin_value::{
    Abbreviated, BLOCK_ROWS, Column, Error, GroupTable, Groups, Projection, Result, Text, Value,
    counted,
};
use serde::{Deserialize, Serialize};

use super::exchange::{GroupOperator, keep};
use super::{Caller, Part};
use crate::scheduler::MIN_MORSELS;
use crate::{Needs, Order, Stop};

#[derive(Clone, Serialize, Deserialize)]
pub struct GroupBy {
    /// Without columns, the whole row is the key.
    pub key: Option<Vec<Text>>,
    /// Of the key's columns. Without one, groups come in the order of their first rows.
    pub order: Option<Order>,
    /// What is made of a group, if there is no reducer.
    pub pick: Option<Pick>,
    /// Whether each row of the result starts with its key.
    pub keeps_key: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Pick {
    /// One of its rows, or an array of them.
    Rows(Aggregate),
    /// A row with an aggregate for each name.
    Summaries(Vec<(Text, Aggregated)>),
}

impl GroupBy {
    pub(crate) fn picking(key: Option<Vec<Text>>, pick: Pick) -> Self {
        Self { key, order: None, keeps_key: matches!(pick, Pick::Summaries(_)), pick: Some(pick) }
    }

    /// The key of each group as a row, if the result is to have it.
    pub(super) fn kept_keys(&self, keys: &[Column], firsts: &[u32]) -> Option<Column> {
        let names = self.key.iter().flatten().cloned();
        self.keeps_key.then(|| {
            Column::from_named(names.zip(keys.iter().map(|key| key.take(firsts))), firsts.len())
        })
    }

    pub(super) fn keys(&self, rows: &Column) -> Result<Vec<Column>> {
        self.key.as_ref().map_or_else(|| Ok(vec![rows.clone()]), |names| rows.fields(names))
    }

    /// The groups in their order and their places, given the first row of each among some rows.
    pub(super) fn arrange(
        &self,
        keys: &[Column],
        positions: &Column,
        firsts: &[u32],
    ) -> (Vec<u32>, Column) {
        let places = match &self.order {
            Some(order) => {
                order.sort_keys(&Vec::from_iter(keys.iter().map(|key| key.take(firsts))))
            }
            None => positions.take(firsts),
        };
        (places.key_order(), places)
    }
}

pub(super) struct Reduce<'a> {
    pub(super) by: &'a GroupBy,
    pub(super) needs: &'a Needs,
    pub(super) reducer: &'a Closure<'a>,
    pub(super) in_any_order: bool,
}

impl GroupOperator for Reduce<'_> {
    fn keys(&self, _: usize, rows: &Column) -> Result<Vec<Column>> {
        self.by.keys(rows)
    }

    fn projection(&self, _: usize) -> Projection<'_> {
        self.needs.projection()
    }

    fn prefers_parts(&self) -> bool {
        self.in_any_order && self.by.key.as_ref().is_some_and(|key| !key.is_empty())
    }

    fn prints(&self) -> bool {
        self.reducer.prints()
    }

    fn work(&self, scratch: &Scratch, sides: &[Part], is_placed: bool) -> Result<Vec<Block>> {
        let batch = sides[0].load(scratch.context(), 0..sides[0].rows.len(), self.projection(0))?;
        let keys = self.by.keys(&batch.values)?;
        let mut table = GroupTable::new(keys.len());
        let numbers = table.number(&keys, batch.len());
        let groups = Groups::by_number(numbers.iter().map(|&number| number as usize), table.len());
        let (order, places) = self.by.arrange(&keys, &batch.keys, &groups.firsts());
        self.reducer.show_rows(0, Subject::Items, &batch.values);
        self.reducer.expect_calls(batch.len());
        let usage = self.reducer.usage(0, Subject::Items).filter(|usage| !usage.returns_rows);
        let rows = batch.values.project(usage.as_ref().map(|usage| &usage.fields[..]));
        let members = |&group: &u32| groups.members(group as usize);
        let lists = |some: &[u32]| {
            let items =
                rows.take(&Vec::from_iter(some.iter().flat_map(members).copied())).project(None);
            Column::from_lists(some.iter().map(|group| members(group).len()), items)
        };
        let blame = |group: u32, error: Error| {
            let (first, count) =
                (members(&group)[0] as usize, counted(members(&group).len(), "row"));
            let key = match &keys[..] {
                [only] => only.get(first),
                all => Value::from_iter(all.iter().map(|key| key.get(first))),
            };
            let (key, first) = (Abbreviated(key, 80), Abbreviated(batch.values.get(first), 400));
            error.on_row(format_args!("key {key}, with {count} starting at {first}"))
        };
        let calls = GroupCalls {
            closure: self.reducer,
            order: &order,
            places: is_placed.then_some(&places),
            keys: self.by.kept_keys(&keys, &groups.firsts()),
        };
        calls.run(scratch, |group| members(&group).len(), &lists, &blame)
    }
}

/// One call of a closure for each of some groups, which gives their rows.
pub(super) struct GroupCalls<'a> {
    pub(super) closure: &'a Closure<'a>,
    pub(super) order: &'a [u32],
    pub(super) places: Option<&'a Column>,
    /// See [`GroupBy::kept_keys`].
    pub(super) keys: Option<Column>,
}

impl GroupCalls<'_> {
    /// `arguments` makes the column for some of the groups, and `weight` tells how many rows each is.
    pub(super) fn run(
        &self,
        scratch: &Scratch,
        weight: impl Fn(u32) -> usize,
        arguments: &(dyn Fn(&[u32]) -> Column + Sync),
        blame: &(dyn Fn(u32, Error) -> Error + Sync),
    ) -> Result<Vec<Block>> {
        let (context, total) =
            (scratch.context(), self.order.iter().map(|&group| weight(group)).sum::<usize>());
        // Parts are worked on side by side already.
        let enough =
            if self.places.is_some() { BLOCK_ROWS } else { BLOCK_ROWS.min(total / MIN_MORSELS) };
        let (mut tasks, mut rows) = (Vec::<Range<usize>>::new(), 0);
        for (index, &group) in self.order.iter().enumerate() {
            match tasks.last_mut() {
                Some(last) if rows < enough => (last.end, rows) = (index + 1, rows + weight(group)),
                _ => {
                    tasks.push(index..index + 1);
                    rows = weight(group);
                }
            }
        }
        let work = |caller: &mut Caller, task: &Range<usize>| {
            let (groups, mut blocks) = (&self.order[task.clone()], Vec::new());
            let places = self.places.map(|places| places.take(groups));
            let outcome = caller.rows(
                &arguments(groups),
                &|row, error| blame(groups[row], error),
                &mut |mut rows, sources| {
                    if let Some(keys) = self.keys.as_ref().filter(|_| !rows.is_empty()) {
                        let own = Vec::from_iter(sources.iter().map(|&call| groups[call as usize]));
                        rows = keys.take(&own).with_fields(&rows)?;
                    }
                    Ok(keep(scratch, rows, sources, places.as_ref(), &mut blocks)?)
                },
            );
            outcome.or_else(Stop::into_result).map(|()| blocks)
        };
        let run = || context.run_with(&tasks, || Caller::new(self.closure), work);
        Ok(context.serial_if(self.closure.prints(), run)?.concat())
    }
}
