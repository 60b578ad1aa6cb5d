//! `vertex_app`: a user's own app, as closures that each vertex runs.

use rhai::{Dynamic, FnPtr, Map};
use rhaisin_closure::Closure;
use rhaisin_cluster::ClusterGraph;
use rhaisin_graph::Graph;
use rhaisin_graph::program::{Aggregator, Combiner, Operation, Program};
use rhaisin_value::{Error, Result, Text, Value};

use super::app::{App, Code};
use super::master::run_master;
use crate::callback::Callback;
use crate::registry::{Argument, Call, invalid};
use crate::{Function, Group, Parameter};

pub(super) struct VertexApp {
    name: Text,
    compute: Callback,
    init: Option<Callback>,
    master: Option<Callback>,
    combine: Option<Combining>,
    aggregators: Vec<Aggregating>,
    most_supersteps: Option<usize>,
    params: Map,
    creates_vertices: bool,
}

enum Combining {
    Named(Operation),
    Closure(Callback),
}

struct Aggregating {
    name: Text,
    combine: Combining,
    initial: Option<Value>,
    is_persistent: bool,
}

const COMBINERS: &str = "a closure, \"sum\", \"min\", \"max\", \"and\", \"or\" or \"overwrite\"";

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new(Group::OwnApps, "vertex_app", vertex_app)
            .options([Parameter::new("compute", "()", "`|v, messages| ..` runs in each superstep for each vertex that has messages or has not voted to halt.")
                .closure(&["v", "messages"])])
            .option("name", "\"vertex_app\"", "The column that gets each vertex's last `v.value`.")
            .options([Parameter::new("init", "()", "`|v| ..` gives the first `v.value`, which is otherwise `()`.").closure(&["v"])])
            .option("combine", "()", "`|a, b| ..` makes one message of a vertex's messages. It can also be \"sum\", \"min\", \"max\", \"and\", \"or\" or \"overwrite\".")
            .option("aggregators", "()", "A map of names to combiners, or to `#{combine, initial, persistent}`.")
            .options([Parameter::new("master", "()", "`|master| ..` runs before each superstep.").closure(&["master"])])
            .option("max_round", "()", "The most supersteps.")
            .option("params", "()", "A map of defaults for `v.params`.")
            .option("create_on_message", "true", "Whether a message for a vertex that is not there adds it, or is dropped.")
            .summary("An app that is written from one vertex's point of view, as in Giraph.")
            .details(
                "It is called as `app.call(g, params)`, where `into`, `max_round` and `weight`, which names
                the column of `e.value`, also act as options.
                `v` has the properties `id`, `label`, `value`, `data`, `superstep`, `params`, `edges` (maps
                of `target` and `value`), `in_edges` (of `source` and `value`), `out_degree`, `in_degree`,
                `num_vertices` and `num_edges`. The graph's `report` has the number of supersteps and the
                aggregators.",
            )
            .example(
                "let degrees = vertex_app(#{compute: |v, messages| {\n    v.value = v.edges.len();\n    v.vote_to_halt();\n}});\ndegrees.call(load_from(#{edges: [[1, 2], [1, 3]]})).to_numpy()",
                "[2, 0, 0]",
            ),
    ]
}

fn vertex_app(call: &Call) -> Result<Dynamic> {
    let optional =
        |name| (!call.dynamic(name).is_unit()).then(|| Callback::of(call, name)).transpose();
    let map = |name| match call.dynamic(name) {
        given if given.is_unit() => Ok(Map::new()),
        given => given
            .as_map_ref()
            .map(|map| map.clone())
            .map_err(|_| invalid(call.library, &format!("`{name}`"), "a map", given)),
    };
    let combine = Some(call.dynamic("combine")).filter(|given| !given.is_unit());
    let name = call.get::<String>("name")?;
    let app = VertexApp {
        name: name.as_str().into(),
        compute: optional("compute")?
            .ok_or_else(|| Error::new("`vertex_app` needs `compute: |v, messages| ..`"))?,
        init: optional("init")?,
        master: optional("master")?,
        combine: combine.map(|given| Combining::of(call, "`combine`", given)).transpose()?,
        aggregators: map("aggregators")?
            .iter()
            .map(|(name, given)| Aggregating::of(call, name, given))
            .collect::<Result<_>>()?,
        most_supersteps: call.get("max_round")?,
        params: map("params")?,
        creates_vertices: call.get("create_on_message")?,
    };
    // A closure of the wrong shape is refused where it is written.
    app.compile(call, Value::Unit)?;
    App::function(&name, Code::Vertex(app.into()))
}

impl VertexApp {
    pub(super) fn run(&self, call: &Call, options: Map) -> Result<Dynamic> {
        let mut params = self.params.clone();
        params.extend(options);
        let name = option::<String>(call, &params, "into")?.map_or(self.name.clone(), Text::from);
        let most_supersteps = option(call, &params, "max_round")?.or(self.most_supersteps);
        let params = call.library.host.converter().value(&params.into())?;
        let program = Program { most_supersteps, ..self.compile(call, params.clone())? };
        let program = program.convert(|closure| closure);
        let master = &mut |size, control: &mut _| {
            self.master
                .as_ref()
                .map_or(Ok(()), |master| run_master(call, master, size, &params, control))
        };
        if let Some(graph) = ClusterGraph::read(call.dynamic("graph")) {
            match ClusterGraph::check_sendable(&program) {
                Ok(()) => return graph.run_program(&program, name, master).map(Dynamic::from),
                Err(reason) => call.library.context.notice(&reason.to_string()),
            }
        }
        let graph = Graph::fetch(call.dynamic("graph"), &self.name)?
            .map_or_else(|| call.get("graph"), Ok)?;
        let (graph, values, report) = program.run(&call.library.context, &graph, master)?;
        graph.with_result(vec![(name, values)], report).map(Dynamic::from)
    }

    fn compile<'a>(&self, call: &Call<'a>, params: Value) -> Result<Program<Closure<'a>>> {
        let aggregator = |given: &Aggregating| {
            let combine = given.combine.compile(call)?;
            let initial = given.initial.clone().unwrap_or_else(|| combine.neutral());
            Ok(Aggregator {
                name: given.name.clone(),
                combine,
                initial,
                is_persistent: given.is_persistent,
            })
        };
        Ok(Program {
            init: self.init.as_ref().map(|init| init.compile(call, &["v"])).transpose()?,
            compute: self.compute.compile(call, &["v", "messages"])?,
            combine: self.combine.as_ref().map(|combine| combine.compile(call)).transpose()?,
            aggregators: self.aggregators.iter().map(aggregator).collect::<Result<_>>()?,
            most_supersteps: self.most_supersteps,
            creates_vertices: self.creates_vertices,
            params,
        })
    }
}

fn option<T: Argument>(call: &Call, map: &Map, name: &str) -> Result<Option<T>> {
    let given = map.get(name).unwrap_or(&Dynamic::UNIT);
    Option::read(given)
        .ok_or_else(|| invalid(call.library, &format!("`{name}`"), T::EXPECTED, given))
}

impl Combining {
    fn of(call: &Call, subject: &str, given: &Dynamic) -> Result<Self> {
        let combining = match String::read(given) {
            Some(name) if let Some(operation) = Operation::named(&name) => {
                Some(Self::Named(operation))
            }
            Some(name) => Callback::named(call, &name, &[2]).map(Self::Closure),
            None => FnPtr::read(given).map(|pointer| Self::Closure(Callback::new(call, pointer))),
        };
        combining.ok_or_else(|| invalid(call.library, subject, COMBINERS, given))
    }

    fn compile<'a>(&self, call: &Call<'a>) -> Result<Combiner<Closure<'a>>> {
        match self {
            Self::Named(operation) => Ok(Combiner::Named(*operation)),
            Self::Closure(callback) => callback.compile(call, &["a", "b"]).map(Combiner::Closure),
        }
    }
}

impl Aggregating {
    fn of(call: &Call, name: &str, given: &Dynamic) -> Result<Self> {
        const FIELDS: [&str; 3] = ["combine", "initial", "persistent"];
        if name == "supersteps" {
            return Err(Error::new(
                "an aggregator cannot be called `supersteps`, which the report has",
            ));
        }
        let subject = format!("the combiner of the aggregator `{name}`");
        let Ok(map) = given.as_map_ref() else {
            let combine = Combining::of(call, &subject, given)?;
            return Ok(Self { name: name.into(), combine, initial: None, is_persistent: false });
        };
        if let Some(other) = map.keys().find(|key| !FIELDS.contains(&key.as_str())) {
            return Err(Error::new(format!("an aggregator has no option `{other}`"))
                .with_help(format!("its options are `{}`", FIELDS.join("`, `"))));
        }
        Ok(Self {
            name: name.into(),
            combine: Combining::of(call, &subject, map.get("combine").unwrap_or(&Dynamic::UNIT))?,
            initial: map
                .get("initial")
                .map(|initial| call.library.host.converter().value(initial))
                .transpose()?,
            is_persistent: option(call, &map, "persistent")?.unwrap_or(false),
        })
    }
}
