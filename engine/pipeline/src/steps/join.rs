use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rhaisin_table::{BLOCK_ROWS, Block, Scratch};
use rhaisin_value::codec::encode_key;
use rhaisin_value::{Column, Result, Value};
use serde::{Deserialize, Serialize};

use super::joined::Layout;
use crate::flow::{Flow, Link};
use crate::groups::{Address, Grouping, Index, Loaded, Output, Part, Pieces};
use crate::rows::keys;
use crate::{Input, Join, Series, Strategy};

/// On a cluster, each task may get a right side of this cost whole.
const MOST_COPIED_COST: usize = 64 << 20;

/// The right side is indexed, and each block of the left looks its keys up.
pub(crate) fn join<'a>(scratch: &'a Scratch, sides: [Series; 2], join: &Join) -> Result<Flow<'a>> {
    let joining = Joining { join: join.clone(), layout: Layout::new(scratch, &sides, &join.keys)? };
    let ([left, right], is_local) = (sides, scratch.cluster().is_none());
    let right = Part::whole(right);
    let is_small = right.fits(scratch) && (is_local || right.cost() <= MOST_COPIED_COST);
    if join.strategy != Strategy::Cross && (joining.keeps_right() || !is_small) {
        let rows = Grouping::Join(joining).run(scratch, None, vec![left, right.rows])?;
        return Ok(Flow::new(scratch, Input::Series(rows)));
    } else if is_local {
        return joining.stream(scratch, left, right.rows);
    }
    Ok(Flow::new(scratch, Input::Series(left)).joined_by_each_task(joining, right.rows))
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Joining {
    pub(crate) join: Join,
    layout: Layout,
}

impl Joining {
    /// The joined rows go through the next steps while they are in the cache, and are never held.
    pub(crate) fn stream<'a>(
        self,
        scratch: &'a Scratch,
        left: Series,
        right: Series,
    ) -> Result<Flow<'a>> {
        if self.join.strategy == Strategy::Cross {
            return Ok(Flow::new(scratch, cross_join(self.layout, left, right)?));
        }
        let matcher = Matcher::new(scratch, self, &Part::whole(right))?;
        Ok(Flow::new(scratch, Input::Series(left)).then(Link::Join(matcher.into())))
    }

    pub(crate) fn join(&self, scratch: &Scratch, left: &Part, right: &Part) -> Result<Vec<Block>> {
        let matcher = Matcher::new(scratch, self.clone(), right)?;
        let mut blocks = matcher.left_rows(left)?;
        if self.keeps_right() {
            blocks.extend(matcher.unmatched_right_rows(right)?);
        }
        Ok(blocks)
    }

    fn keeps_right(&self) -> bool {
        matches!(self.join.strategy, Strategy::Right | Strategy::Full)
    }
}

pub(crate) struct Matcher<'a> {
    scratch: &'a Scratch,
    join: Join,
    layout: Layout,
    index: Index,
    right: Pieces,
    positions: Pieces,
    /// The row of `right` that stands for a missing one.
    blank: Address,
    /// For each group of the index.
    is_matched: Vec<AtomicBool>,
}

impl<'a> Matcher<'a> {
    fn new(scratch: &'a Scratch, Joining { join, layout }: Joining, right: &Part) -> Result<Self> {
        let Loaded { mut columns, positions, index } =
            right.load(scratch.context(), &|rows| keys(rows, &join.keys[1]))?;
        let blank = Address { piece: columns.len() as u32, row: 0 };
        columns.push(layout.blank(1));
        let is_matched = (0..index.len()).map(|_| AtomicBool::new(false)).collect();
        let right = Pieces::new(columns);
        Ok(Self { scratch, join, layout, index, right, positions, blank, is_matched })
    }

    fn left_rows(&self, left: &Part) -> Result<Vec<Block>> {
        let blocks: Vec<usize> = (0..left.rows.blocks().len()).collect();
        let blocks = self.scratch.context().run(&blocks, |&block| {
            let (mut output, batch) = (Output::new(self.scratch, left), left.batch(block)?);
            let mut number = 0;
            self.probe(&batch.values, |left_rows, joined| {
                for &row in left_rows {
                    let key = batch.keys.get(row as usize);
                    output.place(number..number + 1, |out| encode_key(&key, out));
                    number += 1;
                }
                output.push(joined)
            })?;
            Ok(output.finish())
        })?;
        Ok(blocks.concat())
    }

    /// Hands on the joined rows a block at a time, with the left row that each comes from.
    pub(crate) fn probe(
        &self,
        left: &Column,
        mut emit: impl FnMut(&[u32], Column) -> Result<()>,
    ) -> Result<()> {
        let mut flush = |left_rows: &[u32], right_rows: &[Address]| {
            emit(
                left_rows,
                self.layout.combine(&left.take(left_rows), &self.right.take(right_rows))?,
            )
        };
        let keys = keys(left, &self.join.keys[0])?;
        // In a loop of their own, the look-ups wait for memory side by side.
        let groups: Vec<_> = match keys.as_values() {
            Some(keys) => keys.iter().map(|key| self.group_of(key)).collect(),
            None => keys.iter().map(|key| self.group_of(&key)).collect(),
        };
        let (mut left_rows, mut right_rows) = (Vec::new(), Vec::new());
        for (group, row) in groups.into_iter().zip(0..) {
            for &partner in self.partners(group) {
                left_rows.push(row);
                right_rows.push(partner);
                if left_rows.len() == BLOCK_ROWS {
                    flush(&left_rows, &right_rows)?;
                    left_rows.clear();
                    right_rows.clear();
                }
            }
        }
        flush(&left_rows, &right_rows)
    }

    #[inline]
    fn group_of(&self, key: &Value) -> Option<usize> {
        let is_missing = match key {
            Value::Array(values) if self.join.keys[0].len() > 1 => {
                values.iter().any(Value::is_unit)
            }
            single => single.is_unit(),
        };
        self.index.find(key).filter(|_| !is_missing)
    }

    fn partners(&self, group: Option<usize>) -> &[Address] {
        match group {
            Some(group) => {
                // Threads would fight over the flag's cache line if each wrote it every time.
                if !self.is_matched[group].load(Relaxed) {
                    self.is_matched[group].store(true, Relaxed);
                }
                self.index.members(group)
            }
            None if matches!(self.join.strategy, Strategy::Left | Strategy::Full) => {
                std::slice::from_ref(&self.blank)
            }
            None => &[],
        }
    }

    fn unmatched_right_rows(&self, right: &Part) -> Result<Vec<Block>> {
        let groups = (0..self.index.len()).filter(|&group| !self.is_matched[group].load(Relaxed));
        let mut unmatched: Vec<Address> =
            groups.flat_map(|g| self.index.members(g)).copied().collect();
        unmatched.sort_unstable_by_key(|address| (address.piece, address.row));
        let (mut output, blank) = (Output::new(self.scratch, right), self.layout.blank(0));
        for rows in unmatched.chunks(BLOCK_ROWS) {
            for &row in rows {
                // An array sorts after the numbers that place the left rows.
                output.place(0..1, |out| encode_key(&vec![self.positions.get(row)].into(), out));
            }
            output.push(
                self.layout.combine(&blank.take(&vec![0; rows.len()]), &self.right.take(rows))?,
            )?;
        }
        Ok(output.finish())
    }
}

/// Streams the pairs, so that a filter or a limit after it never has to hold them all.
fn cross_join<'a>(layout: Layout, left: Series, right: Series) -> Result<Input<'a>> {
    let few = (right.len() <= BLOCK_ROWS).then(|| right.columns().collect::<Result<Vec<_>>>());
    let few = few.transpose()?.map(|columns| Column::concat(&columns));
    Ok(Input::Stream(Box::new(move |emit| {
        let mut emit_pairs = |left: &Column, rows: &[u32], right: &Column| {
            let pair = |&row: &u32| (0..right.len() as u32).map(move |partner| (row, partner));
            let (rows, partners): (Vec<_>, Vec<_>) = rows.iter().flat_map(pair).unzip();
            emit(layout.combine(&left.take(&rows), &right.take(&partners))?)
        };
        for left in left.columns() {
            let left = left?;
            let rows: Vec<u32> = (0..left.len() as u32).collect();
            for rows in rows.chunks((BLOCK_ROWS / right.len().max(1)).max(1)) {
                match &few {
                    Some(all) => emit_pairs(&left, rows, all)?,
                    None => right.columns().try_for_each(|some| emit_pairs(&left, rows, &some?))?,
                }
            }
        }
        Ok(())
    })))
}
