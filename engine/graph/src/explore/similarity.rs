//! The vertices whose neighbours are most alike, by Jaccard's measure.

use std::ops::Range;

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use crate::parallel::{ranges, tabulate};
use crate::{Direction, Graph, as_rows};

/// The vertices in a task.
const SEARCHED: usize = 256;

impl Graph {
    /// For each of some vertices, the `top` others that share a neighbour with it, the most alike
    /// first. Loops and parallel edges do not count.
    pub fn similar_vertices(
        &self,
        context: &Context,
        vertices: Range<usize>,
        direction: Direction,
        top: usize,
    ) -> Result<Vec<Column>> {
        let others = |direction, vertex: usize| {
            let mut all = self.links(direction).distinct(vertex);
            all.retain(|&other| other as usize != vertex);
            all
        };
        let count = self.num_vertices();
        let sizes = tabulate(context, count, |vertex| others(direction, vertex).len() as u32)?;
        let search = |shared: &mut Vec<u32>, some: Range<usize>| {
            let (mut ends, mut scores) = ([Vec::new(), Vec::new()], Vec::new());
            for vertex in some.map(|place| vertices.start + place) {
                let mut found = Vec::new();
                for middle in others(direction, vertex) {
                    context.interrupt().check()?;
                    for other in others(direction.reversed(), middle as usize) {
                        shared[other as usize] += 1;
                        found.extend((shared[other as usize] == 1).then_some((0.0, other)));
                    }
                }
                for (score, other) in &mut found {
                    let both = f64::from(std::mem::take(&mut shared[*other as usize]));
                    *score = both
                        / (f64::from(sizes[vertex]) + f64::from(sizes[*other as usize]) - both);
                }
                found.retain(|&(_, other)| other as usize != vertex);
                let order =
                    |a: &(f64, u32), b: &(f64, u32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
                if top < found.len() {
                    found.select_nth_unstable_by(top, order);
                    found.truncate(top);
                }
                found.sort_unstable_by(order);
                ends[0].resize(ends[0].len() + found.len(), vertex as u32);
                ends[1].extend(found.iter().map(|pair| pair.1));
                scores.extend(found.iter().map(|pair| pair.0));
            }
            let [ids, others] = ends.map(|ends| self.vertices.names(&ends));
            let scores = Column::from_floats(scores);
            Ok(as_rows(vec![
                ("id".into(), ids),
                ("other".into(), others),
                ("similarity".into(), scores),
            ]))
        };
        context.outcomes(ranges(vertices.len(), SEARCHED), || vec![0; count], search).collect()
    }
}
