//! The messages of one superstep, on their way to the next.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Groups, Result, Value};

use super::shard::shard_size;
use super::{Combiner, Compiled};
use crate::parallel::each_task;
use crate::{Graph, Request};

/// A vertex and a message.
pub(super) type Letter = (u32, Value);

/// What one shard has sent.
#[derive(Default)]
pub(super) struct Sent {
    /// With the vertices that they are for.
    pub(super) letters: Vec<Letter>,
    /// For all the neighbours of their senders. A sender has at most one.
    pub(super) circulars: Vec<Letter>,
    /// The edges that those run along.
    pub(super) circular_edges: usize,
    /// The letters for vertices that the graph lacks, with their names.
    pub(super) strays: Vec<(Value, Value)>,
    /// Each with the value of the vertex that it adds, or `()`.
    pub(super) requests: Vec<(Request, Value)>,
}

impl Sent {
    pub(super) fn changes_graph(&self) -> bool {
        !self.strays.is_empty() || !self.requests.is_empty()
    }
}

/// Circulars are copied to their readers unless they run along this share of all edges.
const DENSE_SHARE: usize = 32;

pub(super) struct Mail {
    graph: Graph,
    shard_size: usize,
    /// The vertices that it is for. Those of a fragment are not all that its graph has.
    readers: Range<usize>,
    /// Whether maps are worth holding by field, as they are for a closure that combines them.
    is_by_field: bool,
    /// While there are many circulars, these start with one for each vertex, for its neighbours to
    /// fetch.
    messages: Column,
    /// Which vertices have sent theirs. Empty while there are few.
    has_sent: Vec<bool>,
    have_all_sent: bool,
    /// For each shard, vertices with the numbers of their letters.
    boxes: Vec<Vec<(u32, u32)>>,
    /// What each shard gets whenever all have sent a circular and none a letter.
    complete: Vec<OnceLock<Arc<Inbox>>>,
}

/// The mail for one shard.
pub(super) struct Inbox {
    /// The vertices that have messages, in order.
    pub(super) readers: Vec<usize>,
    /// The numbers of each reader's messages, in the order in which they were sent.
    pub(super) groups: Groups,
}

impl Mail {
    pub(super) fn new(program: &Compiled, graph: &Graph, readers: Range<usize>) -> Self {
        let (shard_size, is_by_field) =
            (shard_size(graph), matches!(program.combine, Some(Combiner::Closure(_))));
        let boxes = vec![Vec::new(); graph.num_vertices().div_ceil(shard_size)];
        let (graph, complete) = (graph.clone(), vec![OnceLock::new(); boxes.len()]);
        let (messages, has_sent, have_all_sent) = Default::default();
        Self {
            graph,
            shard_size,
            readers,
            is_by_field,
            messages,
            has_sent,
            have_all_sent,
            boxes,
            complete,
        }
    }

    /// Whether circulars along so many edges, of so many in a graph of so many vertices, are many.
    pub(super) fn is_dense(circular_edges: usize, edges: usize, vertices: usize) -> bool {
        circular_edges > edges.max(vertices) / DENSE_SHARE
    }

    /// Replaces the mail with what the shards, in their order, have sent.
    pub(super) fn post(
        &mut self,
        context: &Context,
        mut sent: Vec<Sent>,
        is_dense: bool,
    ) -> Result<()> {
        let graph = self.graph.clone();
        let (outward, count) = (graph.outward(), graph.num_vertices());
        self.boxes.iter_mut().for_each(Vec::clear);
        self.has_sent.clear();
        let edges = sent.iter().map(|sent| sent.circular_edges).sum::<usize>();
        let total = count + sent.iter().map(|s| s.letters.len() + s.circulars.len()).sum::<usize>();
        if edges + total > u32::MAX as usize {
            return Err(Error::new("a superstep has sent more than 4 billion messages"));
        }
        let (mut parts, mut messages) = (Vec::new(), Vec::new());
        if is_dense {
            self.have_all_sent = edges == outward.len();
            parts = self.lay_out(context, &mut sent)?;
        }
        let first = self.has_sent.len();
        for (sender, message) in sent.iter_mut().flat_map(|sent| sent.circulars.drain(..)) {
            outward.of(sender as usize).for_each(|v| self.deliver(v, first + messages.len()));
            messages.push(message);
        }
        for (reader, message) in sent.into_iter().flat_map(|sent| sent.letters) {
            self.deliver(reader as usize, first + messages.len());
            messages.push(message);
        }
        parts.extend((!messages.is_empty()).then(|| column_of(messages, self.is_by_field)));
        self.messages = Column::concat(&parts);
        Ok(())
    }

    /// Takes the circulars, and gives a message for each vertex, by shard.
    fn lay_out(&mut self, context: &Context, sent: &mut [Sent]) -> Result<Vec<Column>> {
        let (size, is_by_field) = (self.shard_size, self.is_by_field);
        let mut by_shard = vec![Vec::new(); self.boxes.len()];
        for circulars in sent.iter_mut().map(|sent| std::mem::take(&mut sent.circulars)) {
            if let Some(&(sender, _)) = circulars.first() {
                by_shard[sender as usize / size] = circulars;
            }
        }
        // Where none is sent, one that is never read keeps the column of one type.
        let any = by_shard.iter().flatten().next().map(|(_, any)| any.clone()).unwrap_or_default();
        self.has_sent.resize(self.graph.num_vertices(), false);
        let tasks = self.has_sent.chunks_mut(size).zip(by_shard).enumerate();
        each_task(context, tasks, |(shard, (has_sent, circulars))| {
            let mut messages = Vec::with_capacity(has_sent.len());
            for (sender, message) in circulars {
                let place = sender as usize - shard * size;
                messages.resize_with(place, || any.clone());
                messages.push(message);
                has_sent[place] = true;
            }
            messages.resize(has_sent.len(), any.clone());
            column_of(messages, is_by_field)
        })
    }

    #[inline]
    fn deliver(&mut self, reader: usize, message: usize) {
        if self.readers.contains(&reader) {
            self.boxes[reader / self.shard_size].push((reader as u32, message as u32));
        }
    }

    pub(super) fn has_any_for(&self, shard: usize) -> bool {
        !self.has_sent.is_empty() || !self.boxes[shard].is_empty()
    }

    pub(super) fn messages(&self) -> &Column {
        &self.messages
    }

    pub(super) fn inbox(&self, shard: usize, vertices: Range<usize>) -> Arc<Inbox> {
        let sort = || self.sort(shard, vertices).into();
        match !self.has_sent.is_empty() && self.have_all_sent && self.boxes[shard].is_empty() {
            true => self.complete[shard].get_or_init(sort).clone(),
            false => sort(),
        }
    }

    fn sort(&self, shard: usize, vertices: Range<usize>) -> Inbox {
        let mut letters = self.boxes[shard].clone();
        letters.sort_by_key(|&(reader, _)| reader);
        let mut candidates: Vec<usize> = match self.has_sent.is_empty() {
            true => letters.iter().map(|&(reader, _)| reader as usize).collect(),
            false => vertices.collect(),
        };
        candidates.dedup();
        let circulars = match self.has_sent.is_empty() {
            true => 0,
            false => candidates.iter().map(|&vertex| self.graph.inward().degree(vertex)).sum(),
        };
        let (mut order, mut starts) = (Vec::with_capacity(circulars + letters.len()), vec![0]);
        let mut letters = letters.into_iter().peekable();
        candidates.retain(|&vertex| {
            let start = order.len();
            self.fetch_circulars(vertex, &mut order);
            while let Some((_, message)) = letters.next_if(|&(to, _)| to as usize == vertex) {
                order.push(message);
            }
            starts.extend((order.len() > start).then_some(order.len() as u32));
            order.len() > start
        });
        Inbox { readers: candidates, groups: Groups::new(order, starts) }
    }

    #[inline]
    fn fetch_circulars(&self, vertex: usize, messages: &mut Vec<u32>) {
        if self.has_sent.is_empty() {
            return;
        }
        for senders in self.graph.inward().lists(vertex) {
            match self.have_all_sent {
                true => messages.extend_from_slice(senders),
                false => messages.extend(senders.iter().filter(|&&v| self.has_sent[v as usize])),
            }
        }
    }
}

fn column_of(messages: Vec<Value>, is_by_field: bool) -> Column {
    match messages.first() {
        Some(Value::Record(_)) if !is_by_field => Column::from_values(messages),
        _ => messages.into_iter().collect(),
    }
}
