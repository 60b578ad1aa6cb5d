//! Betweenness, by Brandes' algorithm. Each thread has sources of its own, and keeps the edges that lie
//! on shortest paths, so that the way back reads no others.

use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Result};

use super::bfs::UNREACHED;
use super::paths::Paths;
use crate::adjacency::Links;
use crate::parallel::Spare;
use crate::{Graph, Weights};

/// The most searches in a task, and the fewest tasks for which several share one.
const MAX_SOURCES: usize = 16;
const MIN_TASKS: usize = 64;
/// Across a grid of a million vertices there are more paths than a float can count. So a count has a
/// scale, each step of which is this factor, 2⁵⁰⁰.
const SCALE_STEP: f64 = f64::from_bits((1023 + 500) << 52);

/// With `samples`, it is estimated from so many sources.
pub fn betweenness_centrality(
    context: &Context,
    graph: &Graph,
    weights: Option<&Weights>,
    is_normalized: bool,
    samples: Option<usize>,
) -> Result<Column> {
    if weights.is_some_and(|weights| weights.least == 0.0) {
        return Err(Error::new(
            "an edge has the weight 0, so the shortest paths cannot be counted",
        ));
    }
    if samples == Some(0) {
        return Err(Error::new("`samples` must be 1 or more"));
    }
    let count = graph.num_vertices();
    let mut sources = Vec::from_iter(0..count as u32);
    if let Some(samples) = samples.filter(|&samples| samples < count) {
        fastrand::Rng::with_seed(0).shuffle(&mut sources);
        sources.truncate(samples);
    }
    let (mut scores, spare) = (vec![0.0; count], Spare::new());
    let work = |sources: &[u32]| {
        spare.with(|| Counter::new(graph, weights), |counter| counter.scores(context, sources))
    };
    let tasks = sources.chunks((sources.len() / MIN_TASKS).clamp(1, MAX_SOURCES));
    context.stream_to(tasks.map(Ok), work, |some| {
        some.into_iter().for_each(|(vertex, score)| scores[vertex as usize] += score);
        Ok(())
    })?;
    let pairs = match is_normalized && count > 2 {
        true => (count - 1) as f64 * (count - 2) as f64,
        false if graph.is_directed() => 1.0,
        false => 2.0,
    };
    let scale = count as f64 / sources.len().max(1) as f64 / pairs;
    Ok(Column::from_floats(scores.into_iter().map(|score| score * scale).collect()))
}

struct Counter<'a> {
    search: Search<'a>,
    counts: Vec<PathCount>,
    /// The vertices that were reached, nearest first, each with where its successors start.
    order: Vec<(u32, u32)>,
    /// The vertices that shortest paths go on to.
    successors: Vec<u32>,
}

enum Search<'a> {
    Hops { links: Links<'a>, depths: Vec<u32> },
    Weighted(Paths<'a>),
}

#[derive(Clone, Copy)]
struct PathCount {
    /// The paths to the vertex. On the way back, what each is worth to the vertex before it.
    value: f64,
    scale: i32,
    /// The last vertex to have added its paths, by which a parallel edge is told from the first.
    last: u32,
}

impl PathCount {
    const NONE: Self = Self { value: 0.0, scale: 0, last: UNREACHED };

    #[inline]
    fn add(&mut self, other: Self) {
        if self.scale == other.scale {
            self.value += other.value;
        } else {
            let scale = self.scale.max(other.scale);
            self.value =
                self.value * factor(self.scale - scale) + other.value * factor(other.scale - scale);
            self.scale = scale;
        }
    }

    /// The count as the successors of its vertex get it.
    #[inline]
    fn passed_on(&mut self, vertex: u32) -> Self {
        if self.value >= SCALE_STEP {
            (self.value, self.scale) = (self.value / SCALE_STEP, self.scale + 1);
        }
        Self { last: vertex, ..*self }
    }
}

#[inline]
fn factor(steps: i32) -> f64 {
    if steps == 0 { 1.0 } else { SCALE_STEP.powi(steps) }
}

impl<'a> Counter<'a> {
    fn new(graph: &'a Graph, weights: Option<&'a Weights>) -> Self {
        let (links, count) = (graph.outward(), graph.num_vertices());
        let search = match weights {
            Some(_) => Search::Weighted(Paths::new(count, links, weights)),
            None => Search::Hops { links, depths: vec![UNREACHED; count] },
        };
        Self {
            search,
            counts: vec![PathCount::NONE; count],
            order: Vec::new(),
            successors: Vec::new(),
        }
    }

    /// What the paths from each source add to the vertices on them.
    fn scores(&mut self, context: &Context, sources: &[u32]) -> Result<Vec<(u32, f64)>> {
        let mut scores = Vec::new();
        for &source in sources {
            for (vertex, _) in self.order.drain(..) {
                self.counts[vertex as usize] = PathCount::NONE;
                if let Search::Hops { depths, .. } = &mut self.search {
                    depths[vertex as usize] = UNREACHED;
                }
            }
            self.successors.clear();
            self.count_paths(context, source)?;
            self.go_back(context, &mut scores)?;
        }
        Ok(scores)
    }

    fn count_paths(&mut self, context: &Context, source: u32) -> Result<()> {
        let Self { search, counts, order, successors } = self;
        counts[source as usize].value = 1.0;
        match search {
            Search::Hops { depths, .. } => {
                depths[source as usize] = 0;
                order.push((source, 0));
            }
            Search::Weighted(paths) => {
                paths.search(context, source as usize)?;
                order.extend(paths.order.iter().map(|&vertex| (vertex as u32, 0)));
            }
        }
        let (mut visited, mut room) = (0, Vec::new());
        while let Some((vertex, start)) = order.get_mut(visited) {
            context.interrupt().check()?;
            (*start, visited) = (successors.len() as u32, visited + 1);
            let (vertex, mut found) = (*vertex as usize, 0);
            let own = counts[vertex].passed_on(vertex as u32);
            match search {
                Search::Hops { links, depths } => {
                    let depth = depths[vertex];
                    room.resize(room.len().max(links.degree(vertex)), 0);
                    // No branch hangs on these fetches, so they wait for memory side by side.
                    for list in links.lists(vertex) {
                        for &next in list {
                            room[found] = next;
                            found += usize::from(depths[next as usize] > depth);
                        }
                    }
                    for &next in &room[..found] {
                        if std::mem::replace(&mut depths[next as usize], depth + 1) == UNREACHED {
                            order.push((next, 0));
                        }
                    }
                }
                Search::Weighted(paths) => {
                    room.clear();
                    paths.each_successor(vertex, |next| room.push(next as u32));
                    found = room.len();
                }
            }
            for &next in &room[..found] {
                let count = &mut counts[next as usize];
                if std::mem::replace(&mut count.last, own.last) != own.last {
                    count.add(own);
                    successors.push(next);
                }
            }
        }
        Ok(())
    }

    fn go_back(&mut self, context: &Context, scores: &mut Vec<(u32, f64)>) -> Result<()> {
        let mut end = self.successors.len();
        for &(vertex, start) in self.order[1..].iter().rev() {
            context.interrupt().check()?;
            let own = self.counts[vertex as usize];
            let successors =
                &self.successors[start as usize..std::mem::replace(&mut end, start as usize)];
            let worth = |&next: &u32| {
                let next = &self.counts[next as usize];
                next.value * factor(own.scale - next.scale)
            };
            let score = own.value * successors.iter().map(worth).sum::<f64>();
            scores.extend((score > 0.0).then_some((vertex, score)));
            self.counts[vertex as usize].value = (1.0 + score) / own.value;
        }
        Ok(())
    }
}
