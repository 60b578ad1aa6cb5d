//! One superstep of some neighbouring vertices.

use std::ops::Range;
use std::sync::Arc;

use rhaisin_closure::{Foreign, Items, Runner, Step};
use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Array, Column, Error, Groups, Result, Value, check_value};

use super::batch::{METHODS, keeps_to_itself};
use super::combiner::Folder;
use super::mail::{Inbox, Mail, Sent};
use super::vertex::{Vertex, World};
use super::visit::Visit;
use super::{Combiner, Compiled, Control, Program};
use crate::Graph;

const MAX_SHARDS: usize = 256;
const MIN_SHARD: usize = 64;

pub(super) fn shard_size(graph: &Graph) -> usize {
    graph.num_vertices().div_ceil(MAX_SHARDS).max(MIN_SHARD)
}

/// The shards of a graph, as far as they have some of its vertices.
pub(super) fn cut_into_shards(graph: &Graph, own: Range<usize>) -> Vec<Shard> {
    let all = crate::parallel::ranges(graph.num_vertices(), shard_size(graph)).enumerate();
    let cut = all.map(|(index, all)| (index, all.start.max(own.start)..all.end.min(own.end)));
    cut.filter(|(_, vertices)| !vertices.is_empty())
        .map(|(index, vertices)| Shard::new(index, vertices))
        .collect()
}

pub(super) struct Shard {
    index: usize,
    pub(super) vertices: Range<usize>,
    pub(super) values: Vec<Value>,
    /// Those that have not voted to halt.
    pub(super) awake: Vec<u32>,
    /// Those that have been added without a value, and wait for `init`.
    pub(super) fresh: Vec<u32>,
}

impl Shard {
    fn new(index: usize, vertices: Range<usize>) -> Self {
        Self {
            index,
            values: vec![Value::Unit; vertices.len()],
            awake: vertices.clone().map(|vertex| vertex as u32).collect(),
            fresh: Vec::new(),
            vertices,
        }
    }

    pub(super) fn is_busy(&self, mail: &Mail) -> bool {
        !self.awake.is_empty() || mail.has_any_for(self.index)
    }
}

/// What a shard has sent, and for each aggregator the total of its contributions, or `()`.
type Output = (Sent, Vec<Value>);

impl Compiled<'_> {
    /// One superstep of the shards that are busy.
    pub(super) fn run_shards(
        &self,
        context: &Context,
        (world, mail): (&Arc<World>, &Mail),
        shards: &mut [Shard],
        control: &Control,
        only_starts: bool,
    ) -> Result<(Vec<Sent>, Vec<Vec<Value>>)> {
        // Output should come in the order of the vertices.
        let prints = self.init.iter().chain([&self.compute]).any(|closure| closure.prints());
        let busy =
            Vec::from_iter(shards.iter_mut().filter(|shard| shard.is_busy(mail))).into_iter();
        let worker = || Worker::new(self, context, world, control, mail);
        context
            .serial_if(prints, || {
                context.outcomes(busy, worker, |worker, shard| worker.run(shard, only_starts))
            })
            .collect()
    }
}

/// The vertices of a shard that run in a superstep. Each is known by its place among them.
struct Round<'s> {
    shard: &'s mut Shard,
    vertices: Vec<u32>,
    /// Each one's group of messages.
    mail: Vec<Option<usize>>,
    groups: &'s Groups,
    /// What the combiner has made of the first groups, with `()` for any that it has left.
    totals: Column,
}

impl Round<'_> {
    #[inline]
    fn value(&mut self, place: usize) -> &mut Value {
        &mut self.shard.values[self.vertices[place] as usize - self.shard.vertices.start]
    }

    #[inline]
    fn commit(&mut self, place: usize, (value, is_halted): (Value, bool)) {
        *self.value(place) = value;
        self.shard.awake.extend((!is_halted).then_some(self.vertices[place]));
    }
}

/// One thread's means to run shards.
struct Worker<'a> {
    program: &'a Compiled<'a>,
    context: &'a Context,
    mail: &'a Mail,
    init: Option<Runner<'a>>,
    compute: Runner<'a>,
    combine: Option<Folder<'a>>,
    aggregators: Vec<Folder<'a>>,
    vertex: Vertex,
    /// The vertex as the closures see it.
    handle: Value,
    /// Until native code has been of no use for a whole shard.
    tries_columns: bool,
}

impl<'a> Worker<'a> {
    fn new(
        program: &'a Compiled<'a>,
        context: &'a Context,
        world: &Arc<World>,
        control: &Control,
        mail: &'a Mail,
    ) -> Self {
        let vertex = Vertex::new(world.clone(), control.clone());
        Self {
            program,
            context,
            mail,
            init: None,
            compute: program.compute.runner(),
            combine: program.combine.as_ref().map(Combiner::folder),
            aggregators: program.aggregators.iter().map(|a| a.combine.folder()).collect(),
            handle: Foreign::of(vertex.clone()),
            vertex,
            tries_columns: true,
        }
    }

    /// With `only_starts`, the vertices get their first values and do not compute.
    fn run(&mut self, shard: &mut Shard, only_starts: bool) -> Result<Output> {
        let is_first = self.vertex.control().superstep == 0;
        let init = self.program.init.as_ref().filter(|_| is_first || !shard.fresh.is_empty());
        self.init = init.map(|init| self.init.take().unwrap_or_else(|| init.runner()));
        let Inbox { readers, groups } = &*self.mail.inbox(shard.index, shard.vertices.clone());
        let totals = self
            .combine
            .as_mut()
            .map_or_else(Column::default, |combine| combine.totals(self.mail.messages(), groups));
        let mut vertices = std::mem::take(&mut shard.awake);
        if vertices.len() < shard.vertices.len() {
            vertices.extend(readers.iter().map(|&reader| reader as u32));
            vertices.sort();
            vertices.dedup();
        }
        shard.awake.reserve(vertices.len());
        let mut readers = readers.iter().copied().enumerate().peekable();
        let mut group_of = |&vertex: &u32| {
            readers.next_if(|&(_, reader)| reader == vertex as usize).map(|(group, _)| group)
        };
        let mut round = Round {
            mail: vertices.iter().map(&mut group_of).collect(),
            vertices,
            groups,
            totals,
            shard,
        };

        // An `init` runs just before its vertex computes. If none sends, prints or fails, nobody can
        // tell that they all ran first.
        let may_start_first = only_starts || self.program.init.is_some_and(keeps_to_itself);
        let mut start_all =
            || (0..round.vertices.len()).try_for_each(|place| self.start(&mut round, place));
        let starts_first = match may_start_first.then(&mut start_all) {
            Some(Err(error)) if only_starts => return Err(error),
            outcome => outcome.is_some_and(|outcome| outcome.is_ok()),
        };
        if !only_starts {
            let must_start = self.init.is_some() && !starts_first;
            match (!must_start).then(|| self.columns(&mut round)).flatten() {
                Some(columns) => self.compute_by_column(&mut round, columns.each_ref())?,
                None => (0..round.vertices.len()).try_for_each(|place| {
                    if must_start {
                        self.start(&mut round, place)?;
                    }
                    self.compute(&mut round, place)
                })?,
            }
        }
        round.shard.fresh.clear();
        let Visit { sent, contributions, .. } = std::mem::take(&mut *self.vertex.visit());
        let total = |(index, folder): (usize, &mut Folder)| {
            folder.of_given(
                contributions.iter().filter(|(to, _)| *to == index).map(|(_, value)| value),
            )
        };
        Ok((sent, self.aggregators.iter_mut().enumerate().map(total).collect::<Result<_>>()?))
    }

    /// A closure's arguments are loaded again if it has to be run again, which undoes its effects.
    fn start(&mut self, round: &mut Round, place: usize) -> Result<()> {
        let (Some(init), vertex) = (&mut self.init, round.vertices[place] as usize) else {
            return Ok(());
        };
        if self.vertex.control().superstep > 0
            && round.shard.fresh.binary_search(&(vertex as u32)).is_err()
        {
            return Ok(());
        }
        self.context.interrupt().check()?;
        let first = init.call(|[slot]| {
            self.vertex.begin(vertex, &Value::Unit);
            slot.clone_from(&self.handle);
        });
        let first = first.map_err(|error| self.blame(error, vertex))?;
        let (assigned, _) = self.vertex.visit().end();
        *round.value(place) = if first.is_unit() { assigned } else { first };
        check_value(round.value(place)).map(drop).map_err(|error| self.blame(error, vertex))
    }

    fn compute(&mut self, round: &mut Round, place: usize) -> Result<()> {
        self.context.interrupt().check()?;
        let vertex = round.vertices[place] as usize;
        let messages = match round.mail[place] {
            Some(group) if self.combine.is_some() => {
                self.total(round, group).map(|total| [total].into())
            }
            Some(group) => Ok(self.messages(round, group).collect()),
            None => Ok(Array::new()),
        };
        let (messages, value) =
            (messages.map_err(|error| self.blame(error, vertex))?, &*round.value(place));
        let result = self.compute.call(|[first, second]| {
            self.vertex.begin(vertex, value);
            first.clone_from(&self.handle);
            *second = messages.clone().into();
        });
        result.map_err(|error| self.blame(error, vertex))?;
        round.commit(place, self.vertex.visit().end());
        Ok(())
    }

    fn messages<'r>(
        &self,
        round: &'r Round,
        group: usize,
    ) -> impl Iterator<Item = Value> + use<'a, 'r> {
        let all = self.mail.messages();
        round.groups.members(group).iter().map(|&message| all.get(message as usize))
    }

    /// A vertex's messages, combined.
    #[inline]
    fn total(&mut self, round: &Round, group: usize) -> Result<Value> {
        if let Some(total) = (group < round.totals.len())
            .then(|| round.totals.get(group))
            .filter(|total| !total.is_unit())
        {
            return Ok(total);
        }
        let messages: Vec<Value> = self.messages(round, group).collect();
        self.combine
            .as_mut()
            .map_or(Ok(Value::Unit), |combine| combine.of(&Vec::from_iter(&messages)))
    }

    /// The two arguments of `compute` for all the vertices, if native code may want them.
    fn columns(&mut self, round: &mut Round) -> Option<[Column; 2]> {
        let Program { compute, combine, .. } = self.program;
        let combiner_prints =
            matches!(combine, Some(Combiner::Closure(closure)) if closure.prints());
        if !self.tries_columns || combiner_prints || !compute.wants_columns(round.vertices.len()) {
            return None;
        }
        let mail = round.mail.iter();
        let messages = if combine.is_some() {
            let totals = match round.totals.len() == round.groups.len()
                && round.totals.presence().is_none()
            {
                true => round.totals.clone(),
                // An error is left for its vertex's turn.
                false => (0..round.groups.len())
                    .map(|group| self.total(round, group).ok())
                    .collect::<Option<_>>()?,
            };
            Column::from_lists(mail.map(|group| group.iter().len()), totals)
        } else {
            let lengths =
                mail.map(|group| group.map_or(0, |group| round.groups.members(group).len()));
            Column::from_lists(lengths, self.mail.messages().take(round.groups.order()))
        };
        let values = (0..round.vertices.len()).map(|place| round.value(place).copy()).collect();
        Some([self.vertex.columns(compute.members()?, &round.vertices, values), messages])
    }

    fn compute_by_column(&mut self, round: &mut Round, columns: [&Column; 2]) -> Result<()> {
        let (mut waiting, mut left_over) = (0..round.vertices.len(), 0);
        while let Some(step) = self.compute.acts(METHODS, &columns, &mut waiting) {
            match step {
                Step::Done(acts) => self.replay(round, &acts)?,
                Step::Left(mut left) => {
                    left_over += left.len();
                    left.try_for_each(|place| self.compute(round, place))?;
                }
            }
        }
        self.tries_columns = left_over < round.vertices.len();
        Ok(())
    }

    fn replay(&mut self, round: &mut Round, acts: &Items) -> Result<()> {
        self.context.interrupt().check()?;
        let mut rows = acts.rows.clone();
        loop {
            let Round { shard, vertices, .. } = round;
            let end = |place: usize, value: Option<Value>, is_halted: bool| {
                let own = &mut shard.values[vertices[place] as usize - shard.vertices.start];
                value.into_iter().for_each(|value| *own = value);
                if !is_halted {
                    shard.awake.push(vertices[place]);
                }
            };
            let Some(failed) = self.vertex.replay(acts, rows.clone(), vertices, end) else {
                return Ok(());
            };
            // The closure may catch the error, and otherwise must say where it arose.
            self.compute(round, failed)?;
            rows.start = failed + 1;
        }
    }

    #[cold]
    fn blame(&self, error: Error, vertex: usize) -> Error {
        let name = Abbreviated(self.vertex.name_of(vertex), 80);
        error
            .on_row(format_args!("vertex {name}, in superstep {}", self.vertex.control().superstep))
    }
}
