//! Components by union-find. A few edges of each vertex reveal the largest component, whose other edges
//! are then never read (Afforest: Sutton, Ben-Nun and Barak, 2018).

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use super::cdlp::commonest;
use crate::Graph;
use crate::parallel::{each_range, tabulate};

const SAMPLES: usize = 1024;

pub fn wcc(context: &Context, graph: &Graph) -> Result<Column> {
    let forest = components(context, graph)?;
    graph.vertices.names_by(context, |vertex| forest.root(vertex as u32))
}

/// The least vertex of each one's component.
pub(crate) fn weak_components(context: &Context, graph: &Graph) -> Result<Vec<u32>> {
    let forest = components(context, graph)?;
    tabulate(context, graph.num_vertices(), |vertex| forest.root(vertex as u32))
}

fn components(context: &Context, graph: &Graph) -> Result<Forest> {
    let (links, count) = (graph.either(), graph.num_vertices());
    let forest = Forest::new(count);
    each_range(context, count, |vertices| {
        // The edges are fetched in a loop of their own, in which they wait for memory side by side.
        let firsts =
            |v: usize| links.lists(v).map(|list| list.first().map_or(v as u32, |&first| first));
        let firsts: Vec<[u32; 2]> = vertices.clone().map(firsts).collect();
        for (vertex, firsts) in vertices.zip(firsts) {
            firsts.into_iter().for_each(|first| _ = forest.join(vertex as u32, first));
        }
    })?;
    let roots = tabulate(context, count, |vertex| forest.root(vertex as u32))?;
    let mut sample: Vec<u32> = roots.iter().step_by(1 + count / SAMPLES).copied().collect();
    let largest = commonest(&mut sample);
    each_range(context, count, |vertices| {
        for vertex in vertices.filter(|&vertex| Some(roots[vertex]) != largest) {
            links.of(vertex).for_each(|other| _ = forest.join(vertex as u32, other as u32));
        }
    })?;
    Ok(forest)
}

/// Each vertex's parent, which is never greater than the vertex. So a root is its tree's least.
pub(crate) struct Forest(Vec<AtomicU32>);

impl Forest {
    pub(crate) fn new(vertices: usize) -> Self {
        Self((0..vertices as u32).map(AtomicU32::new).collect())
    }

    /// Halves the path on its way. A race can only leave a vertex with another of its ancestors.
    #[inline]
    fn root(&self, mut vertex: u32) -> u32 {
        loop {
            let parent = self.0[vertex as usize].load(Relaxed);
            let grandparent = self.0[parent as usize].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            self.0[vertex as usize].store(grandparent, Relaxed);
            vertex = grandparent;
        }
    }

    /// Tells whether the two were apart.
    #[inline]
    pub(crate) fn join(&self, mut a: u32, mut b: u32) -> bool {
        while a != b {
            (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if low != high
                && self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok()
            {
                return true;
            }
        }
        false
    }
}
