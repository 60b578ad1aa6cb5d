//! Each operator as one or more stages.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rhaisin_closure::{Closure, Host};
use rhaisin_exec::operators::{
    Description, ExactFold, ExactRekeying, FileSink, Folding, GroupBy, Grouping, Rekeyed, Rekeying,
    Repeats, Totals,
};
use rhaisin_exec::{Backend, Flow, Link, Local, Needs, Order, Pipeline, Source, Step};
use rhaisin_formats::{Files, Pushdown};
use rhaisin_store::persistent::TableStore;
use rhaisin_store::{Block, Partitions, Run, Scratch};
use rhaisin_summary::Summary;
use rhaisin_value::{BLOCK_ROWS, Cause, Result, Shape, Value};

use crate::shards::{FEW_ROWS, Shard};
use crate::spark::Remote;
use crate::stage::Stage;
use crate::store::{Store, Tables};
use crate::tasks::{Collect, Describe, Fold, Names, Sort, Summarise};
use crate::{Printed, Spark};

/// Each task gets the whole right side of a join that streams.
const MAX_BROADCAST_JOIN_BYTES: usize = 64 << 20;

/// Looking at fewer rows where they lie takes longer than fetching them.
const MAX_FETCHED_BYTES: usize = 256 << 10;

const MAX_BYTES_AT_HAND: usize = 16 << 20;

/// A job's means to run tasks.
pub struct Cluster {
    pub spark: Arc<Spark>,
    pub(crate) scratch: Arc<Scratch>,
    pub(crate) host: Arc<Host>,
    pub(crate) print: Box<dyn Fn(&Printed) + Send + Sync>,
    store: Option<Arc<Store>>,
}

impl Cluster {
    /// `store` is the location of its persistent tables. `print` gets what closures printed.
    pub fn new(
        spark: Arc<Spark>,
        store: Option<&str>,
        scratch: Arc<Scratch>,
        host: Arc<Host>,
        print: impl Fn(&Printed) + Send + Sync + 'static,
    ) -> Result<Self> {
        let store = store.map(|root| Store::new(spark.clone(), root).map(Arc::new)).transpose()?;
        Ok(Self { spark, scratch, host, print: Box::new(print), store })
    }

    pub fn has_store(&self, root: Option<&str>) -> bool {
        self.store.as_ref().map(|store| store.root.as_str()) == root
    }

    pub fn tables(self: &Arc<Self>) -> Option<Arc<dyn TableStore>> {
        Some(Arc::new(Tables { cluster: self.clone(), store: self.store.clone()? }))
    }

    pub(crate) fn local(&self) -> Local {
        Local(self.scratch.clone())
    }

    /// Whether some rows are few and have reached this process, where work on them needs no stage.
    pub(crate) fn are_at_hand<'b>(
        &self,
        mut blocks: impl Iterator<Item = &'b Block> + Clone,
    ) -> bool {
        blocks.clone().map(Block::bytes).sum::<usize>() <= MAX_BYTES_AT_HAND.min(self.task_bytes())
            && blocks.all(|block| {
                !block.is_remote()
                    || block.remote::<Remote>().is_some_and(|r| r.enclosed().is_some())
            })
    }

    /// A closure always runs on the executors, so that what it may capture does not depend on its rows.
    pub(crate) fn needs_no_stage(&self, pipeline: &Pipeline) -> bool {
        let Source::Rows(rows) = &pipeline.source else { return false };
        let others = pipeline.links.iter().flat_map(|link| link.other.blocks());
        let multiplies = |link: &Link| matches!(link.step, Step::Probe(_));
        pipeline.closures().next().is_none()
            && !pipeline.links.iter().any(multiplies)
            && self.are_at_hand(rows.blocks().iter().chain(others))
    }

    /// The same rows, in blocks whose bytes have their true keys.
    pub(crate) fn copy(&self, blocks: &[Block]) -> Result<Vec<Block>> {
        let pipeline = Pipeline::of(Run::default(), Needs::ALL);
        self.blocks(&Stage::of(&pipeline, []), self.each_shard(blocks, |_| Collect(None))?)
    }
}

impl Backend for Cluster {
    fn read(&self, files: &Files, pushdown: Pushdown) -> Result<Vec<Block>> {
        self.read_files(files, pushdown)
    }

    /// Each task makes the integers that it needs.
    fn range(&self, range: RangeInclusive<i64>) -> Result<Run> {
        let rows = range.size_hint().0;
        let block = |start| {
            Block::counting(range.start() + start as i64, start..rows.min(start + BLOCK_ROWS))
        };
        Ok(Run::new((0..rows).step_by(BLOCK_ROWS).map(block).collect()))
    }

    fn collect(&self, pipeline: &Pipeline) -> Result<Vec<Block>> {
        let mut all = Vec::new();
        self.stream(pipeline, None, &mut |blocks| {
            all.extend(blocks);
            Ok(())
        })?;
        Ok(all)
    }

    fn stream(
        &self,
        pipeline: &Pipeline,
        limit: Option<usize>,
        consume: &mut dyn FnMut(Vec<Block>) -> Flow,
    ) -> Result<()> {
        let is_only_handed_on =
            pipeline.links.is_empty() && !matches!(pipeline.source, Source::Files(..));
        if is_only_handed_on || self.needs_no_stage(pipeline) {
            return self.local().stream(pipeline, limit, consume);
        }
        self.over_source(
            pipeline,
            (&[], limit.is_some()),
            |_| Collect(limit),
            |done| consume(done.into_iter().flat_map(|done| done.outputs).flatten().collect()),
        )
    }

    fn write(&self, pipeline: &Pipeline, file: &FileSink) -> Result<Option<String>> {
        crate::files::write(self, &self.collect(pipeline)?, file)
    }

    fn aggregate(
        &self,
        pipeline: &Pipeline,
        by: &GroupBy,
        reducer: Option<&Closure>,
    ) -> Result<Vec<Block>> {
        crate::exchange::aggregate(self, pipeline, by, reducer)
    }

    fn group(
        &self,
        grouping: &Grouping,
        reducer: Option<&Closure>,
        sides: Vec<Run>,
    ) -> Result<Vec<Block>> {
        crate::exchange::group(self, grouping, reducer, &sides)
    }

    fn max_join_table_bytes(&self) -> usize {
        self.local().max_join_table_bytes().min(MAX_BROADCAST_JOIN_BYTES)
    }

    fn sort(&self, rows: &Run, order: &Order, needs: &Needs) -> Result<Vec<Block>> {
        let task = |is_whole| Sort { order: order.clone(), needs: needs.clone(), is_whole };
        if self.are_at_hand(rows.blocks().iter()) {
            return self.local().sort(rows, order, needs);
        } else if self.task_count(rows.blocks(), FEW_ROWS)? == 1 {
            return self
                .blocks(&Stage::default(), [(task(true), vec![Shard::whole(rows.blocks())])]);
        }
        self.merge_values(
            self.runs(&Stage::default(), self.each_shard(rows.blocks(), |_| task(false))?)?,
        )
    }

    fn fold(
        &self,
        pipeline: &Pipeline,
        folding: &Folding,
        add: &Closure,
        consume: &mut dyn FnMut(Totals),
    ) -> Result<()> {
        let Some(rows) = pipeline.counted_rows() else {
            let rows = Run::new(self.collect(pipeline)?);
            return self.fold(&Pipeline::of(rows, Needs::ALL), folding, add, consume);
        };
        let (stage, task) = (Stage::of(pipeline, [add]), Fold(folding.clone()));
        let done = match folding.morsel_rows {
            Some(morsel_rows) => self.by_morsels(&stage, &task, rows, morsel_rows)?,
            None => self.run(&stage, [(task, vec![Shard::whole(rows.blocks())])])?,
        };
        done.into_iter().flat_map(|done| done.answer).for_each(consume);
        Ok(())
    }

    fn summarise(&self, pipeline: &Pipeline, summary: Summary) -> Result<Option<Value>> {
        let mut total = ExactFold::Nothing;
        let outcome = self.over_source(
            pipeline,
            (&[], false),
            |_| Summarise(summary),
            |done| {
                total =
                    done.iter().try_fold(total, |total, done| total.and(done.answer, summary))?;
                Ok(())
            },
        );
        match outcome {
            Err(error) if matches!(error.cause(), Cause::Bailout) => Ok(None),
            outcome => outcome.map(|()| Some(total.finish())),
        }
    }

    fn rekey(&self, pipeline: &Pipeline, rekeying: &Rekeying<&Closure>) -> Result<Vec<Block>> {
        crate::rekey::rekey(self, pipeline, rekeying)
    }

    fn rekey_exactly(&self, pipeline: &Pipeline, rekeying: ExactRekeying) -> Result<Rekeyed> {
        crate::rekey::rekey_exactly(self, pipeline, rekeying)
    }

    fn merge(&self, runs: Vec<Run>, repeats: Repeats<&Closure>) -> Result<Vec<Block>> {
        self.merge_runs(runs, repeats)
    }

    fn map_partitions(
        &self,
        rows: &Run,
        partitions: Partitions,
        closure: Option<&Closure>,
    ) -> Result<Vec<Block>> {
        crate::partitions::map(self, rows.blocks(), partitions, closure)
    }

    fn describe(&self, rows: &Run) -> Result<Vec<Description>> {
        let tasks = self.each_shard(rows.blocks(), |shard| Describe { start: shard.start })?;
        Ok(self.run(&Stage::default(), tasks)?.into_iter().flat_map(|done| done.answer).collect())
    }

    fn names(&self, rows: &Run) -> Result<Shape> {
        if rows.bytes() <= MAX_FETCHED_BYTES
            || self.are_at_hand(rows.blocks().iter())
            || !rows.blocks().iter().any(Block::is_remote)
        {
            return self.local().names(rows);
        }
        let done = self.run(&Stage::default(), self.each_shard(rows.blocks(), |_| Names)?)?;
        Ok(done.iter().flat_map(|done| done.answer.names()).cloned().collect())
    }
}
