//! One thread's tally of the edges from some nodes to each community.

/// What a thread knows of a community. Both parts are read together, so they share a line of the cache.
#[derive(Clone, Copy, Default)]
pub(super) struct Tie {
    pub(super) weight: f64,
    /// How the thread's own moves have changed the community's strengths, as shares of all the weight.
    pub(super) change: [f32; 2],
}

/// All the ties are 0 between tasks.
#[derive(Default)]
pub(super) struct Ties {
    pub(super) all: Vec<Tie>,
    /// The first `count` are the communities with a weight, each with a neighbour that is in it.
    found: Vec<[u32; 2]>,
    count: usize,
}

impl Ties {
    pub(super) fn make_room(&mut self, communities: usize) {
        self.all.resize(communities.max(self.all.len()), Tie::default());
    }

    /// Comes before so many calls of [`Self::add`].
    #[inline]
    pub(super) fn expect(&mut self, edges: usize) {
        if self.found.len() < self.count + edges {
            self.found.resize(self.count + edges, [0; 2]);
        }
    }

    /// Whether a community is new cannot be predicted, so this does not branch on it.
    #[inline(always)]
    pub(super) fn add(&mut self, community: u32, neighbour: usize, weight: f64) {
        let tie = &mut self.all[community as usize].weight;
        self.found[self.count] = [community, neighbour as u32];
        self.count += usize::from((*tie == 0.0) & (weight > 0.0));
        *tie += weight;
    }

    /// Tells of each community, a neighbour in it and its tie, and forgets the weights.
    #[inline(always)]
    pub(super) fn drain(&mut self, mut visit: impl FnMut(u32, u32, Tie)) {
        for &[community, neighbour] in &self.found[..std::mem::take(&mut self.count)] {
            let tie = &mut self.all[community as usize];
            visit(community, neighbour, *tie);
            tie.weight = 0.0;
        }
    }
}
