//! Distances from a source. In a superstep, each fragment runs Dijkstra's algorithm from the vertices
//! that have come nearer, so there are only as many as a shortest path has crossings.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rhaisin_context::Context;
use rhaisin_value::{Column, Result, Value};
use serde::{Deserialize, Serialize};

use super::border::{Border, Neighbours};
use super::{Algorithm, Fragment, Inbox, Outbox, WeightColumn};
use crate::EXACT;
use crate::raw::Raw;

#[derive(Clone, Serialize, Deserialize)]
pub struct Paths {
    source: Value,
    weight: Option<WeightColumn>,
    farthest: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Layout {
    border: Border,
    outward: Neighbours,
    source: Option<usize>,
}

impl Paths {
    pub fn new(source: Value, weight: Option<WeightColumn>) -> Self {
        Self { source, weight, farthest: 0.0 }
    }
}

impl Algorithm for Paths {
    type Layout = Layout;
    /// Those of the ghosts are the least that have been sent.
    type State = Raw<f64>;
    /// The places of some ghosts, and their distances.
    type Message = (Raw<u32>, Raw<f64>);
    /// Whether it has sent anything, and its greatest distance.
    type Summary = (bool, f64);

    fn lay_out(&self, context: &Context, fragment: &Fragment) -> Result<Layout> {
        let weights = fragment.weights(context, self.weight.as_ref(), false)?;
        let outward = Neighbours::of(fragment, fragment.graph.outward(), weights);
        Ok(Layout {
            border: Border::of(fragment),
            outward,
            source: fragment.own_vertex(&self.source),
        })
    }

    fn superstep(
        &self,
        Layout { border, outward: Neighbours { lists, weights }, source }: &Layout,
        state: Option<Raw<f64>>,
        inbox: Inbox<Self::Message>,
        outbox: Outbox<Self::Message>,
    ) -> Result<(Raw<f64>, (bool, f64))> {
        let (own, start) = (border.own(), source.filter(|_| state.is_none()));
        let before = state.map_or_else(|| vec![f64::INFINITY; border.vertices()], |state| state.0);
        let mut search =
            Search { distances: before.clone(), queue: BinaryHeap::new(), own: own.clone() };
        start.inspect(|&source| search.offer(source, 0.0));
        for message in inbox {
            let (sender, (Raw(places), Raw(distances))) = message?;
            let vertices =
                places.into_iter().map(|place| border.mirrors(sender)[place as usize] as usize);
            vertices.zip(distances).for_each(|(vertex, distance)| search.offer(vertex, distance));
        }
        while let Some((vertex, distance)) = search.nearest() {
            for entry in lists.span(vertex - own.start) {
                let weight = weights.as_ref().map_or(1.0, |weights| weights.0[entry]);
                search.offer(lists.targets[entry] as usize, distance + weight);
            }
        }

        let (distances, mut has_sent) = (search.distances, false);
        for other in border.others() {
            let nearer =
                border.of(other).zip(0..).filter(|&(ghost, _)| distances[ghost] < before[ghost]);
            let (places, nearer): (Vec<u32>, _) =
                nearer.map(|(ghost, place)| (place, distances[ghost])).unzip();
            if !places.is_empty() {
                has_sent = true;
                outbox(other, &(Raw(places), Raw(nearer)))?;
            }
        }
        let farthest = distances[own]
            .iter()
            .copied()
            .filter(|distance| distance.is_finite())
            .fold(0.0, f64::max);
        Ok((Raw(distances), (has_sent, farthest)))
    }

    fn goes_on(&mut self, _: &Context, summaries: Vec<(bool, f64)>) -> bool {
        self.farthest = summaries.iter().map(|summary| summary.1).fold(0.0, f64::max);
        summaries.iter().any(|summary| summary.0)
    }

    fn finish(
        &self,
        layout: impl FnOnce() -> Result<Self::Layout>,
        Raw(distances): Raw<f64>,
    ) -> Result<Vec<Column>> {
        let layout = layout()?;
        let are_integers =
            self.weight.as_ref().is_none_or(|weight| weight.are_integers) && self.farthest < EXACT;
        let value = |&distance: &f64| match distance {
            f64::INFINITY => Value::Unit,
            _ if are_integers => Value::Int(distance as i64),
            _ => distance.into(),
        };
        Ok(vec![distances[layout.border.own()].iter().map(value).collect()])
    }
}

struct Search {
    distances: Vec<f64>,
    /// The bits of floats that are not negative have their order.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
    own: std::ops::Range<usize>,
}

impl Search {
    #[inline]
    fn offer(&mut self, vertex: usize, distance: f64) {
        if distance < self.distances[vertex] {
            self.distances[vertex] = distance;
            self.queue.extend(
                self.own.contains(&vertex).then_some(Reverse((distance.to_bits(), vertex as u32))),
            );
        }
    }

    fn nearest(&mut self) -> Option<(usize, f64)> {
        let queued = std::iter::from_fn(|| self.queue.pop());
        let mut queued =
            queued.map(|Reverse((bits, vertex))| (vertex as usize, f64::from_bits(bits)));
        queued.find(|&(vertex, distance)| distance == self.distances[vertex])
    }
}
