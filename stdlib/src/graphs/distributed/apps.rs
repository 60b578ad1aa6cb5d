//! The built-in apps on a cluster.

use rhai::Dynamic;
use rhaisin_cluster::ClusterGraph;
use rhaisin_graph::fragment::{
    Algorithm, Cdlp, Degree, PageRank, Paths, Triangles, Wcc, WeightColumn,
};
use rhaisin_value::{Result, Text, Value};

use super::{find_vertex, vertex_row};
use crate::graphs::analytics::{convergence, degree_columns, given_source};
use crate::graphs::pagerank::{PERSONALIZE, damping, named_shares, normalised, note_unsettled};
use crate::graphs::{column_name, weights};
use crate::registry::Call;

type Outcome = Result<Option<Dynamic>>;

fn run(call: &Call, graph: &ClusterGraph, app: impl Algorithm) -> Outcome {
    Ok(Some(Dynamic::from(graph.run(app, &[column_name(call)?])?.0)))
}

fn weight(call: &Call, graph: &ClusterGraph) -> Result<Option<WeightColumn>> {
    graph
        .sketch
        .weight_column(&call.library.context, &weights::weight(call, &graph.sketch.stand_in())?)
}

pub(super) fn paths(call: &Call, graph: &ClusterGraph) -> Outcome {
    let (source, _) = find_vertex(graph, &given_source(call)?)?;
    let weight = if call.declares("weight") { weight(call, graph)? } else { None };
    run(call, graph, Paths::new(source, weight))
}

pub(super) fn wcc(call: &Call, graph: &ClusterGraph) -> Outcome {
    run(call, graph, Wcc)
}

pub(super) fn cdlp(call: &Call, graph: &ClusterGraph) -> Outcome {
    run(call, graph, Cdlp { rounds_left: call.get("max_round")? })
}

pub(super) fn triangles(call: &Call, graph: &ClusterGraph) -> Outcome {
    run(call, graph, Triangles::new(call.name() == "lcc"))
}

pub(super) fn degree(call: &Call, graph: &ClusterGraph) -> Outcome {
    let is_directed = graph.sketch.size().is_directed;
    let names: Vec<Text> =
        degree_columns(call, is_directed)?.into_iter().map(|(name, _)| name).collect();
    Ok(Some(Dynamic::from(graph.run(Degree::new(weight(call, graph)?, is_directed), &names)?.0)))
}

pub(super) fn pagerank(call: &Call, graph: &ClusterGraph) -> Outcome {
    let (damping, given) = (damping(call)?, call.value(PERSONALIZE.name)?);
    let has = |name: &Value| Ok(vertex_row(graph, name)?.is_some());
    let is_column = |name: &str| {
        graph.sketch.stand_in().vertex_values(name.strip_prefix("v.").unwrap_or(name)).is_ok()
    };
    let jumps = match &given {
        Value::Unit => None,
        Value::Str(name) if is_column(name) && !has(&given)? => return Ok(None),
        _ => Some(normalised(named_shares(&given, has, |name| Ok(find_vertex(graph, name)?.0))?)?),
    };
    let app = PageRank::new(
        weight(call, graph)?,
        damping,
        jumps,
        convergence(call)?,
        graph.sketch.size().vertices,
    );
    let (graph, app) = graph.run(app, &[column_name(call)?])?;
    note_unsettled(call, app.change);
    Ok(Some(Dynamic::from(graph)))
}
