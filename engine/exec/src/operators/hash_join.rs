//! The hash join: the right side goes into a table, and each batch of the left looks its keys up.

use std::cmp::Ordering;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rhaisin_context::Context;
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_value::{
    BLOCK_ROWS, Column, Data, Error, GroupTable, Groups, NO_KEY, Order, Projection, Result, Shape,
    collate_times,
};
use serde::{Deserialize, Serialize};

use super::Part;
use super::exchange::{self, GroupOperator};
use super::join_layout::Layout;
use super::join_types::Families;
use crate::scheduler::by_block;
use crate::{AsOf, Flow, Join, Needs, Stop, Strategy};

/// The places of the right rows that have no partner start here, after those of all left rows.
const UNMATCHED: i64 = 1 << 62;

#[derive(Clone, Serialize, Deserialize)]
pub struct HashJoin {
    pub(crate) join: Join,
    layout: Layout,
    needs: [Needs; 2],
    /// The types of the keys have not been checked, so it bails out where they may be unfit.
    pub(crate) is_unchecked: bool,
    /// For a left side that streams. Clones share it.
    #[serde(skip)]
    table: Arc<OnceLock<JoinTable>>,
}

struct JoinTable {
    /// With a last row of `()`, if the join keeps the left rows that have no partner.
    rows: Column,
    len: usize,
    keys: GroupTable,
    /// The rows of each key. If no key repeats, its number is that of its row.
    groups: Option<Groups>,
    families: Vec<Families>,
    /// For a join as of a column, that column, which rises.
    times: Column,
}

impl Join {
    /// Whether the right rows that match no left one can be dropped first.
    pub(crate) fn may_swap(&self) -> bool {
        !self.keys[0].is_empty() && !self.strategy.keeps_right()
    }
}

impl HashJoin {
    /// `names` has those that any row of each side has.
    pub(crate) fn new(join: &Join, names: [Shape; 2], needs: [Needs; 2]) -> Self {
        Self {
            join: join.clone(),
            layout: Layout::new(names, join),
            needs,
            is_unchecked: false,
            table: Arc::default(),
        }
    }

    pub(crate) fn table_bytes(right: &Run) -> usize {
        exchange::cost(right)
    }

    /// Must come before [`Self::stream`]. A cross join reads a large right side again and again.
    pub(crate) fn build(&self, context: &Context, right: &Run) -> Result<()> {
        if self.table.get().is_none()
            && (self.join.strategy != Strategy::Cross || right.len() <= BLOCK_ROWS)
        {
            let table = self.table_of(context, right)?;
            self.table.get_or_init(|| table);
        }
        Ok(())
    }

    fn table_of(&self, context: &Context, right: &Run) -> Result<JoinTable> {
        let projection = Projection { keys: false, ..self.projection(1) };
        let mut columns =
            context.run(right.blocks(), |block| Ok(block.load(projection)?.values))?;
        let mut len = right.len();
        if let Some(AsOf { columns: [_, name], .. }) = &self.join.as_of {
            let all = exchange::concat(context, &Vec::from_iter(&columns))?;
            let times = all.field(name)?;
            let mut order = Order::by(name.clone(), false).rows(std::slice::from_ref(&times));
            order.truncate(len - times.presence().map_or(0, |present| present.null_count()));
            (columns, len) = (vec![all.take(&order)], order.len());
        }
        columns.extend(self.join.strategy.keeps_left().then(|| self.layout.blank()));
        let rows = exchange::concat(context, &Vec::from_iter(&columns))?;
        let mut compared = rows.slice(0..len).fields(&self.join.compared(1))?;
        let families = compared.iter().filter(|_| self.is_unchecked).map(Families::of).collect();
        let times = compared.split_off(self.join.keys[1].len()).pop().unwrap_or_default();
        let (keys, numbers) = GroupTable::of_all(&compared, len);
        let needs_groups =
            keys.len() < len && !self.join.strategy.is_filter() || self.join.as_of.is_some();
        let groups = needs_groups
            .then(|| Groups::by_number(numbers.iter().map(|&n| n as usize), keys.len()));
        Ok(JoinTable { rows, len, keys, groups, families, times })
    }

    pub(crate) fn stream(
        &self,
        left: &Column,
        right: &Run,
        emit: &mut dyn FnMut(Column) -> Flow,
    ) -> Flow {
        if let Some(table) = self.table.get() {
            return self.probe(table, left, &mut |_, _, joined| emit(joined));
        }
        (0..left.len() as u32).try_for_each(|row| {
            right.blocks().iter().try_for_each(|block| {
                let partners = block.load(self.projection(1))?.values;
                emit(self.layout.combine(&left.take(&vec![row; partners.len()]), &partners)?)
            })
        })
    }

    /// Hands on the joined rows a block at a time, with the left and the right row of each.
    fn probe(
        &self,
        table: &JoinTable,
        left: &Column,
        emit: &mut impl FnMut(&[u32], &[u32], Column) -> Flow,
    ) -> Flow {
        let keys = self.keys(0, left)?;
        let mut found = table.keys.find(&keys, left.len());
        for present in keys.iter().filter_map(Column::presence) {
            (!present.inner()).set_indices().for_each(|row| found[row] = NO_KEY);
        }
        for (place, (families, name)) in
            table.families.iter().zip(self.join.compared(0)).enumerate()
        {
            if families.rules_out(&Families::of(&left.field(&name)?), &self.join, place) {
                return Err(Error::bailout().into());
            }
        }
        if self.join.strategy.is_filter() {
            let (mut rows, mut count, is_anti) =
                (vec![0; found.len()], 0, self.join.strategy == Strategy::Anti);
            for (&group, row) in found.iter().zip(0..) {
                rows[count] = row;
                count += usize::from((group == NO_KEY) == is_anti);
            }
            return emit(&rows[..count], &[], left.filter(&rows[..count]));
        } else if let (Some(as_of), Some(groups)) = (&self.join.as_of, &table.groups) {
            nearest(as_of, &left.field(&as_of.columns[0])?, &table.times, groups, &mut found);
        }
        let mut flush = |rows: &[u32], partners: &[u32]| match rows {
            [] => Ok(()),
            _ => emit(
                rows,
                partners,
                self.layout.combine(&left.take(rows), &table.rows.take(partners))?,
            ),
        };
        let (keeps_left, blank) = (self.join.strategy.keeps_left(), table.len as u32);
        let Some(groups) = table.groups.as_ref().filter(|_| self.join.as_of.is_none()) else {
            // Each row is written, and kept only if it has a partner. That needs no branch.
            let (mut rows, mut count) = (vec![0; found.len()], 0);
            for row in 0..found.len() {
                let partner = found[row];
                (rows[count], found[count]) = (row as u32, partner.min(blank));
                count += usize::from(keeps_left | (partner != NO_KEY));
            }
            return flush(&rows[..count], &found[..count]);
        };
        let (mut rows, mut partners, unmatched) =
            (Vec::new(), Vec::new(), keeps_left.then_some(blank));
        for (group, row) in found.into_iter().zip(0..) {
            for &partner in
                if group == NO_KEY { unmatched.as_slice() } else { groups.members(group as usize) }
            {
                rows.push(row);
                partners.push(partner);
                if rows.len() == BLOCK_ROWS {
                    flush(&rows, &partners)?;
                    rows.clear();
                    partners.clear();
                }
            }
        }
        flush(&rows, &partners)
    }
}

/// Replaces the group of each left row with its nearest right row.
fn nearest(as_of: &AsOf, left: &Column, right: &Column, groups: &Groups, found: &mut [u32]) {
    #[inline(always)]
    fn search(
        is_forward: bool,
        groups: &Groups,
        found: &mut [u32],
        compare: impl Fn(usize, usize) -> Ordering,
    ) {
        for (row, found) in found.iter_mut().enumerate().filter(|(_, group)| **group != NO_KEY) {
            let members = groups.members(*found as usize);
            let is_before = |&other: &u32| match compare(other as usize, row) {
                Ordering::Equal => !is_forward,
                order => order.is_lt(),
            };
            let place = members.partition_point(is_before).wrapping_sub(usize::from(!is_forward));
            *found = members.get(place).copied().unwrap_or(NO_KEY);
        }
    }
    if let Some(present) = left.presence() {
        (!present.inner()).set_indices().for_each(|row| found[row] = NO_KEY);
    }
    let is_forward = as_of.is_forward;
    match (right.data(), left.data()) {
        (Data::Ints(a), Data::Ints(b)) => {
            search(is_forward, groups, found, |i, j| a.value(i).cmp(&b.value(j)))
        }
        (Data::Times(a, ours), Data::Times(b, theirs)) if ours == theirs => {
            search(is_forward, groups, found, |i, j| a.value(i).cmp(&b.value(j)));
        }
        _ => {
            let own = Vec::from_iter(left.iter());
            search(is_forward, groups, found, |i, j| collate_times(&right.get(i), &own[j]));
        }
    }
}

impl GroupOperator for HashJoin {
    fn keys(&self, side: usize, rows: &Column) -> Result<Vec<Column>> {
        rows.fields(&self.join.keys[side])
    }

    fn projection(&self, side: usize) -> Projection<'_> {
        self.needs[side].projection()
    }

    fn work(&self, scratch: &Scratch, sides: &[Part], is_placed: bool) -> Result<Vec<Block>> {
        let (context, left, right) = (scratch.context(), &sides[0], &sides[1]);
        let table = self.table_of(context, &right.rows)?;
        let is_matched = Vec::from_iter((0..=table.len).map(|_| AtomicBool::new(false)));
        let blocks = context.run(&by_block(&left.rows, BLOCK_ROWS), |positions| {
            let (batch, mut blocks) =
                (left.load(context, positions.clone(), self.projection(0))?, Vec::new());
            let outcome = self.probe(&table, &batch.values, &mut |rows, partners, joined| {
                // Threads would fight over a flag's cache line if each wrote it every time.
                let flags = partners.iter().map(|&partner| &is_matched[partner as usize]);
                flags.filter(|flag| !flag.load(Relaxed)).for_each(|flag| flag.store(true, Relaxed));
                Ok(exchange::keep(
                    scratch,
                    joined,
                    rows,
                    is_placed.then_some(&batch.keys),
                    &mut blocks,
                )?)
            });
            outcome.or_else(Stop::into_result).map(|()| blocks)
        })?;
        let mut blocks = blocks.concat();
        if self.join.strategy.keeps_right() {
            let positions = right.load(context, 0..table.len, Projection::KEYS)?.keys;
            let places =
                positions.as_ints().unwrap_or_default().iter().map(|position| UNMATCHED + position);
            let places = Some(Column::from_ints(places.collect())).filter(|_| is_placed);
            let unmatched =
                (0..table.len as u32).filter(|&row| !is_matched[row as usize].load(Relaxed));
            for rows in Vec::from_iter(unmatched).chunks(BLOCK_ROWS) {
                let right = table.rows.take(rows);
                let joined = self.layout.combine(&self.layout.left_of(&right)?, &right)?;
                exchange::keep(scratch, joined, rows, places.as_ref(), &mut blocks)?;
            }
        }
        Ok(blocks)
    }
}
