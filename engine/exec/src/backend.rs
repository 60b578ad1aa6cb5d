//! Where plans run.

use std::ops::RangeInclusive;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use rhaisin_closure::Closure;
use rhaisin_formats::{Files, Pushdown};
use rhaisin_store::{Block, Partitions, Run, Scratch};
use rhaisin_summary::Summary;
use rhaisin_value::{Result, Shape, Text, Value};

use crate::operators::{
    Description, ExactRekeying, FileSink, Folding, GroupBy, Grouping, Rekeyed, Rekeying, Repeats,
    Reshape, Totals, describe, header, tabulated,
};
use crate::{Flow, Local, Needs, Order, Pipeline, Step};

/// The operators that need more than one morsel. Every back end gives the same rows, and the same
/// error.
pub trait Backend: Send + Sync {
    /// The rows of some files, without keys.
    fn read(&self, files: &Files, pushdown: Pushdown) -> Result<Vec<Block>>;

    /// The integers of a range, keyed by position.
    fn range(&self, range: RangeInclusive<i64>) -> Result<Run>;

    fn collect(&self, pipeline: &Pipeline) -> Result<Vec<Block>>;

    /// Hands the rows on in order, a few blocks at a time. With a `limit`, little more than so many
    /// are made.
    fn stream(
        &self,
        pipeline: &Pipeline,
        limit: Option<usize>,
        consume: &mut dyn FnMut(Vec<Block>) -> Flow,
    ) -> Result<()>;

    /// Gives a note if there is one.
    fn write(&self, pipeline: &Pipeline, file: &FileSink) -> Result<Option<String>>;

    /// A hash aggregate. `reducer` must have an [aggregation](Closure::aggregation).
    fn aggregate(
        &self,
        pipeline: &Pipeline,
        by: &GroupBy,
        reducer: Option<&Closure>,
    ) -> Result<Vec<Block>>;

    /// Brings the rows of each key together, from one side or from the two of a join.
    fn group(
        &self,
        grouping: &Grouping,
        reducer: Option<&Closure>,
        sides: Vec<Run>,
    ) -> Result<Vec<Block>>;

    /// How many rows the steps give for each of the source, judged by the first few, if that is cheap.
    fn selectivity(&self, _: &Pipeline) -> Option<f64> {
        None
    }

    /// The most memory that the right side of a join may take, if the left is to stream past it.
    fn max_join_table_bytes(&self) -> usize;

    fn sort(&self, rows: &Run, order: &Order, needs: &Needs) -> Result<Vec<Block>>;

    /// Hands on what each morsel comes to, in order.
    fn fold(
        &self,
        pipeline: &Pipeline,
        folding: &Folding,
        add: &Closure,
        consume: &mut dyn FnMut(Totals),
    ) -> Result<()>;

    /// What folding with a summary's operator gives, if there is a quick way to be sure of it.
    fn summarise(&self, pipeline: &Pipeline, summary: Summary) -> Result<Option<Value>>;

    /// The pipeline's source must be rows at rest.
    fn rekey(&self, pipeline: &Pipeline, rekeying: &Rekeying<&Closure>) -> Result<Vec<Block>>;

    /// The pipeline must be pure, and may have any source.
    fn rekey_exactly(&self, pipeline: &Pipeline, rekeying: ExactRekeying) -> Result<Rekeyed>;

    /// Values from earlier runs count as earlier.
    fn merge(&self, runs: Vec<Run>, repeats: Repeats<&Closure>) -> Result<Vec<Block>>;

    fn map_partitions(
        &self,
        rows: &Run,
        partitions: Partitions,
        closure: Option<&Closure>,
    ) -> Result<Vec<Block>>;

    /// One for each morsel or shard, in order.
    fn describe(&self, rows: &Run) -> Result<Vec<Description>>;

    /// The names that any of the rows has.
    fn names(&self, rows: &Run) -> Result<Shape>;
}

/// Runs plans on the back end of the present job. No other place chooses one.
pub struct Executor {
    pub(crate) scratch: Arc<Scratch>,
    backend: RwLock<Arc<dyn Backend>>,
    /// While plans are timed, a report on each.
    pub(crate) reports: Mutex<Option<Vec<String>>>,
}

impl Executor {
    pub fn new(scratch: Arc<Scratch>) -> Self {
        Self {
            backend: RwLock::new(Arc::new(Local(scratch.clone()))),
            scratch,
            reports: Mutex::default(),
        }
    }

    /// Starts or stops timing the operators of each plan, and gives the reports so far.
    pub fn time_plans(&self, is_on: bool) -> Vec<String> {
        std::mem::replace(&mut *self.reports.lock(), is_on.then(Vec::new)).unwrap_or_default()
    }

    /// Without another, plans run on this machine.
    pub fn switch_to(&self, backend: Option<Arc<dyn Backend>>) {
        *self.backend.write() = backend.unwrap_or_else(|| Arc::new(Local(self.scratch.clone())));
    }

    pub fn backend(&self) -> Arc<dyn Backend> {
        self.backend.read().clone()
    }

    /// The columns of some rows as [`Reshape::Tabulate`] makes them, and whether the rows are just so
    /// already.
    pub fn columns(&self, rows: &Run, with_keys: bool) -> Result<(Shape, bool)> {
        let backend = self.backend();
        if rows.blocks().iter().any(Block::is_remote) {
            let tabulate = Step::Reshape(Reshape::Tabulate(with_keys));
            let needs = Needs { keys: false, fields: Some(vec![Text::new()]) };
            let headers = Pipeline::of(rows.clone(), needs).then(tabulate, Run::default(), None);
            return Ok((backend.names(&Run::new(backend.collect(&headers)?))?, false));
        }
        let all =
            self.scratch.context().run(&Vec::from_iter(rows.blocks().chunks(16)), |blocks| {
                let of_block = |block: &Block| {
                    let (batch, mut names) = (header(block)?, Shape::default());
                    tabulated(&batch, with_keys).add_names(&mut names)?;
                    Ok((names, !with_keys && batch.values.as_fields().is_some()))
                };
                blocks.iter().map(of_block).collect::<Result<Vec<_>>>()
            })?;
        let names: Shape =
            all.iter().flatten().flat_map(|(names, _)| names.names()).cloned().collect();
        let are_alike = all.iter().flatten().all(|(own, are_maps)| *are_maps && *own == names);
        Ok((names, are_alike))
    }

    /// One record for each field of the values. Values that are no maps are the column `value`.
    pub fn describe(&self, rows: &Run) -> Result<Vec<Value>> {
        describe::finish(self.backend().describe(rows)?, rows.len())
    }
}
