//! Finding the places where a small graph, written as in Cypher, lies in a large one.

mod candidates;
mod parse;
mod predicate;
mod reach;
mod search;

use std::ops::RangeInclusive;

use rhaisin_closure::Closure;
use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Result, Text, Value};

use crate::{Graph, Properties};

struct Pattern {
    nodes: Vec<Node>,
    links: Vec<Link>,
}

struct Node {
    name: Text,
    wanted: Wanted,
}

struct Link {
    name: Option<Text>,
    ends: [usize; 2],
    is_directed: bool,
    /// How many edges it stands for.
    hops: RangeInclusive<usize>,
    wanted: Wanted,
}

/// What a vertex or an edge must have.
#[derive(Default)]
struct Wanted {
    /// Any of these, or any at all if there are none.
    labels: Vec<Text>,
    properties: Vec<(Text, Value)>,
}

impl Link {
    fn is_edge(&self) -> bool {
        self.hops == (1..=1)
    }
}

/// The vertices that each variable takes in each match.
pub struct Matches {
    graph: Graph,
    variables: Vec<(Text, Vec<u32>)>,
}

impl Matches {
    pub fn find(
        context: &Context,
        graph: &Graph,
        pattern: &str,
        limit: Option<usize>,
        test: Option<&Closure>,
    ) -> Result<Self> {
        let pattern = parse::parse(pattern)?;
        let vertices = search::search(context, graph, &pattern, limit, test)?;
        let variables = pattern.nodes.into_iter().map(|node| node.name).zip(vertices).collect();
        Ok(Self { graph: graph.clone(), variables })
    }

    pub fn count(&self) -> usize {
        self.variables[0].1.len()
    }

    /// The ids of each variable's vertices in some of the matches.
    pub fn columns(&self, rows: std::ops::Range<usize>) -> Properties {
        let ids = &self.graph.vertices.ids;
        self.variables
            .iter()
            .map(|(name, vertices)| (name.clone(), ids.take(&vertices[rows.clone()])))
            .collect()
    }

    /// For `a` the ids of that variable's vertices, and for `a.age` a column of theirs.
    pub fn column(&self, selector: &str) -> Result<Column> {
        let (variable, column) = selector.split_once('.').unwrap_or((selector, "id"));
        let Some((_, vertices)) = self.variables.iter().find(|(name, _)| name == variable) else {
            let names: Vec<&str> = self.variables.iter().map(|(name, _)| name.as_str()).collect();
            return Err(Error::new(format!("the pattern has no variable {variable:?}"))
                .with_help(format!("it has {}", names.join(", "))));
        };
        Ok(self.graph.vertex_values(column)?.take(vertices))
    }
}
