//! The properties and methods of the `v` in a vertex program.
//!
//! Compiled code calls them directly, as it does pure functions. Their effects need no journal, since a
//! vertex that runs again starts by forgetting them.

use std::sync::Arc;

use rhai::{Dynamic, FuncRegistration, Module};
use rhaisin_closure::{Foreign, Host, Shortcut};
use rhaisin_graph::program::Vertex;
use rhaisin_value::{Result, Value};

use crate::errors::to_rhai;
use crate::pure::{as_text, with_handle};
use crate::{Function, Group, Library};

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
    ("get$num_vertices", |v, _| read(v, |v| v.graph().num_vertices())),
    ("get$num_edges", |v, _| read(v, |v| v.graph().num_edges())),
];

#[inline]
fn read<T: Into<Value>>(vertex: &Value, read: impl FnOnce(&Vertex) -> T) -> Result<Value> {
    with_handle(vertex, |vertex| Ok(read(vertex).into()))
}

#[inline]
fn act(vertex: &Value, act: impl FnOnce(&Vertex) -> Result<()>) -> Result<Value> {
    with_handle(vertex, |vertex| act(vertex).map(|()| Value::Unit))
}

pub(super) fn functions() -> Vec<Function> {
    let method = |name, run: Shortcut| Function::pure(Group::Vertex, name, run);
    vec![
        method("send", |v, given| act(v, |v| v.send(&given[0], &given[1])))
            .takes(&["target", "message"])
            .summary("Sends a message to any vertex, which gets it in the next superstep.")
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
