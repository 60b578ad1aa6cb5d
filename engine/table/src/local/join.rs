//! The operations that look for each key of the left table in the right one.

use std::cmp::Ordering;
use std::ops::Range;

use rhaisin_closure::{Closure, Step};
use rhaisin_value::{Abbreviated, Batch, Error, Projection, Result, Text, Value};

use super::map::NewValues;
use super::morsels::{transform, transform_with};
use crate::rows::{Block, Piece, find};
use crate::{Run, Scratch};

pub(crate) fn join(
    scratch: &Scratch,
    left: &Run,
    right: &Run,
    closure: &Closure,
) -> Result<Vec<Block>> {
    super::show_rows(&scratch.context, left, closure, 0)?;
    super::show_rows(&scratch.context, right, closure, 1)?;
    let wanted = Projection::keys_and(closure.fields_read(0));
    transform_with(&scratch.context, left, closure, wanted, |runner, piece, blocks| {
        each_match(&piece, right, closure.fields_read(1), |other, rows, other_rows| {
            let mut output = NewValues::new(scratch, piece.batch.keys.take(rows), blocks);
            let (ours, theirs) = (piece.batch.values.take(rows), other.values.take(other_rows));
            let blame = |error, matched: usize| {
                let key = piece.batch.keys.get(rows[matched] as usize);
                let value = |run: &Run| run.get(&key, &scratch.context).ok().flatten().into();
                blame_pair(error, &key, &value(left), &value(right))
            };
            let mut matches = 0..rows.len();
            while let Some(step) = runner.values(&[&ours, &theirs], &mut matches) {
                match step {
                    Step::Done(results) => output.append(results)?,
                    Step::Left(mut left) => left.try_for_each(|matched| {
                        let result = runner.call_portably(|[a, b]| {
                            ours.load(matched, a);
                            theirs.load(matched, b);
                        });
                        result.and_then(|value| output.push(value)).map_err(|e| blame(e, matched))
                    })?,
                }
            }
            output.flush()
        })
    })
}

#[cold]
pub(super) fn blame_pair(error: Error, key: &Value, first: &Value, second: &Value) -> Error {
    let (first, second) = (Abbreviated(first, 200), Abbreviated(second, 200));
    error.on_row(format_args!("key {}, values {first} and {second}", Abbreviated(key, 80)))
}

pub(crate) fn subtract(scratch: &Scratch, left: &Run, right: &Run) -> Result<Vec<Block>> {
    transform(&scratch.context, left, |piece, blocks| {
        let mut is_matched = vec![false; piece.batch.len()];
        each_match(&piece, right, Some(&[]), |_, rows, _| {
            rows.iter().for_each(|&row| is_matched[row as usize] = true);
            Ok(())
        })?;
        let kept = piece.rows.filter(|&row| !is_matched[row]).map(|row| row as u32);
        scratch.keep(&piece.batch.take(&kept.collect::<Vec<_>>()), blocks)
    })
}

/// Calls `visit` for each block of `right` that may share keys with a piece, with the numbers of
/// the matching rows on both sides. Other blocks are not read.
fn each_match(
    piece: &Piece,
    right: &Run,
    fields: Option<&[Text]>,
    mut visit: impl FnMut(&Batch, &[u32], &[u32]) -> Result<()>,
) -> Result<()> {
    let (mut row, end) = (piece.rows.start, piece.rows.end);
    while row < end {
        let key = piece.batch.keys.get(row);
        let block = right.block_for(&key);
        if block == right.blocks().len() {
            break;
        }
        let other = right.load_for_scan(block, Projection::keys_and(fields))?;
        let (Ok(other_row) | Err(other_row)) = find(&other, &key);
        let (mut ours, theirs) = (row..end, other_row..other.len());
        let [rows, other_rows] = match (piece.batch.keys.as_ints(), other.keys.as_ints()) {
            (Some(a), Some(b)) => matches(&mut ours, theirs, |i, j| a[i].cmp(&b[j])),
            _ => matches(&mut ours, theirs, |i, j| piece.batch.keys.compare(i, &other.keys, j)),
        };
        visit(&other, &rows, &other_rows)?;
        row = ours.start;
    }
    Ok(())
}

/// The rows on both sides that have equal keys. `ours` is left with those that may match later
/// rows.
fn matches(
    ours: &mut Range<usize>,
    mut theirs: Range<usize>,
    compare: impl Fn(usize, usize) -> Ordering,
) -> [Vec<u32>; 2] {
    // Each pair is written, and kept only if it matches. That needs no branch.
    let most = ours.len().min(theirs.len());
    let (mut rows, mut other_rows, mut count) = (vec![0; most], vec![0; most], 0);
    while ours.start < ours.end && theirs.start < theirs.end {
        let order = compare(ours.start, theirs.start);
        (rows[count], other_rows[count]) = (ours.start as u32, theirs.start as u32);
        count += usize::from(order.is_eq());
        ours.start += usize::from(order.is_le());
        theirs.start += usize::from(order.is_ge());
    }
    rows.truncate(count);
    other_rows.truncate(count);
    [rows, other_rows]
}
