//! Loops over vertices. Tasks are cut by count alone, so no result depends on the threads.

use std::ops::Range;

use parking_lot::Mutex;
use rhaisin_context::Context;
use rhaisin_value::{Column, Result, Scalar};

/// The vertices in a task that does little for each.
pub(crate) const STRIDE: usize = 4096;

pub(crate) fn ranges(count: usize, stride: usize) -> impl Iterator<Item = Range<usize>> + Send {
    (0..count).step_by(stride).map(move |start| start..count.min(start + stride))
}

pub(crate) fn each_task<I, T: Send>(
    context: &Context,
    tasks: impl Iterator<Item = I> + Send,
    work: impl Fn(I) -> T + Sync,
) -> Result<Vec<T>> {
    context.outcomes(tasks, || (), |(), task| Ok(work(task))).collect()
}

pub(crate) fn each_range<T: Send>(
    context: &Context,
    count: usize,
    work: impl Fn(Range<usize>) -> T + Sync,
) -> Result<Vec<T>> {
    each_task(context, ranges(count, STRIDE), work)
}

/// Lets `change` write each item, and adds up what it returns.
pub(crate) fn update<T: Send>(
    context: &Context,
    items: &mut [T],
    change: impl Fn(usize, &mut T) -> f64 + Sync,
) -> Result<f64> {
    let sums = each_task(context, items.chunks_mut(STRIDE).enumerate(), |(task, items)| {
        (task * STRIDE..).zip(items).map(|(index, item)| change(index, item)).sum::<f64>()
    });
    Ok(sums?.into_iter().sum())
}

pub(crate) fn tabulate<T: Clone + Default + Send>(
    context: &Context,
    count: usize,
    item_at: impl Fn(usize) -> T + Sync,
) -> Result<Vec<T>> {
    let mut items = vec![T::default(); count];
    update(context, &mut items, |index, item| {
        *item = item_at(index);
        0.0
    })?;
    Ok(items)
}

/// A column of numbers, some of which may be missing.
pub(crate) fn column_of<T: Scalar + Send>(
    context: &Context,
    count: usize,
    item_at: impl Fn(usize) -> Option<T> + Sync,
) -> Result<Column> {
    let (mut items, mut present) = (vec![T::default(); count], vec![0; count.div_ceil(64)]);
    let tasks = items.chunks_mut(STRIDE).zip(present.chunks_mut(STRIDE / 64)).enumerate();
    each_task(context, tasks, |(task, (items, words))| {
        for ((items, word), first) in
            items.chunks_mut(64).zip(words).zip((task * STRIDE..).step_by(64))
        {
            let mut bits = 0;
            for (bit, item) in items.iter_mut().enumerate() {
                let made = item_at(first + bit);
                bits |= u64::from(made.is_some()) << bit;
                *item = made.unwrap_or_default();
            }
            *word = bits;
        }
    })?;
    Ok(Column::from_masked(items, present))
}

/// Moves the items that pass a test to the front, and counts them. It does not branch on the test, so
/// what that fetches waits for memory side by side.
#[inline(always)]
pub(crate) fn sift<T: Copy>(items: &mut [T], mut keeps: impl FnMut(T) -> bool) -> usize {
    let mut count = 0;
    for index in 0..items.len() {
        let item = items[index];
        items[count] = item;
        count += usize::from(keeps(item));
    }
    count
}

/// A seed for one of many tasks. Generators whose seeds follow each other would give like numbers.
pub(crate) fn scramble(seed: u64, task: usize) -> u64 {
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ task as u64).u64(..)
}

/// Working space that is too large to make for each task. There is never more than one to a thread.
pub(crate) struct Spare<T>(Mutex<Vec<T>>);

impl<T> Spare<T> {
    pub(crate) fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub(crate) fn with<R>(&self, make: impl FnOnce() -> T, work: impl FnOnce(&mut T) -> R) -> R {
        let spare = self.0.lock().pop();
        let mut space = spare.unwrap_or_else(make);
        let result = work(&mut space);
        self.0.lock().push(space);
        result
    }

    pub(crate) fn into_all(self) -> Vec<T> {
        self.0.into_inner()
    }
}
