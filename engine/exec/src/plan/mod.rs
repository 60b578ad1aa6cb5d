//! What is to be computed: operators, and which reads which.

mod explain;
mod names;
mod operator;
mod optimiser;
mod rewrite;

use std::sync::Arc;

use foldhash::HashMap;
pub use operator::{AsOf, Fold, Join, NewKeys, Operator, Scan, Scanned, Step, Strategy, Top};
pub(crate) use optimiser::{Hints, needs_of_pairs};
use rhaisin_value::{Error, Order, Result, thousands};

/// An operator with all that leads to it. It never changes, so branches share their beginning.
pub struct Node<F> {
    operator: Operator<F>,
    inputs: Vec<Arc<Self>>,
    depth: usize,
    /// What its errors are [marked](Error::origin) with.
    origin: Option<u64>,
}

/// Planning and running recurse from node to node.
const MAX_DEPTH: usize = 1000;

impl<F> Node<F> {
    pub fn new(
        operator: Operator<F>,
        inputs: Vec<Arc<Self>>,
        origin: Option<u64>,
    ) -> Result<Arc<Self>> {
        let depth = inputs.iter().map(|input| input.depth + 1).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            return Err(Error::new(format!(
                "a graph has at most {} steps in a row",
                thousands(MAX_DEPTH)
            ))
            .with_help("run it, and give the result to another graph"));
        }
        Ok(Arc::new(Self { operator, inputs, depth, origin }))
    }

    pub fn operator(&self) -> &Operator<F> {
        &self.operator
    }

    /// How many operators lie before it, on the longest way.
    pub fn depth(&self) -> usize {
        self.depth
    }
}

/// Each operator once, after those that it reads. The last one gives the result.
pub struct Plan<F> {
    pub(crate) entries: Vec<Entry<F>>,
}

pub(crate) struct Entry<F> {
    pub(crate) operator: Operator<F>,
    pub(crate) inputs: Vec<usize>,
    pub(crate) readers: Vec<usize>,
    pub(crate) origin: Option<u64>,
    /// For an [`Operator::Input`], how many others the plan had before it.
    pub(crate) input_number: usize,
}

/// Two branches that start from one name share that input.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'n> {
    Input(&'n str),
    Address(usize),
}

impl<F> Default for Plan<F> {
    fn default() -> Self {
        Self { entries: Vec::new() }
    }
}

impl<F> Plan<F> {
    /// `convert` gets each closure with the names of its parameters.
    pub fn of<G>(node: &Node<G>, convert: impl Fn(&G, &[&str]) -> Result<F>) -> Result<Self> {
        let mut plan = Self::default();
        plan.add(node, &convert, &mut HashMap::default())?;
        Ok(plan)
    }

    /// Adds an operator that reads some earlier ones, and gives its number.
    pub fn push(&mut self, operator: Operator<F>, inputs: Vec<usize>) -> usize {
        let id = self.entries.len();
        inputs.iter().for_each(|&input| self.entries[input].readers.push(id));
        let input_number =
            if let Operator::Input(_) = operator { self.input_names().count() } else { 0 };
        self.entries.push(Entry {
            operator,
            inputs,
            readers: Vec::new(),
            origin: None,
            input_number,
        });
        id
    }

    fn add<'n, G>(
        &mut self,
        node: &'n Node<G>,
        convert: &impl Fn(&G, &[&str]) -> Result<F>,
        added: &mut HashMap<Identity<'n>, usize>,
    ) -> Result<usize> {
        let identity = match &node.operator {
            Operator::Input(name) => Identity::Input(name),
            _ => Identity::Address(std::ptr::from_ref(node).addr()),
        };
        if let Some(&id) = added.get(&identity) {
            return Ok(id);
        }
        let inputs = node.inputs.iter().map(|input| self.add(input, convert, added));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let id = self.push(node.operator.convert(convert)?, inputs);
        self.entries[id].origin = node.origin;
        // Reading a file again takes less than keeping all that its readers need of it.
        if !matches!(&node.operator, Operator::Scan(_)) {
            added.insert(identity, id);
        }
        Ok(id)
    }

    /// The same plan, with what `convert` makes of each closure.
    pub(crate) fn convert<'f, G>(
        &'f self,
        convert: impl Fn(&'f F) -> Result<G>,
    ) -> Result<Plan<G>> {
        let entry = |Entry { operator, inputs, readers, origin, input_number }: &'f Entry<F>| {
            let operator = operator.convert(|closure, _| convert(closure))?;
            let (inputs, readers) = (inputs.clone(), readers.clone());
            Ok(Entry { operator, inputs, readers, origin: *origin, input_number: *input_number })
        };
        Ok(Plan { entries: self.entries.iter().map(entry).collect::<Result<_>>()? })
    }

    pub fn input_names(&self) -> impl Iterator<Item = &str> {
        self.operators().filter_map(|operator| match operator {
            Operator::Input(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub(crate) fn operators(&self) -> impl Iterator<Item = &Operator<F>> {
        self.entries.iter().map(|entry| &entry.operator)
    }

    /// Whether a limit may stop an operator before it has given all its rows.
    pub(crate) fn is_limited(&self, id: usize) -> bool {
        let [reader] = self.entries[id].readers[..] else { return false };
        match self.entries[reader].operator {
            Operator::Step(_) => self.is_limited(reader),
            ref operator => matches!(operator, Operator::Limit(_)),
        }
    }

    /// The order of a sort that only a reduce by the same columns reads. Ordering that reduce's
    /// groups gives the same rows as sorting, for far less.
    pub(crate) fn absorbed_sort(&self, id: usize) -> Option<&Order> {
        let Entry { operator: Operator::Sort(order), readers, .. } = &self.entries[id] else {
            return None;
        };
        let [reader] = readers[..] else { return None };
        let Operator::Reduce { key, keeps_key: false, .. } = &self.entries[reader].operator else {
            return None;
        };
        let are_same = key.iter().all(|name| order.columns.contains(name))
            && order.columns.iter().all(|name| key.contains(name));
        are_same.then_some(order)
    }
}
