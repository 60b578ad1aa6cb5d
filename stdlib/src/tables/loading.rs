//! A script's data as a run of rows.

use rhai::Dynamic;
use rhaisin_exec::operators::{Repeats, Sorter};
use rhaisin_exec::{Input, NewKeys, Operator, Plan, Query, Step};
use rhaisin_store::{Block, Contents, Partitions, Run, RunBuilder};
use rhaisin_value::{Abbreviated, BLOCK_ROWS, ColumnBuilder, Error, Result, thousands};

use crate::items::Items;
use crate::registry::Call;
use crate::rows::{Held, Rows};

/// A longer range is far more likely a slip than data: it would fill 160 GB.
const MAX_RANGE: usize = 10_usize.saturating_pow(10);

const PENDING_BYTES: usize = 1 << 20;

/// The items of an argument, keyed by position. They are converted `chunk_rows` at a time.
pub(crate) fn numbered(call: &Call, name: &str, given: &Dynamic, chunk_rows: usize) -> Result<Run> {
    let scratch = call.library.catalog.scratch();
    let mut run = RunBuilder::new(scratch);
    if let Some(rows) = Rows::of(given)? {
        if let Held::Values(values) = &rows {
            return scratch.number(values.blocks().to_vec());
        } else if rows.run().blocks().iter().any(Block::is_remote) {
            let (mut plan, inputs) = (Plan::default(), vec![Input::Rows(rows.run().clone())]);
            let input = plan.push(Operator::Input(String::new()), Vec::new());
            plan.push(Operator::Step(Step::Pairs), vec![input]);
            return scratch
                .number(Query { executor: &call.library.executor, plan: &plan, inputs }.rows()?);
        }
        rows.columns().try_for_each(|items| run.push(items?))?;
        return run.finish();
    }
    let (items, chunk_rows) = (Items::of(call, name, given)?, chunk_rows.clamp(1, BLOCK_ROWS));
    if items.known_length().is_some_and(|length| length > MAX_RANGE) {
        return Err(Error::new(format!(
            "a range of more than {} rows is refused",
            thousands(MAX_RANGE)
        )));
    }
    if let Items::Integers(range) = &items {
        return call.library.executor.backend().range(range.clone());
    }
    let (mut converter, mut pending, mut position) =
        (call.library.host.converter(), ColumnBuilder::default(), 0);
    items.each(|item| {
        converter
            .value(item)
            .and_then(|value| pending.push_checked(value))
            .map_err(|e| at(position, e))?;
        position += 1;
        if pending.len() == chunk_rows || pending.heap_bytes() > PENDING_BYTES {
            run.push(std::mem::take(&mut pending).finish())?;
        }
        Ok(())
    })?;
    run.push(pending.finish())?;
    run.finish()
}

/// The pairs of an argument. Of those with one key, the last wins.
pub(super) fn keyed(call: &Call, name: &str) -> Result<Run> {
    if let Some(Held::Pairs(contents)) = Rows::of(call.dynamic(name))? {
        return Ok(contents.rows);
    }
    let mut sorter = Sorter::new(call.library.catalog.scratch(), Repeats::KeepLast);
    let mut converter = call.library.host.converter();
    if let Ok(map) = call.dynamic(name).as_map_ref() {
        map.iter().try_for_each(|(key, value)| {
            sorter.push(key.as_str().into(), converter.value(value)?)
        })?;
        return sorter.finish();
    }
    let mut position = 0;
    Items::of(call, name, call.dynamic(name))?.each(|item| {
        let pushed = converter.value(item).and_then(|item| match item.as_pair() {
            Some((key, value)) => sorter.push(key.clone(), value.clone()),
            None => {
                Err(Error::new(format!("{} is not a pair `[key, value]`", Abbreviated(item, 60))))
            }
        });
        position += 1;
        pushed.map_err(|error| at(position - 1, error))
    })?;
    sorter.finish()
}

/// A temporary table of some rows, keyed by a column or else by position.
pub(crate) fn table_of(
    call: &Call,
    origin: &str,
    given: &Run,
    key: Option<&str>,
    partitions: Partitions,
) -> Result<Dynamic> {
    let (executor, catalog) = (&call.library.executor, &call.library.catalog);
    let rows = match key {
        None => catalog.scratch().number(given.blocks().to_vec())?,
        Some(column) => {
            let mut plan = Plan::default();
            let input = plan.push(Operator::Input(String::new()), Vec::new());
            plan.push(
                Operator::Rekey { keys: NewKeys::Field(column.into()), reduce: None },
                vec![input],
            );
            let query = Query { executor, plan: &plan, inputs: vec![Input::Rows(given.clone())] };
            catalog.scratch().coalesce(query.rows()?)?
        }
    };
    let path = if call.declares("path") { call.dynamic("path").to_string() } else { String::new() };
    let contents = Contents {
        rows: rows.with_schema(given.schema().clone()),
        partitions,
        numbered: key.is_none(),
        origin: key.is_none().then(|| path.into()),
    };
    Ok(Dynamic::from(catalog.create_unnamed(origin, &catalog.job_id(), contents)?))
}

fn at(position: usize, error: Error) -> Error {
    error.within(format_args!("item {position}"))
}
