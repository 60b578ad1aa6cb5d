//! A program on one fragment of a graph. Between supersteps, all that it holds is plain data.

use rhaisin_context::Context;
use rhaisin_value::{Column, Result, Value};
use serde::{Deserialize, Serialize};

use super::mail::{Letter, Mail, Sent};
use super::shard::{Shard, cut_into_shards, shard_size};
use super::vertex::World;
use super::{Compiled, Control, changes};
use crate::fragment::{Cuts, Fragment, Sketch};
use crate::raw::Raw;
use crate::{Graph, Request};

/// The own vertices of a fragment, each known by its place among them.
#[derive(Serialize, Deserialize)]
pub struct State {
    pub values: Column,
    awake: Raw<u32>,
    fresh: Raw<u32>,
}

/// What one fragment sends another, or itself.
#[derive(Default, Serialize, Deserialize)]
pub struct Post {
    /// The ids of the senders, and their messages.
    circulars: [Column; 2],
    /// The ids of the readers, and their messages.
    letters: [Column; 2],
    requests: Vec<(Request, Value)>,
}

/// What some fragments have done in a superstep.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    is_awake: bool,
    letters: usize,
    /// The edges that circulars run along, and all those that one could.
    circular_edges: usize,
    edges: usize,
    pub has_requests: bool,
    /// Whether there are letters for ids that their senders do not know, and that may be no vertex's.
    pub has_strays: bool,
    pub aggregated: Vec<Vec<Value>>,
}

impl Progress {
    pub fn add(&mut self, later: Self) {
        self.is_awake |= later.is_awake;
        self.letters += later.letters;
        self.circular_edges += later.circular_edges;
        self.edges += later.edges;
        self.has_requests |= later.has_requests;
        self.has_strays |= later.has_strays;
        self.aggregated.extend(later.aggregated);
    }

    pub fn is_busy(&self) -> bool {
        self.is_awake || self.letters + self.circular_edges > 0
    }
}

/// A fragment, with what the last superstep has left for it.
pub struct Stage<'a> {
    pub program: &'a Compiled<'a>,
    pub context: &'a Context,
    pub sketch: &'a Sketch,
    pub cuts: &'a Cuts,
    pub fragment: Fragment,
    /// Before the first superstep there is none.
    pub state: Option<State>,
    /// In the order of their senders.
    pub posts: Vec<Post>,
}

impl Stage<'_> {
    /// Gives a post for each fragment. `last` is the progress of all in the superstep before.
    pub fn compute(
        self,
        control: &Control,
        only_starts: bool,
        last: &Progress,
    ) -> Result<(State, Vec<Option<Post>>, Progress)> {
        let (Self { program, context, sketch, .. }, Fragment { graph, ranges }) =
            (&self, &self.fragment);
        let (size, mut shards) = (sketch.size(), self.shards());
        let world = World::new(context, graph, (&sketch.stand_in(), size), program.params.clone())?;
        let mut mail = Mail::new(program, graph, ranges.own());
        mail.post(
            context,
            self.received(),
            Mail::is_dense(last.circular_edges, last.edges, size.vertices),
        )?;
        let (sent, aggregated) = program.run_shards(
            context,
            (&world.into(), &mail),
            &mut shards,
            control,
            only_starts,
        )?;
        let progress = Progress {
            aggregated: vec![program.totals(&aggregated)?],
            ..progress(&self.fragment, &shards, &sent)
        };
        Ok((State::of(shards), posts(&self.fragment, self.cuts, sent), progress))
    }

    /// Whether a letter has come for a vertex that is not there.
    pub fn has_strays(&self) -> bool {
        self.received().iter().any(|sent| !sent.strays.is_empty())
    }

    /// Meets the requests. The post has all the letters, and is for this fragment.
    pub fn change(self) -> Result<(Fragment, State, Option<Post>, Progress)> {
        let (context, cuts, index) = (self.context, self.cuts, self.fragment.ranges.index);
        let own = |graph: &Graph| Fragment::new(graph.clone(), cuts, index).ranges.own();
        let (mut sent, old) = (self.received(), (&self.fragment.graph, self.shards()));
        let (graph, shards) =
            changes::apply(context, old, &own, &mut sent, self.program.creates_vertices)?;
        let changed = Fragment::new(graph, cuts, index);
        let progress = progress(&changed, &shards, &sent);
        let post = posts(&changed, cuts, sent).swap_remove(index);
        // A ghost that has lost its edges is one that its owner knows nothing of.
        let is_needed = |vertex: usize| {
            changed.ranges.own().contains(&vertex) || changed.graph.either().degree(vertex) > 0
        };
        let mut graph = changed.graph.subgraph(context, is_needed, |_, _| true)?;
        self.sketch.complete_vertices(&mut graph);
        Ok((Fragment::new(graph, cuts, index), State::of(shards), post, progress))
    }

    fn shards(&self) -> Vec<Shard> {
        let own = self.fragment.ranges.own();
        let mut shards = cut_into_shards(&self.fragment.graph, own.clone());
        let Some(State { values, awake, fresh }) = &self.state else { return shards };
        for shard in &mut shards {
            let places = shard.vertices.start - own.start..shard.vertices.end - own.start;
            let among = |Raw(all): &Raw<u32>| {
                let below = |end: usize| all.partition_point(|&place| (place as usize) < end);
                all[below(places.start)..below(places.end)]
                    .iter()
                    .map(|place| place + own.start as u32)
                    .collect()
            };
            (shard.awake, shard.fresh) = (among(awake), among(fresh));
            shard.values = values.slice(places).iter().collect();
        }
        shards
    }

    /// The posts as if the shards here had sent them.
    fn received(&self) -> Vec<Sent> {
        let graph = &self.fragment.graph;
        let (size, find) = (shard_size(graph), |id: &Value| graph.vertices.named(id).next());
        let mut all = Vec::from_iter((0..graph.num_vertices() / size + 1).map(|_| Sent::default()));
        for Post { circulars, letters, requests } in &self.posts {
            for (id, message) in circulars[0].iter().zip(circulars[1].iter()) {
                let Some(sender) = find(&id) else { continue };
                all[sender / size].circulars.push((sender as u32, message));
                all[sender / size].circular_edges += graph.outward().degree(sender);
            }
            for (id, message) in letters[0].iter().zip(letters[1].iter()) {
                match find(&id) {
                    Some(reader) => all[0].letters.push((reader as u32, message)),
                    None => all[0].strays.push((id, message)),
                }
            }
            all[0].requests.extend_from_slice(requests);
        }
        all
    }
}

impl State {
    fn of(shards: Vec<Shard>) -> Self {
        let first = shards.first().map_or(0, |shard| shard.vertices.start as u32);
        let places = |of: fn(&Shard) -> &[u32]| {
            Raw(shards.iter().flat_map(of).map(|vertex| vertex - first).collect())
        };
        let (awake, fresh) = (places(|shard| &shard.awake), places(|shard| &shard.fresh));
        Self { values: shards.into_iter().flat_map(|shard| shard.values).collect(), awake, fresh }
    }
}

fn progress(Fragment { graph, ranges }: &Fragment, shards: &[Shard], sent: &[Sent]) -> Progress {
    Progress {
        is_awake: shards.iter().any(|shard| !shard.awake.is_empty()),
        letters: sent.iter().map(|sent| sent.letters.len() + sent.strays.len()).sum(),
        circular_edges: sent.iter().map(|sent| sent.circular_edges).sum(),
        edges: ranges.own().map(|vertex| graph.outward().degree(vertex)).sum(),
        has_requests: sent.iter().any(|sent| !sent.requests.is_empty()),
        has_strays: sent.iter().any(|sent| !sent.strays.is_empty()),
        aggregated: Vec::new(),
    }
}

/// A circular goes once to each fragment that has readers of it.
fn posts(Fragment { graph, ranges }: &Fragment, cuts: &Cuts, sent: Vec<Sent>) -> Vec<Option<Post>> {
    let mut bags = Vec::from_iter((0..ranges.count()).map(|_| Sent::default()));
    // A name may also be `[label, id]`.
    let id_of = |name: &Value| name.as_pair().map_or(name, |(_, id)| id).clone();
    for Sent { circulars, letters, strays, requests, .. } in sent {
        for (sender, message) in circulars {
            for owner in graph
                .outward()
                .lists(sender as usize)
                .into_iter()
                .flat_map(|list| ranges.owners(list))
            {
                if bags[owner].circulars.last().is_none_or(|(last, _)| *last != sender) {
                    bags[owner].circulars.push((sender, message.clone()));
                }
            }
        }
        letters
            .into_iter()
            .for_each(|letter| bags[ranges.owner(letter.0 as usize)].letters.push(letter));
        strays.into_iter().for_each(|stray| bags[cuts.owner(&id_of(&stray.0))].strays.push(stray));
        for request in requests {
            let owner = |name: &Value| cuts.owner(&id_of(name));
            let mut owners: Vec<usize> = match &request.0 {
                Request::AddVertex(name) => vec![owner(name)],
                Request::RemoveVertex(_) => (0..bags.len()).collect(),
                Request::AddEdge(ends, _)
                | Request::RemoveEdges(ends)
                | Request::SetEdge(ends, ..) => ends.iter().map(owner).collect(),
            };
            owners.dedup();
            owners.into_iter().for_each(|owner| bags[owner].requests.push(request.clone()));
        }
    }
    let columns = |letters: Vec<Letter>, strays: Vec<(Value, Value)>| {
        let (vertices, messages): (Vec<u32>, Vec<Value>) = letters.into_iter().unzip();
        let (names, later): (Vec<Value>, Vec<Value>) = strays.into_iter().unzip();
        let ids = [graph.vertices.ids.take(&vertices), names.into_iter().collect()];
        [
            Column::concat(ids.iter().filter(|ids| !ids.is_empty())),
            messages.into_iter().chain(later).collect(),
        ]
    };
    let post = |Sent { circulars, letters, strays, requests, .. }| {
        let is_empty =
            circulars.is_empty() && letters.is_empty() && strays.is_empty() && requests.is_empty();
        (!is_empty).then(|| Post {
            circulars: columns(circulars, Vec::new()),
            letters: columns(letters, strays),
            requests,
        })
    };
    bags.into_iter().map(post).collect()
}
