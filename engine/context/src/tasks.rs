//! Running numbered tasks on the pool with the outcome that running them in order would have.

use std::cell::Cell;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rhaisin_value::Result;

use crate::Context;

/// Enough that threads seldom wait for each other at the end of a wave.
const TASKS_PER_THREAD: usize = 8;

/// How long a thread waits for the others before it sleeps.
const PATIENCE: Duration = Duration::from_micros(200);

thread_local! {
    static IS_SERIAL: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is doing one of many tasks.
pub(crate) fn is_shared_out() -> bool {
    IS_SERIAL.get()
}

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
        self.outcomes(tasks.iter(), new_state, work).collect()
    }

    /// The outcome of each task in order, at least up to the first failure. The threads take turns
    /// to draw a task, so making one overlaps with the work on others.
    pub fn outcomes<I, S, T: Send>(
        &self,
        tasks: impl Iterator<Item = I> + Send,
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, I) -> Result<T> + Sync,
    ) -> std::vec::IntoIter<Result<T>> {
        let is_single = tasks.size_hint().1.is_some_and(|most| most <= 1);
        let stage = self.progress().stage(exact_length(&tasks));
        let tasks = Mutex::new(Some(tasks.enumerate().fuse()));
        let draw = || tasks.lock().ok()?.as_mut()?.next();
        let work_until_done = || {
            let (mut state, mut done) = (None, Vec::new());
            while let Some((index, task)) = draw() {
                let state = state.get_or_insert_with(&new_state);
                let result = self.interrupt().check().and_then(|()| work(state, task));
                if result.is_err()
                    && let Ok(mut tasks) = tasks.lock()
                {
                    *tasks = None;
                }
                done.push((index, result));
                stage.finish(1);
            }
            done
        };
        let mut done = if is_single || self.threads() == 1 || IS_SERIAL.get() {
            work_until_done()
        } else {
            self.on_each_thread(work_until_done).unwrap_or_else(|error| vec![(0, Err(error))])
        };
        done.sort_unstable_by_key(|&(index, _)| index);
        Vec::from_iter(done.into_iter().map(|(_, result)| result)).into_iter()
    }

    /// The calling thread is one of them. Waking a thread can take longer than a short task, so it
    /// starts at once, and tries not to sleep at the end.
    fn on_each_thread<T: Send>(&self, work: impl Fn() -> Vec<T> + Sync) -> Result<Vec<T>> {
        let all = Mutex::new(Vec::with_capacity(self.threads()));
        let lock = || all.lock().unwrap_or_else(PoisonError::into_inner);
        let share = || {
            // Work that a task starts stays on its thread, as the other threads are busy already.
            let done = self.serial_if(true, &work);
            lock().push(done);
        };
        self.pool()?.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| share());
            share();
            let ended = Instant::now();
            while lock().len() < self.threads() && ended.elapsed() < PATIENCE {
                std::thread::yield_now();
            }
        });
        Ok(lock().drain(..).flatten().collect())
    }

    /// With `is_serial`, the tasks that `work` starts run one after another, as their output should.
    pub fn serial_if<T>(&self, is_serial: bool, work: impl FnOnce() -> T) -> T {
        struct Restore(bool);
        impl Drop for Restore {
            fn drop(&mut self) {
                IS_SERIAL.set(self.0);
            }
        }
        let _restore = Restore(IS_SERIAL.replace(is_serial || IS_SERIAL.get()));
        work()
    }

    /// Passes a stream of tasks through `work` in parallel and on to `consume` in order, holding
    /// only a few at a time.
    pub fn stream<I, T: Send>(
        &self,
        tasks: impl Iterator<Item = Result<I>> + Send,
        work: impl Fn(&I) -> Result<T> + Sync,
        mut consume: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let stage = exact_length(&tasks).map(|length| self.progress().stage(Some(length)));
        let (mut tasks, wave) = (tasks.fuse(), TASKS_PER_THREAD * self.threads());
        loop {
            stage.iter().for_each(|stage| stage.begin(wave));
            let mut done = self.outcomes(tasks.by_ref().take(wave), || (), |(), task| work(&task?));
            let is_last = done.len() < wave;
            done.try_for_each(|result| consume(result?))?;
            if is_last {
                return Ok(());
            }
        }
    }
}

fn exact_length(items: &impl Iterator) -> Option<usize> {
    let (least, most) = items.size_hint();
    most.filter(|&most| most == least)
}
