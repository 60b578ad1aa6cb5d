//! Graphs in files: our own format, and the text formats of other systems.

mod cell;
mod columns;
mod dot;
mod graphml;
mod heading;
mod lines;
mod lists;
mod matrix_market;
mod names;
mod read;
mod stored;
mod template;
mod write;

use rhaisin_closure::Closure;

pub use self::names::{BUILT_IN, GIRAPH};
pub use self::read::{Reading, is_csv, read, read_whole};
pub use self::stored::save;
pub use self::write::write;
use self::{lists::Lists, template::Template};

pub enum Format<'a> {
    /// `src dst [weight]` or `id [data]`, or the columns that a header names.
    EdgeList,
    Csv,
    Lists(Lists),
    /// `[id, value, [[neighbour, weight], ..]]`.
    JsonLists,
    Template(Template),
    MatrixMarket,
    GraphMl,
    Dot,
    /// From a line to rows, or from a row to a line.
    Closure(Box<Closure<'a>>),
}

/// What each line or row stands for, in a format that could hold either.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Vertices,
    Edges,
}

impl Format<'_> {
    /// The role of a file whose caller names none.
    pub fn usual_role(&self) -> Role {
        match self {
            Self::Template(template) => template.usual_role(),
            Self::Lists(_) | Self::JsonLists | Self::Closure(_) => Role::Vertices,
            _ => Role::Edges,
        }
    }
}
