//! Cutting a run into tasks. The cuts never depend on the number of threads.

use std::ops::Range;

use rhaisin_closure::{Closure, Runner};
use rhaisin_context::Context;
use rhaisin_value::{Projection, Result};

use crate::rows::{Block, Cursor, Piece};
use crate::{BLOCK_ROWS, Run};

/// Even a small table gets this many tasks, as its closure may be slow.
const TASKS: usize = 64;

/// For work whose result does not depend on the cuts, which can then follow the blocks.
pub(super) fn by_block(run: &Run) -> Vec<Range<usize>> {
    let most = run.len().div_ceil(TASKS);
    let (mut morsels, mut start) = (Vec::new(), 0);
    for block in run.blocks() {
        let (rows, parts) = (block.rows(), block.rows().div_ceil(most));
        let edge = |part| start + rows * part / parts;
        morsels.extend((0..parts).map(|part| edge(part)..edge(part + 1)));
        start += rows;
    }
    morsels
}

/// For work whose result may depend on the cuts, as a sum of floats does. They depend on the
/// number of rows alone, and so not on how or where the rows are kept.
pub(crate) fn morsel_rows(run: &Run, least: usize) -> usize {
    run.len().div_ceil(TASKS).min(32 * BLOCK_ROWS).max(least)
}

pub(super) fn by_count(run: &Run, rows: usize) -> Vec<Range<usize>> {
    (0..run.len()).step_by(rows).map(|start| start..run.len().min(start + rows)).collect()
}

/// Tells the closure of the work ahead. Output should come in the order of the rows, so one that
/// prints gets one task.
pub(super) fn for_closure(morsels: Vec<Range<usize>>, closure: &Closure) -> Vec<Range<usize>> {
    closure.expect_calls(morsels.last().map_or(0, |last| last.end));
    match morsels.last() {
        Some(last) if closure.prints() => std::iter::once(0..last.end).collect(),
        _ => morsels,
    }
}

/// Makes blocks from each piece of a run in parallel, and gives them in order.
pub(super) fn transform(
    context: &Context,
    run: &Run,
    work: impl Fn(Piece, &mut Vec<Block>) -> Result<()> + Sync,
) -> Result<Vec<Block>> {
    let new_cursor = || Cursor::new(run, Projection::ALL);
    let blocks = context.run_with(&by_block(run), new_cursor, |cursor, morsel| {
        let mut blocks = Vec::new();
        cursor.visit(morsel.clone(), |piece| work(piece, &mut blocks))?;
        Ok(blocks)
    })?;
    Ok(blocks.concat())
}

/// What a closure `|key, value|` reads.
pub(super) fn read_of_pairs<'a>(closure: &'a Closure) -> Projection<'a> {
    Projection { keys: closure.fields_read(0) != Some(&[]), fields: closure.fields_read(1) }
}

/// As [`transform`], for a closure.
pub(super) fn transform_with(
    context: &Context,
    run: &Run,
    closure: &Closure,
    wanted: Projection,
    work: impl Fn(&mut Runner, Piece, &mut Vec<Block>) -> Result<()> + Sync,
) -> Result<Vec<Block>> {
    let new_state = || (Cursor::new(run, wanted), closure.runner());
    let morsels = for_closure(by_block(run), closure);
    let blocks = context.run_with(&morsels, new_state, |(cursor, runner), morsel| {
        let mut blocks = Vec::new();
        cursor.visit(morsel.clone(), |piece| {
            context.interrupt().check()?;
            work(runner, piece, &mut blocks)
        })?;
        Ok(blocks)
    })?;
    Ok(blocks.concat())
}
