//! Carrying a run over to the graph that its vertices have asked for.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use rhaisin_context::Context;
use rhaisin_value::{Result, Value};

use super::mail::Sent;
use super::shard::{Shard, cut_into_shards};
use crate::parallel::tabulate;
use crate::{Graph, Request};

/// Gives the new graph and its shards, and renumbers the letters to suit it. `own` tells which vertices
/// of a graph are run here. With `creates`, a message adds its vertex if that is missing, and otherwise
/// it is dropped.
pub(super) fn apply(
    context: &Context,
    (old, shards): (&Graph, Vec<Shard>),
    own: &dyn Fn(&Graph) -> Range<usize>,
    sent: &mut Vec<Sent>,
    creates: bool,
) -> Result<(Graph, Vec<Shard>)> {
    let (mut requests, values): (Vec<_>, Vec<_>) =
        sent.iter_mut().flat_map(|sent| sent.requests.drain(..)).unzip();
    let removed = HashSet::from_iter(requests.iter().filter_map(|request| match request {
        Request::RemoveVertex(name) => old.vertices.named(name).next(),
        _ => None,
    }));
    // These were sent along the edges as they were, and come first as they always do.
    let readers = own(old);
    let copies = |(sender, message): (u32, Value)| {
        let readers = old.outward().of(sender as usize).filter(|reader| readers.contains(reader));
        readers.map(move |reader| (reader as u32, message.clone()))
    };
    let letters =
        sent.iter_mut().flat_map(|sent| sent.circulars.drain(..)).flat_map(copies).collect();
    sent.insert(0, Sent { letters, ..Sent::default() });
    for sent in sent.iter_mut() {
        sent.circular_edges = 0;
        let readers = sent.letters.iter().map(|&(reader, _)| reader as usize);
        let gone = readers.filter(|reader| removed.contains(reader));
        let gone = gone.map(|v| {
            Value::pair(old.vertices.labels.name(v).clone().into(), old.vertices.ids.get(v))
        });
        let missing = gone.chain(sent.strays.iter().map(|(name, _)| name.clone()));
        requests.extend(missing.filter(|_| creates).map(Request::AddVertex));
    }
    let graph = old.changed(context, &requests)?;

    let is_same = Arc::ptr_eq(&graph.vertices, &old.vertices);
    let place = |vertex: usize| if is_same { Some(vertex) } else { graph.counterpart(old, vertex) };
    let places = tabulate(context, old.num_vertices(), place)?;
    // Each vertex's value, and whether it is awake. A new one has neither yet.
    let mut states: Vec<Option<(Value, bool)>> = vec![None; graph.num_vertices()];
    for shard in shards {
        for (vertex, value) in shard.vertices.zip(shard.values) {
            if let Some(place) = places[vertex].filter(|_| !removed.contains(&vertex)) {
                states[place] = Some((value, shard.awake.binary_search(&(vertex as u32)).is_ok()));
            }
        }
    }
    for (request, value) in requests.iter().zip(values).filter(|(_, value)| !value.is_unit()) {
        if let Request::AddVertex(name) = request {
            let (label, id) = old.label_and_id(name)?;
            states[graph.find_vertex(&Value::pair(label.into(), id))?].get_or_insert((value, true));
        }
    }
    let mut shards = cut_into_shards(&graph, own(&graph));
    for shard in &mut shards {
        let (start, states) = (shard.vertices.start, &mut states[shard.vertices.clone()]);
        shard
            .awake
            .retain(|&vertex| states[vertex as usize - start].as_ref().is_none_or(|state| state.1));
        for (vertex, (value, state)) in (start as u32..).zip(shard.values.iter_mut().zip(states)) {
            match state.take() {
                Some((kept, _)) => *value = kept,
                None => shard.fresh.push(vertex),
            }
        }
    }
    for sent in sent {
        let letters =
            sent.letters.drain(..).map(|(reader, message)| (places[reader as usize], message));
        let strays = sent
            .strays
            .drain(..)
            .map(|(name, message)| (graph.vertices.named(&name).next(), message));
        let delivered =
            letters.chain(strays).filter_map(|(reader, message)| Some((reader? as u32, message)));
        sent.letters = Vec::from_iter(delivered);
    }
    Ok((graph, shards))
}
