//! Passes over the rows of a plot, a block at a time and on every core.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use super::Variable;

/// The number of tasks is fixed, so that no picture depends on that of the threads.
const TASKS: usize = 16;

/// One of something for each way in which a column can show.
#[derive(Clone, Default)]
pub struct Channels<T> {
    pub x: T,
    pub y: T,
    pub color: T,
    pub size: T,
    pub facet: T,
}

impl<T> Channels<T> {
    pub fn all(&self) -> [&T; 5] {
        [&self.x, &self.y, &self.color, &self.size, &self.facet]
    }

    pub fn from_all([x, y, color, size, facet]: [T; 5]) -> Self {
        Self { x, y, color, size, facet }
    }
}

pub trait Source: Sync {
    fn blocks(&self) -> usize;

    /// The columns are equally long.
    fn load(&self, block: usize) -> Result<Channels<Option<Column>>>;
}

/// Gives a state for each run of neighbouring blocks, in their order.
pub(super) fn pass<S: Send>(
    context: &Context,
    source: &dyn Source,
    start: impl Fn() -> S + Sync,
    add: impl Fn(&mut S, Channels<Option<Column>>) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    let (blocks, step) = (source.blocks(), source.blocks().div_ceil(TASKS).max(1));
    context.run(&Vec::from_iter((0..blocks).step_by(step)), |&first| {
        let mut state = start();
        for block in first..blocks.min(first + step) {
            context.interrupt().check()?;
            add(&mut state, source.load(block)?)?;
        }
        Ok(state)
    })
}

/// Some rows as their variables [encode](Variable::encode) them. A channel without one is empty.
pub(super) type Chunk<'c> = Channels<Cow<'c, [f64]>>;

impl Chunk<'_> {
    pub(super) fn len(&self) -> usize {
        self.x.len().max(self.y.len())
    }
}

/// The rows that can be drawn.
pub(super) struct Rows<'r> {
    pub(super) context: &'r Context,
    pub(super) source: &'r dyn Source,
    pub(super) variables: Channels<Option<Variable>>,
    /// How many the last pass left out for lack of a value, and how many for lying out of bounds.
    pub(super) dropped: [AtomicUsize; 2],
}

impl Rows<'_> {
    pub(super) fn fold<S: Send>(
        &self,
        start: impl Fn() -> S + Sync,
        add: impl Fn(&mut S, &Chunk) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        self.dropped.iter().for_each(|count| count.store(0, Relaxed));
        pass(self.context, self.source, start, |state, columns| {
            let (variables, columns) = (self.variables.all(), columns.all());
            let mut all = std::array::from_fn(|place| match (variables[place], columns[place]) {
                (Some(variable), Some(column)) => variable.encode(column),
                _ => Cow::default(),
            });
            self.drop_undrawable(&mut all);
            add(state, &Channels::from_all(all))
        })
    }

    fn drop_undrawable(&self, all: &mut [Cow<[f64]>; 5]) {
        let mut is_kept = Vec::new();
        for (variable, values) in self.variables.all().into_iter().zip(&*all) {
            let Some([low, high]) = variable.as_ref().and_then(Variable::filter) else { continue };
            let mut dropped = [0, 0];
            is_kept.resize(values.len(), true);
            for (is_kept, value) in is_kept.iter_mut().zip(values.iter()) {
                if *is_kept && !(low..=high).contains(value) {
                    *is_kept = false;
                    dropped[usize::from(!value.is_nan())] += 1;
                }
            }
            self.dropped.iter().zip(dropped).for_each(|(all, own)| _ = all.fetch_add(own, Relaxed));
        }
        if is_kept.contains(&false) {
            for values in all {
                *values = values
                    .iter()
                    .zip(&is_kept)
                    .filter(|pair| *pair.1)
                    .map(|pair| *pair.0)
                    .collect();
            }
        }
    }
}
