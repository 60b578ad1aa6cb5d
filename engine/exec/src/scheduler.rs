//! Cuts a pipeline's source into morsels, and runs those on every core with the outcome that
//! running them in order would have.

use std::ops::Range;

use rhaisin_closure::Closure;
use rhaisin_context::Context;
use rhaisin_formats::Pushdown;
use rhaisin_store::{Run, Scratch};
use rhaisin_value::{BLOCK_BYTES, BLOCK_ROWS, Batch, Error, Result};

use crate::pipeline::generate;
use crate::steps::Steps;
use crate::{Flow, Link, Meter, Needs, Pipeline, Source, Step, Stop, Strategy};

/// Even few rows make this many morsels, as their closure may be slow.
pub(crate) const MIN_MORSELS: usize = 64;

/// The usual morsel. Its few blocks repay the lock that drawing it takes.
const MORSEL_ROWS: usize = 4 * BLOCK_ROWS;

/// Enough that threads seldom wait for each other at the end of a wave.
const MORSELS_PER_THREAD: usize = 8;

const GENERATED_BYTES_PER_THREAD: usize = 8 << 20;

/// For work whose result may depend on the cuts, as a fold of floats does. They depend on the number
/// of rows alone, and so not on how or where the rows are kept.
pub fn morsel_rows(run: &Run, least: usize) -> usize {
    run.len().div_ceil(MIN_MORSELS).min(32 * BLOCK_ROWS).max(least)
}

#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    /// How many rows of a run each morsel has. Without a number, the cuts follow the blocks.
    pub(crate) rows: Option<usize>,
    pub(crate) waves: Waves,
    /// Whether the sink's own closure prints.
    pub(crate) prints: bool,
}

/// The results of a wave of morsels are held until all of them are done.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Waves {
    One,
    Bounded,
    /// From a single morsel on, as the first may be enough.
    Growing,
}

impl Schedule {
    pub(crate) const ANY: Self = Self { rows: None, waves: Waves::One, prints: false };
}

pub(crate) enum Morsel<'m> {
    /// It can be read more than once.
    Rows(&'m Run, Range<usize>),
    File(rhaisin_formats::Morsel<'m>),
}

/// What the steps make of one morsel.
pub(crate) struct Stream<'s, 'a, 'm> {
    /// Morsels are numbered in the order of their rows.
    pub(crate) number: usize,
    morsel: Morsel<'m>,
    steps: &'s mut Steps<'a>,
}

impl Stream<'_, '_, '_> {
    /// The position of its first row in its run.
    pub(crate) fn start(&self) -> Option<usize> {
        if let Morsel::Rows(_, positions) = &self.morsel { Some(positions.start) } else { None }
    }

    /// The rows before one that fails still come, so the error is the one that taking the rows one
    /// by one through all steps would meet first.
    pub(crate) fn each(&mut self, mut sink: impl FnMut(Batch) -> Flow) -> Result<()> {
        self.steps.run(&mut self.morsel, &mut sink).or_else(Stop::into_result)
    }
}

/// Runs `work` on each morsel, with a state that a thread makes once in a wave, and gives the
/// results to `consume` in order.
pub(crate) fn drive<S, T: Send>(
    scratch: &Scratch,
    pipeline: &Pipeline,
    mut schedule: Schedule,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, Stream) -> Result<T> + Sync,
    consume: impl FnMut(T) -> Flow,
) -> Result<()> {
    let (context, Pipeline { source, needs, links, meter }) = (scratch.context(), pipeline);
    schedule.prints |= pipeline.closures().any(Closure::prints);
    build_join_tables(context, links)?;
    let mut driver = Driver {
        scratch,
        needs,
        links,
        meter: *meter,
        schedule,
        started: 0,
        new_state,
        work,
        consume,
    };
    let outcome = match source {
        Source::Rows(rows) => driver.run_rows(rows),
        Source::Generator(next) => {
            let most = GENERATED_BYTES_PER_THREAD * context.threads();
            let sizes = (
                (context.memory_bytes() / 16).clamp(BLOCK_BYTES, most),
                (schedule.waves == Waves::Growing).then_some(2),
            );
            generate(scratch, next, sizes, |rows| driver.run_rows(&rows))
        }
        Source::Files(files, predicates) => {
            let mut morsels =
                files.morsels(context, Pushdown { fields: needs.fields.as_deref(), predicates });
            match driver.run(morsels.by_ref().map(|morsel| morsel.map(Morsel::File)), None) {
                Ok(()) | Err(Stop::Enough) if files.guesses_types() => {
                    let judge = |(): &mut (), rest: Result<rhaisin_formats::Morsel>| {
                        rest?.try_for_each(|rows| rows.map(drop))
                    };
                    context.outcomes(morsels, || (), judge).collect::<Result<()>>()?;
                    files.conclude(context)?.then_some(()).ok_or(Error::bailout().into())
                }
                Ok(()) => files.conclude(context).map(drop).map_err(Stop::from),
                outcome => outcome,
            }
        }
    };
    pipeline.judge(scratch, outcome)
}

fn build_join_tables(context: &Context, links: &[Link]) -> Result<()> {
    links.iter().try_for_each(|Link { step, other, meter }| {
        let Step::Probe(join) = step else { return Ok(()) };
        let started = meter.and_then(Meter::start);
        join.build(context, other)?;
        meter.zip(started).inspect(|(meter, started)| meter.add(started.elapsed(), 0));
        Ok(())
    })
}

/// See [`crate::Backend::selectivity`].
pub(crate) fn selectivity(context: &Context, pipeline: &Pipeline) -> Option<f64> {
    build_join_tables(context, &pipeline.links).ok()?;
    let unmetered = pipeline.links.iter().map(|link| Link {
        step: link.step.clone(),
        other: link.other.clone(),
        meter: None,
    });
    let (links, needs) = (Vec::from_iter(unmetered), &pipeline.needs);
    let sample = match &pipeline.source {
        Source::Rows(rows) => {
            rows.blocks().get(rows.blocks().len() / 2)?.load(needs.projection()).ok()?.values
        }
        Source::Files(files, predicates) if !files.guesses_types() => {
            let pushdown = Pushdown { fields: needs.fields.as_deref(), predicates };
            files.morsels(context, pushdown).next()?.ok()?.next()?.ok()?
        }
        _ => return None,
    };
    let (length, mut made) = (sample.len(), 0);
    let mut count = |batch: Batch| {
        made += batch.len();
        if made > MORSEL_ROWS { Err(Stop::Enough) } else { Ok(()) }
    };
    let mut morsel = Morsel::File(Box::new(std::iter::once(Ok(sample))));
    Steps::new(context, needs, &links, None)
        .run(&mut morsel, &mut count)
        .or_else(Stop::into_result)
        .ok()?;
    Some(made as f64 / length.max(1) as f64)
}

struct Driver<'a, N, W, C> {
    scratch: &'a Scratch,
    needs: &'a Needs,
    links: &'a [Link<'a>],
    meter: Option<&'a Meter>,
    schedule: Schedule,
    started: usize,
    new_state: N,
    work: W,
    consume: C,
}

impl<S, T: Send, N, W, C> Driver<'_, N, W, C>
where
    N: Fn() -> S + Sync,
    W: Fn(&mut S, Stream) -> Result<T> + Sync,
    C: FnMut(T) -> Flow,
{
    fn run_rows(&mut self, rows: &Run) -> Flow {
        if self.schedule.waves != Waves::Growing {
            let closures = self.links.iter().filter_map(|link| link.step.closure());
            closures.for_each(|closure| closure.expect_calls(rows.len()));
        }
        let morsels = match self.schedule.rows.or_else(|| self.rows_before_cross_join()) {
            Some(count) => Vec::from_iter(
                (0..rows.len()).step_by(count).map(|at| at..at + count.min(rows.len() - at)),
            ),
            None if self.schedule.prints => by_block(rows, BLOCK_ROWS),
            None => by_block(rows, rows.len().div_ceil(MIN_MORSELS).min(MORSEL_ROWS)),
        };
        let count = morsels.len();
        self.run(
            morsels.into_iter().map(|positions| Ok(Morsel::Rows(rows, positions))),
            Some(count),
        )
    }

    /// Few enough that their pairs are about one morsel, if there is such a join.
    fn rows_before_cross_join(&self) -> Option<usize> {
        let is_cross = |link: &&Link| matches!(&link.step, Step::Probe(probe) if probe.join.strategy == Strategy::Cross);
        let partners = self.links.iter().find(is_cross)?.other.len();
        (partners > MIN_MORSELS).then(|| (MORSEL_ROWS / partners).max(1))
    }

    fn run<'m>(
        &mut self,
        morsels: impl Iterator<Item = Result<Morsel<'m>>> + Send,
        count: Option<usize>,
    ) -> Flow {
        let Self { scratch, needs, links, meter, schedule, started, new_state, work, consume } =
            self;
        let (context, mut morsels) = (scratch.context(), morsels.fuse().zip(*started..));
        let stage = count.map(|count| context.progress().stage(Some(count)));
        loop {
            // Morsels of a given size are folded, and leave little to hold.
            let bounded =
                context.threads() * schedule.rows.map_or(MORSELS_PER_THREAD, |_| MIN_MORSELS);
            let size = match schedule.waves {
                Waves::One => usize::MAX,
                Waves::Bounded => bounded,
                Waves::Growing => bounded.min(*started + 1),
            };
            let wave = morsels.by_ref().take(size);
            stage.iter().for_each(|stage| stage.begin(wave.size_hint().0));
            let new_state = || (Steps::new(context, needs, links, *meter), new_state());
            let work = |(steps, state): &mut (Steps, S),
                        (morsel, number): (Result<Morsel>, usize)| {
                work(state, Stream { number, morsel: morsel?, steps })
            };
            let mut done =
                context.serial_if(schedule.prints, || context.outcomes(wave, new_state, work));
            let is_last = done.len() < size;
            *started += done.len();
            done.try_for_each(|result| consume(result?))?;
            if is_last {
                return Ok(());
            }
        }
    }
}

/// Cuts the blocks that have more than `rows`, and bundles those that have fewer.
pub(crate) fn by_block(run: &Run, rows: usize) -> Vec<Range<usize>> {
    let (mut morsels, mut start, mut room) = (Vec::<Range<usize>>::new(), 0, 0);
    for block in run.blocks() {
        let (length, parts) = (block.rows(), block.rows().div_ceil(rows));
        match morsels.last_mut() {
            Some(last) if last.len() + length <= rows && block.bytes() <= room => {
                last.end += length
            }
            _ => {
                let edge = |part| start + length * part / parts;
                morsels.extend((0..parts).map(|part| edge(part)..edge(part + 1)));
                room = if parts == 1 { BLOCK_BYTES * rows.div_ceil(MORSEL_ROWS) } else { 0 };
            }
        }
        (start, room) = (start + length, room.saturating_sub(block.bytes()));
    }
    morsels
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{run, scratch};

    #[test]
    fn morsels_cover_a_run_in_order_and_keep_to_their_size() {
        let (scratch, mut rng) = (scratch(1 << 20), fastrand::Rng::with_seed(1));
        for (longest, rows) in [(1, 7), (50, 7), (50, 120), (400, 1)] {
            let morsels = by_block(&run(&scratch, &mut rng, &[(0, 0); 1000], longest), rows);
            assert!(morsels.iter().all(|morsel| (1..=rows).contains(&morsel.len())));
            assert!(morsels.len() <= 3 * 1000 / rows);
            assert!(morsels.into_iter().flatten().eq(0..1000));
        }
    }
}
