//! Work whose result depends on where the rows are cut, as a sum of floats does. It must see the very
//! morsels that one machine would, and those pay no heed to partitions.

use std::ops::Range;

use rhaisin_closure::Closure;
use rhaisin_store::{Block, Run};
use rhaisin_value::Result;
use serde::{Deserialize, Serialize};

use crate::Cluster;
use crate::shards::Shard;
use crate::spark::Remote;
use crate::stage::{Done, Stage, Task};
use crate::worker::TaskContext;

/// From here on, a second stage is quicker than going through all rows for the few that must move.
pub(crate) const LARGE_BYTES: usize = 4 << 20;

impl Cluster {
    /// Runs a task on shards of whole morsels, and gives the results in order. It needs a
    /// handler as an [`Inner`] too.
    pub(crate) fn by_morsels<T: Task + Clone>(
        &self,
        stage: &Stage,
        task: &T,
        run: &Run,
        morsel_rows: usize,
    ) -> Result<Vec<Done<T::Answer>>> {
        let blocks = run.blocks();
        if run.bytes() > LARGE_BYTES
            && run.len() > morsel_rows
            && blocks.iter().any(|block| block.remote::<Remote>().is_some())
            && !stage.all_closures().any(Closure::prints)
            && let Some(done) = self.inner_morsels_first(stage, task, run, morsel_rows)?
        {
            return Ok(done);
        }
        let shards = self.shards(blocks, morsel_rows)?.into_iter();
        self.run(stage, shards.map(|shard| (task.clone(), vec![shard])))
    }

    /// Each task takes the morsels that lie within its shard, and passes the other rows on to a second
    /// stage. Gives `None` if one fails, as a row that was passed on might have failed first.
    fn inner_morsels_first<T: Task + Clone>(
        &self,
        stage: &Stage,
        task: &T,
        run: &Run,
        morsel_rows: usize,
    ) -> Result<Option<Vec<Done<T::Answer>>>> {
        let cut = |shard: &Shard| -> [Range<usize>; 3] {
            let (start, end) = (shard.start, shard.start + shard.within.len());
            let first = start.next_multiple_of(morsel_rows).min(end);
            let last = if end == run.len() { end } else { (end - end % morsel_rows).max(first) };
            [first..last, start..first, last..end]
        };
        let cuts: Vec<_> = self.shards(run.blocks(), 1)?.iter().map(cut).collect();
        let inputs = cuts.iter().map(|parts| parts.clone().map(|rows| Shard::of(run, rows)).into());
        let (inner, Ok(())) =
            self.attempt(stage, inputs.map(|i| (Inner(task.clone()), i)), false)?
        else {
            return Ok(None);
        };

        let (mut all, mut cut_morsels) = (Vec::new(), Vec::<(usize, Vec<Block>)>::new());
        let mut passed_until = None;
        for (mut done, [own, head, tail]) in inner.into_iter().zip(cuts) {
            let passed_on = done.outputs.drain(done.outputs.len() - 2..).zip([head, tail]);
            for (blocks, rows) in passed_on.filter(|(blocks, _)| !blocks.is_empty()) {
                let goes_on = passed_until.replace(rows.end) == Some(rows.start);
                match cut_morsels.last_mut().filter(|_| goes_on && rows.start % morsel_rows > 0) {
                    Some((_, earlier)) => earlier.extend(blocks),
                    None => cut_morsels.push((rows.start, blocks)),
                }
            }
            all.push((own.start, done));
        }
        let tasks =
            cut_morsels.iter().map(|(_, blocks)| (task.clone(), vec![Shard::whole(blocks)]));
        all.extend(cut_morsels.iter().map(|(start, _)| *start).zip(self.run(stage, tasks)?));
        all.sort_by_key(|(start, _)| *start);
        Ok(Some(all.into_iter().map(|(_, done)| done).collect()))
    }
}

/// Does another task on its first input, and passes on the rows before and after that.
#[derive(Serialize, Deserialize)]
pub(crate) struct Inner<T>(T);

impl<T: Task> Task for Inner<T> {
    type Answer = T::Answer;

    fn perform(self, context: &TaskContext, answer: &mut T::Answer) -> Result<()> {
        self.0.perform(context, answer)?;
        for edge in &context.inputs[1..] {
            context.output(if T::has_done_edges(answer) { vec![] } else { edge.blocks().to_vec() });
        }
        Ok(())
    }
}
