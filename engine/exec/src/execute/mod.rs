//! Runs a plan from its last operator backwards: each asks for the rows of its inputs.

mod example;
mod joins;
mod query;

use std::time::Duration;

use foldhash::HashMap;
pub use query::{Input, Query};
use rhaisin_closure::Closure;
use rhaisin_formats::{Files, Predicate, Pushdown};
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_summary::Aggregate;
use rhaisin_value::{Batch, Cause, Column, Error, Order, Result, Text, Value, check_value};

use crate::operators::{
    Caller, ExactRekeying, Folding, GroupBy, Grouping, Merger, Pick, Pivot, Rekeyed, Rekeying,
    Repeats, names_in,
};
use crate::plan::Hints;
use crate::{
    Backend, Fold, Meter, NewKeys, Operator, Pipeline, Plan, Scanned, Source, Step, Stop, Top,
};

/// A file smaller than this has too few morsels for every core, so it is read into blocks first.
pub const MIN_STREAMED_BYTES: usize = 4 << 20;

fn is_interrupt(error: &Error) -> bool {
    matches!(error.cause(), Cause::Interrupted)
}

struct Execution<'a> {
    plan: &'a Plan<&'a Closure<'a>>,
    inputs: &'a [Input<'a>],
    backend: &'a dyn Backend,
    scratch: &'a Scratch,
    hints: &'a Hints,
    meters: &'a [Meter],
    /// The rows of each operator that several read, with how many have yet to.
    shared: HashMap<usize, (Run, usize)>,
}

impl<'a> Execution<'a> {
    fn pipeline(&mut self, id: usize) -> Result<Pipeline<'a>> {
        let readers = self.plan.entries[id].readers.len();
        if readers <= 1 {
            return self.metered(id, |this| this.compute(id));
        }
        let (rows, waiting) = match self.shared.remove(&id) {
            Some(kept) => kept,
            None => (
                self.metered(id, |this| this.compute(id).and_then(|all| this.collect(all)))?,
                readers,
            ),
        };
        if waiting > 1 {
            self.shared.insert(id, (rows.clone(), waiting - 1));
        }
        Ok(self.scan(id, rows))
    }

    /// Charges an operator with the time and the errors of some work, unless another has been.
    fn metered<T>(&mut self, id: usize, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (meters, meter) = (self.meters, &self.meters[id]);
        let charged = || meters.iter().map(Meter::time).sum::<Duration>();
        let before = meter.start().map(|started| (started, charged()));
        let outcome = work(self);
        before.inspect(|(started, before)| {
            meter.add(started.elapsed().saturating_sub(charged() - *before), 0)
        });
        outcome.map_err(|error| error.from_origin(meter.origin))
    }

    /// A pipeline that starts from what an operator has made.
    fn made(&self, id: usize, rows: Run) -> Pipeline<'a> {
        self.meters[id].add(Duration::ZERO, rows.len());
        self.scan(id, rows)
    }

    /// A pipeline that starts from the rows of an operator.
    fn scan(&self, id: usize, rows: Run) -> Pipeline<'a> {
        Pipeline::of(rows, self.hints.needs[id].clone())
    }

    fn input(&mut self, id: usize, side: usize) -> Result<Pipeline<'a>> {
        self.pipeline(self.plan.entries[id].inputs[side])
    }

    fn input_rows(&mut self, id: usize, side: usize) -> Result<Run> {
        self.input(id, side).and_then(|pipeline| self.collect(pipeline))
    }

    fn collect(&self, pipeline: Pipeline) -> Result<Run> {
        let Some(rows) = pipeline.unchanged_rows() else {
            return self.backend.collect(&pipeline).map(Run::new);
        };
        for requirement in pipeline.requirements().filter(|_| !rows.is_empty()) {
            if !requirement.see_names(&names_in(self.scratch.context(), &rows.blocks()[..1])?) {
                requirement.see_names(&self.backend.names(rows)?);
            }
            requirement.check()?;
        }
        Ok(rows.clone())
    }

    fn compute(&mut self, id: usize) -> Result<Pipeline<'a>> {
        let (plan, backend) = (self.plan, self.backend);
        let entry = &plan.entries[id];
        let blocks = match &entry.operator {
            Operator::Input(_) => {
                return match &self.inputs[entry.input_number] {
                    Input::Rows(rows) => Ok(self.made(id, rows.clone())),
                    Input::Generator(next) => Ok(self.streaming(id, Source::Generator(&**next))),
                    Input::Files(files) => self.open(id, files),
                };
            }
            Operator::Scan(scan) => {
                return match &scan.rows {
                    Scanned::Run(rows) => Ok(self.made(id, rows.clone())),
                    Scanned::Empty(_) => Ok(self.made(id, Run::default())),
                    Scanned::Files(files) => files
                        .check_unchanged(self.scratch.context())
                        .and_then(|()| self.open(id, files)),
                };
            }
            Operator::Step(step) => {
                let pipeline = match step {
                    Step::Select(columns) => self.requiring(id, columns, "`select`")?,
                    Step::Reshape(reshape) => {
                        self.requiring(id, &reshape.columns(), &format!("`{}`", reshape.verb()))?
                    }
                    _ => self.input(id, 0)?,
                };
                let other =
                    if entry.inputs.len() > 1 { self.input_rows(id, 1)? } else { Run::default() };
                return Ok(pipeline.then(step.clone(), other, Some(&self.meters[id])));
            }
            Operator::Join(join) => return self.join(id, join),
            Operator::Sort(_) if plan.absorbed_sort(id).is_some() => return self.input(id, 0),
            Operator::Sort(order) => {
                let pipeline = self.requiring(id, &order.columns, "`sort`")?;
                backend.sort(&self.collect(pipeline)?, order, &self.hints.needs[entry.inputs[0]])?
            }
            &Operator::Limit(count) => self.limit(id, count)?,
            Operator::Fold(fold) => {
                let state = self.fold(id, fold)?;
                check_value(&state).map_err(|error| error.within("the result of `fold`"))?;
                vec![self.scratch.block(Batch::keyless(Column::from_iter([state])))?]
            }
            Operator::Reduce { reducer, key, keeps_key } => {
                let blocks =
                    self.reduce(id, reducer, key, *keeps_key, plan.absorbed_sort(entry.inputs[0]))?;
                if blocks.is_empty() && *keeps_key && key.is_empty() {
                    self.reduce_nothing(reducer)?
                } else {
                    blocks
                }
            }
            Operator::Summarize { key, outputs } => {
                let fields = key.iter().chain(outputs.iter().flat_map(|output| &output.1.fields));
                let pipeline = self.requiring(id, &Vec::from_iter(fields.cloned()), "a summary")?;
                let by = GroupBy::picking(Some(key.clone()), Pick::Summaries(outputs.clone()));
                let mut blocks = backend.aggregate(&pipeline, &by, None)?;
                if blocks.is_empty() && key.is_empty() {
                    let of_nothing =
                        |aggregate: &Aggregate| aggregate.accumulator().finish(aggregate, 1);
                    let fields = outputs
                        .iter()
                        .map(|(name, one)| Ok((name.clone(), of_nothing(&one.aggregate)?)));
                    let row = Column::from_named(fields.collect::<Result<Vec<_>>>()?, 1);
                    self.scratch.keep(&Batch::keyless(row), &mut blocks)?;
                }
                blocks
            }
            Operator::Distinct(key) => {
                let pipeline =
                    self.requiring(id, key.as_deref().unwrap_or_default(), "`distinct`")?;
                backend.aggregate(
                    &pipeline,
                    &GroupBy::picking(key.clone(), Pick::Rows(Aggregate::First)),
                    None,
                )?
            }
            Operator::Top(Top { count, order, key }) => {
                let columns = order.iter().flat_map(|order| &order.columns).chain(key);
                let pipeline = self.requiring(id, &Vec::from_iter(columns.cloned()), "`top`")?;
                let aggregate = order
                    .clone()
                    .map_or(Aggregate::Tail(*count), |order| Aggregate::Head(*count, order));
                backend.aggregate(
                    &pipeline,
                    &GroupBy::picking(Some(key.clone()), Pick::Rows(aggregate)),
                    None,
                )?
            }
            Operator::Window(closure, window) => {
                let rows = self
                    .requiring(id, &window.key, "`group_by`")
                    .and_then(|all| self.collect(all))?;
                let grouping =
                    Grouping::Window(window.clone(), self.hints.needs[entry.inputs[0]].clone());
                backend.group(&grouping, Some(closure), vec![rows])?
            }
            Operator::Pivot(pivot) => self.pivot(id, pivot)?,
            Operator::Slice(slice) => slice.of(self.scratch, &self.input_rows(id, 0)?)?,
            Operator::Concat => {
                [self.input_rows(id, 0)?.blocks(), self.input_rows(id, 1)?.blocks()].concat()
            }
            Operator::Union(combine) => {
                let runs = vec![self.input_rows(id, 0)?, self.input_rows(id, 1)?];
                backend.merge(runs, combine.map_or(Repeats::KeepFirst, Repeats::Fold))?
            }
            Operator::Rekey { keys, reduce } => self.rekey(id, keys, *reduce)?,
            Operator::MapPartitions(closure, partitions) => {
                backend.map_partitions(&self.input_rows(id, 0)?, *partitions, *closure)?
            }
        };
        Ok(self.made(id, Run::new(blocks)))
    }

    /// The first input of an operator that names some columns.
    fn requiring(&mut self, id: usize, columns: &[Text], user: &str) -> Result<Pipeline<'a>> {
        let names = &self.hints.names[self.plan.entries[id].inputs[0]];
        let are_known =
            names.as_ref().is_some_and(|names| columns.iter().all(|name| names.contains(name)));
        Ok(self.input(id, 0)?.requiring(if are_known { &[] } else { columns }, user))
    }

    fn streaming(&self, id: usize, source: Source<'a>) -> Pipeline<'a> {
        Pipeline {
            source,
            needs: self.hints.needs[id].clone(),
            links: Vec::new(),
            meter: Some(&self.meters[id]),
        }
    }

    fn open(&self, id: usize, files: &'a Files) -> Result<Pipeline<'a>> {
        let hints = self.hints;
        let predicates = Vec::from_iter(hints.predicates[id].iter().map(|p| p as &dyn Predicate));
        let is_small = files.source.bytes() < MIN_STREAMED_BYTES && !self.plan.is_limited(id);
        // Rows of the wrong type may only reach a plan that can run again.
        if is_small || files.guesses_types() && !hints.is_optimised {
            let pushdown =
                Pushdown { fields: hints.needs[id].fields.as_deref(), predicates: &predicates };
            return Ok(self.made(id, Run::new(self.backend.read(files, pushdown)?)));
        }
        Ok(self.streaming(id, Source::Files(files, predicates)))
    }

    /// The input of an operator that cuts its morsels by the number of its rows.
    fn counted(&self, id: usize, input: Pipeline<'a>) -> Result<Pipeline<'a>> {
        match input.counted_rows() {
            Some(_) => Ok(input),
            None => Ok(self.scan(self.plan.entries[id].inputs[0], self.collect(input)?)),
        }
    }

    fn limit(&mut self, id: usize, count: usize) -> Result<Vec<Block>> {
        let (pipeline, mut blocks, mut wanted) = (self.input(id, 0)?, Vec::new(), count);
        self.backend.stream(&pipeline, Some(count), &mut |more| {
            let more = Run::new(more);
            blocks.extend(self.scratch.slice(&more, 0..wanted.min(more.len()))?);
            wanted = wanted.saturating_sub(more.len());
            if wanted == 0 { Err(Stop::Enough) } else { Ok(()) }
        })?;
        Ok(blocks)
    }

    fn fold(&mut self, id: usize, fold: &Fold<&Closure>) -> Result<Value> {
        let mut pipeline = self.input(id, 0)?;
        if let Some(summary) = fold.add.folded_summary()
            && (self.hints.is_optimised && fold.initial.is_none())
            && let Some(total) = self.backend.summarise(&pipeline, summary)?
        {
            return Ok(total);
        }
        if fold.partitions.is_some() {
            pipeline = self.counted(id, pipeline)?;
        }
        let (folding, mut merger) = (Folding::new(fold, &pipeline), Merger::new(fold));
        self.backend.fold(&pipeline, &folding, fold.add, &mut |totals| merger.add(totals))?;
        merger.finish()
    }

    fn rekey(
        &mut self,
        id: usize,
        keys: &NewKeys<&'a Closure<'a>>,
        reduce: Option<&'a Closure<'a>>,
    ) -> Result<Vec<Block>> {
        let mut pipeline = self.input(id, 0)?;
        if let (NewKeys::Pairs(map), Some(reduce)) = (keys, reduce)
            && let Some(summary) = reduce.folded_summary()
            && (self.hints.is_optimised && pipeline.counted_rows().is_none())
        {
            let rekeying = ExactRekeying { map, reduce, summary };
            pipeline = match self.backend.rekey_exactly(&pipeline, rekeying)? {
                Rekeyed::Done(blocks) => return Ok(blocks),
                Rekeyed::Gathered(rows) => {
                    self.scan(self.plan.entries[id].inputs[0], Run::new(rows))
                }
            };
        }
        if reduce.is_some() || !matches!(pipeline.source, Source::Rows(_)) {
            pipeline = self.counted(id, pipeline)?;
        }
        self.backend.rekey(&pipeline, &Rekeying::new(&pipeline, keys, reduce)?)
    }

    fn reduce(
        &mut self,
        id: usize,
        reducer: &Closure,
        key: &[Text],
        keeps_key: bool,
        order: Option<&Order>,
    ) -> Result<Vec<Block>> {
        let user = if keeps_key { "`group_by`" } else { "`reduce`" };
        let (key, user) = order.map_or((key, user), |order| (&order.columns, "`sort`"));
        let pipeline = self.requiring(id, key, user)?;
        let needs = self.hints.needs[self.plan.entries[id].inputs[0]].clone();
        let by = GroupBy { key: Some(key.to_vec()), order: order.cloned(), pick: None, keeps_key };
        let is_aggregate = reducer.aggregation().is_ok();
        if is_aggregate && self.hints.is_optimised {
            return self.backend.aggregate(&pipeline, &by, Some(reducer));
        }
        let rows = self.collect(pipeline)?;
        if is_aggregate {
            match self.backend.aggregate(
                &Pipeline::of(rows.clone(), needs.clone()),
                &by,
                Some(reducer),
            ) {
                Err(error) if !is_interrupt(&error) => {}
                outcome => return outcome,
            }
        }
        let grouping = Grouping::Reduce { by, needs, in_any_order: self.hints.is_optimised };
        self.backend.group(&grouping, Some(reducer), vec![rows])
    }

    fn reduce_nothing(&self, reducer: &Closure) -> Result<Vec<Block>> {
        let (group, mut blocks) =
            (Column::from_lists([0].into_iter(), Column::default()), Vec::new());
        let mut keep =
            |rows, _: &[u32]| Ok(self.scratch.keep(&Batch::keyless(rows), &mut blocks)?);
        let outcome = Caller::new(reducer).rows(
            &group,
            &|_, error| error.on_row("there are no rows"),
            &mut keep,
        );
        outcome.or_else(Stop::into_result).map(|()| blocks)
    }

    fn pivot(&mut self, id: usize, pivot: &Pivot) -> Result<Vec<Block>> {
        let columns = [&pivot.index[..], &[pivot.names.clone(), pivot.values.clone()]].concat();
        let rows = self.requiring(id, &columns, "`pivot`").and_then(|all| self.collect(all))?;
        let by = GroupBy::picking(Some(vec![pivot.names.clone()]), Pick::Summaries(Vec::new()));
        let found = Run::new(self.backend.aggregate(
            &self.scan(self.plan.entries[id].inputs[0], rows.clone()),
            &by,
            None,
        )?);
        pivot.check_width(found.len())?;
        let mut labels = Vec::new();
        for rows in found.columns() {
            labels.extend(rows?.field(&pivot.names)?.iter());
        }
        self.backend.group(&Grouping::Pivot(pivot.with_labels(labels)?), None, vec![rows])
    }
}
