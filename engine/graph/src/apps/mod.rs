//! The built-in apps. Each gives a value for every vertex, the same on any number of threads.

mod betweenness;
mod bfs;
mod cdlp;
mod closeness;
mod communities;
mod cores;
mod degree;
mod matrix;
mod partition;
mod paths;
mod power;
mod scc;
mod simple;
mod sssp;
mod triangles;
mod wcc;

pub use betweenness::betweenness_centrality;
pub use bfs::bfs;
pub use cdlp::cdlp;
pub use closeness::closeness_centrality;
pub(crate) use communities::modularity;
pub use communities::{Communities, Method};
pub use cores::{core_number, k_core};
pub use degree::{degree_centrality, degrees};
pub use partition::{MAX_PARTS, Partitioner, partition};
pub use power::{Convergence, eigenvector_centrality, hits, katz_centrality, pagerank};
pub use scc::scc;
pub(crate) use scc::strong_components;
pub(crate) use sssp::distances;
pub use sssp::sssp;
pub use triangles::{average_clustering, lcc, triangles};
pub use wcc::wcc;
pub(crate) use wcc::{Forest, weak_components};
