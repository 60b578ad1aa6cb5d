//! The back end that runs plans on Apache Spark's executors, and the store of a cluster's tables.
//!
//! This process knows the size and the last key of every block, and plans by those alone. It cuts an
//! operator's rows into shards, one for each task of a stage. A task is one run of this program's
//! `worker` command, which runs the local back end on its shard.
//!
//! So the driver in Python has one kind of stage, which routes blocks by their checksums. The same
//! checksums catch a block that Spark made again and that came out differently.

mod backend;
mod exchange;
mod files;
mod merge;
mod morsels;
mod partitions;
mod rekey;
mod shards;
mod spark;
mod stage;
mod store;
mod tasks;
mod worker;

pub use backend::Cluster;
pub use spark::{Settings, Spark};
pub use stage::Printed;
pub use worker::{Assignment, Bundle, Performed};
