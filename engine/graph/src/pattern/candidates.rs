//! The vertices that each variable could take, and the edges that each link could.
//!
//! A vertex is ruled out if it lacks a neighbour for one of its variable's links, which may rule out its
//! neighbours in turn. So the search does not walk through a hub again and again to a dead end.

use rhaisin_context::Context;
use rhaisin_value::{Abbreviated, Column, Result, Value, compare_keys};

use super::{Link, Pattern, Wanted};
use crate::parallel::tabulate;
use crate::vertices::Labels;
use crate::{Direction, Graph};

/// A [`Wanted`] as it applies to one graph.
pub(super) struct Condition<'a> {
    /// Which labels will do, unless all will.
    labels: Option<(&'a Labels, Vec<bool>)>,
    properties: Vec<(Column, &'a Value)>,
}

impl<'a> Condition<'a> {
    pub(super) fn of_edges(
        context: &Context,
        graph: &'a Graph,
        wanted: &'a Wanted,
    ) -> Result<Self> {
        Self::new(context, wanted, &graph.edges.labels, "edge", |name| graph.edge_values(name))
    }

    fn new(
        context: &Context,
        wanted: &'a Wanted,
        labels: &'a Labels,
        kind: &str,
        column: impl Fn(&str) -> Result<Column>,
    ) -> Result<Self> {
        let mask = (!wanted.labels.is_empty()).then(|| labels.mask(&wanted.labels, kind));
        let properties = wanted.properties.iter().map(|(name, value)| {
            let values = column(name)?;
            note_unlike_types(context, kind, name, value, &values);
            Ok((values, value))
        });
        Ok(Self {
            labels: mask.transpose()?.map(|mask| (labels, mask)),
            properties: properties.collect::<Result<_>>()?,
        })
    }

    #[inline]
    pub(super) fn holds(&self, item: usize) -> bool {
        let has = |(column, wanted): &(Column, &Value)| match (column.get(item), wanted) {
            (Value::Int(n), &&Value::Float(x)) | (Value::Float(x), &&Value::Int(n)) => {
                n as f64 == x
            }
            (value, wanted) => compare_keys(&value, wanted).is_eq(),
        };
        self.labels.as_ref().is_none_or(|(labels, mask)| mask[labels.number(item)])
            && self.properties.iter().all(has)
    }
}

/// Text never equals a value of another type, so such a pattern would find nothing in silence.
fn note_unlike_types(context: &Context, kind: &str, name: &str, wanted: &Value, values: &Column) {
    let is_text = |value: &Value| matches!(value, Value::Str(_));
    let mut given = values.iter().filter(|given| !given.is_unit()).peekable();
    if let Some(first) = given.peek().cloned()
        && !wanted.is_unit()
        && given.all(|given| is_text(&given) != is_text(wanted))
    {
        let (wanted, first) = (Abbreviated(wanted, 60), Abbreviated(first, 60));
        context.notice(&format!(
            "no {kind} can match `{name}: {wanted}`, as that column has values such as {first}"
        ));
    }
}

impl Link {
    /// The other end, and the way that leads there, if the node is an end.
    pub(super) fn seen_from(&self, node: usize) -> Option<(usize, Direction)> {
        let (other, direction) = match self.ends {
            [from, to] if from == node => (to, Direction::Out),
            [from, to] if to == node => (from, Direction::In),
            _ => return None,
        };
        Some((other, if self.is_directed { direction } else { Direction::Both }))
    }
}

/// For each node, whether each vertex could be it.
pub(super) fn candidates(
    context: &Context,
    graph: &Graph,
    pattern: &Pattern,
) -> Result<Vec<Vec<bool>>> {
    let edges_at = |node: usize| {
        let links = pattern.links.iter().filter(|link| link.is_edge());
        links.filter_map(move |link| link.seen_from(node)).filter(move |&(other, _)| other != node)
    };
    let mut all = Vec::new();
    for (node, wanted) in pattern.nodes.iter().map(|node| &node.wanted).enumerate() {
        for (_, id) in
            wanted.properties.iter().filter(|(name, id)| name == "id" && !graph.has_vertex(id))
        {
            graph.find_vertex(id)?;
        }
        let condition =
            Condition::new(context, wanted, &graph.vertices.labels, "vertex", |name| {
                graph.vertex_values(name)
            })?;
        let mut others = Vec::from_iter(edges_at(node).map(|(other, _)| other));
        others.sort_unstable();
        others.dedup();
        let suits = |vertex| condition.holds(vertex) && has_neighbours(graph, vertex, others.len());
        all.push(tabulate(context, graph.num_vertices(), suits)?);
    }
    // On a path of variables, a pass each way rules out all that more passes would.
    let nodes = 0..pattern.nodes.len();
    for node in nodes.clone().chain(nodes.rev()) {
        let links =
            Vec::from_iter(edges_at(node).map(|(other, way)| (&all[other], graph.links(way))));
        let has_all = |vertex: usize| {
            links
                .iter()
                .all(|(suits, links)| links.any(vertex, |next| next != vertex && suits[next]))
        };
        all[node] = tabulate(context, graph.num_vertices(), |v| all[node][v] && has_all(v))?;
    }
    Ok(all)
}

/// Whether so many other vertices share an edge with it.
fn has_neighbours(graph: &Graph, vertex: usize, wanted: usize) -> bool {
    let mut lists = graph.either().lists(vertex);
    let distinct = std::iter::from_fn(|| {
        let next = *lists.iter().filter_map(|list| list.first()).min()?;
        lists = lists.map(|list| &list[list.iter().take_while(|&&other| other == next).count()..]);
        Some(next)
    });
    distinct.filter(|&other| other as usize != vertex).take(wanted).count() == wanted
}
