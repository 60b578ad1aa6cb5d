//! The operators that change each row, or keep it, in the light of its group. The rows stay in their
//! order, and only the fields that the closure reads are moved.

mod columns;
mod rows;

use std::ops::Range;

use rhaisin_closure::{Aggregation, Closure, Subject};
use rhaisin_context::Context;
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_value::{
    BLOCK_ROWS, Batch, Cause, Column, GroupTable, Groups, Projection, Result, Text, Value,
};
use serde::{Deserialize, Serialize};

use super::Part;
use super::exchange::{self, GroupOperator};
use crate::Needs;
use crate::scheduler::by_block;

/// About what a row takes for a field that is read, and its share of those that are made.
const FIELD_BYTES: usize = 24;

#[derive(Clone, Serialize, Deserialize)]
pub struct Window {
    pub key: Vec<Text>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    /// The closure gets a group, and gives new columns for it.
    Columns,
    /// The closure gets a row and its group, and gives new fields for the row.
    Derive,
    Filter,
}

impl Purpose {
    pub(crate) fn verb(self) -> &'static str {
        ["window", "derive", "filter"][self as usize]
    }
}

impl Window {
    pub(crate) fn aggregation<'a>(&self, closure: &Closure<'a>) -> Result<Aggregation<'a>, String> {
        if self.purpose == Purpose::Columns {
            closure.window_aggregation()
        } else {
            closure.aggregation()
        }
    }
}

pub(super) struct Windows<'a> {
    pub(super) window: &'a Window,
    pub(super) needs: &'a Needs,
    pub(super) closure: &'a Closure<'a>,
}

/// The rows of a part, with the group of each.
struct Grouped<'a> {
    context: &'a Context,
    closure: &'a Closure<'a>,
    part: &'a Part,
    /// It is empty if there is no key.
    numbers: Vec<u32>,
    count: usize,
    /// What the closure reads of a group's rows, if that is not all.
    fields: Option<Vec<Text>>,
}

impl GroupOperator for Windows<'_> {
    fn keys(&self, _: usize, rows: &Column) -> Result<Vec<Column>> {
        rows.fields(&self.window.key)
    }

    fn projection(&self, _: usize) -> Projection<'_> {
        self.needs.projection()
    }

    fn cost(&self, rows: &Run) -> usize {
        let of_fields = self.fields().map(|fields| FIELD_BYTES * (fields.len() + 1) * rows.len());
        of_fields.unwrap_or(usize::MAX).min(exchange::cost(rows))
    }

    fn is_divisible(&self) -> bool {
        !self.window.key.is_empty()
    }

    fn prints(&self) -> bool {
        self.closure.prints()
    }

    fn work(&self, scratch: &Scratch, sides: &[Part], is_placed: bool) -> Result<Vec<Block>> {
        let (context, part) = (scratch.context(), &sides[0]);
        if part.rows.is_empty() {
            return Ok(Vec::new());
        }
        let (grouped, aggregation) =
            (self.group(context, part)?, self.window.aggregation(self.closure));
        let spans = by_block(&part.rows, BLOCK_ROWS);
        let load = |span: &Range<usize>| -> Result<Batch> {
            let batch = part.load(context, span.clone(), self.projection(0))?;
            Ok(if is_placed { batch } else { Batch::keyless(batch.values) })
        };
        let keep = |batch: Batch| {
            let mut blocks = Vec::new();
            scratch.keep(&batch, &mut blocks).map(|()| blocks)
        };
        let blocks = context.serial_if(self.prints(), || match self.window.purpose {
            Purpose::Columns => {
                let (aggregation, with) =
                    (aggregation.ok(), |span: &Range<usize>, made: Column| {
                        let Batch { keys, values } = load(span)?;
                        keep(Batch { keys, values: values.with_fields(&made)? })
                    });
                if let Some(blocks) = aggregation
                    .as_ref()
                    .map(|all| columns::by_span(&grouped, all, &spans, with))
                    .transpose()?
                    .flatten()
                {
                    return Ok(blocks);
                }
                let made = columns::compute(&grouped, aggregation)?;
                context.run(&spans, |span| with(span, made.rows(span.clone())))
            }
            purpose => {
                let beside = rows::Beside::new(&grouped, purpose, aggregation)?;
                context.run_with(
                    &spans,
                    || beside.callers(),
                    |callers, span| keep(beside.apply(callers, load(span)?, span.clone())?),
                )
            }
        });
        Ok(blocks?.concat())
    }
}

impl<'a> Windows<'a> {
    fn fields(&self) -> Option<Vec<Text>> {
        let usage = self.closure.usage(self.closure.arguments() - 1, Subject::Items);
        usage
            .filter(|usage| !usage.returns_rows)
            .map(|usage| [usage.fields, vec![Text::new()]].concat())
    }

    fn group(&self, context: &'a Context, part: &'a Part) -> Result<Grouped<'a>> {
        let (key, closure) = (&self.window.key, self.closure);
        let (mut table, mut numbers) = (GroupTable::new(key.len()), Vec::new());
        for block in part.rows.blocks().iter().filter(|_| !key.is_empty()) {
            context.interrupt().check()?;
            numbers.reserve_exact(part.rows.len() - numbers.len());
            numbers.extend(table.number(
                &block.load(Projection::only(Some(key)))?.values.fields(key)?,
                block.rows(),
            ));
        }
        let fields = self.fields();
        Ok(Grouped { context, closure, part, numbers, count: table.len().max(1), fields })
    }
}

impl Grouped<'_> {
    fn numbers(&self, span: Range<usize>) -> Vec<u32> {
        if self.count == 1 { vec![0; span.len()] } else { self.numbers[span].to_vec() }
    }

    /// What the closure reads of some rows, as those of a group.
    fn load(&self, span: Range<usize>) -> Result<Column> {
        let fields = self.fields.as_deref();
        let rows =
            exchange::load(self.context, &self.part.rows, span, Projection::only(fields))?.values;
        self.closure.show_rows(self.closure.arguments() - 1, Subject::Items, &rows);
        Ok(rows.project(fields))
    }

    fn whole_row(&self, row: usize) -> Result<Value> {
        Ok(exchange::load(self.context, &self.part.rows, row..row + 1, Projection::ALL)?
            .values
            .get(0))
    }

    fn sorted(&self) -> Groups {
        let length = self.part.rows.len() as u32;
        match self.count {
            1 => Groups::new((0..length).collect(), vec![0, length]),
            _ => Groups::by_number(self.numbers.iter().map(|&number| number as usize), self.count),
        }
    }
}

/// The quick way's result, or `None` if the plain way must find the error.
fn unless_failed<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if !matches!(error.cause(), Cause::Interrupted) => Ok(None),
        outcome => outcome.map(Some),
    }
}
