use foldhash::HashMap;
use rhaisin_value::Result;

use crate::{Graph, Order, Step};

/// Each step of a graph once, after those that it reads.
pub struct Plan<F> {
    pub(crate) nodes: Vec<Node<F>>,
}

pub(crate) struct Node<F> {
    pub(crate) step: Step<F>,
    pub(crate) inputs: Vec<usize>,
    pub(crate) readers: Vec<usize>,
}

/// Two graphs that start from one name share that input.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'g> {
    Input(&'g str),
    Address(usize),
}

impl<F> Plan<F> {
    /// `convert` gets each closure with the names of its parameters.
    pub fn new<G>(graph: &Graph<G>, convert: impl Fn(&G, &[&str]) -> Result<F>) -> Result<Self> {
        let mut plan = Self { nodes: Vec::new() };
        plan.add(graph, &convert, &mut HashMap::default())?;
        Ok(plan)
    }

    fn add<'g, G>(
        &mut self,
        graph: &'g Graph<G>,
        convert: &impl Fn(&G, &[&str]) -> Result<F>,
        added: &mut HashMap<Identity<'g>, usize>,
    ) -> Result<usize> {
        let identity = match &graph.step {
            Step::Input(name) => Identity::Input(name),
            _ => Identity::Address(std::ptr::from_ref(graph).addr()),
        };
        if let Some(&id) = added.get(&identity) {
            return Ok(id);
        }
        let inputs = graph.inputs.iter().map(|input| self.add(input, convert, added));
        let (inputs, id) = (inputs.collect::<Result<Vec<_>>>()?, self.nodes.len());
        inputs.iter().for_each(|&input| self.nodes[input].readers.push(id));
        self.nodes.push(Node { step: graph.step.convert(convert)?, inputs, readers: Vec::new() });
        added.insert(identity, id);
        Ok(id)
    }

    pub fn input_names(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().filter_map(|node| match &node.step {
            Step::Input(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// The order of a sort that only a reduce by the same columns reads. Ordering that reduce's
    /// groups gives the same rows as sorting, for far less.
    pub(crate) fn absorbed_sort(&self, id: usize) -> Option<&Order> {
        let (Step::Sort(order), &[reader]) = (&self.nodes[id].step, &self.nodes[id].readers[..])
        else {
            return None;
        };
        let Step::Reduce { key, .. } = &self.nodes[reader].step else { return None };
        let are_same = key.iter().all(|name| order.columns.contains(name))
            && order.columns.iter().all(|name| key.contains(name));
        are_same.then_some(order)
    }
}
