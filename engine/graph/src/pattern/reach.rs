//! Where the paths of a link lead. As in Cypher, a path uses no edge twice.

use std::ops::RangeInclusive;

use foldhash::HashSet;
use rhaisin_context::Context;
use rhaisin_value::Result;

use super::candidates::Condition;
use crate::adjacency::Links;

pub(super) struct Reach<'a> {
    pub(super) context: &'a Context,
    pub(super) links: Links<'a>,
    pub(super) backward_edges: &'a [u32],
    pub(super) condition: &'a Condition<'a>,
    pub(super) hops: &'a RangeInclusive<usize>,
}

impl Reach<'_> {
    /// In order. The start may be among them in any case, unless `wants_cycles`.
    pub(super) fn ends(&self, start: u32, wants_cycles: bool) -> Result<Vec<u32>> {
        let mut found = HashSet::default();
        match wants_cycles || *self.hops.start() > 1 {
            true => self.try_all(start, &mut Vec::new(), &mut found)?,
            false => self.search(start, &mut found)?,
        }
        let mut ends = Vec::from_iter(found);
        ends.sort_unstable();
        Ok(ends)
    }

    /// If no path is too short, the shortest decides.
    fn search(&self, start: u32, found: &mut HashSet<u32>) -> Result<()> {
        let mut frontier = vec![start];
        for _ in 0..*self.hops.end() {
            for vertex in std::mem::take(&mut frontier) {
                let next = self.steps(vertex)?.map(|(next, _)| next);
                frontier.extend(next.filter(|&next| found.insert(next)));
            }
            if frontier.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn try_all(&self, vertex: u32, used: &mut Vec<u32>, found: &mut HashSet<u32>) -> Result<()> {
        found.extend(self.hops.contains(&used.len()).then_some(vertex));
        if used.len() < *self.hops.end() {
            for (next, edge) in self.steps(vertex)? {
                if !used.contains(&edge) {
                    used.push(edge);
                    self.try_all(next, used, found)?;
                    used.pop();
                }
            }
        }
        Ok(())
    }

    /// Each neighbour with the edge to it.
    fn steps(&self, vertex: u32) -> Result<impl Iterator<Item = (u32, u32)>> {
        self.context.interrupt().check()?;
        let mut edges = Vec::new();
        self.links.add_edges(vertex as usize, self.backward_edges, &mut edges);
        let steps = self.links.of(vertex as usize).map(|next| next as u32).zip(edges);
        Ok(steps.filter(|&(_, edge)| self.condition.holds(edge as usize)))
    }
}
