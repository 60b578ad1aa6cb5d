//! The views that an aggregation takes of some rows.

use std::sync::Arc;

use rhaisin_closure::{Aggregated, Closure, View, ViewKind};
use rhaisin_summary::arithmetic;
use rhaisin_value::{BLOCK_ROWS, Column, Error, NO_KEY, Result};

use super::Caller;

/// One thread's means to compute them.
pub(super) struct Viewer<'a> {
    views: &'a [View<Closure<'a>>],
    callers: Vec<Option<Caller<'a>>>,
}

/// The items of a view, and the group of each.
#[derive(Clone)]
pub(super) struct Viewed {
    pub(super) items: Column,
    pub(super) groups: Arc<Vec<u32>>,
}

impl<'a> Viewer<'a> {
    pub(super) fn new(views: &'a [View<Closure<'a>>]) -> Self {
        let caller = |view: &'a View<Closure<'a>>| match &view.kind {
            ViewKind::Filter(closure)
            | ViewKind::Map(closure)
            | ViewKind::Rolling { closure, .. } => Some(Caller::new(closure)),
            _ => None,
        };
        Self { views, callers: views.iter().map(caller).collect() }
    }

    /// The rows themselves, and then each view. For a series, each group's rows must be together.
    pub(super) fn all(&mut self, rows: &Column, groups: Vec<u32>) -> Result<Vec<Viewed>> {
        let mut all = vec![Viewed { items: rows.clone(), groups: Arc::new(groups) }];
        for (view, caller) in self.views.iter().zip(&mut self.callers) {
            let Viewed { items, mut groups } = all[view.parent].clone();
            let items = match (&view.kind, caller) {
                (ViewKind::Filter(_), Some(caller)) => {
                    let (kept, outcome) = caller.selection([&items], &|_, error| error);
                    groups = Arc::new(kept.iter().map(|&row| groups[row as usize]).collect());
                    outcome.map(|()| items.filter(&kept))?
                }
                (&ViewKind::Rolling { size, least, .. }, Some(caller)) => {
                    rolling(caller, &items, &starts(&groups), (size, least))?
                }
                (_, Some(caller)) => caller.column([&items], &|_, error| error)?,
                (ViewKind::Column(name), _) => items.field(name)?,
                (ViewKind::Zip(other), _) => {
                    Column::from_items(vec![items, all[*other].items.clone()])
                }
                (ViewKind::Constant(value), _) => Column::repeat(value, items.len()),
                (ViewKind::Arithmetic(operator), _) if let Some([a, b]) = items.as_items() => {
                    arithmetic(*operator, a, b)?
                }
                (ViewKind::Series(series), _) => series.apply(&items, &starts(&groups))?,
                _ => return Err(Error::bailout()),
            };
            all.push(Viewed { items, groups });
        }
        Ok(all)
    }
}

impl Viewed {
    /// What an aggregate of this view takes in.
    pub(super) fn values(&self, aggregated: &Aggregated) -> Result<Column> {
        match &aggregated.fields[..] {
            [] => Ok(self.items.clone()),
            [name] => self.items.field(name),
            names => self.items.fields(names).map(Column::from_items),
        }
    }
}

/// About how many items the windows of one batch of calls have in all.
const WINDOW_ITEMS: usize = 8 * BLOCK_ROWS;

/// Calls a closure on each window that has at least so many values.
fn rolling(
    caller: &mut Caller,
    items: &Column,
    starts: &[u32],
    (size, least): (usize, usize),
) -> Result<Column> {
    let (present, mut windows, mut places) =
        (items.presence(), Vec::new(), Vec::with_capacity(items.len()));
    let count = |row: u32| {
        usize::from(present.as_ref().is_none_or(|present| present.is_valid(row as usize)))
    };
    for group in starts.windows(2).map(|ends| ends[0]..ends[1]) {
        let mut values = 0;
        for row in group.clone() {
            let start = group.start.max((row as usize + 1).saturating_sub(size) as u32);
            values = values + count(row) - if start > group.start { count(start - 1) } else { 0 };
            places.push(if values < least { NO_KEY } else { windows.len() as u32 });
            windows.extend((values >= least).then_some(start..row + 1));
        }
    }
    caller.closure.expect_calls(windows.len());
    let results = windows.chunks((WINDOW_ITEMS / size).max(1)).map(|some| {
        let gathered = items.take(&Vec::from_iter(some.iter().cloned().flatten()));
        caller.column(
            [&Column::from_lists(some.iter().map(|window| window.len()), gathered)],
            &|_, error| error,
        )
    });
    Ok(Column::concat(&results.collect::<Result<Vec<_>>>()?).take_or_null(&places))
}

/// Where each run of a rising series starts, and then where the last ends.
fn starts(groups: &[u32]) -> Vec<u32> {
    let (mut starts, mut start) = (vec![0], 0);
    while let Some(&group) = groups.get(start) {
        let rest = &groups[start..];
        // Most groups are short, and some are very long.
        start += match rest.iter().take(32).position(|&other| other != group) {
            Some(length) => length,
            None => rest.partition_point(|&other| other == group),
        };
        starts.push(start as u32);
    }
    starts
}
