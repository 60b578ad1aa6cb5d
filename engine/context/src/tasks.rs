//! Running numbered tasks on the pool with the outcome that running them in order would have.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rhaisin_value::Result;

use crate::Context;

impl Context {
    /// Runs `work` on every task and gives the results in task order.
    pub fn run<I: Sync, T: Send>(
        &self,
        tasks: &[I],
        work: impl Fn(&I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.run_with(tasks, || (), |(), task| work(task))
    }

    /// As [`Self::run`], with a state that each thread makes once.
    ///
    /// Tasks start in order and none starts after a failure, so the error is always that of the
    /// first task that fails, whatever the number of threads.
    pub fn run_with<I: Sync, S, T: Send>(
        &self,
        tasks: &[I],
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let next = AtomicUsize::new(0);
        let work_until_done = || {
            let (mut state, mut done) = (None, Vec::new());
            loop {
                let index = next.fetch_add(1, Relaxed);
                let Some(task) = tasks.get(index) else { return done };
                let state = state.get_or_insert_with(&new_state);
                let result = self.interrupt().check().and_then(|()| work(state, task));
                if result.is_err() {
                    next.store(tasks.len(), Relaxed);
                }
                done.push((index, result));
            }
        };

        // Work that a task starts stays on its thread, as the other threads are busy already.
        let nested = rayon::current_thread_index().is_some();
        let mut done = if tasks.len() <= 1 || self.threads() == 1 || nested {
            work_until_done()
        } else {
            self.pool()?.broadcast(|_| work_until_done()).into_iter().flatten().collect()
        };
        done.sort_unstable_by_key(|&(index, _)| index);
        done.into_iter().map(|(_, result)| result).collect()
    }

    /// Passes a stream of tasks through `work` in parallel and on to `consume` in order, holding
    /// only a few at a time.
    pub fn stream<I: Sync, T: Send>(
        &self,
        mut tasks: impl Iterator<Item = Result<I>>,
        work: impl Fn(&I) -> Result<T> + Sync,
        mut consume: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        loop {
            let mut failure = None;
            let wave = tasks.by_ref().take(TASKS_PER_THREAD * self.threads());
            let wave: Vec<I> =
                wave.map_while(|task| task.map_err(|e| failure = Some(e)).ok()).collect();
            self.run(&wave, &work)?.into_iter().try_for_each(&mut consume)?;
            match failure {
                Some(error) => return Err(error),
                None if wave.is_empty() => return Ok(()),
                None => {}
            }
        }
    }
}

/// Enough that threads seldom wait for each other at the end of a wave.
const TASKS_PER_THREAD: usize = 8;
