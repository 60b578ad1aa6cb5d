//! The built-in apps that add a column.

use rhai::Dynamic;
use rhaisin_context::Context;
use rhaisin_graph::apps::{self, Communities, Convergence, Method};
use rhaisin_graph::{Direction, Graph};
use rhaisin_value::{Column, Error, Record, Result, Text, Value};

use super::pagerank::{PERSONALIZE, pagerank};
use super::weights::{UNWEIGHTED, WEIGHTED, lengths, weights};
use super::{INTO, column_name, with_column};
use crate::registry::Call;
use crate::{Function, Group, Handle, Parameter};

const TOLERANCE_HELP: &str = "Stops once a round changes the scores by less, on average.";
pub(super) const RESOLUTION: Parameter =
    Parameter::new("resolution", "1.0", "A greater one favours smaller communities.");
const NORMALIZED: &str = "normalized";

pub(super) fn functions() -> Vec<Function> {
    let all = paths().into_iter().chain(groups()).chain(scores());
    let complete = |app: Function| {
        // It follows `into`, which scripts may give by its place.
        let last = (app.name == "pagerank").then_some(PERSONALIZE);
        app.options([INTO]).options(last).gives(Handle::PropertyGraph)
    };
    all.map(complete).collect()
}

fn app(name: &'static str, run: fn(&Call) -> Result<Dynamic>) -> Function {
    Function::new(Group::Apps, name, run)
}

const fn max_round(default: &'static str) -> Parameter {
    Parameter::new("max_round", default, "The most rounds.").alias("max_iter")
}

fn paths() -> Vec<Function> {
    vec![
        app("bfs", |call| {
            column(call, |context, graph| apps::bfs(context, graph, source(call, graph)?))
        })
        .takes_nameable("src", Some("source"))
        .summary("The number of edges from a source, or `()` if there is no path.")
        .details("Like every app, it returns a new graph with its result as a vertex column.")
        .example("load_from(#{edges: [[1, 2], [2, 3]]}).bfs(2).to_numpy(\"v.bfs\")", "[(), 0, 1]"),
        app("sssp", |call| {
            column(call, |context, graph| {
                apps::sssp(context, graph, source(call, graph)?, lengths(call, graph)?)
            })
        })
        .takes_nameable("src", Some("source"))
        .options([WEIGHTED])
        .summary("The distance from a source, or `()` if there is no path.")
        .example(
            "load_from(#{edges: [[1, 2, 5], [2, 3, 2]]}).sssp(#{src: 1}).to_numpy()",
            "[0, 5, 7]",
        ),
        app("closeness_centrality", |call| {
            column(call, |context, graph| {
                apps::closeness_centrality(context, graph, lengths(call, graph)?)
            })
        })
        .options([UNWEIGHTED])
        .summary("How near the other vertices are, along the paths from them.")
        .example("load_from(#{edges: [[1, 2]]}).closeness_centrality().to_numpy()", "[0.0, 1.0]"),
        app("betweenness_centrality", |call| {
            let (is_normalized, samples) = (call.get(NORMALIZED)?, call.get("samples")?);
            column(call, |context, graph| {
                apps::betweenness_centrality(
                    context,
                    graph,
                    lengths(call, graph)?,
                    is_normalized,
                    samples,
                )
            })
        })
        .options([UNWEIGHTED])
        .option(NORMALIZED, "true", "Divides by the number of pairs of other vertices.")
        .options([Parameter::new(
            "samples",
            "()",
            "Estimates from so many sources, for a large graph.",
        )
        .alias("k")])
        .summary("The share of the shortest paths that pass through each vertex.")
        .example(
            "load_from(#{edges: [[1, 2], [2, 3]]}).betweenness_centrality().to_numpy()",
            "[0.0, 0.5, 0.0]",
        ),
    ]
}

fn groups() -> Vec<Function> {
    let propagation = |name| {
        app(name, |call| {
            column(call, |context, graph| apps::cdlp(context, graph, call.get("max_round")?))
        })
        .options([max_round("10")])
    };
    let by_modularity = |name, run| {
        let seed = Parameter::new("seed", "0", "Settles the order in which vertices move.");
        app(name, run).options([WEIGHTED, RESOLUTION, seed])
    };
    vec![
        app("wcc", |call| column(call, apps::wcc))
            .summary("The least id in each vertex's component, whatever the directions.")
            .example("load_from(#{edges: [[2, 1], [3, 4]]}).wcc().to_numpy()", "[1, 1, 3, 3]"),
        app("scc", |call| column(call, apps::scc))
            .summary("The least id in each vertex's strongly connected component.")
            .example("load_from(#{edges: [[1, 2], [2, 1], [2, 3]]}).scc().to_numpy()", "[1, 1, 3]"),
        propagation("cdlp")
            .summary("Communities by label propagation.")
            .details("In each round, every vertex takes the commonest label among its neighbours, or the least of those.")
            .example("load_from(#{edges: [[1, 2], [2, 3], [3, 1]]}).cdlp().to_numpy()", "[1, 1, 1]"),
        propagation("lpa")
            .summary("Another name for `cdlp`.")
            .example("load_from(#{edges: [[1, 2]]}).lpa(1).to_numpy(\"v.lpa\")", "[2, 1]"),
        by_modularity("louvain", |call| communities(call, Method::Louvain))
            .summary("Communities of high modularity, each labelled by its least id.")
            .details("The graph's `report` has the modularity.")
            .example("load_from(#{edges: [[1, 2], [3, 4]]}).louvain().report", "#{modularity: 0.5}"),
        by_modularity("leiden", |call| communities(call, Method::Leiden))
            .summary("As `louvain`, and each community is connected.")
            .example("load_from(#{edges: [[1, 2], [3, 4]]}).leiden().to_numpy()", "[1, 1, 3, 3]"),
        app("triangles", |call| column(call, apps::triangles))
            .summary("The number of triangles at each vertex, whatever the directions.")
            .example("load_from(#{edges: [[1, 2], [2, 3], [1, 3], [3, 4]]}).triangles().to_numpy()", "[1, 1, 1, 0]"),
        app("lcc", |call| column(call, apps::lcc))
            .summary("The share of the possible edges among a vertex's neighbours that exist.")
            .example("load_from(#{edges: [[1, 2], [2, 3], [1, 3]]}).lcc().to_numpy()", "[0.5, 0.5, 0.5]"),
        app("core_number", |call| column(call, apps::core_number))
            .summary("The greatest `k` whose `k_core` has each vertex.")
            .example("load_from(#{edges: [[1, 2], [2, 3], [1, 3], [3, 4]]}).core_number().to_numpy()", "[2, 2, 2, 1]"),
        app("k_core", k_core)
            .option("k", "()", "Without it, the greatest that leaves any vertex.")
            .summary("The largest subgraph in which every vertex has `k` edges or more.")
            .details("Its column holds the core numbers.")
            .example("load_from(#{edges: [[1, 2], [2, 3], [1, 3], [3, 4]]}).k_core(2).to_numpy(\"v.id\")", "[1, 2, 3]"),
    ]
}

fn scores() -> Vec<Function> {
    vec![
        app("degree", degree)
            .options([UNWEIGHTED])
            .summary("The edges at each vertex. A loop counts twice.")
            .details("A directed graph also gets `in_degree` and `out_degree`, or with `into`, `in_NAME` and `out_NAME`.")
            .example("load_from(#{edges: [[1, 2], [1, 3]]}).degree().to_numpy(\"v.out_degree\")", "[2, 0, 0]"),
        app("pagerank", pagerank)
            .options([
                Parameter::new("delta", "0.85", "The damping factor.").alias("alpha"),
                max_round("10"),
            ])
            .option("tolerance", "()", TOLERANCE_HELP)
            .options([UNWEIGHTED])
            .summary("PageRank. The ranks add up to 1.")
            .example("load_from(#{edges: [[1, 2], [2, 1]]}).pagerank().to_numpy()", "[0.5, 0.5]"),
        app("hits", hits)
            .options([max_round("1000")])
            .option("tolerance", "1e-10", "Stops once a round changes the hubs by less, in total.")
            .options([WEIGHTED])
            .summary("Hubs and authorities, as the columns `hub` and `auth`.")
            .details("With `into`, the columns are `NAME_hub` and `NAME_auth`.")
            .example(
                "load_from(#{edges: [[1, 2], [1, 3]]}).hits().to_numpy(\"v.auth\")",
                "[0.0, 0.5, 0.5]",
            ),
        app("degree_centrality", |call| column(call, apps::degree_centrality))
            .summary("The edges in and out, over the number of other vertices.")
            .example(
                "load_from(#{edges: [[1, 2], [2, 3]]}).degree_centrality().to_numpy()",
                "[0.5, 1.0, 0.5]",
            ),
        app("eigenvector_centrality", |call| {
            column(call, |context, graph| {
                apps::eigenvector_centrality(
                    context,
                    graph,
                    weights(call, graph)?,
                    convergence(call)?,
                )
            })
        })
        .options([max_round("100")])
        .option("tolerance", "1e-6", TOLERANCE_HELP)
        .options([UNWEIGHTED])
        .summary("A score in proportion to the scores that point to a vertex.")
        .example("load_from(#{edges: [[1, 1]]}).eigenvector_centrality().to_numpy()", "[1.0]"),
        app("katz_centrality", |call| {
            let (factors, is_normalized) =
                ([call.get("alpha")?, call.get("beta")?], call.get(NORMALIZED)?);
            column(call, |context, graph| {
                apps::katz_centrality(
                    context,
                    graph,
                    weights(call, graph)?,
                    factors,
                    is_normalized,
                    convergence(call)?,
                )
            })
        })
        .option("alpha", "0.1", "The share of each score that passes along an edge.")
        .option("beta", "1.0", "What each vertex has of its own.")
        .options([max_round("1000")])
        .option("tolerance", "1e-6", TOLERANCE_HELP)
        .option(NORMALIZED, "true", "Scales the scores to a vector of length 1.")
        .options([UNWEIGHTED])
        .summary("The walks that end at each vertex, the longer counting less.")
        .example(
            "load_from(#{edges: [[1, 2]]}).katz_centrality(#{normalized: false}).to_numpy()",
            "[1.0, 1.1]",
        ),
    ]
}

fn column(
    call: &Call,
    compute: impl FnOnce(&Context, &Graph) -> Result<Column>,
) -> Result<Dynamic> {
    let column = compute(&call.library.context, &call.receiver()?)?;
    with_column(call, column, Record::default()).map(Dynamic::from)
}

fn source(call: &Call, graph: &Graph) -> Result<usize> {
    graph.find_vertex(&given_source(call)?)
}

pub(super) fn given_source(call: &Call) -> Result<Value> {
    if call.dynamic("src").is_unit() {
        return Err(
            Error::new(format!("`{}` needs a source", call.name())).with_help("write `#{src: ID}`")
        );
    }
    call.value("src")
}

pub(super) fn convergence(call: &Call) -> Result<Convergence> {
    Ok(Convergence { most_rounds: call.get("max_round")?, tolerance: call.get("tolerance")? })
}

fn degree(call: &Call) -> Result<Dynamic> {
    let (context, graph) = (&call.library.context, call.receiver::<Graph>()?);
    // In NetworkX, the first argument is a vertex.
    let is_vertex = || call.value("weight").is_ok_and(|given| graph.has_vertex(&given));
    let weights = weights(call, &graph).map_err(|error| match is_vertex() {
        true => Error::new("`degree` takes no vertex, and adds a column for all of them")
            .with_help("`degree().vertex(id)` gives the row of one"),
        false => error,
    })?;
    let column = |(name, way)| Ok((name, apps::degrees(context, &graph, way, weights)?));
    let columns = degree_columns(call, graph.is_directed())?.into_iter().map(column);
    graph.with_results(columns.collect::<Result<_>>()?, Record::default()).map(Dynamic::from)
}

pub(super) fn degree_columns(call: &Call, is_directed: bool) -> Result<Vec<(Text, Direction)>> {
    let name = column_name(call)?;
    let ways = [("", Direction::Both), ("in_", Direction::In), ("out_", Direction::Out)];
    let ways = ways.into_iter().take(if is_directed { 3 } else { 1 });
    Ok(ways.map(|(prefix, way)| (format!("{prefix}{name}").into(), way)).collect())
}

fn hits(call: &Call) -> Result<Dynamic> {
    let graph = call.receiver::<Graph>()?;
    let prefix = call.get::<Option<String>>("into")?.map(|name| name + "_").unwrap_or_default();
    let names = ["hub", "auth"].map(|name| Text::from(format!("{prefix}{name}")));
    let scores =
        apps::hits(&call.library.context, &graph, weights(call, &graph)?, convergence(call)?)?;
    graph.with_result(names.into_iter().zip(scores).collect(), Record::default()).map(Dynamic::from)
}

pub(super) fn resolution(call: &Call) -> Result<f64> {
    match call.get::<f64>(RESOLUTION.name)? {
        resolution @ 0.0..f64::INFINITY => Ok(resolution),
        other => Err(Error::new(format!("`resolution` must be 0 or more, but is {other}"))),
    }
}

fn communities(call: &Call, method: Method) -> Result<Dynamic> {
    let (graph, resolution) = (call.receiver::<Graph>()?, resolution(call)?);
    let (weights, seed) = (weights(call, &graph)?, call.get::<i64>("seed")? as u64);
    let search = Communities { method, weights, resolution, seed };
    let (communities, modularity) = search.named(&call.library.context, &graph)?;
    with_column(call, communities, Record::from_iter([("modularity", modularity.into())]))
        .map(Dynamic::from)
}

fn k_core(call: &Call) -> Result<Dynamic> {
    let context = &call.library.context;
    let graph =
        with_column(call, apps::core_number(context, &call.receiver()?)?, Record::default())?;
    apps::k_core(context, &graph, call.get("k")?).map(Dynamic::from)
}
