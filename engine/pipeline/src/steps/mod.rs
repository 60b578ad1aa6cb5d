//! The steps that need more than one row at a time.

mod fold;
mod join;
mod joined;
mod limit;
mod pick;
mod reduce;
mod sort;

pub(crate) use fold::fold;
pub(crate) use join::{Matcher, cross_join, join};
pub(crate) use limit::limit;
pub(crate) use pick::{distinct, top};
pub(crate) use reduce::reduce;
pub(crate) use sort::sort;
