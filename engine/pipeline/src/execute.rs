//! Runs a plan from its last step backwards: each step asks for the rows of its inputs.

use foldhash::HashMap;
use rhaisin_closure::Closure;
use rhaisin_table::Scratch;
use rhaisin_value::Result;

use crate::flow::{Flow, Link};
use crate::{Input, Plan, Series, Step, steps};

/// Opens the input of a name. It is asked once for each.
type Open<'a> = &'a dyn Fn(&str) -> Result<Input<'a>>;

impl<'a> Plan<Closure<'a>> {
    pub fn run(&'a self, scratch: &'a Scratch, open: Open<'a>) -> Result<Series> {
        self.last_flow(scratch, open)?.collect()
    }

    /// Hands the result on in order, a part at a time, and keeps none of it.
    pub fn stream(
        &'a self,
        scratch: &'a Scratch,
        open: Open<'a>,
        consume: impl FnMut(Series) -> Result<()>,
    ) -> Result<()> {
        self.last_flow(scratch, open)?.for_each(consume)
    }

    fn last_flow(&'a self, scratch: &'a Scratch, open: Open<'a>) -> Result<Flow<'a>> {
        Execution { plan: self, scratch, open, shared: HashMap::default() }
            .flow(self.nodes.len() - 1)
    }
}

struct Execution<'a> {
    plan: &'a Plan<Closure<'a>>,
    scratch: &'a Scratch,
    open: Open<'a>,
    /// The rows of each step that several read, with how many have yet to.
    shared: HashMap<usize, (Series, usize)>,
}

impl<'a> Execution<'a> {
    fn flow(&mut self, id: usize) -> Result<Flow<'a>> {
        let readers = self.plan.nodes[id].readers.len();
        if readers <= 1 {
            return self.compute(id);
        }
        let (rows, waiting) = match self.shared.remove(&id) {
            Some(kept) => kept,
            None => (self.compute(id)?.collect()?, readers),
        };
        if waiting > 1 {
            self.shared.insert(id, (rows.clone(), waiting - 1));
        }
        Ok(Flow::new(self.scratch, Input::Series(rows)))
    }

    fn compute(&mut self, id: usize) -> Result<Flow<'a>> {
        let Self { plan, scratch, .. } = *self;
        let node = &plan.nodes[id];
        let mut input = |side: usize| self.flow(node.inputs[side]);
        let rows = match &node.step {
            Step::Input(name) => return Ok(Flow::new(scratch, (self.open)(name)?)),
            Step::Map(mapper) => return Ok(input(0)?.then(Link::Map(mapper))),
            Step::Filter(test) => return Ok(input(0)?.then(Link::Filter(test))),
            Step::Select(columns) => {
                return Ok(input(0)?.requiring(columns, "`select`").then(Link::Select(columns)));
            }
            Step::Sort(_) if plan.absorbed_sort(id).is_some() => return input(0),
            Step::Sort(order) => steps::sort(input(0)?, order)?,
            Step::Limit(count) => steps::limit(input(0)?, *count)?,
            Step::Fold { add, initial, merge } => {
                steps::fold(input(0)?, add, initial, merge.as_ref())?
            }
            Step::Reduce { reducer, key } => {
                steps::reduce(input(0)?, reducer, key, plan.absorbed_sort(node.inputs[0]))?
            }
            Step::Distinct(columns) => steps::distinct(input(0)?, columns.as_deref())?,
            Step::Top(top) => steps::top(input(0)?, top)?,
            Step::Join(join) => {
                let sides = [
                    input(0)?.requiring(&join.keys[0], "the left side of `join`").collect()?,
                    input(1)?.requiring(&join.keys[1], "the right side of `join`").collect()?,
                ];
                return steps::join(scratch, sides, join);
            }
        };
        Ok(Flow::new(scratch, Input::Series(rows)))
    }
}
