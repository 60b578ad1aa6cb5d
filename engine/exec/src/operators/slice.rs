//! Choosing rows by their positions.

use std::fmt;

use foldhash::HashSet;
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_value::{Batch, Error, Result, counted};

#[derive(Clone)]
pub enum Slice {
    /// From one position up to another. One below 0 counts from the end.
    Range(i64, i64),
    Tail(usize),
    Reverse,
    /// So many rows, or else that share of them, by a seed. They keep their order.
    Sample(Result<usize, f64>, u64),
}

impl Slice {
    pub(crate) fn of(&self, scratch: &Scratch, rows: &Run) -> Result<Vec<Block>> {
        let length = rows.len();
        let position = |place: i64| {
            let distance = usize::try_from(place.unsigned_abs())
                .map_or(length, |distance| distance.min(length));
            if place < 0 { length - distance } else { distance }
        };
        match *self {
            Self::Range(start, end) => {
                scratch.slice(rows, position(start)..position(end).max(position(start)))
            }
            Self::Tail(count) => scratch.slice(rows, length.saturating_sub(count)..length),
            Self::Reverse => {
                let reverse = |(): &mut (), block: &Block| {
                    let rows = Vec::from_iter((0..block.rows() as u32).rev());
                    scratch.block(Batch::keyless(block.take(&rows)?.values))
                };
                scratch.context().outcomes(rows.blocks().iter().rev(), || (), reverse).collect()
            }
            Self::Sample(Ok(count), _) if count > length => Err(Error::new(format!(
                "`sample` cannot take {} of {}",
                counted(count, "row"),
                rhaisin_value::thousands(length)
            ))),
            Self::Sample(size, seed) => sample(
                scratch,
                rows,
                size.unwrap_or_else(|share| (share * length as f64).round() as usize),
                seed,
            ),
        }
    }
}

/// A larger sample is drawn in one pass over all positions, and so needs no memory.
const MAX_DRAWN: usize = 1 << 16;

fn sample(scratch: &Scratch, rows: &Run, count: usize, seed: u64) -> Result<Vec<Block>> {
    let (mut rng, length) = (fastrand::Rng::with_seed(seed), rows.len());
    let positions: Box<dyn Iterator<Item = usize> + Send> = if count <= MAX_DRAWN {
        // Floyd's algorithm.
        let mut chosen = HashSet::default();
        for last in length - count..length {
            _ = chosen.insert(rng.u64(..=last as u64) as usize) || chosen.insert(last);
        }
        let mut chosen = Vec::from_iter(chosen);
        chosen.sort_unstable();
        Box::new(chosen.into_iter())
    } else {
        let mut wanted = count as u64;
        Box::new((0..length).filter(move |&position| {
            let is_chosen = rng.u64(..(length - position) as u64) < wanted;
            wanted -= u64::from(is_chosen);
            is_chosen
        }))
    };
    let (mut positions, mut start) = (positions.peekable(), 0);
    let tasks = rows.blocks().iter().filter_map(move |block| {
        let (first, end) = (start, start + block.rows());
        start = end;
        let own = std::iter::from_fn(|| positions.next_if(|&position| position < end));
        Some((block, Vec::from_iter(own.map(|position| (position - first) as u32))))
            .filter(|task| !task.1.is_empty())
    });
    let take = |(): &mut (), (block, own): (&Block, Vec<u32>)| {
        scratch.block(Batch::keyless(block.take(&own)?.values))
    };
    scratch.context().outcomes(tasks, || (), take).collect()
}

impl fmt::Display for Slice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Range(start, end) => write!(f, "rows {start}..{end}"),
            Self::Tail(count) => write!(f, "tail {count}"),
            Self::Reverse => write!(f, "reverse"),
            Self::Sample(Ok(count), _) => write!(f, "sample {count}"),
            Self::Sample(Err(share), _) => write!(f, "sample {share:?}"),
        }
    }
}
