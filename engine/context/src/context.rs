//! The threads, the memory and the signals that work runs under.

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};
use rhaisin_value::{Error, Result};

use crate::budget::Budget;
use crate::{Interrupt, Meter, Progress, Reservation, stack_bytes};

pub struct Context {
    threads: usize,
    /// The threads beside the caller. Started on first use, so that an idle kernel has no workers.
    pool: OnceLock<Result<ThreadPool, String>>,
    memory_bytes: usize,
    budget: Budget,
    meter: Option<&'static Meter>,
    interrupt: Interrupt,
    progress: Progress,
    notices: Box<dyn Fn(&str) + Send + Sync>,
}

impl Context {
    pub fn new(
        threads: NonZeroUsize,
        memory_bytes: usize,
        interrupt: Interrupt,
        progress: Progress,
        notices: impl Fn(&str) + Send + Sync + 'static,
    ) -> Self {
        Self {
            threads: threads.get(),
            pool: OnceLock::new(),
            memory_bytes,
            budget: Budget::new(memory_bytes),
            meter: None,
            interrupt,
            progress,
            notices: Box::new(notices),
        }
    }

    pub fn with_meter(self, meter: Option<&'static Meter>) -> Self {
        Self { meter, ..self }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The whole memory budget, however much of it is taken.
    pub fn memory_bytes(&self) -> usize {
        self.memory_bytes
    }

    pub fn interrupt(&self) -> &Interrupt {
        &self.interrupt
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Takes from the memory budget, or gives `None` when that much is not left.
    pub fn reserve(&self, bytes: usize) -> Option<Reservation> {
        self.budget.reserve(bytes)
    }

    /// How much more memory the process may take, within the budget or outside it.
    pub fn room(&self) -> usize {
        self.meter.map_or(usize::MAX, Meter::room)
    }

    /// Comes before one allocation that a script gives the size of, as that could not be stopped.
    pub fn expect_allocation(&self, bytes: usize) -> Result<()> {
        self.meter.inspect(|meter| meter.expect(bytes));
        self.interrupt.check()
    }

    /// Tells the user of something that is no error but should not pass in silence.
    pub fn notice(&self, text: &str) {
        (self.notices)(text);
    }

    pub(crate) fn pool(&self) -> Result<&ThreadPool> {
        let start = || {
            let interrupt = self.interrupt().clone();
            ThreadPoolBuilder::new()
                .start_handler(move |_| interrupt.make_current())
                .num_threads(self.threads - 1)
                .stack_size(stack_bytes())
                .thread_name(|index| format!("worker-{index}"))
                .build()
                .map_err(|error| format!("cannot start {} threads: {error}", self.threads))
        };
        self.pool.get_or_init(start).as_ref().map_err(Error::new)
    }
}
