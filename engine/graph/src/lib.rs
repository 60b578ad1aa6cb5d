//! Property graphs. A [`Builder`] makes a [`Graph`] of rows or of files in some [`formats`], and the
//! graph never changes: [`apps`] compute new columns, which a new graph adds to what it shares.

mod adjacency;
pub mod apps;
mod build;
mod edges;
mod explore;
pub mod formats;
pub mod fragment;
mod graph;
mod lists;
mod parallel;
pub mod pattern;
pub mod program;
mod raw;
mod sample;
mod select;
mod vertices;
mod weights;

pub use build::{Builder, Fields};
pub use explore::{Combine, Direction, Request, Walks};
pub use graph::{Graph, Size};
pub use select::Selector;
pub use weights::{Weight, Weights};

use rhaisin_value::{Column, Text};

/// Named columns of equal length.
pub type Properties = Vec<(Text, Column)>;

/// The label of vertices and edges that are given none.
pub const UNLABELLED: &str = "_";
/// The column of a vertex's value in a file that does not name it.
const VALUE: &str = "value";
const WEIGHT: &str = "weight";

/// Up to here every whole number is a float of its own.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// One map for each row of some columns, of which there is at least one.
pub fn as_rows(columns: Properties) -> Column {
    let (names, columns): (Vec<_>, _) = columns.into_iter().unzip();
    Column::from_fields(names.into_iter().collect(), columns)
}
