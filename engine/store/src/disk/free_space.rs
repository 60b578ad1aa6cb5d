//! The free extents of a file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Neighbours are joined, so that the room of many small blocks can take a large one.
#[derive(Default)]
pub(super) struct FreeSpace {
    by_start: BTreeMap<u64, Extent>,
    by_length: BTreeSet<(u64, u64)>,
}

#[derive(Clone, Copy)]
struct Extent {
    end: u64,
    holds_disk: bool,
}

impl FreeSpace {
    /// The start of the shortest extent that is long enough.
    pub(super) fn take(&mut self, length: u64) -> Option<u64> {
        let &(_, start) = self.by_length.range((length, 0)..).next()?;
        let extent = self.remove(start)?;
        if start + length < extent.end {
            self.insert(start + length, extent);
        }
        Some(start)
    }

    pub(super) fn give(&mut self, Range { mut start, end }: Range<u64>, holds_disk: bool) {
        let mut whole = Extent { end, holds_disk };
        if let Some((&earlier, before)) = self.by_start.range(..start).next_back()
            && before.end == start
        {
            (start, whole.holds_disk) = (earlier, holds_disk || before.holds_disk);
            self.remove(earlier);
        }
        if let Some(after) = self.remove(end) {
            whole = Extent { end: after.end, holds_disk: whole.holds_disk || after.holds_disk };
        }
        self.insert(start, whole);
    }

    /// The extents that have held a block since the last call.
    pub(super) fn take_disk(&mut self) -> impl Iterator<Item = Range<u64>> {
        self.by_start.iter_mut().filter_map(|(&start, extent)| {
            std::mem::take(&mut extent.holds_disk).then_some(start..extent.end)
        })
    }

    fn insert(&mut self, start: u64, extent: Extent) {
        self.by_length.insert((extent.end - start, start));
        self.by_start.insert(start, extent);
    }

    fn remove(&mut self, start: u64) -> Option<Extent> {
        let extent = self.by_start.remove(&start)?;
        self.by_length.remove(&(extent.end - start, start));
        Some(extent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_byte_is_handed_out_twice_or_lost() {
        let (mut free, mut rng) = (FreeSpace::default(), fastrand::Rng::with_seed(1));
        let (mut is_taken, mut taken) = ([false; 500], Vec::<Range<usize>>::new());
        free.give(0..500, false);
        assert_eq!(free.take_disk().count(), 0);
        for _ in 0..5000 {
            let length = rng.usize(1..40);
            match free.take(length as u64) {
                Some(start) => {
                    let bytes = start as usize..start as usize + length;
                    assert!(!is_taken[bytes.clone()].contains(&true));
                    is_taken[bytes.clone()].fill(true);
                    taken.push(bytes);
                }
                None => {
                    assert!(is_taken.windows(length).all(|bytes| bytes.contains(&true)));
                    let bytes = taken.swap_remove(rng.usize(..taken.len()));
                    free.give(bytes.start as u64..bytes.end as u64, true);
                    is_taken[bytes].fill(false);
                }
            }
        }
        taken.iter().for_each(|bytes| free.give(bytes.start as u64..bytes.end as u64, true));
        assert!(free.take_disk().eq(std::iter::once(0..500)));
        assert_eq!((free.take_disk().count(), free.take(500)), (0, Some(0)));
    }
}
