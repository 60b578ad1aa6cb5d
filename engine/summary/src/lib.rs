//! Summaries of values: of one array by [`Summary`], and of many groups by an [`Accumulator`].
//!
//! Both use the same arithmetic, and none of it depends on the order or the batches in which values
//! arrive. So a summary has the same bits on any number of threads, after a spill and on a cluster.

mod accumulator;
mod count;
mod exact;
mod extreme;
mod median;
mod pick;
mod sum;
mod summary;
mod top;
mod variance;

pub use accumulator::{Accumulator, Aggregate, Rows};
pub use extreme::{extreme_float, extreme_int};
pub use summary::Summary;
