//! The steps that need more than one row at a time.

mod fold;
mod join;
mod joined;
mod limit;
mod pick;
mod reduce;
mod sort;

pub(crate) use fold::{STRETCH_ROWS, fold, stretch_totals};
pub(crate) use join::{Joining, Matcher, join};
pub(crate) use joined::names_in;
pub(crate) use limit::limit;
pub(crate) use pick::{Picking, distinct, top};
pub(crate) use reduce::{Reducing, reduce};
pub(crate) use sort::{sort, sorted_runs};
