//! The functions that belong to no one kind of data.

pub(crate) mod arrays;
mod checks;
pub(crate) mod clock;
mod data;
pub(crate) mod growing;
mod help;
mod output;
pub(crate) mod printing;
pub(crate) mod sorting;

use crate::Function;

pub(crate) fn functions() -> Vec<Function> {
    let groups = [help::functions, output::functions, data::functions, checks::functions];
    groups.into_iter().flat_map(|functions| functions()).collect()
}
