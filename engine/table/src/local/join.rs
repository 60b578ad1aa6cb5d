//! The operations that look for each key of the left table in the right one.

use std::cmp::Ordering;

use rhaisin_closure::Closure;
use rhaisin_value::{Abbreviated, Batch, Error, Result, Text, Value};

use super::map::NewValues;
use super::morsels::{transform, transform_with};
use crate::rows::{Block, Piece, find};
use crate::{Run, Scratch};

pub(super) fn join(
    scratch: &Scratch,
    left: &Run,
    right: &Run,
    closure: &Closure,
) -> Result<Vec<Block>> {
    transform_with(&scratch.context, left, closure, 0, |runner, piece, blocks| {
        each_match(&piece, right, closure.fields_read(1), |other, rows, other_rows| {
            let mut output = NewValues::new(scratch, piece.batch.keys.take(rows), blocks);
            for (&row, &other_row) in rows.iter().zip(other_rows) {
                let result = runner.call(|[a, b]| {
                    piece.batch.values.load(row as usize, a);
                    other.values.load(other_row as usize, b);
                });
                result.and_then(|value| output.push(value)).map_err(|error| {
                    let key = piece.batch.keys.get(row as usize);
                    let value = |run: &Run| run.get(&key, &scratch.context).ok().flatten().into();
                    blame_pair(error, &key, &value(left), &value(right))
                })?;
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

pub(super) fn subtract(scratch: &Scratch, left: &Run, right: &Run) -> Result<Vec<Block>> {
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
    wanted: Option<&[Text]>,
    mut visit: impl FnMut(&Batch, &[u32], &[u32]) -> Result<()>,
) -> Result<()> {
    let (mut row, end) = (piece.rows.start, piece.rows.end);
    while row < end {
        let key = piece.batch.keys.get(row);
        let block = right.block_for(&key);
        if block == right.blocks().len() {
            break;
        }
        let other = right.load_for_scan(block, wanted)?;
        let (Ok(mut other_row) | Err(mut other_row)) = find(&other, &key);
        let (mut rows, mut other_rows) = (Vec::new(), Vec::new());
        while row < end && other_row < other.len() {
            let order = piece.batch.compare(row, &other, other_row);
            if order == Ordering::Equal {
                rows.push(row as u32);
                other_rows.push(other_row as u32);
            }
            row += usize::from(order.is_le());
            other_row += usize::from(order.is_ge());
        }
        visit(&other, &rows, &other_rows)?;
    }
    Ok(())
}
