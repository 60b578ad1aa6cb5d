use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rhaisin_table::{BLOCK_ROWS, Block, Scratch};
use rhaisin_value::codec::encode_key;
use rhaisin_value::{Batch, Column, Result, Value};

use super::joined::Layout;
use crate::groups::{Address, Index, Keys, Loaded, Output, Part, Pieces, by_parts};
use crate::rows::keys;
use crate::{Input, Join, Series, Strategy};

/// The right side is indexed, and each block of the left looks its keys up.
pub(crate) fn join(scratch: &Scratch, sides: [Series; 2], join: &Join) -> Result<Series> {
    let layout = &Layout::new(scratch.context(), &sides, &join.keys)?;
    let [left_keys, right_keys] =
        join.keys.each_ref().map(|names| |rows: &Column| keys(rows, names));
    by_parts(scratch, sides, [&left_keys, &right_keys], |[left, right]| {
        let Loaded { mut columns, positions, index } =
            right.load(scratch.context(), &right_keys)?;
        let blank = Address { piece: columns.len() as u32, row: 0 };
        columns.push(layout.blank(1));
        let is_matched = (0..index.len()).map(|_| AtomicBool::new(false)).collect();
        let matcher = Matcher {
            scratch,
            join,
            layout,
            index,
            right: Pieces::new(columns),
            blank,
            is_matched,
        };
        let mut blocks = matcher.left_rows(left, &left_keys)?;
        if matches!(join.strategy, Strategy::Right | Strategy::Full) {
            blocks.extend(matcher.unmatched_right_rows(right, &positions)?);
        }
        Ok(blocks)
    })
}

struct Matcher<'a> {
    scratch: &'a Scratch,
    join: &'a Join,
    layout: &'a Layout,
    index: Index,
    right: Pieces,
    /// The row of `right` that stands for a missing one.
    blank: Address,
    /// For each group of the index.
    is_matched: Vec<AtomicBool>,
}

impl Matcher<'_> {
    fn left_rows(&self, left: &Part, keys: Keys) -> Result<Vec<Block>> {
        let blocks: Vec<usize> = (0..left.rows.blocks().len()).collect();
        let blocks = self.scratch.context().run(&blocks, |&block| {
            let mut output = Output::new(self.scratch, left);
            self.probe(&left.batch(block)?, keys, &mut output)?;
            Ok(output.finish())
        })?;
        Ok(blocks.concat())
    }

    fn probe(&self, left: &Batch, keys: Keys, output: &mut Output) -> Result<()> {
        let (mut left_rows, mut right_rows) = (Vec::new(), Vec::new());
        let joined = |left_rows: &[u32], right_rows: &[Address]| {
            self.layout.combine(&left.values.take(left_rows), &self.right.take(right_rows))
        };
        for (row, key) in keys(&left.values)?.iter().enumerate() {
            for (number, &partner) in self.partners(key).iter().enumerate() {
                left_rows.push(row as u32);
                right_rows.push(partner);
                output.place(number..number + 1, |out| encode_key(&left.keys.get(row), out));
                if left_rows.len() == BLOCK_ROWS {
                    output.push(joined(&left_rows, &right_rows)?)?;
                    left_rows.clear();
                    right_rows.clear();
                }
            }
        }
        output.push(joined(&left_rows, &right_rows)?)
    }

    fn partners(&self, key: Value) -> &[Address] {
        let is_missing = match &key {
            Value::Array(values) if self.join.keys[0].len() > 1 => {
                values.iter().any(Value::is_unit)
            }
            single => single.is_unit(),
        };
        match self.index.find(&key).filter(|_| !is_missing) {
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

    fn unmatched_right_rows(&self, right: &Part, positions: &Pieces) -> Result<Vec<Block>> {
        let groups = (0..self.index.len()).filter(|&group| !self.is_matched[group].load(Relaxed));
        let mut unmatched: Vec<Address> =
            groups.flat_map(|g| self.index.members(g)).copied().collect();
        unmatched.sort_unstable_by_key(|address| (address.piece, address.row));
        let (mut output, blank) = (Output::new(self.scratch, right), self.layout.blank(0));
        for rows in unmatched.chunks(BLOCK_ROWS) {
            for &row in rows {
                // An array sorts after the numbers that place the left rows.
                output.place(0..1, |out| encode_key(&vec![positions.get(row)].into(), out));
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
