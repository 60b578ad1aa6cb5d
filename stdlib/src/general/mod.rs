//! The functions that belong to no one kind of data.

mod checks;
mod data;
pub(crate) mod growing;
mod help;
mod output;
pub(crate) mod sorting;

use crate::Function;

pub(crate) fn functions() -> Vec<Function> {
    let groups = [help::functions, output::functions, data::functions, checks::functions];
    groups.into_iter().flat_map(|functions| functions()).collect()
}
