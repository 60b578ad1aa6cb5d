//! Communities by the Louvain method, and by the Leiden method (Traag, Waltman and van Eck, 2019), with
//! Leicht and Newman's modularity for directed graphs.

mod level;
mod moving;
mod ties;

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use self::level::{Groups, Level};
use self::moving::Partition;
use crate::parallel::{Spare, tabulate, update};
use crate::{Graph, Weights};

#[derive(Clone, Copy)]
pub enum Method {
    Louvain,
    /// Only the connected parts of a community become the nodes of the next level.
    Leiden,
}

pub struct Communities<'a> {
    pub method: Method,
    pub weights: Option<&'a Weights>,
    pub resolution: f64,
    pub seed: u64,
}

impl Communities<'_> {
    pub(crate) const PLAIN: Self =
        Self { method: Method::Louvain, weights: None, resolution: 1.0, seed: 0 };

    /// The communities, each named by its least member, and their modularity.
    pub fn named(&self, context: &Context, graph: &Graph) -> Result<(Column, f64)> {
        let (communities, modularity) = self.find(context, graph)?;
        let mut least = vec![0; communities.len()];
        communities
            .iter()
            .zip(0..least.len() as u32)
            .rev()
            .for_each(|(&c, v)| least[c as usize] = v);
        Ok((graph.vertices.names_by(context, |v| least[communities[v] as usize])?, modularity))
    }

    /// Each vertex's community, numbered from 0 without gaps, and the modularity.
    pub(crate) fn find(&self, context: &Context, graph: &Graph) -> Result<(Vec<u32>, f64)> {
        let (spare, mut random) = (Spare::new(), fastrand::Rng::with_seed(self.seed));
        let first = Level::of(context, graph, self.weights, self.resolution, &spare)?;
        let singletons = Partition::of_singletons(context, &first)?;
        let (communities, _) = self.climb(context, &first, singletons, &mut random)?;
        // A vertex may suit another community once they have merged, so a second pass starts from them.
        self.climb(context, &first, Partition::of(&first, communities), &mut random)
    }

    /// Improves a partition of the first level, and of each one that comes of that.
    fn climb(
        &self,
        context: &Context,
        first: &Level,
        mut partition: Partition,
        random: &mut fastrand::Rng,
    ) -> Result<(Vec<u32>, f64)> {
        let (mut merged, mut steps) = (None, Vec::new());
        loop {
            let level = merged.as_ref().unwrap_or(first);
            partition.improve(context, level, random)?;
            let communities = Groups::new(context, &partition.communities)?;
            let (groups, bounds) = match self.method {
                Method::Louvain => (communities, None),
                Method::Leiden => {
                    let parts = Partition::within(context, level, &communities.numbers, random)?;
                    (Groups::new(context, &parts.communities)?, Some(communities))
                }
            };
            if groups.count == level.len() {
                break;
            }
            let level = merged.insert(level.merge(context, &groups)?);
            partition = match bounds {
                None => Partition::of_singletons(context, level)?,
                Some(bounds) => {
                    let mut communities = vec![0; level.len()];
                    groups
                        .numbers
                        .iter()
                        .zip(bounds.numbers)
                        .for_each(|(&part, whole)| communities[part as usize] = whole);
                    Partition::of(level, communities)
                }
            };
            steps.push(groups.numbers);
        }
        // From the top down, each level takes the communities of the one above.
        let top = merged.as_ref().unwrap_or(first);
        let mut communities = tabulate(context, top.len(), |node| node as u32)?;
        while let Some(mut below) = steps.pop() {
            update(context, &mut below, |_, node| {
                *node = communities[*node as usize];
                0.0
            })?;
            communities = below;
        }
        Ok((communities, top.modularity()))
    }
}

/// Of groups that are numbered from 0 up to `count`.
pub(crate) fn modularity(
    context: &Context,
    graph: &Graph,
    weights: Option<&Weights>,
    resolution: f64,
    numbers: Vec<u32>,
    count: usize,
) -> Result<f64> {
    let spare = Spare::new();
    let level = Level::of(context, graph, weights, resolution, &spare)?;
    Ok(level.merge(context, &Groups { numbers, count })?.modularity())
}
