//! Running a stage on the source of its pipeline.

use rhaisin_closure::Closure;
use rhaisin_exec::{Flow, Needs, Pipeline, Source, Stop, generate};
use rhaisin_formats::{Files, Pushdown};
use rhaisin_store::{Block, Run};
use rhaisin_value::{Error, Result};

use crate::Cluster;
use crate::shards::Shard;
use crate::stage::{Attempt, Done, Stage, Task};
use crate::tasks::Collect;

/// How much of what a generator makes is sent at a time.
const SENT_BYTES: usize = 32 << 20;

/// Where a few rows may be enough, each stage is sent this many times as much as the last.
const LIMITED_GROWTH: usize = 16;

/// Rows take about this many times the room of their file.
const FILE_GROWTH: usize = 2;

impl Cluster {
    /// Runs a task on each shard of the source, and hands on what they did: for a generator in several
    /// rounds. `task` is given the number of shards in its round. With `is_limited`, the results before
    /// a failure are handed on too, as they may be all that is wanted.
    pub(crate) fn over_source<'a, T: Task>(
        &self,
        pipeline: &'a Pipeline<'a>,
        (closures, is_limited): (&[&'a Closure<'a>], bool),
        mut task: impl FnMut(usize) -> T,
        mut consume: impl FnMut(Vec<Done<T::Answer>>) -> Flow,
    ) -> Result<()> {
        let stage = Stage::of(pipeline, closures.iter().copied());
        let mut attempt = |shards: Vec<Shard>| {
            let count = shards.len();
            self.attempt(
                &stage,
                shards.into_iter().map(|shard| (task(count), vec![shard])),
                is_limited,
            )
        };
        // Files that fail are read first and by themselves, which tells a broken line by its number. So
        // the tasks may only read their own if nothing would then happen twice.
        if let Source::Files(files, predicates) = &pipeline.source
            && !files.source.is_private()
            && stage.all_closures().all(Closure::is_pure)
        {
            let shares = self.shares(files, Pushdown { fields: None, predicates })?;
            if let (done, Ok(())) = attempt(shares.into_iter().map(Shard::reading).collect())? {
                let is_whole = !done.iter().any(|done| T::has_given_up(&done.answer));
                let stands = is_whole && files.conclude(self.scratch.context())?;
                return pipeline.judge(
                    &self.scratch,
                    if stands { consume(done) } else { Err(Error::bailout().into()) },
                );
            }
        }
        let mut on_rows = |rows: Run| {
            if rows.is_empty() {
                return Ok(());
            }
            let (done, outcome) = attempt(self.shards(rows.blocks(), 1)?)?;
            if outcome.is_ok() || is_limited {
                consume(done)?;
            }
            outcome.map_err(Stop::from)
        };
        let outcome = match &pipeline.source {
            Source::Rows(rows) => on_rows(rows.clone()),
            Source::Files(files, predicates) => {
                let pushdown = Pushdown { fields: pipeline.needs.fields.as_deref(), predicates };
                on_rows(Run::new(self.read_files(files, pushdown)?))
            }
            Source::Generator(next) => generate(
                &self.scratch,
                next,
                (SENT_BYTES, is_limited.then_some(LIMITED_GROWTH)),
                on_rows,
            ),
        };
        pipeline.judge(&self.scratch, outcome)
    }

    pub(crate) fn read_files(&self, files: &Files, pushdown: Pushdown) -> Result<Vec<Block>> {
        if files.source.is_private() {
            return rhaisin_exec::Backend::read(&self.local(), files, pushdown);
        }
        let needs = Needs { keys: false, fields: pushdown.fields.map(<[_]>::to_vec) };
        let pipeline = Pipeline {
            source: Source::Files(files, Vec::new()),
            needs,
            links: Vec::new(),
            meter: None,
        };
        let mut shares = self.shares(files, pushdown)?;
        loop {
            let done = self.on_shares(files, &mut shares, |shards| {
                let tasks = shards.into_iter().map(|shard| (Collect(None), vec![shard]));
                self.attempt(&Stage::of(&pipeline, []), tasks, false)
            })?;
            // A column has one type in all shares, which only all of them together can tell.
            if files.conclude(self.scratch.context())? {
                return Ok(done.into_iter().flat_map(|done| done.outputs).flatten().collect());
            }
        }
    }

    /// If a part of a text fails, each text is read whole. Only that reader can tell whether it was cut
    /// in the right place, and on which line a fault is.
    pub(crate) fn on_shares<A>(
        &self,
        files: &Files,
        shares: &mut Vec<rhaisin_formats::Source>,
        mut attempt: impl FnMut(Vec<Shard>) -> Result<Attempt<A>>,
    ) -> Result<Vec<Done<A>>> {
        loop {
            match attempt(shares.iter().cloned().map(Shard::reading).collect())? {
                (done, Ok(())) => return Ok(done),
                (_, Err(error)) => *shares = files.uncut(shares).ok_or(error)?,
            }
        }
    }

    /// Whether the executors have the files that this machine has.
    pub fn sees(&self, source: &rhaisin_formats::Source) -> Result<bool> {
        // A worker checks its share before any task.
        let task = [(Collect(None), vec![Shard::reading(source.as_share())])];
        let rows = Pipeline::of(Run::default(), Needs::ALL);
        Ok(!source.is_private() && self.attempt(&Stage::of(&rows, []), task, false)?.1.is_ok())
    }

    pub(crate) fn shares(
        &self,
        files: &Files,
        pushdown: Pushdown,
    ) -> Result<Vec<rhaisin_formats::Source>> {
        files.shares(self.scratch.context(), pushdown, |bytes| self.tasks_for(FILE_GROWTH * bytes))
    }
}
