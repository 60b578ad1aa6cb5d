//! Users' vertex programs, run in supersteps as Giraph runs them.
//!
//! The vertices are cut into shards by their number alone, and messages and contributions are taken
//! in the order of their senders. So no result depends on the threads.

mod batch;
mod changes;
mod combiner;
mod mail;
mod shard;
mod vertex;
mod visit;

use std::sync::Arc;

use indexmap::IndexMap;
use rhaisin_closure::Closure;
use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Record, Result, Text, Value};

pub use self::combiner::{Combiner, Operation};
use self::mail::{Mail, Sent};
use self::shard::{Shard, Worker};
pub use self::vertex::Vertex;
use self::vertex::World;
use crate::Graph;

const MAX_SHARDS: usize = 256;
const MIN_SHARD: usize = 64;

pub struct Program<'a> {
    pub init: Option<Closure<'a>>,
    pub compute: Closure<'a>,
    pub combine: Option<Combiner<'a>>,
    pub aggregators: Vec<Aggregator<'a>>,
    pub most_supersteps: Option<usize>,
    /// Whether a message for a vertex that is not there adds it.
    pub creates_vertices: bool,
    pub params: Value,
    /// Makes of a vertex the value that the closures are given.
    pub wrap: fn(Vertex) -> Value,
}

pub struct Aggregator<'a> {
    pub name: Text,
    pub combine: Combiner<'a>,
    pub initial: Value,
    /// Otherwise it starts again in each superstep.
    pub is_persistent: bool,
}

/// What a program's master sees and may change before each superstep.
#[derive(Clone)]
pub struct Control {
    pub superstep: usize,
    pub is_halted: bool,
    /// What the vertices made of each aggregator in the last superstep.
    aggregated: IndexMap<Text, Value>,
}

impl Control {
    pub fn aggregated(&self, name: &str) -> Result<&Value> {
        Ok(&self.aggregated[self.index_of(name)?])
    }

    pub fn set_aggregated(&mut self, name: &str, value: Value) -> Result<()> {
        self.index_of(name).map(|index| self.aggregated[index] = value)
    }

    fn index_of(&self, name: &str) -> Result<usize> {
        // There are few, so this is quicker than hashing.
        self.aggregated.keys().position(|known| known == name).ok_or_else(|| {
            Error::new(format!("the app has no aggregator {name:?}"))
                .with_help(format!("declare it, as in `aggregators: #{{{name}: \"sum\"}}`"))
        })
    }
}

impl Program<'_> {
    /// Gives the graph as the vertices have changed it, their last values, and a report of the supersteps and the aggregators.
    pub fn run(
        &self,
        context: &Context,
        graph: &Graph,
        mut master: impl FnMut(&Graph, &mut Control) -> Result<()>,
    ) -> Result<(Graph, Column, Record)> {
        let (mut graph, mut shards) = (graph.clone(), cut_into_shards(graph));
        let initial = self.aggregators.iter().map(|a| (a.name.clone(), a.initial.clone()));
        let mut control = Control { superstep: 0, is_halted: false, aggregated: initial.collect() };
        let prepare = |graph: &Graph| {
            let mail = Mail::new(
                graph,
                shard_size(graph),
                matches!(self.combine, Some(Combiner::Closure(_))),
            );
            World::new(context, graph, self.params.clone()).map(|world| (Arc::new(world), mail))
        };
        let (mut world, mut mail) = prepare(&graph)?;
        // Output should come in the order of the vertices.
        let prints = self.init.iter().chain([&self.compute]).any(Closure::prints);

        let stage = context.progress().stage(self.most_supersteps);
        while self.most_supersteps.is_none_or(|most| control.superstep < most.max(1)) {
            let is_busy = |index: usize, shard: &Shard| shard.is_awake() || mail.has_any_for(index);
            if !shards.iter().enumerate().any(|(index, shard)| is_busy(index, shard)) {
                break;
            }
            stage.begin(1);
            master(&graph, &mut control)?;
            let only_starts = control.is_halted || self.most_supersteps == Some(0);
            if only_starts && control.superstep > 0 {
                break;
            }
            let busy =
                shards.iter_mut().enumerate().filter(|(index, shard)| is_busy(*index, shard));
            let busy: Vec<_> = busy.collect();
            let outputs = context.serial_if(prints, || {
                context.outcomes(
                    busy.into_iter(),
                    || Worker::new(self, context, &world, &control, &mail),
                    |worker, (index, shard)| worker.run(index, shard, only_starts),
                )
            });
            let mut outputs = outputs.collect::<Result<Vec<_>>>()?;
            if only_starts {
                break;
            }
            for (index, aggregator) in self.aggregators.iter().enumerate() {
                let total = &mut control.aggregated[index];
                let start = if aggregator.is_persistent {
                    total.take()
                } else {
                    aggregator.initial.clone()
                };
                let parts = outputs.iter().map(|output| &output.aggregated[index]);
                *total =
                    aggregator.combine.folder().of_given(std::iter::once(&start).chain(parts))?;
            }
            let mut sent = Vec::from_iter(outputs.drain(..).map(|output| output.sent));
            if sent.iter().any(Sent::changes_graph) {
                graph =
                    changes::apply(context, &graph, &mut shards, &mut sent, self.creates_vertices)?;
                (world, mail) = prepare(&graph)?;
            }
            mail.post(context, sent)?;
            control.superstep += 1;
        }
        let supersteps = std::iter::once(("supersteps".into(), control.superstep.into()));
        Ok((
            graph,
            shards.into_iter().flat_map(|shard| shard.values).collect(),
            supersteps.chain(control.aggregated).collect(),
        ))
    }
}

fn shard_size(graph: &Graph) -> usize {
    graph.num_vertices().div_ceil(MAX_SHARDS).max(MIN_SHARD)
}

fn cut_into_shards(graph: &Graph) -> Vec<Shard> {
    crate::parallel::ranges(graph.num_vertices(), shard_size(graph)).map(Shard::new).collect()
}
