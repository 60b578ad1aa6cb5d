//! Values and rows that come of a whole graph.

use std::ops::Range;

use rhai::Dynamic;
use rhaisin_graph::{Graph, Walks};
use rhaisin_store::RunBuilder;
use rhaisin_value::{Result, Shape, Value};

use super::analytics::{RESOLUTION, resolution};
use super::lookups::{DIRECTION, direction, vertex};
use super::weights::{UNWEIGHTED, WEIGHTED, lengths, weights};
use crate::registry::Call;
use crate::rows::{Held, Made, Rows};
use crate::{Function, Group, Handle, Parameter};

const SOURCE: Parameter =
    Parameter::new("src", "()", "The only vertex to start from.").alias("source");

pub(super) fn functions() -> Vec<Function> {
    let function = |name, run| Function::new(Group::Exploring, name, run);
    vec![
        function("num_vertices", |call| measure(call, |graph| Ok(graph.num_vertices())))
            .summary("The number of vertices, which is also a property.")
            .example("load_from(#{vertices: [7, 7, 8]}).num_vertices()", "2"),
        function("num_edges", |call| measure(call, |graph| Ok(graph.num_edges())))
            .summary("The number of edges, which is also a property.")
            .example("load_from(#{edges: [[1, 2], [1, 2]]}).num_edges()", "2"),
        function("density", |call| measure(call, |graph| Ok(graph.density())))
            .summary("The edges over those that there could be without loops and parallel edges.")
            .example("load_from(#{edges: [[1, 2]]}).density()", "0.5"),
        function("diameter", |call| measure(call, |graph| graph.diameter(&call.library.context, lengths(call, graph)?)))
            .options([UNWEIGHTED])
            .summary("The longest of the shortest paths. A pair of vertices without one is an error.")
            .example("load_from(#{edges: [[1, 2], [2, 3]], directed: false}).diameter()", "2"),
        function("modularity", |call| {
            let (column, resolution) = (call.get::<String>("column")?, resolution(call)?);
            measure(call, |graph| graph.modularity(&call.library.context, &column, weights(call, graph)?, resolution))
        })
        .option("column", "\"v.data\"", "The vertex column that names the groups.")
        .options([WEIGHTED, RESOLUTION])
        .summary("The share of the edges that lie within groups, less what chance would give.")
        .example("load_from(#{edges: [[1, 2], [3, 4]]}).wcc().modularity(\"wcc\")", "0.5"),
        function("assortativity", |call| {
            let (column, is_discrete) = (call.get::<Option<String>>("column")?, call.get("discrete")?);
            measure(call, |graph| graph.assortativity(&call.library.context, column.as_deref(), is_discrete))
        })
        .option("column", "()", "A vertex column. Without it, the degree: out of a source, and into a target.")
        .option("discrete", "()", "Whether numbers name groups. Unless this is given, those of components and communities do.")
        .summary("How alike the two ends of an edge are, from -1 to 1, or `()` if all are the same.")
        .example("load_from(#{edges: [[1, 2], [1, 3]], directed: false}).assortativity()", "-1.0"),
        function("is_dag", |call| measure(call, |graph| graph.is_dag(&call.library.context)))
            .summary("Whether the graph is directed and has no cycle.")
            .example("load_from(#{edges: [[1, 2], [2, 1]]}).is_dag()", "false"),
        function("topological_order", |call| {
            measure(call, |graph| Ok(Value::from_iter(graph.topological_order(&call.library.context)?.iter())))
        })
        .summary("The ids in an order in which every edge leads on. A cycle is an error that names it.")
        .example("load_from(#{edges: [[3, 1], [1, 2]]}).topological_order()", "[3, 1, 2]"),
        function("similar_vertices", similar_vertices)
            .option("top", "10", "The most rows for each vertex.")
            .options([SOURCE, DIRECTION])
            .gives(Handle::Rows)
            .summary("For each vertex, the others whose neighbours are most like its own.")
            .details("`similarity` is Jaccard's measure: the neighbours that both have, over those that either has.")
            .example(
                "load_from(#{edges: [[1, 8], [1, 9], [2, 9]]}).similar_vertices(#{src: 1})",
                "[#{id: 1, other: 2, similarity: 0.5}]",
            ),
        function("random_walks", random_walks)
            .option("length", "10", "The steps of a walk. It ends sooner at a vertex that no edge leaves.")
            .option("count", "1", "The walks from each vertex.")
            .option("seed", "0", "The same one gives the same walks.")
            .options([SOURCE, UNWEIGHTED])
            .gives(Handle::Rows)
            .summary("Random walks, as rows of `start` and `walk`, which is an array of ids.")
            .example("load_from(#{edges: [[1, 2], [2, 1]]}).random_walks(#{length: 2, src: 1})", "[#{start: 1, walk: [1, 2, 1]}]"),
    ]
}

fn measure<T: Into<Value>>(call: &Call, work: impl FnOnce(&Graph) -> Result<T>) -> Result<Dynamic> {
    call.result(work(&call.receiver()?)?)
}

fn sources(call: &Call, graph: &Graph) -> Result<Range<usize>> {
    match call.dynamic(SOURCE.name).is_unit() {
        true => Ok(0..graph.num_vertices()),
        false => vertex(call, graph, SOURCE.name).map(|vertex| vertex..vertex + 1),
    }
}

fn similar_vertices(call: &Call) -> Result<Dynamic> {
    let (graph, mut run) =
        (call.receiver::<Graph>()?, RunBuilder::new(call.library.catalog.scratch()));
    let (sources, top) = (sources(call, &graph)?, call.get("top")?);
    let parts = graph.similar_vertices(&call.library.context, sources, direction(call)?, top)?;
    parts.into_iter().try_for_each(|rows| run.push(rows))?;
    finish(run, &["id", "other", "similarity"])
}

fn random_walks(call: &Call) -> Result<Dynamic> {
    let (graph, mut run) =
        (call.receiver::<Graph>()?, RunBuilder::new(call.library.catalog.scratch()));
    let walks = Walks {
        starts: sources(call, &graph)?,
        count: call.get("count")?,
        length: call.get("length")?,
        seed: call.get::<i64>("seed")? as u64,
        weights: weights(call, &graph)?,
    };
    walks.run(&call.library.context, &graph, |rows| run.push(rows))?;
    finish(run, &["start", "walk"])
}

fn finish(run: RunBuilder, names: &[&str]) -> Result<Dynamic> {
    let names = Some(Shape::from_iter(names.iter().copied()));
    Ok(Dynamic::from(Rows::made(Made { names, ..Made::of(Held::Values(run.finish()?)) })))
}
