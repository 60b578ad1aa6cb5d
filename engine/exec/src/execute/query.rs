//! A plan with its inputs, and the attempts to run it.

use std::sync::Arc;

use foldhash::HashMap;
use rhaisin_closure::Closure;
use rhaisin_formats::Files;
use rhaisin_store::{Block, Run};
use rhaisin_value::{Cause, Column, Error, Record, Result, Shape, Value};

use super::{Execution, is_interrupt};
use crate::operators::FileSink;
use crate::plan::Hints;
use crate::{Executor, Meter, Operator, Plan, Scanned};

pub enum Input<'a> {
    Rows(Run),
    Files(Arc<Files>),
    /// See [`Source::Generator`].
    Generator(Box<dyn Fn() -> Option<Result<Column>> + 'a>),
}

/// A plan with its inputs, in the order of [`Plan::input_names`].
pub struct Query<'a> {
    pub executor: &'a Executor,
    pub plan: &'a Plan<Closure<'a>>,
    pub inputs: Vec<Input<'a>>,
}

impl Query<'_> {
    pub fn rows(&self) -> Result<Vec<Block>> {
        self.run(|execution, last| {
            let pipeline = execution.pipeline(last)?;
            Ok(execution.collect(pipeline)?.blocks().to_vec())
        })
    }

    /// The result of a plan that ends with a fold. It need not be a value that a table could hold.
    pub fn value(&self) -> Result<Value> {
        self.run(|execution, last| match &execution.plan.entries[last].operator {
            Operator::Fold(fold) => execution.fold(last, fold),
            _ => Err(Error::new("only a fold gives one value")),
        })
    }

    /// A row of the types that the result has, which an empty one cannot show. A type that cannot be
    /// told is `()`.
    pub fn example(&self) -> Result<Record> {
        let local = Executor::new(self.executor.scratch.clone());
        super::example::of(&local, self.plan)
    }

    pub fn write(&self, file: &FileSink) -> Result<()> {
        let note = self.run(|execution, last| {
            let pipeline = execution.pipeline(last)?;
            execution.backend.write(&pipeline, file)
        })?;
        note.inspect(|note| {
            self.executor.scratch.context().notice(&format!("{}: {note}", file.path))
        });
        Ok(())
    }

    /// An optimised plan has only to be right when it succeeds. If it fails, the plan runs again as
    /// it is written, and so gives the error that it should, with the whole row.
    fn run<T>(&self, finish: impl Fn(&mut Execution, usize) -> Result<T>) -> Result<T> {
        let (written, names) = (self.plan.convert(Ok)?, self.input_names());
        let has_generator = self.inputs.iter().any(|input| matches!(input, Input::Generator(_)));
        if written.is_pure() && !has_generator && !self.is_trivial() {
            let rewritten = written.rewrite(&written.names(&names))?;
            let plan = rewritten.convert(|closure| Ok(&**closure))?;
            let hints = plan.optimise(&names);
            loop {
                let corrections = self.corrections();
                match self.attempt(&plan, &hints, &finish) {
                    Err(error) if is_interrupt(&error) => return Err(error),
                    Err(_) if self.corrections() > corrections => {}
                    Err(error)
                        if matches!(error.cause(), Cause::Bailout)
                            || self.takes_shortcuts(&hints) =>
                    {
                        break;
                    }
                    outcome => return outcome,
                }
            }
        }
        self.attempt(&written, &written.as_written(&names), &finish)
    }

    fn attempt<T>(
        &self,
        plan: &Plan<&Closure>,
        hints: &Hints,
        finish: impl Fn(&mut Execution, usize) -> Result<T>,
    ) -> Result<T> {
        let (backend, scratch) = (self.executor.backend(), &*self.executor.scratch);
        let threads = self.executor.reports.lock().is_some().then(|| scratch.context().threads());
        let meters =
            &Vec::from_iter(plan.entries.iter().map(|entry| Meter::new(entry.origin, threads)));
        let (inputs, shared, last) = (&self.inputs[..], HashMap::default(), plan.entries.len() - 1);
        let mut execution =
            Execution { plan, inputs, backend: &*backend, scratch, hints, meters, shared };
        let result = execution.metered(last, |execution| finish(execution, last))?;
        if let Some(reports) = self.executor.reports.lock().as_mut().filter(|_| last > 1) {
            reports.push(plan.report(meters));
        }
        Ok(result)
    }

    /// Those that every row of each input has, where they are known.
    fn input_names(&self) -> Vec<Option<Shape>> {
        let has_join = self.plan.operators().any(|operator| matches!(operator, Operator::Join(_)));
        let names = |input: &Input| match input {
            _ if !has_join => None,
            Input::Rows(rows) => {
                let mut shapes =
                    rows.blocks().iter().map(|block| Some(block.resident()?.values.as_fields()?.0));
                shapes
                    .next()
                    .flatten()
                    .filter(|&first| shapes.all(|shape| shape == Some(first)))
                    .cloned()
            }
            Input::Files(files) => Some(files.layout()?.0),
            Input::Generator(_) => None,
        };
        self.inputs.iter().map(names).collect()
    }

    /// Whether it is one closure on rows in memory, which reads only its own fields in any case.
    fn is_trivial(&self) -> bool {
        let ([Input::Rows(rows)], [_, only]) = (&self.inputs[..], &self.plan.entries[..]) else {
            return false;
        };
        matches!(only.operator, Operator::Step(_) | Operator::Rekey { .. })
            && rows.blocks().iter().all(|block| block.resident().is_some())
    }

    /// How often the types that were guessed for a file's columns have proved wrong.
    fn corrections(&self) -> usize {
        let of = |input: &Input| {
            if let Input::Files(files) = input { files.survey.corrections() } else { 0 }
        };
        self.inputs.iter().map(of).sum()
    }

    fn takes_shortcuts(&self, hints: &Hints) -> bool {
        let reads_files = |operator: &Operator<Closure>| match operator {
            Operator::Scan(scan) => matches!(scan.rows, Scanned::Files(_)),
            _ => false,
        };
        hints.needs.iter().any(|needs| !needs.projection().is_all())
            || self.plan.operators().any(reads_files)
            || self.inputs.iter().any(|input| matches!(input, Input::Files(_)))
    }
}
