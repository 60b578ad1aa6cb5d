//! What a lowered closure tells the plan: which fields it reads, which rows it can keep, and which
//! summaries it takes of a group.

mod aggregation;
mod callbacks;
mod conditions;
mod conjuncts;
mod constants;
mod folds;
mod rewriter;
mod summaries;
mod usage;

pub use aggregation::{Aggregated, Aggregation, View, ViewKind};
pub use conditions::Condition;
pub use conjuncts::Test;
pub use usage::Usage;
pub(crate) use usage::usage;
