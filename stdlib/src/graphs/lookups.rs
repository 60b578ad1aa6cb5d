//! Questions about a few vertices, which closures can ask too.

use rhaisin_closure::Foreign;
use rhaisin_cluster::ClusterGraph;
use rhaisin_graph::{Direction, Graph};
use rhaisin_value::{Abbreviated, Error, Result, Value};

use super::distributed::{find_vertex, vertex_row};
use super::weights::{UNWEIGHTED, lengths};
use crate::pure::with_handle;
use crate::registry::{Argument, Call};
use crate::{Function, Group, Parameter};

pub(super) const DIRECTION: Parameter = Parameter::new(
    "direction",
    "\"out\"",
    "Which edges are followed: \"out\", \"in\" or \"both\".",
);

pub(super) fn functions() -> Vec<Function> {
    let lookup = |name, run| Function::pure(Group::Exploring, name, run);
    vec![
        lookup("neighbors", neighbours)
            .takes(&["id"])
            .options([DIRECTION])
            .summary("The ids of a vertex's neighbours, each once and in order.")
            .example("load_from(#{edges: [[1, 2], [3, 1]]}).neighbors(1, \"both\")", "[2, 3]"),
        lookup("has_edge", |graph, given| {
            with_graph(graph, "has_edge", |graph| {
                Ok(graph.has_edge(graph.find_vertex(&given[0])?, graph.find_vertex(&given[1])?).into())
            })
        })
        .takes(&["src", "dst"])
        .summary("Whether an edge runs from one vertex to another.")
        .example("load_from(#{edges: [[1, 2]]}).has_edge(2, 1)", "false"),
        lookup("has_vertex", |graph, given| match on_cluster(graph) {
            Some(graph) => Ok(vertex_row(&graph, &given[0])?.is_some().into()),
            None => with_handle(graph, |graph: &Graph| Ok(graph.has_vertex(&given[0]).into())),
        })
            .takes(&["id"])
            .summary("Whether there is such a vertex. Elsewhere, one that is not there is an error.")
            .example("load_from(#{edges: [[1, 2]]}).has_vertex(3)", "false"),
        lookup("vertex", |graph, given| match on_cluster(graph) {
            Some(graph) => find_vertex(&graph, &given[0]).map(|(_, row)| row),
            None => with_handle(graph, |graph: &Graph| Ok(graph.vertex_row(graph.find_vertex(&given[0])?).into())),
        })
        .takes(&["id"])
        .summary("A vertex's row.")
        .example("load_from(#{vertices: [#{id: 1, age: 29}]}).vertex(1).age", "29"),
        Function::new(Group::Exploring, "shortest_path", |call| {
            let graph = call.receiver::<Graph>()?;
            let ends = [vertex(call, &graph, "src")?, vertex(call, &graph, "dst")?];
            call.result(graph.shortest_path(&call.library.context, ends, lengths(call, &graph)?)?)
        })
        .takes(&["src", "dst"])
        .options([UNWEIGHTED])
        .summary("The ids along a shortest path, or `()` if there is none.")
        .example("load_from(#{edges: [[1, 2, 1], [2, 3, 1], [1, 3, 5]]}).shortest_path(1, 3, \"weight\")", "[1, 2, 3]"),
    ]
}

fn neighbours(graph: &Value, given: &[Value]) -> Result<Value> {
    // Compiled code hands on a map of options as it is.
    let direction = match given.get(1) {
        Some(Value::Record(options)) if options.len() == 1 => {
            options.get(DIRECTION.name).or(given.get(1))
        }
        other => other,
    };
    let direction = direction_named(direction.unwrap_or(&Value::Unit))?;
    with_graph(graph, "neighbors", |graph| {
        Ok(graph.neighbours(graph.find_vertex(&given[0])?, direction))
    })
}

fn on_cluster(graph: &Value) -> Option<ClusterGraph> {
    ClusterGraph::read(graph.downcast::<Foreign>()?.dynamic())
}

fn with_graph(
    graph: &Value,
    user: &str,
    work: impl FnOnce(&Graph) -> Result<Value>,
) -> Result<Value> {
    match on_cluster(graph) {
        Some(graph) => work(&graph.fetch(user)?),
        None => with_handle(graph, work),
    }
}

pub(super) fn vertex(call: &Call, graph: &Graph, name: &str) -> Result<usize> {
    graph.find_vertex(&call.value(name)?)
}

pub(super) fn direction(call: &Call) -> Result<Direction> {
    direction_named(&call.value(DIRECTION.name)?)
}

fn direction_named(given: &Value) -> Result<Direction> {
    let found = match given {
        Value::Unit => Direction::NAMED.first(),
        Value::Str(given) => {
            Direction::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(given))
        }
        _ => None,
    };
    found.map(|&(_, direction)| direction).ok_or_else(|| {
        let given = Abbreviated(given, 60);
        Error::new(format!("`direction` must be \"out\", \"in\" or \"both\", but is {given}"))
    })
}
