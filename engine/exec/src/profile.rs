//! Where the time of a plan went, operator by operator.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rhaisin_value::counted;

use crate::Plan;

/// What is counted of one operator while it runs.
pub struct Meter {
    pub origin: Option<u64>,
    /// If it is timed, how many threads share its work.
    threads: Option<u64>,
    nanos: AtomicU64,
    rows: AtomicUsize,
}

impl Meter {
    pub fn new(origin: Option<u64>, threads: Option<usize>) -> Self {
        Self { origin, threads: threads.map(|count| count as u64), nanos: 0.into(), rows: 0.into() }
    }

    pub(crate) fn is_on(&self) -> bool {
        self.threads.is_some()
    }

    pub(crate) fn start(&self) -> Option<Instant> {
        self.is_on().then(Instant::now)
    }

    /// For work on one of the threads.
    pub(crate) fn add_share(&self, time: Duration, rows: usize) {
        if let Some(threads) = self.threads {
            self.add(time / threads as u32, rows);
        }
    }

    pub(crate) fn add(&self, time: Duration, rows: usize) {
        self.nanos.fetch_add(time.as_nanos() as u64, Relaxed);
        self.rows.fetch_add(rows, Relaxed);
    }

    pub(crate) fn time(&self) -> Duration {
        Duration::from_nanos(self.nanos.load(Relaxed))
    }
}

impl<F> Plan<F> {
    pub(crate) fn report(&self, meters: &[Meter]) -> String {
        let (lines, total) = (self.lines(), meters.iter().map(Meter::time).sum::<Duration>());
        let rows =
            Vec::from_iter(meters.iter().map(|meter| counted(meter.rows.load(Relaxed), "row")));
        let [width, rows_width] = [&lines, &rows]
            .map(|all| all.iter().map(|text| text.chars().count()).max().unwrap_or(0));
        let line = |((line, rows), meter): ((&String, &String), &Meter)| {
            let (millis, share) =
                (1e3 * meter.time().as_secs_f64(), 100.0 * meter.time().div_duration_f64(total));
            format!("{line:<width$}  {rows:>rows_width$}  {millis:>8.1} ms  {share:>3.0}%\n")
        };
        lines.iter().zip(&rows).zip(meters).map(line).collect()
    }
}
