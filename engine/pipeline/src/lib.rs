//! Pipelines over rows. A [`Graph`] describes steps, a [`Plan`] lists each of them once, and running
//! it gives a [`Series`].
//!
//! Rows stream through the steps that take one row at a time. A step that needs all its rows gets
//! them as a series, which spills to disk past the memory budget. On a cluster, each task does the
//! same with its shard.

mod cluster;
mod describe;
mod execute;
mod flow;
mod graph;
mod groups;
mod plan;
mod rows;
mod series;
mod step;
mod steps;

pub use cluster::PERFORMERS;
pub use flow::Input;
pub use graph::Graph;
pub use plan::Plan;
pub use series::Series;
pub use step::{Join, Order, Step, Strategy, Top};
