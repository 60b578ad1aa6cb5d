//! Calling a closure with each row and its group, whose summaries are computed once.

use std::ops::Range;
use std::sync::OnceLock;

use parking_lot::Mutex;
use rhaisin_closure::{Aggregation, Subject};
use rhaisin_summary::Rows;
use rhaisin_value::{BLOCK_ROWS, Batch, Column, ColumnBuilder, Groups, Result, Value};

use super::{Grouped, Purpose, unless_failed};
use crate::operators::caller::not_a_boolean;
use crate::operators::views::Viewer;
use crate::operators::{Caller, blame_row, check_maps};
use crate::scheduler::by_block;

/// Going through more rows than this in all takes long enough to be worth a note.
const QUIET_WORK: usize = 100_000_000;

pub(super) struct Beside<'a> {
    grouped: &'a Grouped<'a>,
    purpose: Purpose,
    /// With the array of results for each group.
    quick: Option<(Aggregation<'a>, Column)>,
    gathered: Mutex<Option<std::sync::Arc<Gathered>>>,
}

/// The rows of each group, for the calls that need those.
struct Gathered {
    rows: Column,
    groups: Groups,
    arrays: Vec<OnceLock<Value>>,
}

/// The closure itself, and its finisher.
type Callers<'c> = (Caller<'c>, Option<Caller<'c>>);

impl<'a> Beside<'a> {
    pub(super) fn new(
        grouped: &'a Grouped<'a>,
        purpose: Purpose,
        aggregation: Result<Aggregation<'a>, String>,
    ) -> Result<Self> {
        let length = grouped.part.rows.len();
        let quick = match aggregation {
            Ok(aggregation) => unless_failed(summarise(grouped, &aggregation))?
                .map(|results| (aggregation, results)),
            Err(obstacle) => {
                if length.saturating_mul(length / grouped.count) > QUIET_WORK {
                    grouped.context.notice(&format!(
                        "`{}` may go through the whole group for each row, as {obstacle}; `window` does that once",
                        purpose.verb()
                    ));
                }
                None
            }
        };
        quick.iter().for_each(|(aggregation, _)| aggregation.finisher.expect_calls(length));
        Ok(Self { grouped, purpose, quick, gathered: Mutex::default() })
    }

    pub(super) fn callers(&self) -> Callers<'_> {
        (
            Caller::new(self.grouped.closure),
            self.quick.as_ref().map(|quick| Caller::new(&quick.0.finisher)),
        )
    }

    /// `span` has the positions of the batch's rows in their part.
    pub(super) fn apply(
        &self,
        callers: &mut Callers,
        batch: Batch,
        span: Range<usize>,
    ) -> Result<Batch> {
        let (rows, numbers) = (&batch.values, self.grouped.numbers(span));
        self.grouped.closure.show_rows(0, Subject::Whole, rows);
        let summaries = self.quick.as_ref().map(|quick| quick.1.take(&numbers));
        let quick = callers.1.as_mut().zip(summaries.as_ref());
        let quick = quick
            .map(|(finisher, summaries)| finisher.column([rows, summaries], &|_, error| error));
        let results = match quick.map(unless_failed).transpose()?.flatten() {
            Some(results) => results,
            None => self.one_by_one(callers, rows, summaries, &numbers)?,
        };
        let blame = |row, error| blame_row(error, &rows.get(row));
        if self.purpose == Purpose::Derive {
            check_maps(&results, &blame)?;
            return Ok(Batch { values: rows.with_fields(&results)?, keys: batch.keys });
        }
        let mut kept = Vec::new();
        for (row, result) in results.iter().enumerate() {
            match result {
                Value::Bool(true) => kept.push(row as u32),
                Value::Bool(false) | Value::Unit => {}
                other => return Err(blame(row, not_a_boolean(&other))),
            }
        }
        Ok(batch.take(&kept))
    }

    /// Only a row on which the finisher bails out gets its whole group.
    fn one_by_one(
        &self,
        (plain, finisher): &mut Callers,
        rows: &Column,
        summaries: Option<Column>,
        numbers: &[u32],
    ) -> Result<Column> {
        let mut results = ColumnBuilder::with_capacity(rows.len());
        let mut quick = finisher.as_mut().zip(summaries.map(|summaries| [rows.clone(), summaries]));
        for (row, &group) in numbers.iter().enumerate() {
            let result = quick.as_mut().map(|(finisher, arguments)| finisher.call(arguments, row));
            let result = match result.map(unless_failed).transpose()?.flatten() {
                Some(result) => Ok(result),
                None => {
                    let group = self.group(group as usize)?;
                    plain.runner.call_portably(|slots| *slots = [rows.get(row), group.clone()])
                }
            };
            result
                .and_then(|result| results.push_checked(result))
                .map_err(|error| blame_row(error, &rows.get(row)))?;
        }
        Ok(plain.closure.arrange(results.finish()))
    }

    fn group(&self, group: usize) -> Result<Value> {
        let Gathered { rows, groups, arrays } = &*self.gathered()?;
        let gather = || groups.members(group).iter().map(|&row| rows.get(row as usize)).collect();
        Ok(arrays[group].get_or_init(gather).clone())
    }

    fn gathered(&self) -> Result<std::sync::Arc<Gathered>> {
        let (grouped, known) = (self.grouped, &mut *self.gathered.lock());
        if let Some(gathered) = known {
            return Ok(gathered.clone());
        }
        let (rows, arrays) =
            (grouped.load(0..grouped.part.rows.len())?, vec![OnceLock::new(); grouped.count]);
        Ok(known.insert(Gathered { rows, groups: grouped.sorted(), arrays }.into()).clone())
    }
}

/// Each thread adds some blocks to accumulators of its own, and those are merged.
fn summarise(grouped: &Grouped, aggregation: &Aggregation) -> Result<Column> {
    let (spans, group_count) = (by_block(&grouped.part.rows, BLOCK_ROWS), grouped.count);
    let new =
        || Vec::from_iter(aggregation.aggregates.iter().map(|one| one.aggregate.accumulator()));
    // With nearly a group for each row, merging would take as long as adding.
    let threads = grouped.context.threads().min(grouped.part.rows.len() / group_count / 8).max(1);
    let shares = Vec::from_iter(spans.chunks(spans.len().div_ceil(threads)));
    let mut all = grouped.context.run(&shares, |spans| {
        let (mut viewer, mut accumulators) = (Viewer::new(&aggregation.views), new());
        for span in *spans {
            grouped.context.interrupt().check()?;
            let views = viewer.all(&grouped.load(span.clone())?, grouped.numbers(span.clone()))?;
            for (aggregated, accumulator) in aggregation.aggregates.iter().zip(&mut accumulators) {
                let (values, groups) =
                    (&views[aggregated.view].values(aggregated)?, &views[aggregated.view].groups);
                accumulator.update(Rows {
                    values,
                    groups,
                    group_count,
                    position: span.start as i64,
                })?;
            }
        }
        Ok(accumulators)
    })?;
    let (mut totals, groups) = (all.swap_remove(0), &Vec::from_iter(0..group_count as u32));
    for (index, more) in
        all.into_iter().flat_map(|accumulators| accumulators.into_iter().enumerate())
    {
        totals[index].merge(Rows {
            values: &more.states(group_count),
            groups,
            group_count,
            position: 0,
        })?;
    }
    let results = totals
        .iter_mut()
        .zip(&aggregation.aggregates)
        .map(|(total, one)| total.finish(&one.aggregate, group_count));
    results.collect::<Result<_>>().map(Column::from_items)
}
