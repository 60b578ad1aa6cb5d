//! Sharing a part that one key has made large among several tasks. Each gets the rows that some
//! neighbouring shards have of its larger side, and all of the other.

use std::ops::Range;

/// Which tasks work on each part of an exchange.
pub(crate) struct Spread(Vec<Share>);

struct Share {
    tasks: Range<usize>,
    /// The side that is cut, if one is, and the task of each of its shards.
    cut: Option<(usize, Vec<usize>)>,
}

impl Spread {
    pub(crate) fn even(parts: usize) -> Self {
        Self((0..parts).map(|part| Share { tasks: part..part + 1, cut: None }).collect())
    }

    /// `sizes` has for each side, shard and part the bytes. Gives `None` unless a side that `may_cut`
    /// has a part of twice the usual size, and of twice the `least`.
    pub(crate) fn skewed(
        sizes: &[Vec<Vec<usize>>],
        least: usize,
        may_cut: impl Fn(usize) -> bool,
    ) -> Option<Self> {
        let parts = sizes.iter().flatten().next()?.len();
        let of_side =
            |side: usize, part: usize| sizes[side].iter().map(|shard| shard[part]).sum::<usize>();
        let mut totals = Vec::from_iter(
            (0..parts).map(|part| (0..sizes.len()).map(|side| of_side(side, part)).sum::<usize>()),
        );
        totals.sort_unstable();
        let (usual, mut shares) = (totals[(parts - 1) / 2].max(least).max(1), Vec::<Share>::new());
        for part in 0..parts {
            let side = (0..sizes.len()).max_by_key(|&side| of_side(side, part))?;
            let (first, is_cut) = (
                shares.last().map_or(0, |last| last.tasks.end),
                may_cut(side) && of_side(side, part) > 2 * usual,
            );
            let (mut task, mut bytes) = (first, 0);
            let assign = |shard: &Vec<usize>| {
                if bytes > 0 && shard[part] > 0 && bytes + shard[part] > usual {
                    (task, bytes) = (task + 1, 0);
                }
                bytes += shard[part];
                task
            };
            let cut = is_cut.then(|| (side, sizes[side].iter().map(assign).collect()));
            shares.push(Share { tasks: first..task + 1, cut });
        }
        Some(Self(shares)).filter(|spread| spread.tasks() > parts)
    }

    pub(crate) fn tasks(&self) -> usize {
        self.0.last().map_or(0, |last| last.tasks.end)
    }

    /// For each part, the tasks that get what one shard has of it.
    pub(crate) fn tasks_of(&self, side: usize, shard: usize) -> Vec<Range<usize>> {
        let tasks = |share: &Share| match &share.cut {
            Some((cut, tasks)) if *cut == side => tasks[shard]..tasks[shard] + 1,
            _ => share.tasks.clone(),
        };
        self.0.iter().map(tasks).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_part_is_cut_by_its_shards_and_meets_all_of_the_other_side() {
        let left = vec![vec![10, 90, 10], vec![10, 0, 10], vec![10, 20, 10], vec![10, 20, 10]];
        let sizes = [left, vec![vec![5, 5, 5]]];
        let spread = Spread::skewed(&sizes, 0, |_| true).unwrap();
        let hot = Vec::from_iter((0..4).map(|shard| spread.tasks_of(0, shard)[1].clone()));
        assert_eq!(hot, [1..2, 1..2, 2..3, 2..3]);
        assert_eq!(spread.tasks_of(1, 0), [0..1, 1..3, 3..4]);
        assert!(Spread::skewed(&sizes, 0, |side| side == 1).is_none());
        assert!(Spread::skewed(&sizes, 100, |_| true).is_none());
    }
}
