//! A program on a graph that this process has all of.

use std::sync::Arc;

use rhaisin_context::Context;
use rhaisin_value::{Column, Record, Result, Value};

use super::mail::{Mail, Sent};
use super::shard::{Shard, cut_into_shards};
use super::vertex::World;
use super::{Compiled, Control, Master, Supersteps, changes};
use crate::{Graph, Size};

struct Run<'a> {
    program: &'a Compiled<'a>,
    context: &'a Context,
    graph: Graph,
    world: Arc<World>,
    shards: Vec<Shard>,
    mail: Mail,
    sent: Vec<Sent>,
}

impl Compiled<'_> {
    /// Gives the graph as the vertices have changed it, their last values, and the report.
    pub fn run(
        &self,
        context: &Context,
        graph: &Graph,
        master: Master,
    ) -> Result<(Graph, Column, Record)> {
        let mut run = Run::new(
            self,
            context,
            graph.clone(),
            cut_into_shards(graph, 0..graph.num_vertices()),
        )?;
        let report = self.drive(context, &mut run, master)?;
        Ok((run.graph, run.shards.into_iter().flat_map(|shard| shard.values).collect(), report))
    }
}

impl<'a> Run<'a> {
    fn new(
        program: &'a Compiled<'a>,
        context: &'a Context,
        graph: Graph,
        shards: Vec<Shard>,
    ) -> Result<Self> {
        let world =
            World::new(context, &graph, (&graph, graph.size()), program.params.clone())?.into();
        let mail = Mail::new(program, &graph, 0..graph.num_vertices());
        Ok(Self { program, context, graph, world, shards, mail, sent: Vec::new() })
    }
}

impl Supersteps for Run<'_> {
    fn size(&self) -> Size {
        self.graph.size()
    }

    fn is_busy(&self) -> bool {
        self.shards.iter().any(|shard| shard.is_busy(&self.mail))
    }

    fn compute(&mut self, control: &Control, only_starts: bool) -> Result<Vec<Vec<Value>>> {
        let Self { program, context, world, shards, mail, .. } = self;
        let aggregated;
        (self.sent, aggregated) =
            program.run_shards(context, (world, mail), shards, control, only_starts)?;
        Ok(aggregated)
    }

    fn deliver(&mut self) -> Result<()> {
        let (program, context, mut sent) =
            (self.program, self.context, std::mem::take(&mut self.sent));
        if sent.iter().any(Sent::changes_graph) {
            let (shards, all) =
                (std::mem::take(&mut self.shards), |graph: &Graph| 0..graph.num_vertices());
            let (graph, shards) = changes::apply(
                context,
                (&self.graph, shards),
                &all,
                &mut sent,
                program.creates_vertices,
            )?;
            *self = Self::new(program, context, graph, shards)?;
        }
        let edges = sent.iter().map(|sent| sent.circular_edges).sum();
        self.mail.post(
            context,
            sent,
            Mail::is_dense(edges, self.graph.outward().len(), self.graph.num_vertices()),
        )
    }
}
