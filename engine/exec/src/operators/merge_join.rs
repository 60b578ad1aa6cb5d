//! The merge join of two tables, which are both in key order.

use std::cmp::Ordering;
use std::ops::Range;

use rhaisin_context::Context;
use rhaisin_store::Run;
use rhaisin_value::{Batch, Projection, Result};

use super::{Caller, blame_values};
use crate::steps::Sink;
use crate::{Flow, Stop};

pub(crate) fn join(
    context: &Context,
    left: &Batch,
    right: &Run,
    f: &mut Caller,
    next: Sink,
) -> Flow {
    let projection = Projection::keys_and(f.closure.fields_read(1));
    each_match(left, right, projection, |other, rows, other_rows| {
        let (ours, theirs) = (left.take(rows), other.values.take(other_rows));
        let blame = |row, error| {
            let (key, value) = ours.row(row);
            blame_values(error, &key, &value, &right.get(&key, context).ok().flatten().into())
        };
        f.values([&ours.values, &theirs], &blame, &mut |rows, values| {
            next(Batch { keys: ours.keys.slice(rows), values })
        })
    })
}

/// The rows whose keys `right` lacks.
pub(crate) fn subtract(left: &Batch, right: &Run) -> Result<Batch> {
    let mut is_matched = vec![false; left.len()];
    let outcome = each_match(left, right, Projection::KEYS, |_, rows, _| {
        rows.iter().for_each(|&row| is_matched[row as usize] = true);
        Ok(())
    });
    outcome.or_else(Stop::into_result)?;
    Ok(left.take(&Vec::from_iter((0..left.len() as u32).filter(|&row| !is_matched[row as usize]))))
}

/// Calls `visit` for each block of `right` that may share keys with a batch, with the numbers of
/// the matching rows on both sides. Other blocks are not read.
fn each_match(
    left: &Batch,
    right: &Run,
    projection: Projection,
    mut visit: impl FnMut(&Batch, &[u32], &[u32]) -> Flow,
) -> Flow {
    let mut ours = 0..left.len();
    while !ours.is_empty() {
        let key = left.keys.get(ours.start);
        let Some(block) = right.blocks().get(right.block_for(&key)) else { break };
        let other = block.load(projection)?;
        let theirs = other.keys.rows_below(&key, false)..other.len();
        let [rows, other_rows] = match (left.keys.as_ints(), other.keys.as_ints()) {
            (Some(a), Some(b)) => matches(&mut ours, theirs, |i, j| a[i].cmp(&b[j])),
            _ => matches(&mut ours, theirs, |i, j| left.keys.compare(i, &other.keys, j)),
        };
        visit(&other, &rows, &other_rows)?;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{pairs, run, scratch};

    #[test]
    fn keys_are_found_across_the_blocks_of_the_other_table() {
        let (scratch, mut rng) = (scratch(0), fastrand::Rng::with_seed(1));
        let multiples =
            |step: usize, end| Vec::from_iter((0..end).step_by(step).map(|key| (key, -key)));
        let right = run(&scratch, &mut rng, &multiples(3, 400), 7);
        let left = run(&scratch, &mut rng, &multiples(2, 500), 60);
        let kept = left.batches().map(|batch| subtract(&batch?, &right));
        let kept = kept.map(Result::unwrap).filter(|batch| !batch.is_empty());
        let kept = Run::new(kept.map(|batch| scratch.block(batch).unwrap()).collect());
        let expected = multiples(2, 500).into_iter().filter(|(key, _)| key % 3 != 0 || *key >= 400);
        assert_eq!(pairs(&kept), Vec::from_iter(expected));
    }
}
