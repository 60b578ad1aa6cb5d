//! Apache Spark, which schedules tasks, shuffles their blocks and makes lost ones again.
//!
//! The driver in `python/` runs under `spark-submit` and takes requests over a socket. A task is one run of this
//! program's `worker` command. Here a block is opaque bytes, named by the checksum that it starts
//! with.

mod channel;
mod dataset;
mod files;
mod frames;
mod launch;
mod spark;
mod stage;

pub use dataset::{BlockId, Dataset, Remote, block_id};
pub use files::Listed;
pub use frames::{read_frame, write_frame};
pub use launch::Settings;
pub use spark::Spark;
pub use stage::{Order, Piece};
