//! Running numbered tasks on the pool with the outcome that running them in order would have.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, PoisonError};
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

impl Context {
    /// As [`Self::stream`], for a consumer that is slow, as a file is. Each thread hands its own
    /// result on when its turn comes, and meanwhile the others work.
    pub fn stream_to<I, T>(
        &self,
        tasks: impl Iterator<Item = Result<I>> + Send,
        work: impl Fn(I) -> Result<T> + Sync,
        consume: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let (turns, consume) =
            (&Turns { next: Mutex::new(Some(0)), changed: Condvar::new() }, Mutex::new(consume));
        let tasks =
            tasks.enumerate().map(|(number, task)| (Turn { turns, number, is_done: false }, task));
        let work = |(): &mut (), (mut turn, task): (Turn, Result<I>)| {
            let result = task.and_then(&work);
            // After a failure, only its own error is told.
            if turn.wait() {
                consume.lock().unwrap_or_else(PoisonError::into_inner)(result?)?;
                turn.is_done = true;
            }
            Ok(())
        };
        self.outcomes(tasks, || (), work).collect()
    }
}

struct Turns {
    /// `None` once a task has failed.
    next: Mutex<Option<usize>>,
    changed: Condvar,
}

/// Passes on when it is dropped, so that no thread waits for a task that was interrupted.
struct Turn<'t> {
    turns: &'t Turns,
    number: usize,
    is_done: bool,
}

impl Turn<'_> {
    fn wait(&self) -> bool {
        let next = self.turns.next.lock().unwrap_or_else(PoisonError::into_inner);
        let next =
            self.turns.changed.wait_while(next, |next| next.is_some_and(|next| next < self.number));
        next.unwrap_or_else(PoisonError::into_inner).is_some()
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut next = self.turns.next.lock().unwrap_or_else(PoisonError::into_inner);
        *next = next.filter(|_| self.is_done).map(|next| next + 1);
        self.turns.changed.notify_all();
    }
}

fn exact_length(items: &impl Iterator) -> Option<usize> {
    let (least, most) = items.size_hint();
    most.filter(|&most| most == least)
}
