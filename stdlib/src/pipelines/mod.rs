//! `Graph`: a pipeline that scripts build step by step, and run on inputs.

mod join;
mod run;
mod steps;
mod tasks;

use std::sync::Arc;

use parking_lot::Mutex;
use rhai::{Dynamic, FnPtr, FuncRegistration, Module};
use rhaisin_closure::Closure;
use rhaisin_exec::{Node, Operator, Plan};
use rhaisin_value::{Error, Result, Text};
pub use tasks::TASKS;
pub(crate) use tasks::{install_tasks, task_source};

use crate::callback::Kept;
use crate::errors::to_rhai;
use crate::registry::{Argument, Call};
use crate::{Function, Group, Handle};

/// A handle to the last step of a pipeline. Clones see each other's new steps.
#[derive(Clone)]
pub(crate) struct Graph {
    /// With the key of a `group_by` that awaits its verb.
    last: Arc<Mutex<(Steps, Option<Vec<Text>>)>>,
    is_frozen: bool,
}

pub(crate) type Steps = Arc<Node<Kept>>;

pub(crate) fn functions() -> Vec<Function> {
    let start = Function::new(Group::Pipelines, "Graph", start)
        .takes_nameable("source", None)
        .gives(Handle::Graph)
        .summary("Starts a pipeline from the name of an input, or from another graph.")
        .details(
            "Each step is added to the graph, which it returns. A graph that starts from another is a
            branch of that one as it stands. Nothing runs before `run`.",
        )
        .example(
            "let large = Graph(\"orders\").filter(|row| row.n > 1);\nlarge.run(#{orders: [#{n: 1}, #{n: 5}]})",
            "[#{n: 5}]",
        );
    let steps = steps::functions().into_iter().chain([join::function()]);
    [start]
        .into_iter()
        .chain(steps.map(|step| step.gives(Handle::Graph)))
        .chain([run::function()])
        .collect()
}

pub(crate) fn install(module: &mut Module) {
    module.set_custom_type::<Graph>("Graph");
    for name in ["to_string", "to_debug"] {
        FuncRegistration::new(name).set_into_module(module, move |graph: &mut Graph| {
            graph.outline().map(|plan| plan.to_string()).map_err(|error| to_rhai(error, name))
        });
    }
}

pub(crate) fn freeze(value: Dynamic) -> Dynamic {
    Graph::read(&value).map_or(value, |graph| {
        Dynamic::from(Graph { is_frozen: true, last: Arc::new(Mutex::new(graph.state())) })
    })
}

fn start(call: &Call) -> Result<Dynamic> {
    Ok(Dynamic::from(Graph::new(source(call, "source")?)))
}

/// An argument that is a graph or the name of an input.
pub(crate) fn source(call: &Call, name: &str) -> Result<Steps> {
    match Graph::read(call.dynamic(name)) {
        Some(graph) => graph.steps(),
        None => {
            let help =
                "it names an input or is another graph; the rows themselves are given to `run`";
            let input = call.get(name).map_err(|error| error.with_help(help))?;
            Node::new(Operator::Input(input), Vec::new(), None)
        }
    }
}

/// Adds a step to the receiver, and returns the receiver.
fn add(call: &Call, step: Operator<Kept>, other: Option<Steps>) -> Result<Dynamic> {
    let graph = call.receiver::<Graph>()?;
    // A closure of the wrong shape is refused where it is written.
    step.convert(|callback, parameters| callback.compile(call, parameters))?;
    let inputs = std::iter::once(graph.steps()?).chain(other).collect();
    graph.set_state(Node::new(step, inputs, None)?, None)
}

impl Graph {
    fn new(steps: Steps) -> Self {
        Self { last: Arc::new(Mutex::new((steps, None))), is_frozen: false }
    }

    pub(crate) fn state(&self) -> (Steps, Option<Vec<Text>>) {
        self.last.lock().clone()
    }

    pub(crate) fn set_state(self, steps: Steps, key: Option<Vec<Text>>) -> Result<Dynamic> {
        if self.is_frozen {
            return Err(Error::new(
                "a closure can run a graph that it captured, but not add to it",
            )
            .with_help("add to a branch of it: `Graph(graph)`"));
        }
        *self.last.lock() = (steps, key);
        Ok(Dynamic::from(self))
    }

    fn steps(&self) -> Result<Steps> {
        match self.state() {
            (steps, None) => Ok(steps),
            _ => Err(crate::verbs::unused_groups()),
        }
    }

    /// The closures that see their captured variables as they are at `run`.
    pub(crate) fn late_closures(&self) -> Vec<FnPtr> {
        let found = Mutex::new(Vec::new());
        let list = |kept: &Kept, _: &[&str]| {
            found.lock().extend(kept.late_pointer().cloned());
            Ok(())
        };
        Plan::of(&self.state().0, list).map(|_| found.lock().clone()).unwrap_or_default()
    }

    pub(crate) fn outline(&self) -> Result<Plan<()>> {
        Plan::of(&self.state().0, |_, _| Ok(()))
    }

    pub(crate) fn compile<'a>(&self, call: &Call<'a>) -> Result<Plan<Closure<'a>>> {
        Plan::of(&*self.steps()?, |callback, parameters| callback.compile(call, parameters))
    }
}

impl Argument for Graph {
    const EXPECTED: &'static str = "a graph";

    fn read(given: &Dynamic) -> Option<Self> {
        given.read_lock::<Self>().map(|graph| graph.clone())
    }
}
