//! The functions that a graph on a cluster has a form of. Any other fetches the graph.

mod apps;
mod load;
mod output;

use rhaisin_cluster::ClusterGraph;
use rhaisin_graph::UNLABELLED;
use rhaisin_value::{Abbreviated, Error, Result, Value};

pub(super) use self::load::{OPTIONS, load};
use crate::{Function, Handle};

pub(super) fn add_form(mut function: Function) -> Function {
    function.on_cluster = match function.name {
        _ if function.receiver != Some(Handle::PropertyGraph) => None,
        "bfs" | "sssp" => Some(apps::paths),
        "wcc" => Some(apps::wcc),
        "pagerank" => Some(apps::pagerank),
        "cdlp" | "lpa" => Some(apps::cdlp),
        "degree" => Some(apps::degree),
        "triangles" | "lcc" => Some(apps::triangles),
        "vertices" => Some(output::vertices),
        "edges" => Some(output::edges),
        "to_dataframe" => Some(output::to_dataframe),
        "to_table" => Some(output::to_table),
        "to_numpy" => Some(output::to_numpy),
        _ => None,
    };
    function
}

pub(super) fn vertex_row(graph: &ClusterGraph, name: &Value) -> Result<Option<Value>> {
    let id = match name.as_pair() {
        Some((Value::Str(label), id)) if label == UNLABELLED => id,
        _ => name,
    };
    if matches!(id, Value::Int(_) | Value::Float(_) | Value::Str(_) | Value::Char(_)) {
        graph.vertex(id)
    } else {
        Ok(None)
    }
}

/// The id and the row of a vertex that must be there.
pub(super) fn find_vertex(graph: &ClusterGraph, name: &Value) -> Result<(Value, Value)> {
    let row = vertex_row(graph, name)?;
    let id = row.as_ref().and_then(|row| row.as_row().ok()?.get("id").cloned());
    id.zip(row)
        .ok_or_else(|| Error::new(format!("the graph has no vertex {}", Abbreviated(name, 60))))
}
