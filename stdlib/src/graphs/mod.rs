//! Property graphs: loading them, running apps on them, and reading them out.

mod analytics;
mod app;
mod columns;
mod context;
mod distributed;
mod formats;
mod java;
mod libraries;
mod load;
mod lookups;
mod master;
mod measures;
mod output;
mod pagerank;
mod partition;
mod parts;
mod show;
mod vertex;
mod vertex_app;
mod weights;

use std::sync::Arc;

use rhai::{Dynamic, Engine, FuncRegistration, Module};
use rhaisin_cluster::ClusterGraph;
use rhaisin_graph::{Graph, Size};
use rhaisin_value::{Column, Record, Result, Text, Value};

pub(crate) use self::app::App;
pub(crate) use self::context::Outcome;
pub(crate) use self::libraries::Libraries;
pub(crate) use self::master::Master;
pub(crate) use self::show::{preview, rows, spell};
pub(crate) use self::vertex::add_shortcuts;
use crate::registry::{Argument, Call};
use crate::{BuiltInModule, Function, Library, Parameter};

const INTO: Parameter = Parameter::new("into", "()", "The column, if not the app's name.");

/// It is given a graph, or what stands in for one on a cluster.
type Property = fn(&Graph, Size) -> Value;

pub(crate) fn functions() -> Vec<Function> {
    let groups = [
        load::functions,
        parts::functions,
        columns::functions,
        lookups::functions,
        measures::functions,
        analytics::functions,
        partition::functions,
        output::functions,
        context::functions,
        app::functions,
        vertex_app::functions,
        vertex::functions,
        master::functions,
    ];
    groups.into_iter().flat_map(|functions| functions()).map(distributed::add_form).collect()
}

/// The types' names, properties and printed forms, and the module `Fmt`.
pub(crate) fn install(
    library: &Arc<Library>,
    module: &mut Module,
    engine: &mut Engine,
) -> BuiltInModule {
    module.set_custom_type::<Graph>("PropertyGraph");
    module.set_custom_type::<ClusterGraph>("PropertyGraph");
    module.set_custom_type::<Outcome>("Context");
    module.set_custom_type::<App>("App");
    for name in ["to_string", "to_debug"] {
        FuncRegistration::new(name)
            .set_into_module(module, |graph: &mut Graph| graph.size().to_string());
        FuncRegistration::new(name)
            .set_into_module(module, |graph: &mut ClusterGraph| graph.sketch.size().to_string());
        FuncRegistration::new(name)
            .set_into_module(module, |outcome: &mut Outcome| outcome.summary());
    }
    let properties: [(&str, Property); 6] = [
        ("num_vertices", |_, size| size.vertices.into()),
        ("num_edges", |_, size| size.edges.into()),
        ("directed", |_, size| size.is_directed.into()),
        ("vertex_labels", |graph, _| label_names(graph, 0)),
        ("edge_labels", |graph, _| label_names(graph, 1)),
        ("report", |graph, _| graph.report.clone().into()),
    ];
    for (name, read) in properties {
        let library = library.clone();
        let here = move |graph: &Graph, size| library.host.converter().dynamic(&read(graph, size));
        let there = here.clone();
        let getter = || FuncRegistration::new_getter(name);
        getter().set_into_module(module, move |graph: &mut Graph| here(graph, graph.size()));
        getter().set_into_module(module, move |g: &mut ClusterGraph| {
            there(&g.sketch.stand_in(), g.sketch.size())
        });
    }
    vertex::install(library, module);
    master::install(library, module);
    formats::install(engine)
}

fn label_names(graph: &Graph, kind: usize) -> Value {
    graph.label_counts()[kind].iter().map(|&(name, _)| Value::from(name.clone())).collect()
}

impl Argument for Graph {
    const EXPECTED: &'static str = "a graph from `load_from` or `graph`";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|graph| graph.clone())
    }

    fn fetch(given: &Dynamic, user: &str) -> Result<Option<Self>> {
        ClusterGraph::read(given)
            .map_or_else(|| Ok(Self::read(given)), |graph| graph.fetch(user).map(Some))
    }
}

impl Argument for ClusterGraph {
    const EXPECTED: &'static str = "a graph on a cluster";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|graph| graph.clone())
    }
}

/// The column that the app of a call writes to.
fn column_name(call: &Call) -> Result<Text> {
    Ok(call.get::<Option<String>>("into")?.as_deref().unwrap_or(call.name()).into())
}

/// The receiver with the result of an app.
fn with_column(call: &Call, column: Column, report: Record) -> Result<Graph> {
    call.receiver::<Graph>()?.with_result(vec![(column_name(call)?, column)], report)
}
