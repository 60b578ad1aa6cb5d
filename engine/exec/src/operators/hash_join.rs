//! The hash join: the right side goes into a table, and each batch of the left looks its keys up.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rhaisin_context::Context;
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_value::{
    BLOCK_ROWS, Column, Data, GroupTable, Groups, NO_KEY, Projection, Result, Shape,
};
use serde::{Deserialize, Serialize};

use super::Part;
use super::exchange::{self, GroupOperator};
use super::join_layout::Layout;
use crate::scheduler::by_block;
use crate::{Flow, Join, Needs, Stop, Strategy};

/// The places of the right rows that have no partner start here, after those of all left rows.
const UNMATCHED: i64 = 1 << 62;

#[derive(Clone, Serialize, Deserialize)]
pub struct HashJoin {
    pub(crate) join: Join,
    layout: Layout,
    needs: [Needs; 2],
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
}

impl HashJoin {
    /// `names` has those that any row of each side has.
    pub(crate) fn new(join: &Join, names: [Shape; 2], needs: [Needs; 2]) -> Self {
        Self {
            join: join.clone(),
            layout: Layout::new(names, &join.keys),
            needs,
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
        columns.extend(self.join.strategy.keeps_left().then(|| self.layout.blank(1)));
        let (rows, len) = (exchange::concat(context, &Vec::from_iter(&columns))?, right.len());
        let mut keys = GroupTable::new(self.join.keys[1].len());
        keys.expect(len);
        let numbers = keys.number(&self.keys(1, &rows.slice(0..len))?, len);
        keys.add_filter();
        let groups = (keys.len() < len)
            .then(|| Groups::by_number(numbers.iter().map(|&n| n as usize), keys.len()));
        Ok(JoinTable { rows, len, keys, groups })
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
        for key in keys.iter().filter(|key| {
            key.validity().is_some() || matches!(key.data(), Data::Nulls(_) | Data::Mixed(_))
        }) {
            found
                .iter_mut()
                .zip(key.iter())
                .filter(|(_, key)| key.is_unit())
                .for_each(|(found, _)| *found = NO_KEY);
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
        let Some(groups) = &table.groups else {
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
                let blank = self.layout.blank(0).take(&vec![0; rows.len()]);
                let joined = self.layout.combine(&blank, &table.rows.take(rows))?;
                exchange::keep(scratch, joined, rows, places.as_ref(), &mut blocks)?;
            }
        }
        Ok(blocks)
    }
}
