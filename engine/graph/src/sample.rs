//! A part of a graph that is small enough to draw.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use crate::Graph;
use crate::apps::Communities;
use crate::explore::numbered;

/// The most groups that share a sample while they have vertices, and the least that each has on average.
const MAX_PARTS: usize = 12;
const MIN_PART: usize = 5;

/// A group, whose vertices are known by their ranks.
#[derive(Default)]
struct Part {
    members: Vec<usize>,
    beside: BinaryHeap<Reverse<usize>>,
    taken: usize,
}

impl Graph {
    /// So many vertices, with the edges among them. The largest communities, or the groups that a column
    /// names, share them by their sizes. Each starts from its vertex of the highest priority, or else
    /// degree, and always adds the highest beside those it has, so that its part hangs together.
    pub fn sample(
        &self,
        context: &Context,
        count: usize,
        priorities: Option<&Column>,
        groups: Option<&Column>,
    ) -> Result<Self> {
        let links = self.either();
        let priority = |vertex: usize| match priorities {
            Some(column) => {
                column.get(vertex).as_number().filter(|x| !x.is_nan()).unwrap_or(f64::MIN)
            }
            None => links.degree(vertex) as f64,
        };
        let mut ranked = Vec::from_iter((0..self.num_vertices()).map(|v| (priority(v), v)));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let group_of = match groups {
            Some(groups) => numbered(groups).0,
            None => Communities::PLAIN.find(context, self)?.0,
        };
        let mut parts = Vec::from_iter(
            (0..=group_of.iter().copied().max().unwrap_or(0)).map(|_| Part::default()),
        );
        let mut ranks = vec![0; ranked.len()];
        for (rank, &(_, vertex)) in ranked.iter().enumerate() {
            ranks[vertex] = rank;
            parts[group_of[vertex] as usize].members.push(rank);
        }
        // The vertex of the highest priority is what a reader looks for, however small its group.
        parts.sort_by_key(|part| (part.members.first() != Some(&0), Reverse(part.members.len())));
        parts.truncate(count);
        let main = (count / MIN_PART).clamp(1, MAX_PARTS);

        let (mut kept, mut is_kept) = (Vec::new(), vec![false; ranked.len()]);
        while kept.len() < count {
            context.interrupt().check()?;
            let claim = |(place, part): &(usize, &mut Part)| match *place < main {
                _ if *place == 0 && part.taken == 0 => usize::MAX,
                true => 1 + count * part.members.len() / (2 * part.taken + 1),
                false => 0,
            };
            let open =
                parts.iter_mut().enumerate().filter(|(_, part)| part.taken < part.members.len());
            let Some((_, part)) = open.min_by_key(|part| Reverse(claim(part))) else { break };
            let near = std::iter::from_fn(|| part.beside.pop()).map(|Reverse(rank)| rank);
            let mut candidates =
                near.chain(part.members.iter().copied()).map(|rank: usize| ranked[rank].1);
            let Some(vertex) = candidates.find(|&vertex| !is_kept[vertex]) else { break };
            (is_kept[vertex], part.taken) = (true, part.taken + 1);
            kept.push(vertex as u32);
            let fellows =
                links.of(vertex).filter(|&v| !is_kept[v] && group_of[v] == group_of[vertex]);
            part.beside.extend(fellows.map(|v| Reverse(ranks[v])));
        }
        self.induced(context, kept)
    }

    /// The places of each edge's two ends among the vertices.
    pub fn edge_ends(&self) -> Vec<[usize; 2]> {
        let edges = &self.edges.forward;
        edges
            .sources()
            .iter()
            .zip(&edges.targets)
            .map(|(&a, &b)| [a as usize, b as usize])
            .collect()
    }
}
