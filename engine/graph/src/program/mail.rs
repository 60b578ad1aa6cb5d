//! The messages of one superstep, on their way to the next.

use rhaisin_value::Value;

use crate::Graph;

/// A vertex and a message.
pub(super) type Letter = (u32, Value);

/// What one shard has sent.
#[derive(Default)]
pub(super) struct Sent {
    /// With the vertices that they are for.
    pub(super) letters: Vec<Letter>,
    /// For all the neighbours of their senders. A sender has at most one.
    pub(super) circulars: Vec<Letter>,
}

/// Circulars are copied to their readers unless they run along this share of all edges.
const DENSE_SHARE: usize = 32;

pub(super) struct Mail<'a> {
    graph: &'a Graph,
    shard_size: usize,
    /// The letters for each shard.
    boxes: Vec<Vec<Letter>>,
    /// Each vertex's circular or `()`, for its neighbours to fetch. Empty while there are few.
    circulars: Vec<Value>,
}

impl<'a> Mail<'a> {
    pub(super) fn new(graph: &'a Graph, shard_size: usize) -> Self {
        let boxes = vec![Vec::new(); graph.num_vertices().div_ceil(shard_size)];
        Self { graph, shard_size, boxes, circulars: Vec::new() }
    }

    /// Replaces the mail with what the shards, in their order, have sent.
    pub(super) fn post(&mut self, sent: impl Iterator<Item = Sent>) {
        let (mut sent, outward) = (sent.collect::<Vec<_>>(), self.graph.outward());
        self.boxes.iter_mut().for_each(Vec::clear);
        self.circulars.clear();
        let senders =
            sent.iter().flat_map(|sent| &sent.circulars).map(|&(sender, _)| sender as usize);
        let edges: usize = senders.map(|sender| outward.degree(sender)).sum();
        if edges > outward.len().max(self.graph.num_vertices()) / DENSE_SHARE {
            self.circulars.resize(self.graph.num_vertices(), Value::Unit);
        }
        for (sender, message) in sent.iter_mut().flat_map(|sent| sent.circulars.drain(..)) {
            match self.circulars.get_mut(sender as usize) {
                Some(place) => *place = message,
                None => outward
                    .of(sender as usize)
                    .for_each(|v| self.deliver((v as u32, message.clone()))),
            }
        }
        sent.into_iter().flat_map(|sent| sent.letters).for_each(|letter| self.deliver(letter));
    }

    #[inline]
    fn deliver(&mut self, letter: Letter) {
        self.boxes[letter.0 as usize / self.shard_size].push(letter);
    }

    pub(super) fn has_any_for(&self, shard: usize) -> bool {
        self.has_circulars() || !self.boxes[shard].is_empty()
    }

    pub(super) fn has_circulars(&self) -> bool {
        !self.circulars.is_empty()
    }

    /// By vertex, and for each in the order in which they were sent.
    pub(super) fn letters_for(&self, shard: usize) -> Vec<(u32, &Value)> {
        let mut letters: Vec<_> =
            self.boxes[shard].iter().map(|(v, message)| (*v, message)).collect();
        letters.sort_by_key(|&(vertex, _)| vertex);
        letters
    }

    /// Adds the circulars of a vertex's neighbours. In so tight a loop they wait for memory side by side.
    #[inline]
    pub(super) fn fetch_circulars<'m>(&'m self, vertex: usize, messages: &mut Vec<&'m Value>) {
        if self.has_circulars() {
            for senders in self.graph.inward().lists(vertex) {
                messages.extend(senders.iter().map(|&sender| &self.circulars[sender as usize]));
            }
            messages.retain(|message| !message.is_unit());
        }
    }
}
