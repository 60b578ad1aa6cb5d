//! Graphs whose fragments stay on the executors.
//!
//! Every stage here has a task for each fragment, so no fragment ever moves. A superstep is one stage.
//! Its task sends its own state through the exchange with its messages, so Spark's shuffle files hold
//! all that a lost executor needs, and no task waits on a chain of earlier ones.

mod load;
mod output;
mod parcel;
mod program;
mod supersteps;

use std::sync::Arc;

use parking_lot::Mutex;
use rhaisin_graph::Graph;
use rhaisin_graph::fragment::{Cdlp, Cuts, Degree, PageRank, Paths, Sketch, Triangles, Wcc};
use rhaisin_store::{Block, Run};

pub use self::load::{GraphInput, MAX_FRAGMENTS};
pub use self::output::Selection;
use self::supersteps::AppTask;
use crate::Cluster;
use crate::worker::TaskHandler;

pub(crate) const HANDLERS: &[TaskHandler] = &[
    TaskHandler::of::<load::Load>(),
    TaskHandler::of::<output::Export>(),
    TaskHandler::of::<program::ProgramTask>(),
    TaskHandler::of::<AppTask<Cdlp>>(),
    TaskHandler::of::<AppTask<Degree>>(),
    TaskHandler::of::<AppTask<PageRank>>(),
    TaskHandler::of::<AppTask<Paths>>(),
    TaskHandler::of::<AppTask<Triangles>>(),
    TaskHandler::of::<AppTask<Wcc>>(),
];

/// Some blocks for each fragment.
type PerFragment = Vec<Vec<Block>>;

/// It never changes. Clones share all of it.
#[derive(Clone)]
pub struct ClusterGraph {
    structure: Arc<Structure>,
    pub sketch: Arc<Sketch>,
    /// The rows of each fragment's vertices, keyed by their ids.
    vertices: Arc<PerFragment>,
    fetched: Arc<Mutex<Option<Graph>>>,
}

/// What the result of an app shares with its input.
struct Structure {
    cluster: Arc<Cluster>,
    cuts: Cuts,
    /// Each is one parcel.
    fragments: PerFragment,
    /// These two are made when they are first wanted.
    edge_rows: Mutex<Option<Run>>,
    fetched: Mutex<Option<Graph>>,
}

impl Structure {
    fn new(cluster: &Arc<Cluster>, cuts: Cuts, fragments: PerFragment) -> Arc<Self> {
        Arc::new(Self {
            cluster: cluster.clone(),
            cuts,
            fragments,
            edge_rows: None.into(),
            fetched: None.into(),
        })
    }
}

impl ClusterGraph {
    fn new(structure: Arc<Structure>, sketch: Sketch, vertices: PerFragment) -> Self {
        Self {
            structure,
            sketch: sketch.into(),
            vertices: vertices.into(),
            fetched: Arc::default(),
        }
    }

    pub fn num_fragments(&self) -> usize {
        self.structure.cuts.count()
    }

    /// The id and every column of each vertex, in the order of the ids, which are also the keys.
    pub fn vertex_rows(&self) -> Run {
        Run::new(self.vertices.concat())
    }
}
