//! Apps as values. A script holds one as a function, which is `run_app` curried with an [`App`].

use std::sync::Arc;

use rhai::{Dynamic, FnPtr, Map};
use rhaisin_graph::Graph;
use rhaisin_value::{Cause, Error, Result};

use super::java;
use super::partition::{LIBRARY_PREFIX, built_in};
use super::vertex_app::VertexApp;
use crate::callback::Callback;
use crate::registry::{Argument, Call, invalid, nearest};
use crate::{Function, Group, Handle, Parameter};

#[derive(Clone)]
pub(crate) struct App {
    pub(super) name: String,
    pub(super) code: Arc<Code>,
}

pub(super) enum Code {
    Vertex(Box<VertexApp>),
    /// A function of a graph and, if it takes them, the options.
    Function(Callback),
    /// `FILE:NAME`.
    Partitioner(String),
    /// The name of a class.
    Java(String),
}

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::OwnApps, "load_app", load_app)
            .takes_nameable("name", Some("algo"))
            .summary("An app as a function, to be called as `app.call(g, options)`.")
            .details(
                "The name is that of a built-in app or of one that `add_lib` has added, \"gar:FILE:NAME\",
                \"gar_partitioner:FILE:NAME\", or \"giraph:CLASS\" for a Java class.",
            )
            .example("load_app(\"bfs\").call(load_from(#{edges: [[1, 2]]}), #{src: 1}).to_numpy()", "[0, 1]"),
        Function::new(Group::OwnApps, "run_app", run_app)
            .takes(&["app", "graph"])
            .options([Parameter::new("options", "()", "A map for the app.").map()])
            .summary("The same as `app.call(graph, options)`.")
            .example("run_app(load_app(\"wcc\"), load_from(#{edges: [[1, 2]]})).to_numpy()", "[1, 1]"),
        Function::new(Group::OwnApps, "add_lib", |call| {
            call.library.libraries.add_any(call, &call.get::<String>("path")?).map(Dynamic::from)
        })
        .takes(&["path"])
        .summary("Adds the apps, formats and partitioners of a `.rhai` file, a `.gar` or a `.jar`.")
        .details("Adding a file again reads it anew.")
        .example(
            "load_from(#{vertices: [1]}).save_to(\"lib.rhai\", |v| \"fn size(g) { g.num_edges }\");\nadd_lib(\"lib.rhai\");\nload_app(\"size\").call(graph())",
            "0",
        ),
    ]
}

impl App {
    pub(super) fn function(name: &str, code: Code) -> Result<Dynamic> {
        let mut pointer = pointer_to("run_app")?;
        pointer.add_curry(Dynamic::from(Self { name: name.to_owned(), code: code.into() }));
        Ok(pointer.into())
    }
}

impl Argument for App {
    const EXPECTED: &'static str = "an app";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|app| app.clone())
    }
}

fn pointer_to(name: &str) -> Result<FnPtr> {
    FnPtr::new(name).map_err(|error| Cause::Script(error).into())
}

fn load_app(call: &Call) -> Result<Dynamic> {
    let (name, libraries) = (call.get::<String>("name")?, &call.library.libraries);
    let apps = call
        .library
        .registry
        .functions()
        .iter()
        .filter(|f| matches!(f.group, Group::Apps | Group::ContextApps));
    let built_in = apps.map(|app| app.name);
    if built_in.clone().any(|known| known == name) {
        return pointer_to(&name).map(Dynamic::from);
    } else if let Some(class) = name.strip_prefix(java::PREFIX) {
        java::class(call, class, &Map::new())?.check()?;
        return App::function(&name, Code::Java(class.to_owned()));
    } else if let Some(member) = name.strip_prefix(LIBRARY_PREFIX) {
        libraries.function(call, member, &[2])?;
        return App::function(&name, Code::Partitioner(member.to_owned()));
    }
    let member = name.strip_prefix("gar:").unwrap_or(&name);
    if let Some(exported) = libraries.exported(call, member)? {
        return Ok(exported);
    }
    match libraries.function(call, member, &[2, 1]) {
        Ok(function) => App::function(&name, Code::Function(function)),
        Err(error) if name.contains(':') => Err(error),
        Err(_) => {
            let added = libraries.names();
            let known = built_in.map(|name| name as &str).chain(added.iter().map(String::as_str));
            Err(Error::new(format!("there is no app {name:?}")).with_help(
                match nearest(&name, known) {
                    Some(nearest) => format!("did you mean {nearest:?}?"),
                    None if name.contains('.') => {
                        format!("a Java class is named \"giraph:{name}\"")
                    }
                    None => {
                        "`help()` lists the built-in apps, and `add_lib` adds others".to_owned()
                    }
                },
            ))
        }
    }
}

fn run_app(call: &Call) -> Result<Dynamic> {
    let (graph, given) = (call.dynamic("graph"), call.dynamic("options"));
    if Handle::of(graph) != Some(Handle::PropertyGraph) {
        return Err(call.refuse("graph", Graph::EXPECTED, graph));
    }
    let mut options = match given.as_map_ref() {
        Ok(options) => options.clone(),
        Err(_) if given.is_unit() => Map::new(),
        Err(_) => return Err(invalid(call.library, "an app's options", "a map", given)),
    };
    let app = App::read(call.dynamic("app"));
    let function = match app.as_ref().map(|app| &*app.code) {
        Some(Code::Vertex(app)) => return app.run(call, options),
        Some(Code::Java(class)) => {
            return java::run(call, class, &call.get("graph")?, options).map(Dynamic::from);
        }
        Some(Code::Function(function)) => function.clone(),
        Some(Code::Partitioner(member)) => {
            // The option `partitioner` may choose a built-in one, or another of the library's.
            let file =
                member.rsplit_once(':').map_or(String::new(), |(file, _)| format!("{file}:"));
            let chosen = match options.get("partitioner").map(ToString::to_string) {
                Some(name) if built_in(&name).is_some() => name,
                Some(name) => format!("{LIBRARY_PREFIX}{file}{name}"),
                None => format!("{LIBRARY_PREFIX}{member}"),
            };
            options.insert("partitioner".into(), chosen.into());
            Callback::new(call, pointer_to("partition")?)
        }
        None => Callback::of(call, "app")?,
    };
    if !options.is_empty() && function.takes(1) && !function.takes(2) {
        return Err(Error::new("this app takes no options"));
    }
    let mut arguments = vec![graph.flatten_clone()];
    if !options.is_empty() || function.takes(2) {
        arguments.push(options.into());
    }
    function.call(call, arguments)
}
