//! Summaries of values: of one array by [`Summary`], and of many groups by an [`Accumulator`]. A
//! [`Series`] gives a value for each row in place of one for all.
//!
//! Both use the same arithmetic, and none of it depends on the order or the batches in which values
//! arrive. So a summary has the same bits on any number of threads, after a spill and on a cluster.

mod accumulator;
mod count;
mod exact;
mod extreme;
mod frequency;
mod moments;
mod pick;
mod quantile;
mod rolling;
mod series;
mod smoothing;
mod sum;
mod summary;
mod top;
mod vector;

pub use accumulator::{Accumulator, Aggregate, Rows};
pub use extreme::{extreme_float, extreme_int};
pub use quantile::quantile;
pub use rolling::Rolling;
pub use series::Series;
pub use summary::Summary;
pub use vector::{Arithmetic, arithmetic, sum_of_terms};
