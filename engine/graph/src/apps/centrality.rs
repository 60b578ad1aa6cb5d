//! Centrality by degree and by shortest paths, as NetworkX defines it.

use parking_lot::Mutex;
use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Result};

use super::paths::Paths;
use crate::parallel::{ranges, tabulate};
use crate::{Graph, Weights};

/// The searches in a task.
const SOURCES: usize = 16;

pub fn degree_centrality(context: &Context, graph: &Graph) -> Result<Column> {
    let count = graph.num_vertices();
    let centrality = |vertex: usize| {
        // An undirected loop is held once, and counts twice.
        let loops = graph.edges.forward.between(vertex, vertex as u32).len();
        let degree = graph.either().degree(vertex) + if graph.is_directed() { 0 } else { loops };
        if count == 1 { 1.0 } else { degree as f64 / (count - 1) as f64 }
    };
    tabulate(context, count, centrality).map(Column::from_floats)
}

/// By the distances to each vertex, scaled by the share of the graph that can reach it.
pub fn closeness_centrality(
    context: &Context,
    graph: &Graph,
    weights: Option<&Weights>,
) -> Result<Column> {
    let count = graph.num_vertices();
    let closeness = |paths: &mut Paths, vertex| {
        context.interrupt().check()?;
        paths.search(vertex);
        let total: f64 = paths.order.iter().map(|&other| paths.distances[other]).sum();
        let others = (paths.order.len() - 1) as f64;
        Ok(if total > 0.0 { others / total * (others / (count - 1) as f64) } else { 0.0 })
    };
    let scores = context.outcomes(
        ranges(count, SOURCES),
        || Paths::new(count, graph.inward(), weights),
        |paths, vertices| vertices.map(|vertex| closeness(paths, vertex)).collect(),
    );
    Ok(Column::from_floats(scores.collect::<Result<Vec<Vec<_>>>>()?.concat()))
}

/// By Brandes' algorithm. With `samples`, it is estimated from so many sources.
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
    let mut sources: Vec<usize> = (0..count).collect();
    if let Some(samples) = samples.filter(|&samples| samples < count) {
        fastrand::Rng::with_seed(0).shuffle(&mut sources);
        sources.truncate(samples);
    }
    let (mut scores, spare) = (vec![0.0; count], Mutex::new(Vec::new()));
    let work = |sources: &&[usize]| {
        let counter = spare.lock().pop();
        let mut counter = counter.unwrap_or_else(|| Counter::new(graph, weights));
        for &source in *sources {
            context.interrupt().check()?;
            counter.add(source);
        }
        let scores = counter.take_scores();
        spare.lock().push(counter);
        Ok(scores)
    };
    context.stream(sources.chunks(SOURCES).map(Ok), work, |some| {
        some.into_iter().for_each(|(vertex, score)| scores[vertex] += score);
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
    paths: Paths<'a>,
    counts: Vec<PathCounts>,
    /// The vertices with a score.
    scored: Vec<usize>,
    /// Counts the visits to vertices, so that parallel edges can be told from the first.
    visit: u64,
}

#[derive(Clone, Default)]
struct PathCounts {
    paths: f64,
    /// What each path to the vertex is worth to the one before it.
    worth: f64,
    score: f64,
    last_visit: u64,
}

impl<'a> Counter<'a> {
    fn new(graph: &'a Graph, weights: Option<&'a Weights>) -> Self {
        let paths = Paths::new(graph.num_vertices(), graph.outward(), weights);
        Self {
            paths,
            counts: vec![PathCounts::default(); graph.num_vertices()],
            scored: Vec::new(),
            visit: 0,
        }
    }

    fn add(&mut self, source: usize) {
        let Self { paths, counts, scored, visit } = self;
        paths.search(source);
        let mut successors =
            |counts: &mut [PathCounts], vertex, with: &mut dyn FnMut(&mut PathCounts)| {
                *visit += 1;
                paths.each_successor(vertex, |next| {
                    if std::mem::replace(&mut counts[next].last_visit, *visit) != *visit {
                        with(&mut counts[next]);
                    }
                });
            };
        paths.order.iter().for_each(|&vertex| counts[vertex].paths = f64::from(vertex == source));
        for &vertex in &paths.order {
            let ways = counts[vertex].paths;
            successors(counts, vertex, &mut |next| next.paths += ways);
        }
        for &vertex in paths.order[1..].iter().rev() {
            let mut worth = 0.0;
            successors(counts, vertex, &mut |next| worth += next.worth);
            let own = &mut counts[vertex];
            scored.extend((own.score == 0.0 && worth > 0.0).then_some(vertex));
            own.score += own.paths * worth;
            own.worth = worth + 1.0 / own.paths;
        }
    }

    fn take_scores(&mut self) -> Vec<(usize, f64)> {
        self.scored.drain(..).map(|v| (v, std::mem::take(&mut self.counts[v].score))).collect()
    }
}
