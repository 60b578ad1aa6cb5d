//! The shortest paths from one vertex after another, on one thread.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rhaisin_context::Context;
use rhaisin_value::Result;

use crate::Weights;
use crate::adjacency::Links;

pub(super) struct Paths<'a> {
    links: Links<'a>,
    weights: Option<&'a Weights>,
    /// Infinite for the vertices that were not reached.
    pub(super) distances: Vec<f64>,
    /// The vertices that were reached, nearest first.
    pub(super) order: Vec<usize>,
    /// The bits of floats that are not negative order as the floats do.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
}

impl<'a> Paths<'a> {
    pub(super) fn new(vertices: usize, links: Links<'a>, weights: Option<&'a Weights>) -> Self {
        let distances = vec![f64::INFINITY; vertices];
        Self { links, weights, distances, order: Vec::new(), queue: BinaryHeap::new() }
    }

    pub(super) fn search(&mut self, context: &Context, source: usize) -> Result<()> {
        let Self { links, weights, distances, order, queue } = self;
        order.drain(..).for_each(|vertex| distances[vertex] = f64::INFINITY);
        distances[source] = 0.0;
        match weights {
            Some(_) => queue.push(Reverse((0, source))),
            None => order.push(source),
        }
        let mut visited = 0;
        while let Some(&vertex) = order.get(visited) {
            context.interrupt().check()?;
            visited += 1;
            let distance = distances[vertex] + 1.0;
            links.of(vertex).for_each(|next| {
                if distances[next] == f64::INFINITY {
                    distances[next] = distance;
                    order.push(next);
                }
            });
        }
        while let Some(Reverse((bits, vertex))) = queue.pop() {
            context.interrupt().check()?;
            let distance = distances[vertex];
            if bits == distance.to_bits() {
                order.push(vertex);
                links.each(vertex, *weights, |next, weight| {
                    if distance + weight < distances[next] {
                        distances[next] = distance + weight;
                        queue.push(Reverse((distances[next].to_bits(), next)));
                    }
                });
            }
        }
        Ok(())
    }

    /// Calls `visit` with each vertex that a shortest path goes on to, once for each edge.
    #[inline]
    pub(super) fn each_successor(&self, vertex: usize, mut visit: impl FnMut(usize)) {
        let distance = self.distances[vertex];
        self.links.each(vertex, self.weights, |next, weight| {
            if distance + weight == self.distances[next] && next != vertex {
                visit(next);
            }
        });
    }
}
