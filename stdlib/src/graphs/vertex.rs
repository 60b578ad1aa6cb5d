//! The properties and methods of the `v` in a vertex program.
//!
//! Compiled code calls them directly, as it does pure functions. Their effects need no journal, since a
//! vertex that runs again starts by forgetting them.

use std::sync::Arc;

use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_closure::{Foreign, Host, Shortcut};
use rhaisin_graph::Request;
use rhaisin_graph::program::Vertex;
use rhaisin_value::{Record, Result, Value};

use crate::errors::to_rhai;
use crate::pure::{as_text, with_handle};
use crate::{Function, Group, Library, Parameter};

/// As Rhai names getters.
const GETTERS: [(&str, Shortcut); 13] = [
    ("get$id", |v, _| read(v, Vertex::id)),
    ("get$label", |v, _| read(v, Vertex::label)),
    ("get$value", |v, _| read(v, Vertex::value)),
    ("get$data", |v, _| with_handle(v, Vertex::data)),
    ("get$superstep", |v, _| read(v, |v| v.control().superstep)),
    ("get$params", |v, _| read(v, Vertex::params)),
    ("get$edges", |v, _| with_handle(v, |v: &Vertex| v.edges(false))),
    ("get$in_edges", |v, _| with_handle(v, |v: &Vertex| v.edges(true))),
    ("get$out_degree", |v, _| read(v, |v| v.degree(false))),
    ("get$degree", |v, _| read(v, |v| v.degree(false))),
    ("get$in_degree", |v, _| read(v, |v| v.degree(true))),
    ("get$num_vertices", |v, _| read(v, |v| v.size().vertices)),
    ("get$num_edges", |v, _| read(v, |v| v.size().edges)),
];

#[inline]
fn read<T: Into<Value>>(vertex: &Value, read: impl FnOnce(&Vertex) -> T) -> Result<Value> {
    with_handle(vertex, |vertex| Ok(read(vertex).into()))
}

#[inline]
fn act(vertex: &Value, act: impl FnOnce(&Vertex) -> Result<()>) -> Result<Value> {
    with_handle(vertex, |vertex| act(vertex).map(|()| Value::Unit))
}

fn request(vertex: &Value, request: Request, value: Option<&Value>) -> Result<Value> {
    act(vertex, |vertex| vertex.request(request, value.unwrap_or(&Value::Unit)))
}

fn ends(given: &[Value]) -> [Value; 2] {
    [given[0].clone(), given[1].clone()]
}

pub(super) fn functions() -> Vec<Function> {
    let method = |name, run: Shortcut| Function::pure(Group::Vertex, name, run);
    vec![
        method("send", |v, given| act(v, |v| v.send(&given[0], &given[1])))
            .takes(&["target", "message"])
            .summary("Sends a message to any vertex, which gets it in the next superstep.")
            .details("A message for a vertex that is not there adds it.")
            .example(
                "vertex_app(|v, messages| { v.value = messages; v.send(1, v.id); })\n    .call(load_from(#{vertices: [1, 2]}), #{max_round: 2}).to_numpy()",
                "[[1, 2], []]",
            ),
        method("send_to_all", |v, given| act(v, |v| v.send_to_all(&given[0])))
            .takes(&["message"])
            .summary("Sends a message along each of the vertex's edges.")
            .example(
                "vertex_app(|v, messages| { v.value = messages; v.send_to_all(v.id); })\n    .call(load_from(#{edges: [[1, 2]]}), #{max_round: 2}).to_numpy()",
                "[[], [1]]",
            ),
        method("add_vertex", |v, given| request(v, Request::AddVertex(given[0].clone()), given.get(1)))
            .takes(&["id"])
            .options([Parameter::new("value", "()", "Without it, the vertex gets one from `init`.").map()])
            .summary("Asks for a vertex, which is there from the next superstep on.")
            .details("Requests are met between supersteps: edges go, vertices go, vertices come and edges come.")
            .example(
                "vertex_app(|v, messages| v.add_vertex(2, \"new\")).call(load_from(#{vertices: [1]}), #{max_round: 1}).to_numpy()",
                "[(), \"new\"]",
            ),
        method("remove_vertex", |v, given| request(v, Request::RemoveVertex(given[0].clone()), None))
            .takes(&["id"])
            .summary("Asks that a vertex be removed, with its edges.")
            .example(
                "vertex_app(|v, messages| if v.out_degree == 0 { v.remove_vertex(v.id) } else { v.vote_to_halt() })\n    .call(load_from(#{edges: [[1, 2]]})).to_numpy(\"v.id\")",
                "[1]",
            ),
        method("add_edge", |v, given| request(v, Request::AddEdge(ends(given), Record::default()), given.get(2)))
            .takes(&["src", "dst"])
            .options([Parameter::new("value", "()", "Its `e.value`.").map()])
            .summary("Asks for an edge, which adds its ends if they are not there.")
            .example(
                "vertex_app(|v, messages| v.add_edge(v.id, 0, 5)).call(load_from(#{vertices: [1]}), #{max_round: 1}).edges()",
                "[#{src: 1, dst: 0, weight: 5}]",
            ),
        method("remove_edges", |v, given| request(v, Request::RemoveEdges(ends(given)), None))
            .takes(&["src", "dst"])
            .summary("Asks that all edges from one vertex to another be removed.")
            .example(
                "vertex_app(|v, messages| v.remove_edges(v.id, v.id)).call(load_from(#{edges: [[1, 1], [1, 2]]}), #{max_round: 1}).num_edges",
                "1",
            ),
        method("vote_to_halt", |v, _| act(v, |v| { v.vote_to_halt(); Ok(()) }))
            .summary("Lets the vertex sleep until it gets a message.")
            .details("The app ends when all vertices sleep and no message is on its way.")
            .example("vertex_app(|v, messages| v.vote_to_halt())\n    .call(load_from(#{vertices: [1]})).report", "#{supersteps: 1}"),
        method("aggregate", |v, given| act(v, |v| v.aggregate(&as_text(&given[0])?, &given[1])))
            .takes(&["name", "value"])
            .summary("Adds a value to an aggregator.")
            .example(
                "vertex_app(|v, messages| v.aggregate(\"ids\", v.id), #{aggregators: #{ids: \"sum\"}})\n    .call(load_from(#{vertices: [1, 2]}), #{max_round: 1}).report.ids",
                "3",
            ),
        method("aggregated", |v, given| with_handle(v, |v: &Vertex| v.control().aggregated(&as_text(&given[0])?).cloned()))
            .takes(&["name"])
            .summary("What an aggregator came to in the last superstep.")
            .example(
                "vertex_app(|v, messages| { v.value = v.aggregated(\"top\"); v.aggregate(\"top\", v.id); },\n    #{aggregators: #{top: \"max\"}, max_round: 2}).call(load_from(#{vertices: [1, 2]})).to_numpy()",
                "[2, 2]",
            ),
        method("column", |v, given| with_handle(v, |v: &Vertex| v.column(&as_text(&given[0])?)))
            .takes(&["name"])
            .summary("The vertex's value in a column of the graph.")
            .example(
                "vertex_app(|v, messages| { v.value = v.column(\"age\") + 1; v.vote_to_halt(); })\n    .call(load_from(#{vertices: [#{id: 1, age: 29}]})).to_numpy()",
                "[30]",
            ),
    ]
}

pub(crate) fn add_shortcuts(host: &mut Host) {
    GETTERS.into_iter().for_each(|(name, get)| host.add_shortcut(name, 1, get));
    host.add_shortcut("set$value", 2, |v, given| act(v, |v| v.set_value(&given[0])));
}

pub(super) fn install(library: &Arc<Library>, module: &mut Module) {
    module.set_custom_type::<Vertex>("Vertex");
    for (name, get) in GETTERS {
        let library = library.clone();
        FuncRegistration::new(name).set_into_module(module, move |vertex: &mut Vertex| {
            let value = get(&Foreign::value(Dynamic::from(vertex.clone())), &[]);
            value
                .map(|value| library.host.converter().dynamic(&value))
                .map_err(|error| to_rhai(error, name))
        });
    }
    let library = library.clone();
    // Once a closure has captured `v`, Rhai takes it for a constant, whose setters must be pure.
    FuncRegistration::new("set$value").with_purity(true).with_volatility(true).set_into_module(
        module,
        move |vertex: &mut Vertex, value: Dynamic| {
            let set =
                library.host.converter().value(&value).and_then(|value| vertex.set_value(&value));
            set.map_err(|error| to_rhai(error, "value"))
        },
    );
}
