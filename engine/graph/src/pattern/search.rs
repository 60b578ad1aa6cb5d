//! Backtracking over the variables. Each takes its candidates from the shortest list of neighbours that
//! an earlier variable offers.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;
use parking_lot::Mutex;
use rhaisin_closure::{Closure, Runner};
use rhaisin_context::Context;
use rhaisin_value::{Error, Result, thousands};

use super::Pattern;
use super::candidates::{Condition, candidates};
use super::predicate::Predicate;
use super::reach::Reach;
use crate::parallel::ranges;
use crate::{Direction, Graph};

/// The most vertices in all matches together.
const MAX_FOUND: usize = 200_000_000;
/// The candidates for the first variable in a task.
const ROOTS: usize = 256;
const TASKS_PER_THREAD: usize = 4;
/// What a vertex with more edges offers to a step is worked out only once.
const HUB_DEGREE: usize = 256;

/// Some vertices, in order.
type Vertices = Arc<[u32]>;

struct Plan<'a> {
    context: &'a Context,
    graph: &'a Graph,
    pattern: &'a Pattern,
    steps: Vec<Step>,
    /// For each link.
    conditions: Vec<Condition<'a>>,
    backward_edges: &'a [u32],
    /// With the first step after which it has all that it reads.
    test: Option<(Predicate, usize)>,
    /// By link and hub.
    offers: Mutex<HashMap<(usize, u32), Vertices>>,
}

/// A variable, in the order of the search.
struct Step {
    node: usize,
    is_candidate: Vec<bool>,
    /// Its links to itself and to earlier steps.
    ties: Vec<Tie>,
}

struct Tie {
    link: usize,
    step: usize,
    /// As seen from the earlier step.
    direction: Direction,
}

/// The vertices of each node.
pub(super) fn search(
    context: &Context,
    graph: &Graph,
    pattern: &Pattern,
    limit: Option<usize>,
    test: Option<&Closure>,
) -> Result<Vec<Vec<u32>>> {
    let plan = Plan::new(context, graph, pattern, test)?;
    let steps = &plan.steps;
    let most = MAX_FOUND / steps.len();
    let wanted = limit.unwrap_or(usize::MAX).min(most + 1) * steps.len();
    let (mut found, mut tasks) = (Vec::new(), ranges(graph.num_vertices(), ROOTS).peekable());
    while found.len() < wanted && tasks.peek().is_some() {
        let wave: Vec<_> = tasks.by_ref().take(TASKS_PER_THREAD * context.threads()).collect();
        let (room, is_enough) = (wanted - found.len(), Enough::new(wave.len()));
        let work = |(): &mut (), (task, mut roots): (usize, std::ops::Range<usize>)| {
            let mut search = Search {
                plan: &plan,
                runner: test.map(Closure::runner),
                chosen: Vec::new(),
                reached: vec![None; pattern.links.len()],
                found: Vec::new(),
                has_room: |own: usize| is_enough.before(task) + own < room,
            };
            roots.try_for_each(|root| {
                search.try_vertex(root as u32).map(|()| is_enough.note(task, search.found.len()))
            })?;
            Ok(search.found)
        };
        let run = || context.outcomes(wave.into_iter().enumerate(), || (), work);
        let parts = context.serial_if(test.is_some_and(Closure::prints), run);
        for part in parts {
            // A later task's error does not count once there are enough, as it need not have run.
            if found.len() < wanted {
                found.extend(part?.into_iter().take(wanted - found.len()));
            }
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

impl<'a> Plan<'a> {
    /// After the first variable, the next is always the one with the most links to those before it.
    fn new(
        context: &'a Context,
        graph: &'a Graph,
        pattern: &'a Pattern,
        test: Option<&Closure>,
    ) -> Result<Self> {
        let conditions =
            pattern.links.iter().map(|link| Condition::of_edges(context, graph, &link.wanted));
        let conditions = conditions.collect::<Result<_>>()?;
        let test = test.map(|closure| Predicate::new(closure, pattern, graph)).transpose()?;
        let (mut candidates, mut steps) =
            (candidates(context, graph, pattern)?, Vec::<Step>::new());
        let step_of = |steps: &[Step], node: usize| steps.iter().position(|step| step.node == node);
        let ties_of = |steps: &[Step], node: usize| {
            let tie = |(link, given): (usize, &super::Link)| {
                let (other, direction) = given.seen_from(node)?;
                let step = step_of(steps, other).or((other == node).then_some(steps.len()))?;
                Some(Tie { link, step, direction: direction.reversed() })
            };
            Vec::from_iter(pattern.links.iter().enumerate().filter_map(tie))
        };
        while let Some(node) = (0..pattern.nodes.len())
            .filter(|&node| step_of(&steps, node).is_none())
            .min_by_key(|&node| std::cmp::Reverse(ties_of(&steps, node).len()))
        {
            let is_candidate = std::mem::take(&mut candidates[node]);
            steps.push(Step { node, is_candidate, ties: ties_of(&steps, node) });
        }
        let test = test.map(|test| {
            let ends = test.links.iter().flat_map(|&link| &pattern.links[link].ends);
            let last =
                test.nodes.iter().chain(ends).filter_map(|&node| step_of(&steps, node)).max();
            (test, last.unwrap_or(0))
        });
        let has_paths = pattern.links.iter().any(|link| !link.is_edge());
        let backward_edges = if has_paths { graph.edges.backward_edges(context)? } else { &[] };
        Ok(Self {
            context,
            graph,
            pattern,
            steps,
            conditions,
            backward_edges,
            test,
            offers: Mutex::default(),
        })
    }

    /// The edges that a link could be, between its ends in the order of the pattern.
    #[inline]
    fn edges(&self, link: usize, [from, to]: [u32; 2]) -> impl Iterator<Item = usize> {
        let lists = &self.graph.edges.forward;
        let may_turn = !(self.pattern.links[link].is_directed && self.graph.is_directed());
        let back = may_turn.then(|| std::iter::once_with(move || lists.between(to as usize, from)));
        let all = lists.between(from as usize, to).chain(back.into_iter().flatten().flatten());
        all.filter(move |&edge| self.conditions[link].holds(edge))
    }

    /// The neighbours of an earlier step's vertex that are candidates, in order.
    fn offer(&self, step: &Step, tie: &Tie, vertex: u32) -> Vertices {
        let links = self.graph.links(tie.direction);
        let make = || {
            let neighbours = links.distinct(vertex as usize).into_iter();
            neighbours.filter(|&other| step.is_candidate[other as usize]).collect()
        };
        match links.degree(vertex as usize) > HUB_DEGREE {
            true => self.offers.lock().entry((tie.link, vertex)).or_insert_with(make).clone(),
            false => make(),
        }
    }
}

struct Search<'a, F> {
    plan: &'a Plan<'a>,
    runner: Option<Runner<'a>>,
    chosen: Vec<u32>,
    /// For each link that is a path, its last start, and where it leads from there.
    reached: Vec<Option<(u32, Vertices)>>,
    found: Vec<u32>,
    has_room: F,
}

impl<F: Fn(usize) -> bool> Search<'_, F> {
    /// Tries a vertex for the next step.
    fn try_vertex(&mut self, vertex: u32) -> Result<()> {
        let plan = self.plan;
        let step = &plan.steps[self.chosen.len()];
        if !step.is_candidate[vertex as usize] || self.chosen.contains(&vertex) {
            return Ok(());
        }
        self.chosen.push(vertex);
        if self.holds(step)? && (self.has_room)(self.found.len()) && self.passes()? {
            plan.context.interrupt().check()?;
            match plan.steps.get(self.chosen.len()).map(|next| self.candidates(next)).transpose()? {
                None => self.found.extend(&self.chosen),
                Some(Some(some)) => some.iter().try_for_each(|&v| self.try_vertex(v))?,
                Some(None) => {
                    (0..plan.graph.num_vertices()).try_for_each(|v| self.try_vertex(v as u32))?
                }
            }
        }
        self.chosen.pop();
        Ok(())
    }

    fn holds(&mut self, step: &Step) -> Result<bool> {
        for tie in &step.ties {
            let [other, own] = [tie.step, self.chosen.len() - 1].map(|step| self.chosen[step]);
            let link = &self.plan.pattern.links[tie.link];
            let ends = if link.ends[0] == step.node { [own, other] } else { [other, own] };
            let holds = match link.is_edge() {
                true => self.plan.edges(tie.link, ends).next().is_some(),
                false => self.path_ends(tie)?.binary_search(&own).is_ok(),
            };
            if !holds {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn passes(&mut self) -> Result<bool> {
        let plan = self.plan;
        let due = plan.test.as_ref().filter(|(_, step)| step + 1 == self.chosen.len());
        let Some(((test, _), runner)) = due.zip(self.runner.as_mut()) else { return Ok(true) };
        let vertex = |node: usize| {
            let mut chosen = plan.steps.iter().zip(&self.chosen);
            chosen.find(|(step, _)| step.node == node).map_or(0, |(_, &vertex)| vertex)
        };
        let rows =
            test.nodes.iter().map(|&node| plan.graph.vertex_row(vertex(node) as usize).into());
        let edges =
            |&link: &usize| plan.edges(link, plan.pattern.links[link].ends.map(vertex)).collect();
        test.passes(
            runner,
            plan.graph,
            &mut rows.collect(),
            &Vec::from_iter(test.links.iter().map(edges)),
        )
    }

    fn path_ends(&mut self, tie: &Tie) -> Result<Vertices> {
        let (Plan { context, graph, backward_edges, .. }, start) =
            (self.plan, self.chosen[tie.step]);
        if let Some((_, ends)) = self.reached[tie.link].as_ref().filter(|(last, _)| *last == start)
        {
            return Ok(ends.clone());
        }
        let (link, condition) =
            (&self.plan.pattern.links[tie.link], &self.plan.conditions[tie.link]);
        let links = graph.links(tie.direction);
        let reach = Reach { context, links, backward_edges, condition, hops: &link.hops };
        let ends = reach.ends(start, link.ends[0] == link.ends[1])?.into();
        Ok(self.reached[tie.link].insert((start, ends)).1.clone())
    }

    /// In order, or `None` if the step is tied to no earlier one.
    fn candidates(&mut self, step: &Step) -> Result<Option<Vertices>> {
        let plan = self.plan;
        let size = |tie: &&Tie| match plan.pattern.links[tie.link].is_edge() {
            true => plan.graph.links(tie.direction).degree(self.chosen[tie.step] as usize),
            false => usize::MAX,
        };
        let ties = step.ties.iter().filter(|tie| tie.step < self.chosen.len());
        let Some(tie) = ties.min_by_key(size) else { return Ok(None) };
        match plan.pattern.links[tie.link].is_edge() {
            true => Ok(Some(plan.offer(step, tie, self.chosen[tie.step]))),
            false => self.path_ends(tie).map(Some),
        }
    }
}
