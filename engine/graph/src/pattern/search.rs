//! Backtracking over the variables. Each takes its candidates from the shortest list of neighbours that
//! an earlier variable offers.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Error, Result, Text, thousands};

use super::Pattern;
use crate::Graph;
use crate::parallel::ranges;
use crate::vertices::Labels;

/// The most vertices in all matches together.
const MAX_FOUND: usize = 200_000_000;
/// The candidates for the first variable in a task.
const ROOTS: usize = 256;
const TASKS_PER_THREAD: usize = 4;

/// A variable, in the order of the search.
struct Step {
    node: usize,
    labels: Allowed,
    /// Its links to itself and to earlier steps.
    ties: Vec<Tie>,
}

struct Tie {
    step: usize,
    /// Whether the edge may run from the earlier step, and whether to it.
    ways: [bool; 2],
    labels: Allowed,
}

/// For each label whether it will do, or nothing if all will.
struct Allowed(Vec<bool>);

/// The vertices of each node.
pub(super) fn search(
    context: &Context,
    graph: &Graph,
    pattern: &Pattern,
    limit: Option<usize>,
) -> Result<Vec<Vec<u32>>> {
    let steps = plan(graph, pattern)?;
    let most = MAX_FOUND / steps.len();
    let wanted = limit.unwrap_or(usize::MAX).min(most + 1) * steps.len();
    let (mut found, mut tasks) = (Vec::new(), ranges(graph.num_vertices(), ROOTS).peekable());
    while found.len() < wanted && tasks.peek().is_some() {
        let wave: Vec<_> = tasks.by_ref().take(TASKS_PER_THREAD * context.threads()).collect();
        let (room, is_enough) = (wanted - found.len(), Enough::new(wave.len()));
        let parts = context.outcomes(
            wave.into_iter().enumerate(),
            || (),
            |(), (task, roots)| {
                let has_room = |own: usize| is_enough.before(task) + own < room;
                let mut search = Search {
                    context,
                    graph,
                    steps: &steps,
                    chosen: Vec::new(),
                    found: Vec::new(),
                    has_room,
                };
                roots.into_iter().try_for_each(|root| {
                    search
                        .try_vertex(root as u32)
                        .map(|()| is_enough.note(task, search.found.len()))
                })?;
                Ok(search.found)
            },
        );
        for part in parts {
            found.extend(part?.into_iter().take(wanted - found.len()));
        }
    }
    if found.len() > most * steps.len() {
        return Err(Error::new(format!("the pattern has more than {} matches", thousands(most)))
            .with_help("give a `limit`"));
    }
    let mut columns = vec![Vec::new(); steps.len()];
    for (index, step) in steps.iter().enumerate() {
        columns[step.node] = found.iter().skip(index).step_by(steps.len()).copied().collect();
    }
    Ok(columns)
}

/// How much each task has found. A task can stop once it and the earlier ones have enough.
struct Enough(Vec<AtomicUsize>);

impl Enough {
    fn new(tasks: usize) -> Self {
        Self((0..tasks).map(|_| 0.into()).collect())
    }

    fn note(&self, task: usize, found: usize) {
        self.0[task].store(found, Relaxed);
    }

    fn before(&self, task: usize) -> usize {
        self.0[..task].iter().map(|found| found.load(Relaxed)).sum()
    }
}

/// After the first variable, the next is always the one with the most links to those before it.
fn plan(graph: &Graph, pattern: &Pattern) -> Result<Vec<Step>> {
    let mut order = Vec::new();
    let ties_of = |order: &[usize], node: usize| {
        let step_of = |other: usize| order.iter().chain([&node]).position(|&known| known == other);
        let tie = |link: &super::Link| match link.ends {
            [from, to] if to == node => Some((step_of(from)?, [true, false])),
            [from, to] if from == node => Some((step_of(to)?, [false, true])),
            _ => None,
        };
        pattern.links.iter().filter_map(|link| Some((link, tie(link)?))).collect::<Vec<_>>()
    };
    let mut steps = Vec::new();
    while let Some(node) = (0..pattern.nodes.len())
        .filter(|node| !order.contains(node))
        .min_by_key(|&node| std::cmp::Reverse(ties_of(&order, node).len()))
    {
        let ties = ties_of(&order, node).into_iter().map(|(link, (step, ways))| {
            let ways = if link.is_directed && graph.is_directed() { ways } else { [true; 2] };
            Ok(Tie { step, ways, labels: Allowed::new(&graph.edges.labels, &link.labels, "edge")? })
        });
        let labels = Allowed::new(&graph.vertices.labels, &pattern.nodes[node].labels, "vertex")?;
        steps.push(Step { node, labels, ties: ties.collect::<Result<_>>()? });
        order.push(node);
    }
    Ok(steps)
}

impl Allowed {
    fn new(labels: &Labels, names: &[Text], kind: &str) -> Result<Self> {
        Ok(Self(if names.is_empty() { Vec::new() } else { labels.mask(names, kind)? }))
    }

    fn has(&self, labels: &Labels, item: usize) -> bool {
        self.0.is_empty() || self.0[labels.number(item)]
    }
}

struct Search<'a, F> {
    context: &'a Context,
    graph: &'a Graph,
    steps: &'a [Step],
    chosen: Vec<u32>,
    found: Vec<u32>,
    has_room: F,
}

impl<F: Fn(usize) -> bool> Search<'_, F> {
    /// Tries a vertex for the next step.
    fn try_vertex(&mut self, vertex: u32) -> Result<()> {
        let step = &self.steps[self.chosen.len()];
        if self.chosen.contains(&vertex)
            || !step.labels.has(&self.graph.vertices.labels, vertex as usize)
            || !step.ties.iter().all(|tie| self.holds(tie, vertex))
            || !(self.has_room)(self.found.len())
        {
            return Ok(());
        }
        self.context.interrupt().check()?;
        self.chosen.push(vertex);
        match self.steps.get(self.chosen.len()).map(|next| self.candidates(next)) {
            None => self.found.extend(&self.chosen),
            Some(Some(candidates)) => {
                candidates.into_iter().try_for_each(|v| self.try_vertex(v))?
            }
            Some(None) => {
                (0..self.graph.num_vertices()).try_for_each(|v| self.try_vertex(v as u32))?
            }
        }
        self.chosen.pop();
        Ok(())
    }

    fn holds(&self, tie: &Tie, vertex: u32) -> bool {
        let (edges, other) = (&self.graph.edges, self.chosen.get(tie.step).map_or(vertex, |&v| v));
        let has_edge = |from: u32, to: u32| {
            edges.forward.between(from as usize, to).any(|edge| tie.labels.has(&edges.labels, edge))
        };
        (tie.ways[0] && has_edge(other, vertex)) || (tie.ways[1] && has_edge(vertex, other))
    }

    /// In order, or `None` if the step is tied to no earlier one.
    fn candidates(&self, step: &Step) -> Option<Vec<u32>> {
        let offers = step.ties.iter().filter_map(|tie| {
            let lists = self.graph.either().lists(*self.chosen.get(tie.step)? as usize);
            Some([0, 1].map(|way| if tie.ways[way] { lists[way] } else { &[] }))
        });
        let mut candidates = offers.min_by_key(|[a, b]| a.len() + b.len())?.concat();
        candidates.sort();
        candidates.dedup();
        Some(candidates)
    }
}
