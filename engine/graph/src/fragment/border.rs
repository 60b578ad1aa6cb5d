//! Where a fragment meets the others.
//!
//! An edge between two fragments is in both. So the vertices of one that have a neighbour in another
//! are just that one's ghosts of it, in the same order, and a message can name them by their places.

use std::ops::Deref;

use rhaisin_value::Result;
use serde::{Deserialize, Serialize};

use super::{Fragment, Outbox, Ranges};
use crate::Weights;
use crate::adjacency::{Adjacency, Links};
use crate::raw::Raw;

#[derive(Serialize, Deserialize)]
pub(super) struct Border {
    ranges: Ranges,
    /// For each other fragment, the vertices here that are ghosts there.
    mirrors: Vec<Raw<u32>>,
}

impl Deref for Border {
    type Target = Ranges;

    fn deref(&self) -> &Ranges {
        &self.ranges
    }
}

impl Border {
    pub(super) fn of(fragment: &Fragment) -> Self {
        Self::along(fragment, fragment.graph.either())
    }

    /// A vertex counts as a ghost only where these of its links lead.
    pub(super) fn along(Fragment { ranges, .. }: &Fragment, links: Links) -> Self {
        let mut mirrors = vec![Vec::new(); ranges.count()];
        for vertex in ranges.own() {
            for owner in links.lists(vertex).into_iter().flat_map(|list| ranges.owners(list)) {
                if owner != ranges.index && mirrors[owner].last() != Some(&(vertex as u32)) {
                    mirrors[owner].push(vertex as u32);
                }
            }
        }
        Self { ranges: ranges.clone(), mirrors: mirrors.into_iter().map(Raw).collect() }
    }

    pub(super) fn mirrors(&self, other: usize) -> &[u32] {
        &self.mirrors[other].0
    }

    /// Sends each neighbouring fragment what `message` makes of its ghosts, as places among the own
    /// vertices.
    pub(super) fn publish<M>(
        &self,
        outbox: Outbox<M>,
        message: impl Fn(&[u32]) -> M,
    ) -> Result<()> {
        let first = self.own().start as u32;
        self.others().try_for_each(|other| {
            outbox(
                other,
                &message(&Vec::from_iter(self.mirrors(other).iter().map(|vertex| vertex - first))),
            )
        })
    }
}

/// The neighbours of each own vertex, the first of which has the list 0.
#[derive(Serialize, Deserialize)]
pub(super) struct Neighbours {
    pub(super) lists: Adjacency,
    /// Beside the entries, unless there are none.
    pub(super) weights: Option<Raw<f64>>,
}

impl Neighbours {
    pub(super) fn of(fragment: &Fragment, links: Links, weights: Option<&Weights>) -> Self {
        let own = fragment.ranges.own();
        let lists = Adjacency::of_lists(own.clone(), |vertex, all| {
            links.lists(vertex).into_iter().for_each(|list| all.extend_from_slice(list));
        });
        let weights = weights.map(|weights| {
            let mut all = Vec::with_capacity(lists.targets.len());
            own.for_each(|vertex| links.each(vertex, Some(weights), |_, weight| all.push(weight)));
            Raw(all)
        });
        Self { lists, weights }
    }
}
