//! New columns from a closure that gets each group.

use std::ops::Range;

use rhaisin_closure::{Aggregation, View, ViewKind};
use rhaisin_store::Block;
use rhaisin_summary::Aggregate;
use rhaisin_value::{
    Abbreviated, BLOCK_ROWS, Column, ColumnBuilder, Error, Groups, Result, Type, Value, counted,
};

use super::{Grouped, unless_failed};
use crate::operators::caller::not_a_map;
use crate::operators::views::Viewer;
use crate::operators::{Caller, exchange};

/// How many rows a thread takes at a time, in whole groups.
const TASK_ROWS: usize = 16 * BLOCK_ROWS;

/// The new fields of all rows, group by group.
pub(super) struct Made {
    rows: Column,
    /// Where each row is among those, unless they are in their order.
    places: Option<Vec<u32>>,
}

impl Made {
    pub(super) fn rows(&self, span: Range<usize>) -> Column {
        self.places.as_ref().map_or_else(
            || self.rows.slice(span.clone()),
            |places| self.rows.take(&places[span.clone()]),
        )
    }
}

/// If all rows are one group and each new value depends only on some neighbours, the threads share
/// that group, and never hold it whole. Gives `None` for any other window, and if a row fails.
pub(super) fn by_span(
    grouped: &Grouped,
    aggregation: &Aggregation,
    spans: &[Range<usize>],
    keep: impl Fn(&Range<usize>, Column) -> Result<Vec<Block>> + Sync,
) -> Result<Option<Vec<Vec<Block>>>> {
    let reach = |view: &View<_>| match &view.kind {
        ViewKind::Series(series) => series.reach(),
        &ViewKind::Rolling { size, .. } => Some(size),
        _ => Some(0),
    };
    let reach =
        aggregation.views.iter().try_fold(0_usize, |all, view| all.checked_add(reach(view)?));
    let Some(reach) = reach
        .filter(|&reach| reach <= TASK_ROWS && grouped.count == 1 && !aggregation.has_summaries)
    else {
        return Ok(None);
    };
    let (length, tasks) =
        (grouped.part.rows.len(), Vec::from_iter(spans.chunks((8 * reach / BLOCK_ROWS).max(4))));
    let new_state = || (Viewer::new(&aggregation.views), Caller::new(&aggregation.finisher));
    unless_failed(grouped.context.run_with(&tasks, new_state, |(viewer, finisher), spans| {
        let (start, end) =
            (spans[0].start.saturating_sub(reach), length.min(spans[spans.len() - 1].end + reach));
        let made =
            by_column(aggregation, viewer, finisher, &grouped.load(start..end)?, &[end - start])?;
        let blocks =
            spans.iter().map(|span| keep(span, made.slice(span.start - start..span.end - start)));
        Ok(blocks.collect::<Result<Vec<_>>>()?.concat())
    }))
}

pub(super) fn compute(grouped: &Grouped, aggregation: Option<Aggregation>) -> Result<Made> {
    let (context, closure, length) = (grouped.context, grouped.closure, grouped.part.rows.len());
    let (rows, groups) = (grouped.load(0..length)?, (grouped.count > 1).then(|| grouped.sorted()));
    let whole = [0, length as u32];
    let starts = groups.as_ref().map_or(&whole[..], Groups::starts);
    let enough = TASK_ROWS.min(length / crate::scheduler::MIN_MORSELS) as u32;
    let (mut tasks, mut first) = (Vec::new(), 0);
    for end in 1..starts.len() {
        if starts[end] - starts[first] >= enough || end + 1 == starts.len() {
            tasks.push(&starts[std::mem::replace(&mut first, end)..=end]);
        }
    }
    closure.expect_calls(length);
    let new_state = || {
        (
            aggregation
                .as_ref()
                .map(|all| (all, Viewer::new(&all.views), Caller::new(&all.finisher))),
            Caller::new(closure),
        )
    };
    let parts = context.run_with(&tasks, new_state, |(quick, plain), starts| {
        let span = starts[0] as usize..starts[starts.len() - 1] as usize;
        let order = groups.as_ref().map(|groups| &groups.order()[span]);
        let own = order.map_or_else(|| rows.clone(), |order| rows.take(order));
        let lengths = Vec::from_iter(starts.windows(2).map(|ends| (ends[1] - ends[0]) as usize));
        let made = quick
            .as_mut()
            .map(|(all, viewer, finisher)| by_column(all, viewer, finisher, &own, &lengths));
        match made.map(unless_failed).transpose()?.flatten() {
            Some(made) => Ok(made),
            None => by_group(plain, &own, &lengths, |row| {
                grouped.whole_row(order.map_or(row, |order| order[row] as usize))
            }),
        }
    })?;
    drop(rows);
    let places = groups.filter(|groups| !groups.order().is_sorted()).map(|groups| {
        let mut places = vec![0; length];
        groups.order().iter().zip(0..).for_each(|(&row, place)| places[row as usize] = place);
        places
    });
    Ok(Made { rows: exchange::concat(context, &Vec::from_iter(&parts))?, places })
}

fn by_column(
    aggregation: &Aggregation,
    viewer: &mut Viewer,
    finisher: &mut Caller,
    rows: &Column,
    lengths: &[usize],
) -> Result<Column> {
    // Zeros cost nothing until they are written.
    let (mut numbers, mut start) = (vec![0; rows.len()], lengths[0]);
    for (&length, group) in lengths[1..].iter().zip(1..) {
        numbers[start..start + length].fill(group);
        start += length;
    }
    let views = viewer.all(rows, numbers)?;
    let results = aggregation.aggregates.iter().map(|aggregated| {
        let view = &views[aggregated.view];
        if (aggregated.view, &aggregated.aggregate) == (0, &Aggregate::Len) {
            return Ok(Column::from_ints(lengths.iter().map(|&length| length as i64).collect()));
        }
        aggregated.aggregate.by_group(&view.values(aggregated)?, &view.groups, lengths.len())
    });
    let results = Column::from_items(results.collect::<Result<_>>()?);
    let results = finisher.column([&results], &|_, error| error)?;
    let (shape, fields) = results.as_fields().ok_or_else(Error::bailout)?;
    let spread = shape.names().zip(fields).map(|(name, field)| {
        let made = match aggregation.series.iter().find(|series| series.0 == *name) {
            Some(&(_, view)) => views[view].items.clone(),
            None if matches!(field.value_type(), Type::Array | Type::Mixed) => {
                return Err(Error::bailout());
            }
            None => field.take(&views[0].groups),
        };
        Ok((name.clone(), made))
    });
    Ok(Column::from_named(spread.collect::<Result<Vec<_>>>()?, rows.len()))
}

/// `whole_row` gives one of `rows` with the fields that the closure does not read, for an error.
fn by_group(
    caller: &mut Caller,
    rows: &Column,
    lengths: &[usize],
    whole_row: impl Fn(usize) -> Result<Value>,
) -> Result<Column> {
    let (mut made, mut cells, mut start) =
        (ColumnBuilder::with_capacity(rows.len()), Vec::new(), 0);
    for &length in lengths {
        let group: Value = (start..start + length).map(|row| rows.get(row)).collect();
        let mut add = || {
            let result = caller.runner.call(|[slot]: &mut [Value; 1]| *slot = group.clone())?;
            let result = caller.closure.arrange_value(result);
            let Value::Record(fields) = &result else { return Err(not_a_map(&result)) };
            for (name, field) in fields.iter() {
                if let Value::Array(items) = field
                    && items.len() != length
                {
                    let (items, length) = (counted(items.len(), "item"), counted(length, "row"));
                    return Err(Error::new(format!(
                        "the column {:?} has {items}, but its group has {length}",
                        name.as_str()
                    ))
                    .with_help(
                        "each column of a `window` is an array as long as the group, or one value",
                    ));
                }
            }
            (0..length).try_for_each(|row| {
                let cell = |field: &Value| {
                    if let Value::Array(items) = field { items[row].clone() } else { field.clone() }
                };
                cells.extend(fields.values().iter().map(cell));
                if cells.is_empty() {
                    made.push_checked(result.clone())
                } else {
                    made.push_fields_checked(fields.shape(), &mut cells)
                }
            })
        };
        let first = || Abbreviated(whole_row(start).unwrap_or_else(|_| rows.get(start)), 400);
        add().map_err(|error| {
            error.on_row(format_args!(
                "a group of {} starting at {}",
                counted(length, "row"),
                first()
            ))
        })?;
        start += length;
    }
    Ok(made.finish())
}
