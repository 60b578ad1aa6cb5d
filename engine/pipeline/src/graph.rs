use std::sync::Arc;

use rhaisin_value::{Error, Result, thousands};

use crate::Step;

/// A step with all that leads to it. It never changes, so branches share their beginning.
pub struct Graph<F> {
    pub(crate) step: Step<F>,
    pub(crate) inputs: Vec<Arc<Self>>,
    depth: usize,
}

/// Planning and running recurse from step to step.
const MAX_DEPTH: usize = 1000;

impl<F> Graph<F> {
    /// A join has two inputs, [`Step::Input`] none, and any other step one.
    pub fn new(step: Step<F>, inputs: Vec<Arc<Self>>) -> Result<Arc<Self>> {
        let depth = inputs.iter().map(|input| input.depth + 1).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            return Err(Error::new(format!(
                "a graph has at most {} steps in a row",
                thousands(MAX_DEPTH)
            ))
            .with_help("run it, and give the result to another graph"));
        }
        Ok(Arc::new(Self { step, inputs, depth }))
    }
}
