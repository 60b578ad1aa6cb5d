//! The scores that come of multiplying by the adjacency matrix again and again. Each vertex pulls from
//! its neighbours, so no two threads write to one place.

use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Result, counted};
use serde::{Deserialize, Serialize};

use super::matrix::{Matrix, Outcome};
use crate::parallel::{each_range, tabulate, update};
use crate::{Graph, Weights};

/// When an iteration ends.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Convergence {
    pub most_rounds: usize,
    /// For the change in a round, on average over the vertices.
    pub tolerance: Option<f64>,
}

impl Convergence {
    /// `round` gives the total change. Tells whether the tolerance, if there is one, was met.
    fn run(
        self,
        context: &Context,
        vertices: usize,
        mut round: impl FnMut() -> Result<f64>,
    ) -> Result<bool> {
        let stage = context.progress().stage(Some(self.most_rounds));
        for _ in 0..self.most_rounds {
            let change = round()?;
            stage.finish(1);
            if self.is_met(vertices, change) {
                return Ok(true);
            } else if !change.is_finite() {
                return Ok(false);
            }
        }
        Ok(self.tolerance.is_none())
    }

    pub(crate) fn is_met(self, vertices: usize, change: f64) -> bool {
        vertices == 0 || self.tolerance.is_some_and(|limit| change < limit * vertices as f64)
    }

    fn shortfall(self) -> String {
        format!("the scores have not settled after {}", counted(self.most_rounds, "round"))
    }

    pub(crate) fn warn_unless(self, context: &Context, has_converged: bool) {
        if !has_converged {
            context.notice(&format!("{}; `max_round` allows more", self.shortfall()));
        }
    }
}

/// `jumps` has each vertex's share of the random jumps, unless all are equal. The rank of a vertex
/// without edges is spread in the same way. Also gives the change in the last round.
pub fn pagerank(
    context: &Context,
    graph: &Graph,
    weights: Option<&Weights>,
    damping: f64,
    jumps: Option<&[f64]>,
    convergence: Convergence,
) -> Result<(Column, f64)> {
    let (outward, inward, count) = (graph.outward(), graph.inward(), graph.num_vertices());
    let totals = tabulate(context, count, |vertex| outward.strength(vertex, weights))?;
    let even = 1.0 / count as f64;
    let jump = |vertex: usize| jumps.map_or(even, |jumps| jumps[vertex]);
    let (mut ranks, mut change) = (tabulate(context, count, jump)?, 0.0);
    let at_ends = each_range(context, count, |some| {
        some.filter(|&v| totals[v] == 0.0).map(jump).sum::<f64>()
    })?;
    let mut stranded = at_ends.iter().sum::<f64>();
    let mut matrix = Matrix::new(context, [inward, outward], count, weights)?;
    matrix.load(context, |vertex| share_of(ranks[vertex], totals[vertex]))?;
    let has_converged = convergence.run(context, count, || {
        let jumping = 1.0 - damping + damping * stranded;
        [change, stranded] = matrix.multiply(context, &mut ranks, |vertex, rank, sum| {
            let (change, total) =
                (replace(rank, jumping * jump(vertex) + damping * sum), totals[vertex]);
            Outcome {
                next: share_of(*rank, total),
                terms: [change, if total == 0.0 { *rank } else { 0.0 }],
            }
        })?;
        Ok(change)
    })?;
    convergence.warn_unless(context, has_converged);
    Ok((Column::from_floats(ranks), change))
}

/// The hubs and the authorities, each of which add up to 1.
pub fn hits(
    context: &Context,
    graph: &Graph,
    weights: Option<&Weights>,
    convergence: Convergence,
) -> Result<[Column; 2]> {
    let count = graph.num_vertices();
    let (mut hubs, mut authorities) = (vec![1.0 / count as f64; count], vec![0.0; count]);
    let mut sums = vec![0.0; count];
    let mut inward = Matrix::new(context, [graph.inward(), graph.outward()], count, weights)?;
    let mut outward = Matrix::new(context, [graph.outward(), graph.inward()], count, weights)?;
    let mut step = |matrix: &mut Matrix, from: &[f64], scores: &mut [f64]| {
        matrix.load(context, |vertex| from[vertex])?;
        let [total, _] = matrix.multiply(context, &mut sums, |_, kept, sum| {
            *kept = sum;
            Outcome { next: 0.0, terms: [sum, 0.0] }
        })?;
        update(context, scores, |v, score| replace(score, share_of(sums[v], total)))
    };
    // As in NetworkX, this tolerance is for the total change.
    let has_converged = convergence.run(context, 1, || {
        step(&mut inward, &hubs, &mut authorities)?;
        step(&mut outward, &authorities, &mut hubs)
    })?;
    convergence.warn_unless(context, has_converged);
    Ok([hubs, authorities].map(Column::from_floats))
}

pub fn eigenvector_centrality(
    context: &Context,
    graph: &Graph,
    weights: Option<&Weights>,
    convergence: Convergence,
) -> Result<Column> {
    let count = graph.num_vertices();
    let mut matrix = Matrix::new(context, [graph.inward(), graph.outward()], count, weights)?;
    let (mut scores, mut sums) = (vec![1.0 / count as f64; count], vec![0.0; count]);
    let has_converged = convergence.run(context, count, || {
        matrix.load(context, |vertex| scores[vertex])?;
        // A vertex counts itself too, or the scores of a bipartite graph would swing for ever.
        let [squares, _] = matrix.multiply(context, &mut sums, |vertex, kept, sum| {
            *kept = scores[vertex] + sum;
            Outcome { next: 0.0, terms: [*kept * *kept, 0.0] }
        })?;
        update(context, &mut scores, |v, score| replace(score, share_of(sums[v], squares.sqrt())))
    })?;
    if !has_converged {
        return Err(
            Error::new(convergence.shortfall()).with_help("raise `max_round` or `tolerance`")
        );
    }
    Ok(Column::from_floats(scores))
}

pub fn katz_centrality(
    context: &Context,
    graph: &Graph,
    weights: Option<&Weights>,
    [alpha, beta]: [f64; 2],
    is_normalized: bool,
    convergence: Convergence,
) -> Result<Column> {
    let count = graph.num_vertices();
    let mut matrix = Matrix::new(context, [graph.inward(), graph.outward()], count, weights)?;
    let mut scores = vec![0.0; count];
    let has_converged = convergence.run(context, count, || {
        let [change, _] = matrix.multiply(context, &mut scores, |_, score, sum| {
            let change = replace(score, alpha * sum + beta);
            Outcome { next: *score, terms: [change, 0.0] }
        })?;
        Ok(change)
    })?;
    if !has_converged {
        return Err(Error::new(convergence.shortfall()).with_help(
            "`alpha` must be less than 1 over the graph's largest eigenvalue; lower it",
        ));
    }
    let length = if is_normalized { scores.iter().map(|x| x * x).sum::<f64>().sqrt() } else { 1.0 };
    Ok(Column::from_floats(scores.into_iter().map(|score| share_of(score, length)).collect()))
}

/// Gives the size of the change.
#[inline]
fn replace(score: &mut f64, new: f64) -> f64 {
    (std::mem::replace(score, new) - new).abs()
}

#[inline]
pub(crate) fn share_of(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { part / whole }
}
