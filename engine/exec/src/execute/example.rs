//! The types of an empty result. Each operator is run on one row that is an example of its input, and
//! those that only choose rows are left out.

use std::sync::Arc;

use rhaisin_closure::Closure;
use rhaisin_store::{Block, Run};
use rhaisin_value::{BLOCK_ROWS, Batch, Column, Record, Result, Shape, Text, Type, Value};

use super::is_interrupt;
use crate::operators::{Purpose, Reshape};
use crate::{Executor, Join, Operator, Plan, Query, Scan, Scanned, Step, Strategy};

/// A value that is not `()` is sought in no more blocks than this.
const MAX_BLOCKS: usize = 16;

pub(super) fn of(executor: &Executor, plan: &Plan<Closure>) -> Result<Record> {
    let (names, mut examples) = (plan.convert(Ok)?.names(&[]), Vec::<Value>::new());
    for (entry, names) in plan.entries.iter().zip(names) {
        let inputs = Vec::from_iter(entry.inputs.iter().map(|&id| examples[id].clone()));
        let passed = passed_on(&entry.operator, names.unwrap_or_default(), inputs.first());
        examples.push(match after(executor, &entry.operator, inputs) {
            Err(error) if is_interrupt(&error) => return Err(error),
            outcome => outcome.ok().flatten().unwrap_or(passed),
        });
    }
    Ok(examples.last().and_then(|last| last.as_row().ok()).cloned().unwrap_or_default())
}

/// What is known without running an operator: the columns that its closure leaves alone.
fn passed_on(operator: &Operator<Closure>, names: Shape, input: Option<&Value>) -> Value {
    let is_kept = |name: &Text| match operator {
        Operator::Step(Step::Derive(_, Some(made))) => made != name,
        Operator::Step(Step::Derive(closure, None)) | Operator::Window(closure, _) => {
            closure.result_names().is_some_and(|made| !made.contains(name))
        }
        Operator::Reduce { key, .. } => key.contains(name),
        _ => false,
    };
    let kept = |name: &Text| input?.as_row().ok()?.get(name).filter(|_| is_kept(name)).cloned();
    Record::from_iter(names.names().map(|name| (name.clone(), Value::from(kept(name))))).into()
}

fn after(
    executor: &Executor,
    operator: &Operator<Closure>,
    mut inputs: Vec<Value>,
) -> Result<Option<Value>> {
    let operator = operator.convert(|closure, _| closure.again())?;
    match &operator {
        Operator::Scan(scan) => match &scan.rows {
            Scanned::Run(rows) => return merged(rows.blocks()),
            Scanned::Empty(example) => return Ok(Some(example.clone().into())),
            Scanned::Files(_) => {}
        },
        Operator::Step(Step::Filter(_) | Step::Reshape(Reshape::DropNulls(_)))
        | Operator::Limit(_)
        | Operator::Slice(_)
        | Operator::Top(_) => return Ok(inputs.pop()),
        Operator::Window(_, window) if window.purpose == Purpose::Filter => return Ok(inputs.pop()),
        Operator::Pivot(pivot) => {
            return run(executor, Operator::Step(Step::Select(pivot.index.clone())), inputs);
        }
        Operator::Join(join) if join.strategy.is_filter() => {
            return Ok(Some(inputs.swap_remove(0)));
        }
        Operator::Join(join) => return joined(executor, join.clone(), inputs),
        _ if operator.closures().iter().all(|closure| closure.is_pure()) => {}
        _ => return Ok(None),
    }
    run(executor, operator, inputs)
}

/// The right row gets the keys of the left, so that the two match.
fn joined(executor: &Executor, mut join: Join, mut inputs: Vec<Value>) -> Result<Option<Value>> {
    if let [Value::Record(left), Value::Record(right)] = &mut inputs[..] {
        for (own, other) in join.compared(1).iter().zip(join.compared(0)) {
            *right.entry(own) = left.get(&other).cloned().into();
        }
    }
    if join.strategy != Strategy::Cross && join.as_of.is_none() {
        join.strategy = Strategy::Full;
    }
    run(executor, Operator::Join(join), inputs)
}

fn run(
    executor: &Executor,
    operator: Operator<Closure>,
    inputs: Vec<Value>,
) -> Result<Option<Value>> {
    let (mut plan, mut scans) = (Plan::default(), Vec::new());
    for row in inputs {
        let names = row.as_row().ok().map(|row| row.shape().clone());
        let rows =
            Run::new(vec![executor.scratch.block(Batch::keyless(Column::from_iter([row])))?]);
        scans.push(
            plan.push(
                Operator::Scan(Arc::new(Scan { names, rows: Scanned::Run(rows) })),
                Vec::new(),
            ),
        );
    }
    let last = plan.push(operator, scans);
    plan.push(Operator::Limit(BLOCK_ROWS), vec![last]);
    merged(&Query { executor, plan: &plan, inputs: Vec::new() }.rows()?)
}

/// One row with a value of each column that is not `()`.
fn merged(blocks: &[Block]) -> Result<Option<Value>> {
    let mut example = Record::default();
    for block in blocks.iter().take(MAX_BLOCKS) {
        let (rows, mut names) =
            (block.load(rhaisin_value::Projection::VALUES)?.values, Shape::default());
        if rows.add_names(&mut names).is_err() {
            return Ok(rows.first_present());
        }
        for name in names.names() {
            if example.entry(name).is_unit() {
                // Text may start with a cell that looks like a date.
                let field = rows.field(name)?;
                let found = field.value_type();
                let typical = field.iter().find(|value| Type::of(value) == found);
                *example.entry(name) = typical.or_else(|| field.first_present()).into();
            }
        }
        if !example.values().iter().any(Value::is_unit) {
            break;
        }
    }
    Ok((!blocks.is_empty()).then(|| example.into()))
}
