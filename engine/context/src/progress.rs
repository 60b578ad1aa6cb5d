//! How far the work has come. The work only counts; whoever shows it asks from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::tasks::is_shared_out;

/// The count of a shorter stage, such as one round of many, says nothing of the whole.
const TELLING_AGE: Duration = Duration::from_millis(150);

/// Clones share it.
#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<Open>>);

#[derive(Default)]
struct Open {
    activity: Option<&'static str>,
    /// Each is a part of the one before it.
    stages: Vec<Arc<Count>>,
}

struct Count {
    total: Option<usize>,
    finished: AtomicUsize,
    /// What the next stage within this one will finish.
    begun: AtomicUsize,
    started: Instant,
}

/// A named piece of work, until it is dropped.
pub struct Activity<'a>(Option<&'a Progress>);

/// A counted piece of work, until it is dropped.
pub struct Stage {
    count: Arc<Count>,
    progress: Option<Progress>,
}

impl Progress {
    /// Only the outermost activity is told of.
    pub fn activity(&self, name: &'static str) -> Activity<'_> {
        let take_place = || {
            let activity = &mut self.0.lock().activity;
            activity.is_none().then(|| *activity = Some(name)).is_some()
        };
        Activity((!is_shared_out() && take_place()).then_some(self))
    }

    /// A stage in a task is left out, as the task is counted already.
    pub fn stage(&self, total: Option<usize>) -> Stage {
        let (finished, begun, started) = (0.into(), 0.into(), Instant::now());
        let count = Arc::new(Count { total, finished, begun, started });
        let progress = (!is_shared_out()).then(|| self.clone());
        progress.iter().for_each(|progress| progress.0.lock().stages.push(count.clone()));
        Stage { count, progress }
    }

    /// What is being done, and the share that is done of its present stage.
    pub fn read(&self) -> (Option<&'static str>, Option<f64>) {
        let open = self.0.lock();
        let share = open.stages.iter().rfold(None, |inner: Option<f64>, count| {
            let [finished, begun] = [&count.finished, &count.begun].map(|n| n.load(Relaxed) as f64);
            Some(((finished + begun * inner.unwrap_or(0.0)) / count.total?.max(1) as f64).min(1.0))
        });
        let is_telling = open.stages.first().is_some_and(|s| s.started.elapsed() > TELLING_AGE);
        (open.activity, share.filter(|_| is_telling))
    }
}

impl Stage {
    pub fn finish(&self, amount: usize) {
        self.count.finished.fetch_add(amount, Relaxed);
    }

    /// The amount is finished bit by bit, by the next stage within this one.
    pub fn begin(&self, amount: usize) {
        self.count.begun.fetch_add(amount, Relaxed);
    }
}

impl Activity<'_> {
    /// Whether it is neither a part of another, nor in a task.
    pub fn is_outermost(&self) -> bool {
        self.0.is_some()
    }
}

impl Drop for Activity<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(|progress| progress.0.lock().activity = None);
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let Some(progress) = &self.progress else { return };
        let stages = &mut progress.0.lock().stages;
        stages.retain(|count| !Arc::ptr_eq(count, &self.count));
        if let Some(outer) = stages.last() {
            outer.finished.fetch_add(outer.begun.swap(0, Relaxed), Relaxed);
        }
    }
}
