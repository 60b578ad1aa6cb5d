//! The back end that runs operations on Spark's executors.
//!
//! This process knows the size and the last key of every block, and plans by those alone. A [`Task`]
//! gets some blocks, and runs the local back end on them in a worker.

mod merge;
mod morsels;
mod operations;
mod partitions;
mod reductions;
mod rekey;
mod shards;
mod stage;
mod store;
mod worker;

use std::sync::Arc;

pub use morsels::Inner;
pub(crate) use operations::apply;
pub(crate) use reductions::{summaries, totals};
use rhaisin_closure::Host;
use rhaisin_cluster::Spark;
use rhaisin_context::Context;
pub use shards::{FEW_ROWS, Shard};
pub use stage::{Done, Printed, Task};
pub use worker::{Assignment, Bundle, Desk, Performed, Performer};

/// A job's means to run tasks.
pub struct Cluster {
    pub spark: Arc<Spark>,
    context: Arc<Context>,
    host: Arc<Host>,
    print: Box<dyn Fn(&Printed) + Send + Sync>,
    store: Option<Arc<store::Store>>,
}

/// The tasks of this crate.
pub const PERFORMERS: [Performer; 9] = [
    Performer::of::<operations::Transform>(),
    Performer::of::<rekey::Rekey>(),
    Performer::of::<Inner<rekey::Rekey>>(),
    Performer::of::<merge::Merge>(),
    Performer::of::<partitions::ByPartition>(),
    Performer::of::<reductions::Fold>(),
    Performer::of::<reductions::Summarise>(),
    Performer::of::<Inner<reductions::Fold>>(),
    Performer::of::<Inner<reductions::Summarise>>(),
];

impl Cluster {
    /// `store` is the location of its persistent tables. `print` gets what closures printed.
    pub fn new(
        spark: Arc<Spark>,
        store: Option<&str>,
        context: Arc<Context>,
        host: Arc<Host>,
        print: impl Fn(&Printed) + Send + Sync + 'static,
    ) -> Self {
        let store = store.map(|root| store::Store::new(spark.clone(), root).into());
        Self { spark, context, host, print: Box::new(print), store }
    }

    pub fn has_store(&self, root: Option<&str>) -> bool {
        self.store.as_ref().map(|store| store.root.as_str()) == root
    }
}
