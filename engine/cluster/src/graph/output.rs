//! Reading a graph out: as rows that stay on the executors, or as a whole for this process.

use rhaisin_graph::Graph;
use rhaisin_graph::fragment::{Fragment, Part, Sketch};
use rhaisin_store::Run;
use rhaisin_value::{BLOCK_ROWS, Batch, Column, Error, Result, Text, Value, thousands};
use serde::{Deserialize, Serialize};

use super::ClusterGraph;
use super::parcel::{pack, unpack, values_of};
use super::supersteps::kept;
use crate::stage::{Stage, Task};
use crate::worker::TaskContext;

/// What [`ClusterGraph::select`] makes of each row.
#[derive(Clone, Serialize, Deserialize)]
pub enum Selection {
    Column(Text),
    /// A map, with each new name and the column that it has.
    Columns(Vec<(Text, Text)>),
}

impl ClusterGraph {
    /// The row of a vertex, if there is one.
    pub fn vertex(&self, id: &Value) -> Result<Option<Value>> {
        self.vertex_rows().get(id, self.structure.cluster.scratch.context())
    }

    /// The ends and every column of each edge, in the order of the ends.
    pub fn edge_rows(&self) -> Result<Run> {
        let mut known = self.structure.edge_rows.lock();
        let rows = known.clone().map_or_else(
            || self.export(Export::EdgeRows).map(|rows| Run::new(rows.concat())),
            Ok,
        )?;
        Ok(known.insert(rows).clone())
    }

    /// Some columns of its vertices' or its edges' rows, which keep their keys.
    pub fn select(&self, rows: &Run, selection: &Selection) -> Result<Run> {
        let cluster = &self.structure.cluster;
        let tasks = cluster.each_shard(rows.blocks(), |_| Export::Select(selection.clone()))?;
        cluster.blocks(&Stage::default(), tasks).map(Run::new)
    }

    /// The same graph in this process. `user` is what needs it here.
    pub fn fetch(&self, user: &str) -> Result<Graph> {
        let (context, mut known) = (self.structure.cluster.scratch.context(), self.fetched.lock());
        if let Some(graph) = &*known {
            return Ok(graph.clone());
        }
        let mut structure = self.structure.fetched.lock();
        let bare = match &mut *structure {
            Some(bare) => bare,
            none => {
                self.check_room(user)?;
                context.notice(&format!(
                    "`{user}` does not run on a cluster, so the graph is brought to this machine"
                ));
                let parts = self.export(Export::Part)?;
                none.insert(self.sketch.join(context, parts.iter().map(|part| unpack(part)))?)
            }
        };
        Ok(known
            .insert(self.sketch.with_vertex_rows(bare, &values_of(&self.vertex_rows())?, 0)?)
            .clone())
    }

    fn check_room(&self, user: &str) -> Result<()> {
        let (needed, room) =
            (self.sketch.building_bytes(), self.structure.cluster.scratch.context().room());
        let [size, room_size] = [needed, room].map(|bytes| thousands(bytes.div_ceil(1_000_000)));
        (needed <= room).then_some(()).ok_or_else(|| {
            Error::new(format!(
                "`{user}` does not run on a cluster, and the graph needs about {size} MB on this machine, which has {room_size} MB left"
            ))
            .with_help(
                "`bfs`, `sssp`, `wcc`, `pagerank`, `cdlp`, `degree`, `triangles`, `lcc` and a `vertex_app` run there, \
                 as do the verbs on `vertices()` and `edges()`",
            )
        })
    }

    fn export(&self, task: fn(Sketch) -> Export) -> Result<super::PerFragment> {
        let task = |_| task((*self.sketch).clone());
        self.structure
            .run(&Stage::default(), task, &[&self.structure.fragments])
            .map(|(outputs, _)| kept(outputs))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Export {
    Copy,
    EdgeRows(Sketch),
    Part(Sketch),
    Select(Selection),
}

impl Task for Export {
    type Answer = ();

    fn perform(self, task: &TaskContext, (): &mut ()) -> Result<()> {
        let (scratch, input, mut blocks) = (task.scratch(), &task.inputs[0], Vec::new());
        let fragment =
            |sketch| Ok::<_, Error>(unpack::<Fragment>(input.blocks())?.conformed(&sketch));
        match self {
            Self::Copy => blocks = input.blocks().to_vec(),
            Self::EdgeRows(sketch) => {
                fragment(sketch)?
                    .edge_rows(BLOCK_ROWS)
                    .try_for_each(|rows| scratch.keep(&Batch::keyless(rows), &mut blocks))?;
            }
            Self::Part(sketch) => {
                blocks = pack(scratch, 0, &Part::of_fragment(&fragment(sketch)?))?
            }
            Self::Select(selection) => {
                for batch in input.batches() {
                    let Batch { keys, values } = batch?;
                    scratch.keep(&Batch { keys, values: selection.of(&values)? }, &mut blocks)?;
                }
            }
        }
        task.output(blocks);
        Ok(())
    }
}

impl Selection {
    fn of(&self, rows: &Column) -> Result<Column> {
        match self {
            Self::Column(name) => rows.field(name),
            Self::Columns(names) => {
                let columns = names.iter().map(|(new, name)| Ok((new.clone(), rows.field(name)?)));
                Ok(Column::from_named(columns.collect::<Result<Vec<_>>>()?, rows.len()))
            }
        }
    }
}
