//! One superstep of some neighbouring vertices.

use std::ops::Range;
use std::sync::Arc;

use rhaisin_closure::Runner;
use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Array, Result, Value, check_value};

use super::combiner::Folder;
use super::mail::{Inbox, Mail, Sent};
use super::vertex::{Vertex, World};
use super::{Combiner, Control, Program};

pub(super) struct Shard {
    vertices: Range<usize>,
    pub(super) values: Vec<Value>,
    /// Those that have not voted to halt.
    awake: Vec<usize>,
}

impl Shard {
    pub(super) fn new(vertices: Range<usize>) -> Self {
        Self {
            values: vec![Value::Unit; vertices.len()],
            awake: vertices.clone().collect(),
            vertices,
        }
    }

    pub(super) fn is_awake(&self) -> bool {
        !self.awake.is_empty()
    }
}

pub(super) struct Output {
    pub(super) sent: Sent,
    /// For each aggregator, the total of the shard's contributions, or `()`.
    pub(super) aggregated: Vec<Value>,
}

/// One thread's means to run shards.
pub(super) struct Worker<'a> {
    context: &'a Context,
    mail: &'a Mail<'a>,
    init: Option<Runner<'a>>,
    compute: Runner<'a>,
    combine: Option<Folder<'a>>,
    aggregators: Vec<Folder<'a>>,
    vertex: Vertex,
    /// The vertex as the closures see it.
    handle: Value,
    superstep: usize,
}

impl<'a> Worker<'a> {
    pub(super) fn new(
        program: &'a Program<'a>,
        context: &'a Context,
        world: &Arc<World>,
        control: &Control,
        mail: &'a Mail<'a>,
    ) -> Self {
        let vertex = Vertex::new(world.clone(), control.clone());
        Self {
            context,
            mail,
            init: program
                .init
                .as_ref()
                .filter(|_| control.superstep == 0)
                .map(|init| init.runner()),
            compute: program.compute.runner(),
            combine: program.combine.as_ref().map(Combiner::folder),
            aggregators: program.aggregators.iter().map(|a| a.combine.folder()).collect(),
            handle: (program.wrap)(vertex.clone()),
            vertex,
            superstep: control.superstep,
        }
    }

    /// With `only_starts`, the vertices get their first values and do not compute.
    pub(super) fn run(
        &mut self,
        index: usize,
        shard: &mut Shard,
        only_starts: bool,
    ) -> Result<Output> {
        let (all, Inbox { readers, groups }) =
            (self.mail.messages(), self.mail.inbox(index, shard.vertices.clone()));
        let mut totals =
            self.combine.as_mut().map_or_else(Vec::new, |combine| combine.totals(all, &groups));
        let mut visited = std::mem::take(&mut shard.awake);
        visited.extend(&readers);
        visited.sort();
        visited.dedup();
        let mut readers = readers.into_iter().enumerate().peekable();
        for vertex in visited {
            self.context.interrupt().check()?;
            let group = readers.next_if(|&(_, reader)| reader == vertex).map(|(group, _)| group);
            let messages = match (group, group.and_then(|group| totals.get_mut(group)?.take())) {
                (_, Some(total)) => [total].into(),
                (Some(group), _) => {
                    groups.members(group).iter().map(|&m| all.get(m as usize)).collect()
                }
                _ => Array::new(),
            };
            let value = &mut shard.values[vertex - shard.vertices.start];
            let is_halted = self.visit(vertex, value, messages, only_starts).map_err(|error| {
                let name = Abbreviated(self.vertex.name_of(vertex), 80);
                error.on_row(format_args!("vertex {name}, in superstep {}", self.superstep))
            })?;
            shard.awake.extend((!is_halted).then_some(vertex));
        }
        let (sent, contributions) = self.vertex.take_effects();
        let total = |(index, folder): (usize, &mut Folder)| {
            folder.of_given(
                contributions.iter().filter(|(to, _)| *to == index).map(|(_, value)| value),
            )
        };
        Ok(Output {
            sent,
            aggregated: self
                .aggregators
                .iter_mut()
                .enumerate()
                .map(total)
                .collect::<Result<_>>()?,
        })
    }

    /// Tells whether the vertex has voted to halt.
    fn visit(
        &mut self,
        vertex: usize,
        value: &mut Value,
        mut messages: Array,
        only_starts: bool,
    ) -> Result<bool> {
        let Self { init, compute, combine, handle, vertex: visit, .. } = self;
        // A closure's arguments are loaded again if it has to be run again, which undoes its effects.
        if let Some(init) = init {
            let first = init.call(|[slot]| {
                visit.begin(vertex, &Value::Unit);
                slot.clone_from(handle);
            })?;
            let (assigned, _) = visit.end();
            *value = if first.is_unit() { assigned } else { first };
            check_value(value)?;
        }
        if only_starts {
            return Ok(true);
        }
        if let Some(combine) = combine.as_mut().filter(|_| messages.len() > 1) {
            messages = [combine.of(&messages.iter().collect::<Vec<_>>())?].into();
        }
        compute.call(|[first, second]| {
            visit.begin(vertex, value);
            first.clone_from(handle);
            *second = messages.clone().into();
        })?;
        let is_halted;
        (*value, is_halted) = visit.end();
        Ok(is_halted)
    }
}
