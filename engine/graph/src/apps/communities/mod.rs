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
        let mut level = Level::of(context, graph, self.weights, self.resolution, &spare)?;
        let (mut partition, mut steps) = (Partition::of_singletons(context, &level)?, Vec::new());
        loop {
            partition.improve(context, &level, &mut random)?;
            let communities = Groups::new(context, &partition.communities)?;
            let (groups, bounds) = match self.method {
                Method::Louvain => (communities, None),
                Method::Leiden => {
                    let parts =
                        Partition::within(context, &level, &communities.numbers, &mut random)?;
                    (Groups::new(context, &parts.communities)?, Some(communities))
                }
            };
            if groups.count == level.len() {
                break;
            }
            level = level.merge(context, &groups)?;
            partition = match bounds {
                None => Partition::of_singletons(context, &level)?,
                Some(bounds) => Partition::of_parts(&level, &groups, &bounds),
            };
            steps.push(groups.numbers);
        }
        // From the top down, each level takes the communities of the one above.
        let mut communities = tabulate(context, level.len(), |node| node as u32)?;
        while let Some(mut below) = steps.pop() {
            update(context, &mut below, |_, node| {
                *node = communities[*node as usize];
                0.0
            })?;
            communities = below;
        }
        Ok((communities, level.modularity()))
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
