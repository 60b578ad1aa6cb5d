//! Graphs that are part of another, or have its edges turned or merged.

use rhai::{Dynamic, FnPtr};
use rhaisin_context::Context;
use rhaisin_graph::program::Combiner;
use rhaisin_graph::{Combine, Graph};
use rhaisin_value::{Error, Result, Text, Value};

use super::columns::all_rows;
use super::lookups::{DIRECTION, direction, vertex};
use super::weights::{WEIGHTED, weight};
use crate::callback::Callback;
use crate::registry::{Argument, Call};
use crate::rows::Rows;
use crate::verbs::rows_of;
use crate::{Function, Group, Handle, Parameter};

const MERGING: [Parameter; 2] = [
    Parameter::new(
        "combine",
        "()",
        "What becomes of the numeric columns of merged edges: \"sum\", \"mean\", \"min\", \"max\", \"count\",
        another summary, \"first\", \"last\" or `|a, b| ..`; or a map of columns to those. Others keep the first value.
        First and last are as in `edges()`.",
    ),
    Parameter::new("loops", "true", "Whether an edge from a vertex to itself is kept."),
];

pub(super) fn functions() -> Vec<Function> {
    let function = |name, run| Function::new(Group::Graph, name, run).gives(Handle::PropertyGraph);
    vec![
        function("subgraph", subgraph)
            .takes(&["ids"])
            .summary("Some vertices, with the edges among them.")
            .details("`ids` is an array, or rows that have a column `id` or no other.")
            .example("load_from(#{edges: [[1, 2], [2, 3]]}).subgraph([2, 3]).edges()", "[#{src: 2, dst: 3}]"),
        function("ego", |call| {
            part(call, |context, graph| graph.ego(context, vertex(call, graph, "id")?, call.get("radius")?, direction(call)?))
        })
        .takes(&["id"])
        .option("radius", "1", "The most edges between the vertex and another.")
        .options([DIRECTION])
        .summary("A vertex and those near it, with the edges among them.")
        .example("load_from(#{edges: [[1, 2], [2, 3]]}).ego(1).to_numpy(\"v.id\")", "[1, 2]"),
        function("largest_component", |call| part(call, |context, graph| graph.largest_component(context, call.get("strong")?)))
            .option("strong", "false", "Whether each vertex must reach every other along the directions.")
            .summary("The component with the most vertices.")
            .example("load_from(#{edges: [[1, 2], [3, 4], [4, 5]]}).largest_component().to_numpy(\"v.id\")", "[3, 4, 5]"),
        function("spanning_tree", |call| {
            part(call, |context, graph| graph.spanning_tree(context, &weight(call, graph)?, call.get("maximum")?))
        })
        .options([WEIGHTED])
        .option("maximum", "false", "Takes the heaviest edges.")
        .summary("The lightest edges that hold each component together, whatever the directions.")
        .example("load_from(#{edges: [[1, 2, 1], [2, 3, 2], [1, 3, 9]]}).spanning_tree().to_numpy(\"e.weight\")", "[1, 2]"),
        function("reverse", |call| part(call, |context, graph| graph.reverse(context)))
            .summary("The graph with each edge turned round.")
            .example("load_from(#{edges: [[1, 2]]}).reverse().edges()", "[#{src: 2, dst: 1}]"),
        function("to_undirected", |call| merge(call, false))
            .options(MERGING)
            .summary("An undirected graph with one edge for each pair of vertices that had any.")
            .example("load_from(#{edges: [[1, 2, 3], [2, 1, 4]]}).to_undirected(\"sum\").edges()", "[#{src: 1, dst: 2, weight: 7}]"),
        function("simplify", |call| merge(call, call.receiver::<Graph>()?.is_directed()))
            .options(MERGING)
            .summary("The graph with one edge in place of parallel ones.")
            .example("load_from(#{edges: [[1, 2, 3], [1, 2, 4]]}).simplify(#{combine: #{weight: \"max\"}}).to_numpy(\"e.weight\")", "[4]"),
    ]
}

pub(super) fn part(
    call: &Call,
    make: impl FnOnce(&Context, &Graph) -> Result<Graph>,
) -> Result<Dynamic> {
    make(&call.library.context, &call.receiver()?).map(Dynamic::from)
}

fn subgraph(call: &Call) -> Result<Dynamic> {
    let given = call.dynamic("ids");
    let items: Vec<Value> = match Rows::of(given)? {
        Some(_) => {
            all_rows(call, &rows_of(call, "ids", given)?.relation(call.library)?)?.iter().collect()
        }
        None if let Value::Array(items) = call.value("ids")? => items.iter().cloned().collect(),
        None => return Err(call.refuse("ids", "an array or `Rows`", given)),
    };
    part(call, |context, graph| {
        let find = |item: &Value| match item {
            Value::Record(row) => match (row.get("id"), row.get("label"), row.values()) {
                (Some(id), Some(label), _) if graph.labels_share_ids() => {
                    graph.find_vertex(&Value::pair(label.clone(), id.clone()))
                }
                (Some(id), ..) | (_, _, [id]) => graph.find_vertex(id),
                _ => Err(Error::new("the rows have no column `id`")
                    .with_help("`select` the one with the ids")),
            },
            id => graph.find_vertex(id),
        };
        graph.induced(
            context,
            items.iter().map(|item| Ok(find(item)? as u32)).collect::<Result<_>>()?,
        )
    })
}

fn merge(call: &Call, is_directed: bool) -> Result<Dynamic> {
    let (given, graph) = (call.dynamic("combine"), call.receiver::<Graph>()?);
    let combine = |given: &Dynamic| match (String::read(given), FnPtr::read(given)) {
        (Some(name), _) if let Some(combine) = Combine::named(&name) => Ok(combine),
        (None, Some(pointer)) => {
            let closure = Callback::new(call, pointer).compile(call, &["a", "b"])?;
            Ok(Combine::Fold(Combiner::Closure(closure.into())))
        }
        _ => Err(call.refuse(
            "combine",
            "\"sum\", another summary, \"first\", \"last\" or a closure",
            given,
        )),
    };
    let combines: Vec<(Vec<Text>, Combine)> = match given.as_map_ref() {
        Ok(each) => each
            .iter()
            .map(|(name, how)| Ok((vec![name.as_str().into()], combine(how)?)))
            .collect::<Result<_>>()?,
        Err(_) if given.is_unit() => Vec::new(),
        Err(_) => {
            let combine = combine(given)?;
            let names = match combine {
                Combine::First | Combine::Last => {
                    Vec::from_iter(graph.edge_column_names().cloned())
                }
                _ => graph.numeric_edge_columns().cloned().collect(),
            };
            if names.is_empty() && !matches!(combine, Combine::First | Combine::Last) {
                return Err(Error::new("the edges have no numeric column to combine").with_help(
                    "to count them, `derive_edges(|e| #{count: 1})` comes first, and then \"sum\"",
                ));
            }
            vec![(names, combine)]
        }
    };
    let each =
        combines.iter().flat_map(|(names, how)| names.iter().map(move |name| (name.clone(), how)));
    let (keeps_loops, each) = (call.get("loops")?, Vec::from_iter(each));
    part(call, |context, graph| graph.merge_edges(context, is_directed, keeps_loops, &each))
}
