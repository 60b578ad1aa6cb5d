//! Each operator, written once. It spills by itself, and knows nothing of who asked for it.

mod aggregate;
mod caller;
mod collect;
pub mod describe;
mod exact_fold;
pub mod exchange;
mod float_sum;
mod fold;
mod hash_join;
mod join_layout;
mod merge;
pub(crate) mod merge_join;
mod partitions;
mod reduce;
mod rekey;
mod require;
mod sort;
mod write;

pub use aggregate::{HashAggregate, Share};
pub(crate) use caller::{Caller, blame_pair, blame_row, blame_values};
pub(crate) use collect::{collect, stream};
pub use describe::Description;
pub(crate) use exact_fold::exact_fold;
pub use exchange::{Grouping, Part};
pub(crate) use fold::Merger;
pub use fold::{Folding, Totals};
pub use hash_join::HashJoin;
pub(crate) use join_layout::SUFFIXES;
pub use merge::{FAN_IN, Repeats, merge_runs, merge_values};
pub use partitions::{Partitioned, in_key_order};
pub use reduce::{GroupBy, Pick};
pub use rekey::{Rekeying, Sorter};
pub use require::{Requirement, names_in};
pub use write::FileSink;
