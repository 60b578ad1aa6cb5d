//! The back end that runs operators on this machine's threads.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rhaisin_closure::Closure;
use rhaisin_formats::{Files, Pushdown};
use rhaisin_store::{Block, Partitions, Run, Scratch};
use rhaisin_summary::Summary;
use rhaisin_value::{BLOCK_ROWS, Batch, Column, Result, Shape, Value};

use crate::operators::{
    self, Description, ExactFold, ExactRekeying, FileSink, Folding, GroupBy, Grouping,
    HashAggregate, Part, Partitioned, Rekeyed, Rekeying, Repeats, Totals, describe, exchange,
    in_key_order, merge_runs, merge_values,
};
use crate::{Backend, Flow, Needs, Order, Pipeline};

pub struct Local(pub Arc<Scratch>);

impl Backend for Local {
    fn read(&self, files: &Files, pushdown: Pushdown) -> Result<Vec<Block>> {
        files.read(self.0.context(), pushdown, |rows, blocks| {
            self.0.keep(&Batch::keyless(rows), blocks)
        })
    }

    fn range(&self, range: RangeInclusive<i64>) -> Result<Run> {
        let (first, rows) = (*range.start(), range.size_hint().0);
        let block = |(): &mut (), start: usize| {
            let values = (start..rows.min(start + BLOCK_ROWS)).map(|row| first + row as i64);
            self.0.block(Batch::numbered(start, Column::from_ints(values.collect())))
        };
        let blocks = self.0.context().outcomes((0..rows).step_by(BLOCK_ROWS), || (), block);
        blocks.collect::<Result<_>>().map(Run::new)
    }

    fn collect(&self, pipeline: &Pipeline) -> Result<Vec<Block>> {
        operators::collect(&self.0, pipeline)
    }

    fn stream(
        &self,
        pipeline: &Pipeline,
        limit: Option<usize>,
        consume: &mut dyn FnMut(Vec<Block>) -> Flow,
    ) -> Result<()> {
        operators::stream(&self.0, pipeline, limit, consume)
    }

    fn write(&self, pipeline: &Pipeline, file: &FileSink) -> Result<Option<String>> {
        file.write(&self.0, pipeline)
    }

    fn aggregate(
        &self,
        pipeline: &Pipeline,
        by: &GroupBy,
        reducer: Option<&Closure>,
    ) -> Result<Vec<Block>> {
        let operator = HashAggregate::new(by, reducer)?;
        let parts = operator.partial(&self.0, pipeline, None)?;
        exchange::finish(
            &self.0,
            &operator,
            parts.into_iter().map(|part| vec![Part::placed(part)]).collect(),
        )
    }

    fn group(
        &self,
        grouping: &Grouping,
        reducer: Option<&Closure>,
        sides: Vec<Run>,
    ) -> Result<Vec<Block>> {
        let sides = sides.into_iter().map(|rows| Part::starting_at(0, rows)).collect();
        exchange::finish(&self.0, &*grouping.operator(reducer)?, vec![sides])
    }

    fn selectivity(&self, pipeline: &Pipeline) -> Option<f64> {
        crate::scheduler::selectivity(self.0.context(), pipeline)
    }

    fn max_join_table_bytes(&self) -> usize {
        exchange::room(self.0.context())
    }

    fn sort(&self, rows: &Run, order: &Order, needs: &Needs) -> Result<Vec<Block>> {
        merge_values(&self.0, operators::sorted_runs(&self.0, rows, order, needs)?)
    }

    fn fold(
        &self,
        pipeline: &Pipeline,
        folding: &Folding,
        add: &Closure,
        consume: &mut dyn FnMut(Totals),
    ) -> Result<()> {
        folding.totals(&self.0, pipeline, add, consume)
    }

    fn summarise(&self, pipeline: &Pipeline, summary: Summary) -> Result<Option<Value>> {
        Ok(ExactFold::of_pipeline(&self.0, pipeline, summary).ok().map(ExactFold::finish))
    }

    fn rekey(&self, pipeline: &Pipeline, rekeying: &Rekeying<&Closure>) -> Result<Vec<Block>> {
        merge_runs(&self.0, rekeying.runs(&self.0, pipeline)?, rekeying.repeats)
    }

    fn rekey_exactly(&self, pipeline: &Pipeline, rekeying: ExactRekeying) -> Result<Rekeyed> {
        match rekeying.run(&self.0, pipeline)? {
            Some((blocks, _)) => Ok(Rekeyed::Done(blocks)),
            None => self.collect(pipeline).map(Rekeyed::Gathered),
        }
    }

    fn merge(&self, runs: Vec<Run>, repeats: Repeats<&Closure>) -> Result<Vec<Block>> {
        merge_runs(&self.0, runs, repeats)
    }

    fn map_partitions(
        &self,
        rows: &Run,
        partitions: Partitions,
        closure: Option<&Closure>,
    ) -> Result<Vec<Block>> {
        let operator = Partitioned { scratch: &self.0, partitions, closure };
        operator.among(0..partitions.count(), rows).map(in_key_order)
    }

    fn describe(&self, rows: &Run) -> Result<Vec<Description>> {
        describe::partial(self.0.context(), rows, 0)
    }

    fn names(&self, rows: &Run) -> Result<Shape> {
        operators::names_in(self.0.context(), rows.blocks())
    }
}
