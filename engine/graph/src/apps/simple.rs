//! A graph seen without loops, parallel edges or directions.

use crate::Graph;

/// Calls `visit` once for each other vertex that shares an edge with this one, in order. It is told in
/// how many directions their edges run, which is 2 if they have none.
#[inline]
pub(crate) fn each_neighbour(graph: &Graph, vertex: usize, mut visit: impl FnMut(usize, u8)) {
    let mut lists = graph.either().lists(vertex);
    while let Some(&next) = lists.iter().filter_map(|list| list.first()).min() {
        let mut directions = 0;
        for list in &mut lists {
            let copies = list.iter().take_while(|&&other| other == next).count();
            directions += u8::from(copies > 0);
            *list = &list[copies..];
        }
        if next as usize != vertex {
            visit(next as usize, if graph.is_directed() { directions } else { 2 });
        }
    }
}

/// The number of a vertex's neighbours, and the sum of their directions.
pub(super) fn degrees(graph: &Graph, vertex: usize) -> [u64; 2] {
    let mut degrees = [0; 2];
    each_neighbour(graph, vertex, |_, directions| {
        degrees = [degrees[0] + 1, degrees[1] + u64::from(directions)];
    });
    degrees
}
