//! The built-in apps. Each gives a value for every vertex, the same on any number of threads.

mod bfs;
mod cdlp;
mod centrality;
mod cores;
mod louvain;
mod matrix;
mod partition;
mod paths;
mod power;
mod scc;
mod simple;
mod sssp;
mod triangles;
mod wcc;

pub use bfs::bfs;
pub use cdlp::cdlp;
pub use centrality::{betweenness_centrality, closeness_centrality, degree_centrality};
pub use cores::{core_number, k_core};
pub use louvain::louvain;
pub use partition::{MAX_PARTS, Partitioner, partition};
pub use power::{Convergence, eigenvector_centrality, hits, katz_centrality, pagerank};
pub use scc::scc;
pub use sssp::sssp;
pub use triangles::{average_clustering, lcc, triangles};
pub use wcc::wcc;
