//! The back end that runs plans on Apache Spark's executors, and the store of a cluster's tables.
//!
//! This process knows the size and the last key of every block, and plans by those alone. It cuts an
//! operator's rows into shards, one for each task of a stage. A worker is this program's `worker`
//! command, which takes task after task and runs the local back end on each one's shard.
//!
//! So the driver in Python has one kind of stage, which routes blocks by their checksums. The same
//! checksums catch a block that Spark made again and that came out differently.

mod backend;
mod exchange;
mod files;
mod graph;
mod merge;
mod messages;
mod morsels;
mod partitions;
mod rekey;
mod shards;
mod skew;
mod source;
mod spark;
mod stage;
mod store;
mod tasks;
mod worker;

pub use backend::Cluster;
pub use graph::{ClusterGraph, GraphInput, MAX_FRAGMENTS, Selection};
pub use messages::Printed;
pub use spark::{Settings, Spark, read_frame};
pub use store::release_leases;
pub use worker::{Assignment, Bundle, Performed};
