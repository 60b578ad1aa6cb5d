//! Runs a plan from its last operator backwards: each asks for the rows of its inputs.

use foldhash::HashMap;
use rhaisin_closure::Closure;
use rhaisin_formats::{Files, Predicate, Pushdown};
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_value::{Batch, Cause, Column, Error, Result, Text, Value, check_value};

use crate::operators::{
    FileSink, Folding, GroupBy, Grouping, HashJoin, Merger, Pick, Rekeying, Repeats, names_in,
};
use crate::plan::Hints;
use crate::{
    Backend, Executor, Fold, Join, Operator, Order, Pipeline, Plan, Source, Step, Stop, Strategy,
    Top,
};

/// A file smaller than this has too few morsels for every core, so it is read into blocks first.
const MIN_STREAMED_BYTES: usize = 4 << 20;

pub enum Input<'a> {
    Rows(Run),
    Files(Box<Files>),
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
        self.run(|execution, last| match &self.plan.entries[last].operator {
            Operator::Fold(fold) => execution.fold(last, fold),
            _ => Err(Error::new("only a fold gives one value")),
        })
    }

    pub fn write(&self, file: &FileSink) -> Result<()> {
        self.run(|execution, last| {
            let pipeline = execution.pipeline(last)?;
            execution.backend.write(&pipeline, file)
        })
    }

    /// An optimised plan has only to be right when it succeeds. If it fails, the plan runs again as
    /// it is written, and so gives the error that it should, with the whole row.
    fn run<T>(&self, finish: impl Fn(&mut Execution, usize) -> Result<T>) -> Result<T> {
        let (backend, scratch) = (self.executor.backend(), &*self.executor.scratch);
        let attempt = |hints: &Hints| {
            let shared = HashMap::default();
            let mut execution =
                Execution { query: self, backend: &*backend, scratch, hints, shared };
            finish(&mut execution, self.plan.entries.len() - 1)
        };
        let has_generator = self.inputs.iter().any(|input| matches!(input, Input::Generator(_)));
        if self.plan.is_pure() && !has_generator && !self.is_trivial() {
            let hints = self.plan.optimise();
            loop {
                let corrections = self.corrections();
                match attempt(&hints) {
                    Err(error) if is_interrupt(&error) => return Err(error),
                    Err(_) if self.corrections() > corrections => {}
                    Err(_) if self.takes_shortcuts(&hints) => break,
                    outcome => return outcome,
                }
            }
        }
        attempt(&self.plan.as_written())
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
        hints.needs.iter().any(|needs| !needs.projection().is_all())
            || self.inputs.iter().any(|input| matches!(input, Input::Files(_)))
    }
}

fn is_interrupt(error: &Error) -> bool {
    matches!(error.cause(), Cause::Interrupted)
}

struct Execution<'a> {
    query: &'a Query<'a>,
    backend: &'a dyn Backend,
    scratch: &'a Scratch,
    hints: &'a Hints,
    /// The rows of each operator that several read, with how many have yet to.
    shared: HashMap<usize, (Run, usize)>,
}

impl<'a> Execution<'a> {
    fn pipeline(&mut self, id: usize) -> Result<Pipeline<'a>> {
        let readers = self.query.plan.entries[id].readers.len();
        if readers <= 1 {
            return self.compute(id);
        }
        let (rows, waiting) = match self.shared.remove(&id) {
            Some(kept) => kept,
            None => (self.compute(id).and_then(|pipeline| self.collect(pipeline))?, readers),
        };
        if waiting > 1 {
            self.shared.insert(id, (rows.clone(), waiting - 1));
        }
        Ok(self.scan(id, rows))
    }

    /// A pipeline that starts from the rows of an operator.
    fn scan(&self, id: usize, rows: Run) -> Pipeline<'a> {
        Pipeline::of(rows, self.hints.needs[id].clone())
    }

    fn input(&mut self, id: usize, side: usize) -> Result<Pipeline<'a>> {
        self.pipeline(self.query.plan.entries[id].inputs[side])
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
        let (plan, backend) = (self.query.plan, self.backend);
        let entry = &plan.entries[id];
        let blocks = match &entry.operator {
            Operator::Input(_) => return self.open(id),
            Operator::Step(step) => {
                let mut pipeline = self.input(id, 0)?;
                if let Step::Select(columns) = step {
                    pipeline = pipeline.requiring(columns, "`select`");
                }
                let other =
                    if entry.inputs.len() > 1 { self.input_rows(id, 1)? } else { Run::default() };
                return Ok(pipeline.then(step.convert(|closure, _| Ok(closure))?, other));
            }
            Operator::Join(join) => return self.join(id, join),
            Operator::Sort(_) if plan.absorbed_sort(id).is_some() => return self.input(id, 0),
            Operator::Sort(order) => {
                let pipeline = self.input(id, 0)?.requiring(&order.columns, "`sort`");
                backend.sort(&self.collect(pipeline)?, order, &self.hints.needs[entry.inputs[0]])?
            }
            &Operator::Limit(count) => self.limit(id, count)?,
            Operator::Fold(fold) => {
                let state = self.fold(id, fold)?;
                check_value(&state).map_err(|error| error.within("the result of `fold`"))?;
                vec![self.scratch.block(Batch::keyless(Column::from_iter([state])))?]
            }
            Operator::Reduce { reducer, key } => {
                self.reduce(id, reducer, key, plan.absorbed_sort(entry.inputs[0]))?
            }
            Operator::Distinct(key) => {
                let pipeline =
                    self.input(id, 0)?.requiring(key.as_deref().unwrap_or_default(), "`distinct`");
                backend.aggregate(&pipeline, &GroupBy::picking(key.clone(), Pick::First), None)?
            }
            Operator::Top(Top { count, column, key }) => {
                let pipeline = self.input(id, 0)?.requiring(std::slice::from_ref(column), "`top`");
                let by = GroupBy::picking(Some(key.clone()), Pick::Top(*count, column.clone()));
                backend.aggregate(&pipeline.requiring(key, "`top`"), &by, None)?
            }
            Operator::Union(combine) => {
                let runs = vec![self.input_rows(id, 0)?, self.input_rows(id, 1)?];
                backend.merge(runs, combine.as_ref().map_or(Repeats::KeepFirst, Repeats::Fold))?
            }
            Operator::Rekey { keys, reduce } => {
                let mut pipeline = self.input(id, 0)?;
                if reduce.is_some() || !matches!(pipeline.source, Source::Rows(_)) {
                    pipeline = self.counted(id, pipeline)?;
                }
                backend.rekey(&pipeline, &Rekeying::new(&pipeline, keys, reduce.as_ref())?)?
            }
            Operator::MapPartitions(closure, partitions) => {
                backend.map_partitions(&self.input_rows(id, 0)?, *partitions, closure.as_ref())?
            }
        };
        Ok(self.scan(id, Run::new(blocks)))
    }

    fn open(&self, id: usize) -> Result<Pipeline<'a>> {
        let Self { query: Query { plan, inputs, .. }, hints, .. } = *self;
        let number = plan
            .operators()
            .take(id)
            .filter(|operator| matches!(operator, Operator::Input(_)))
            .count();
        let source = match &inputs[number] {
            Input::Rows(rows) => Source::Rows(rows.clone()),
            Input::Generator(next) => Source::Generator(&**next),
            Input::Files(files) => {
                let predicates =
                    Vec::from_iter(hints.predicates[id].iter().map(|p| p as &dyn Predicate));

                let is_small = files.source.bytes() < MIN_STREAMED_BYTES && !plan.is_limited(id);
                // Rows of the wrong type may only reach a plan that can run again.
                if is_small || files.guesses_types() && !hints.is_optimised {
                    let pushdown = Pushdown {
                        fields: hints.needs[id].fields.as_deref(),
                        predicates: &predicates,
                    };
                    Source::Rows(Run::new(self.backend.read(files, pushdown)?))
                } else {
                    Source::Files(files, predicates)
                }
            }
        };
        Ok(Pipeline { source, needs: hints.needs[id].clone(), links: Vec::new() })
    }

    /// The input of an operator that cuts its morsels by the number of its rows.
    fn counted(&self, id: usize, input: Pipeline<'a>) -> Result<Pipeline<'a>> {
        match input.counted_rows() {
            Some(_) => Ok(input),
            None => Ok(self.scan(self.query.plan.entries[id].inputs[0], self.collect(input)?)),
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

    fn fold(&mut self, id: usize, fold: &Fold<Closure>) -> Result<Value> {
        let mut pipeline = self.input(id, 0)?;
        if let Some(summary) = fold.add.folded_summary()
            && (self.hints.is_optimised && fold.initial.is_none())
            && let Some(total) = self.backend.summarise(&pipeline, summary)
        {
            return Ok(total);
        }
        if fold.partitions.is_some() {
            pipeline = self.counted(id, pipeline)?;
        }
        let (folding, mut merger) = (Folding::new(fold, &pipeline), Merger::new(fold));
        self.backend.fold(&pipeline, &folding, &fold.add, &mut |totals| merger.add(totals))?;
        merger.finish()
    }

    fn reduce(
        &mut self,
        id: usize,
        reducer: &Closure,
        key: &[Text],
        order: Option<&Order>,
    ) -> Result<Vec<Block>> {
        let (key, user) = order.map_or((key, "`reduce`"), |order| (&order.columns, "`sort`"));
        let pipeline = self.input(id, 0)?.requiring(key, user);
        let needs = self.hints.needs[self.query.plan.entries[id].inputs[0]].clone();
        let by = GroupBy { key: Some(key.to_vec()), order: order.cloned(), pick: None };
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

    fn join(&mut self, id: usize, join: &Join) -> Result<Pipeline<'a>> {
        let inputs = &self.query.plan.entries[id].inputs;
        let mut left = self.input(id, 0)?.requiring(&join.keys[0], "the left side of `join`");
        // The names of the result depend on those that any left row has.
        // A limit after a left side that streams would hide the failure of a later row.
        let may_stream = !self.query.plan.is_limited(id)
            && self.hints.is_optimised
            && join.strategy != Strategy::Cross
            && !join.strategy.keeps_right();
        let left_names = match left.names().filter(|_| may_stream) {
            Some(names) => names,
            None => {
                let rows = self.collect(left)?;
                left = self.scan(inputs[0], rows.clone());
                self.backend.names(&rows)?
            }
        };
        let right = self.input(id, 1)?.requiring(&join.keys[1], "the right side of `join`");
        let right = self.collect(right)?;
        let needs = [0, 1].map(|side| self.hints.needs[inputs[side]].clone());
        let operator = HashJoin::new(join, [left_names, self.backend.names(&right)?], needs);
        let fits = HashJoin::table_bytes(&right) <= self.backend.max_join_table_bytes();
        if join.strategy == Strategy::Cross || fits && !join.strategy.keeps_right() {
            return Ok(left.then(Step::Probe(operator.into()), right));
        }
        let sides = vec![self.collect(left)?, right];
        let blocks = self.backend.group(&Grouping::Join(operator.into()), None, sides)?;
        Ok(self.scan(id, Run::new(blocks)))
    }
}
