//! One shortest path, by Dijkstra's algorithm from both ends. Its state is in hash tables, so its time
//! follows the part that it visits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;
use rhaisin_context::Context;
use rhaisin_value::{Result, Value};

use crate::adjacency::Links;
use crate::{Graph, Weights};

impl Graph {
    /// The ids along the path, or `()` if there is none.
    pub fn shortest_path(
        &self,
        context: &Context,
        [from, to]: [usize; 2],
        weights: Option<&Weights>,
    ) -> Result<Value> {
        let mut sides = [Side::new(self.outward(), from), Side::new(self.inward(), to)];
        let least = weights.map_or(1.0, |weights| weights.least);
        let (mut best, mut meeting) =
            if from == to { (0.0, Some(from as u32)) } else { (f64::INFINITY, None) };
        // A path that has not been seen leaves both searched parts, so it has an edge between them.
        while let (Some(ahead), Some(behind)) = (sides[0].nearest(), sides[1].nearest())
            && ahead + behind + least < best
        {
            context.interrupt().check()?;
            let [first, second] = &mut sides;
            let (own, other) = if first.waiting_edges <= second.waiting_edges {
                (first, second)
            } else {
                (second, first)
            };
            own.settle(weights, |vertex, distance| {
                if let Some(&(rest, _)) = other.reached.get(&vertex)
                    && distance + rest < best
                {
                    (best, meeting) = (distance + rest, Some(vertex));
                }
            });
        }
        let Some(meeting) = meeting else { return Ok(Value::Unit) };
        let mut path = Vec::from_iter(sides[0].way_back(meeting));
        path.reverse();
        path.extend(sides[1].way_back(meeting).skip(1));
        Ok(self.names_of(&path))
    }
}

struct Side<'a> {
    links: Links<'a>,
    /// Each vertex's distance, and the vertex before it. That of the start is the start.
    reached: HashMap<u32, (f64, u32)>,
    /// The bits of floats that are not negative order as the floats do.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
    /// The edges of the queued vertices. The side with fewer goes next.
    waiting_edges: usize,
}

impl<'a> Side<'a> {
    fn new(links: Links<'a>, start: usize) -> Self {
        Self {
            links,
            reached: HashMap::from_iter([(start as u32, (0.0, start as u32))]),
            queue: [Reverse((0, start as u32))].into(),
            waiting_edges: links.degree(start),
        }
    }

    fn nearest(&self) -> Option<f64> {
        self.queue.peek().map(|&Reverse((bits, _))| f64::from_bits(bits))
    }

    /// Relaxes the edges of the nearest vertex, and tells of each neighbour that comes nearer.
    fn settle(&mut self, weights: Option<&Weights>, mut tell: impl FnMut(u32, f64)) {
        let Some(Reverse((bits, vertex))) = self.queue.pop() else { return };
        let distance = f64::from_bits(bits);
        self.waiting_edges -= self.links.degree(vertex as usize);
        if distance > self.reached[&vertex].0 {
            return;
        }
        self.links.each(vertex as usize, weights, |next, weight| {
            let (through, next) = (distance + weight, next as u32);
            if through < self.reached.get(&next).map_or(f64::INFINITY, |known| known.0) {
                self.reached.insert(next, (through, vertex));
                self.queue.push(Reverse((through.to_bits(), next)));
                self.waiting_edges += self.links.degree(next as usize);
                tell(next, through);
            }
        });
    }

    fn way_back(&self, from: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(from), |vertex| {
            Some(self.reached[vertex].1).filter(|before| before != vertex)
        })
    }
}
