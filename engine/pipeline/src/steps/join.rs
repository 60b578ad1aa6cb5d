use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rhaisin_table::{BLOCK_ROWS, Block, Scratch};
use rhaisin_value::codec::encode_key;
use rhaisin_value::{Column, Result, Value};

use super::joined::Layout;
use crate::flow::{Flow, Link};
use crate::groups::{Address, Index, Loaded, Output, Part, Pieces, by_parts};
use crate::rows::keys;
use crate::{Input, Join, Series, Strategy};

/// The right side is indexed, and each block of the left looks its keys up.
pub(crate) fn join<'a>(
    scratch: &'a Scratch,
    sides: [Series; 2],
    join: &'a Join,
) -> Result<Flow<'a>> {
    let layout = Layout::new(scratch.context(), &sides, &join.keys)?;
    let keeps_right = matches!(join.strategy, Strategy::Right | Strategy::Full);
    if !keeps_right && let Some(right) = Part::if_small(scratch, &sides[1]) {
        // The joined rows go through the next steps while they are in the cache, and are never held.
        let (matcher, [left, _]) = (Matcher::new(scratch, join, layout, &right)?, sides);
        return Ok(Flow::new(scratch, Input::Series(left)).then(Link::Join(matcher.into())));
    }
    let [left_keys, right_keys] =
        join.keys.each_ref().map(|names| |rows: &Column| keys(rows, names));
    let rows = by_parts(scratch, sides, [&left_keys, &right_keys], |[left, right]| {
        let matcher = Matcher::new(scratch, join, layout.clone(), right)?;
        let mut blocks = matcher.left_rows(left)?;
        if keeps_right {
            blocks.extend(matcher.unmatched_right_rows(right)?);
        }
        Ok(blocks)
    })?;
    Ok(Flow::new(scratch, Input::Series(rows)))
}

pub(crate) struct Matcher<'a> {
    scratch: &'a Scratch,
    join: &'a Join,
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
    fn new(scratch: &'a Scratch, join: &'a Join, layout: Layout, right: &Part) -> Result<Self> {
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
pub(crate) fn cross_join<'a>(scratch: &'a Scratch, sides: [Series; 2]) -> Result<Input<'a>> {
    let layout = Layout::new(scratch.context(), &sides, &Default::default())?;
    let [left, right] = sides;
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
