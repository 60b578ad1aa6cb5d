//! Graphs in files: our own format, and the text formats of other systems.

mod base64;
mod cell;
mod columns;
mod document;
mod dot;
mod gexf;
mod gml;
mod graphml;
mod heading;
mod lines;
mod lists;
mod matrix_market;
mod names;
mod node_link;
mod pajek;
mod read;
mod stored;
mod template;
mod write;
mod xml;

use rhaisin_closure::Closure;
use serde::{Deserialize, Serialize};

pub use self::names::{BUILT_IN, Conf, GIRAPH, WITH_OWN_VALUES};
pub use self::read::{Reading, is_csv, read, read_whole};
pub use self::stored::save;
pub use self::write::write;
use self::{base64::Base64, lists::Lists, template::Template};

#[derive(Serialize, Deserialize)]
pub enum Format<'a> {
    /// `src dst [weight]` or `id [data]`, or the columns that a header names.
    EdgeList,
    Csv,
    Lists(Lists),
    /// `[id, value, [[neighbour, weight], ..]]`.
    JsonLists {
        has_value: bool,
    },
    Base64(Base64),
    Template(Template),
    MatrixMarket,
    GraphMl,
    Gexf,
    Gml,
    /// With the key under which the edges are written.
    NodeLink(#[serde(skip)] &'static str),
    Pajek,
    Dot,
    /// From a line to rows, or from a row to a line.
    #[serde(skip)]
    Closure(Box<Closure<'a>>),
}

/// What each line or row stands for, in a format that could hold either.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Vertices,
    Edges,
}

impl Format<'_> {
    fn is_whole_graph(&self) -> bool {
        use Format::*;
        matches!(self, MatrixMarket | GraphMl | Gexf | Gml | NodeLink(_) | Pajek | Dot)
    }

    /// The role of a file whose caller names none.
    pub fn usual_role(&self) -> Role {
        match self {
            Self::Template(template) => template.usual_role(),
            Self::Lists(_) | Self::JsonLists { .. } | Self::Base64(_) | Self::Closure(_) => {
                Role::Vertices
            }
            _ => Role::Edges,
        }
    }
}
