//! The list of the library's own types.

use std::any::TypeId;

use rhai::Dynamic;
use rhaisin_store::Table;

use crate::graphs::{Master, Outcome};
use crate::pictures::Picture;
use crate::pipelines::Graph;
use crate::pure::Regex;
use crate::rows::Rows;
use crate::verbs::Groups;

/// The types that the library adds and gives methods. A copy of one refers to the same data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handle {
    Table,
    Rows,
    Groups,
    Graph,
    Regex,
    Picture,
    PropertyGraph,
    Context,
    Vertex,
    Master,
}

impl Handle {
    const ALL: [Self; 10] = [
        Self::Table,
        Self::Rows,
        Self::Groups,
        Self::Graph,
        Self::Regex,
        Self::Picture,
        Self::PropertyGraph,
        Self::Context,
        Self::Vertex,
        Self::Master,
    ];

    pub fn of(value: &Dynamic) -> Option<Self> {
        Self::with_type(value.type_id())
    }

    pub fn with_type(type_id: TypeId) -> Option<Self> {
        if type_id == TypeId::of::<rhaisin_cluster::ClusterGraph>() {
            return Some(Self::PropertyGraph);
        }
        Self::ALL.into_iter().find(|handle| handle.type_id() == type_id)
    }

    pub fn type_id(self) -> TypeId {
        match self {
            Self::Table => TypeId::of::<Table>(),
            Self::Rows => TypeId::of::<Rows>(),
            Self::Groups => TypeId::of::<Groups>(),
            Self::Graph => TypeId::of::<Graph>(),
            Self::Regex => TypeId::of::<Regex>(),
            Self::Picture => TypeId::of::<Picture>(),
            Self::PropertyGraph => TypeId::of::<rhaisin_graph::Graph>(),
            Self::Context => TypeId::of::<Outcome>(),
            Self::Vertex => TypeId::of::<rhaisin_graph::program::Vertex>(),
            Self::Master => TypeId::of::<Master>(),
        }
    }

    /// As `type_of` gives it.
    pub fn name(self) -> &'static str {
        let names = [
            "Table",
            "Rows",
            "Groups",
            "Graph",
            "Regex",
            "Picture",
            "PropertyGraph",
            "Context",
            "Vertex",
            "Master",
        ];
        names[self as usize]
    }

    /// What a signature calls a receiver of this type.
    pub(crate) fn variable(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Rows => "rows",
            Self::Groups => "groups",
            Self::Graph => "graph",
            Self::Regex => "regex",
            Self::Picture => "picture",
            Self::PropertyGraph => "g",
            Self::Context => "context",
            Self::Vertex => "v",
            Self::Master => "master",
        }
    }
}
