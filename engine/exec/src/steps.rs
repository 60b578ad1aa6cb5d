//! Takes the batches of a morsel through the steps of a pipeline, on one thread.

use std::ops::Range;
use std::time::Duration;

use rhaisin_context::Context;
use rhaisin_store::{Block, Run};
use rhaisin_value::{Batch, Column, Value, key_hash};

use crate::operators::{Caller, blame_pair, blame_row, check_maps, merge_join, project};
use crate::plan::needs_of_pairs;
use crate::scheduler::Morsel;
use crate::{Flow, Link, Meter, Needs, Step, Stop};

pub(crate) type Sink<'s> = &'s mut dyn FnMut(Batch) -> Flow;

type Prepared<'a> = (Step<Caller<'a>>, &'a Link<'a>);

pub(crate) struct Steps<'a> {
    context: &'a Context,
    needs: &'a Needs,
    meter: Option<&'a Meter>,
    steps: Vec<Prepared<'a>>,
    /// What the first step reads, if it is a filter that reads less than is needed of the rows.
    tested: Option<Needs>,
}

impl<'a> Steps<'a> {
    pub(crate) fn new(
        context: &'a Context,
        needs: &'a Needs,
        links: &'a [Link<'a>],
        meter: Option<&'a Meter>,
    ) -> Self {
        let prepare = |link: &'a Link<'a>| {
            let step = link.step.convert(|closure, _| Ok(Caller::new(closure)));
            (step.expect("a caller is always made"), link)
        };
        let tested = match links.first().map(|link| &link.step) {
            Some(Step::FilterPairs(test)) if test.is_pure() => Some(needs_of_pairs(test)),
            Some(Step::Filter(test)) if test.is_pure() => test
                .fields_read(0)
                .map(|fields| Needs { keys: false, fields: Some(fields.to_vec()) }),
            _ => None,
        };
        let tested =
            tested.filter(|tested| needs.fields.is_none() && !tested.projection().is_all());
        Self { context, needs, meter, steps: links.iter().map(prepare).collect(), tested }
    }

    pub(crate) fn run(&mut self, morsel: &mut Morsel, sink: Sink) -> Flow {
        let (context, interrupt) = (self.context, self.context.interrupt());
        let mut sink = |batch| {
            interrupt.check()?;
            sink(batch)
        };
        match morsel {
            Morsel::File(columns) => metered(
                self.meter,
                &mut |batch| pass(context, &mut self.steps, batch, &mut sink),
                |next| {
                    columns.try_for_each(|rows| {
                        interrupt.check()?;
                        next(self.needs.projection().apply(Batch::keyless(rows?)))
                    })
                },
            ),
            Morsel::Rows(run, positions) => {
                run.spans(positions.clone()).try_for_each(|(block, rows)| {
                    interrupt.check()?;
                    match self.filter_on_disk(block, rows.clone()) {
                        Some(kept) => {
                            self.steps[0]
                                .1
                                .meter
                                .inspect(|meter| meter.add_share(Duration::ZERO, kept.len()));
                            pass(context, &mut self.steps[1..], block.take(&kept)?, &mut sink)
                        }
                        None => {
                            let batch = block.slice(rows, self.needs.projection())?;
                            pass(context, &mut self.steps, batch, &mut sink)
                        }
                    }
                })
            }
        }
    }

    /// Late materialisation: the rows that the first step keeps, so that no others are decoded. A
    /// failure is left to be met again, where the whole row can be shown.
    fn filter_on_disk(&mut self, block: &Block, rows: Range<usize>) -> Option<Vec<u32>> {
        let tested = self.tested.as_ref().filter(|_| block.resident().is_none())?;
        let Batch { keys, values } = block.slice(rows.clone(), tested.projection()).ok()?;
        let (kept, outcome) = match &mut self.steps[0].0 {
            Step::FilterPairs(test) => test.selection([&keys, &values], &|_, error| error),
            Step::Filter(test) => test.selection([&values], &|_, error| error),
            _ => return None,
        };
        outcome.ok().map(|()| kept.into_iter().map(|row| row + rows.start as u32).collect())
    }
}

fn pass(context: &Context, steps: &mut [Prepared], batch: Batch, sink: Sink) -> Flow {
    if batch.is_empty() {
        return Ok(());
    }
    let Some(((step, link), rest)) = steps.split_first_mut() else { return sink(batch) };
    let rest = &mut |batch| pass(context, rest, batch, sink);
    metered(link.meter, rest, |next| apply(context, step, &link.other, batch, next))
}

/// Charges an operator with the time and the errors of its `work`, apart from those of what follows.
fn metered(meter: Option<&Meter>, next: Sink, work: impl FnOnce(Sink) -> Flow) -> Flow {
    let Some(meter) = meter else { return work(next) };
    let (started, mut later, mut rows, mut has_stopped) = (meter.start(), Duration::ZERO, 0, false);
    let outcome = work(&mut |batch| {
        rows += batch.len();
        let (started, outcome) = (meter.start(), next(batch));
        later += started.map(|started| started.elapsed()).unwrap_or_default();
        has_stopped = outcome.is_err();
        outcome
    });
    started.inspect(|started| meter.add_share(started.elapsed().saturating_sub(later), rows));
    match outcome {
        Err(Stop::Failed(error)) if !has_stopped => Err(error.from_origin(meter.origin).into()),
        outcome => outcome,
    }
}

fn apply(
    context: &Context,
    step: &mut Step<Caller>,
    other: &Run,
    batch: Batch,
    next: Sink,
) -> Flow {
    let Batch { keys, values } = &batch;
    let of_pair = |row, error| blame_pair(error, &batch, row);
    let of_row = |row, error| blame_row(error, &values.get(row));
    match step {
        Step::MapValues(f) => f.values([values], &of_pair, &mut |rows, values| {
            next(Batch { keys: keys.slice(rows), values })
        }),
        Step::FilterPairs(test) => {
            let (kept, outcome) = test.selection([keys, values], &of_pair);
            let Batch { keys, values: kept } = outcome.map(|()| batch.filter(&kept))?;
            next(Batch { keys, values: test.with_numbers_read(kept, values) })
        }
        &mut Step::Sample { fraction, seed } => {
            let draw = |key: Value| (key_hash(&key, seed) >> 11) as f64 / (1u64 << 53) as f64;
            let chosen =
                (0..keys.len() as u32).filter(|&row| draw(keys.get(row as usize)) < fraction);
            next(batch.take(&Vec::from_iter(chosen)))
        }
        Step::MergeJoin(f) => merge_join::join(context, &batch, other, f, &mut |batch| next(batch)),
        Step::Subtract => next(merge_join::subtract(&batch, other)?),
        Step::Pairs => next(Batch::keyless(Column::from_items(vec![keys.clone(), values.clone()]))),
        Step::Map(f) => f.rows(values, &of_row, &mut |rows, _| next(Batch::keyless(rows))),
        Step::Filter(test) => {
            let (kept, outcome) = test.selection([values], &of_row);
            next(Batch::keyless(values.filter(&kept))).and(outcome.map_err(Into::into))
        }
        Step::Select(names) => {
            let fields = values.fields(names);
            next(Batch::keyless(Column::from_named(
                names.iter().cloned().zip(fields?),
                values.len(),
            )))
        }
        Step::Project(f) => {
            f.values([values], &of_row, &mut |_, results| next(Batch::keyless(project(&results))))
        }
        Step::Derive(f, name) => f.values([values], &of_row, &mut |rows, results| {
            let fields = match name {
                _ if rows.is_empty() => return Ok(()),
                Some(name) => Column::from_named([(name.clone(), results)], rows.len()),
                None => check_maps(&results, &|row, error| of_row(rows.start + row, error))
                    .map(|()| results)?,
            };
            next(Batch::keyless(values.slice(rows).with_fields(&fields)?))
        }),
        Step::Update(f, name) => f.values([&values.field(name)?], &of_row, &mut |rows, results| {
            let field = Column::from_named([(name.clone(), results)], rows.len());
            next(Batch::keyless(values.slice(rows).with_fields(&field)?))
        }),
        Step::Reshape(reshape) => reshape.apply(&batch, &mut |rows| {
            context.interrupt().check()?;
            next(Batch::keyless(rows))
        }),
        Step::Require(requirement) => {
            requirement.see(values)?;
            next(batch.clone())
        }
        Step::Probe(join) => join.stream(values, other, &mut |rows| {
            context.interrupt().check()?;
            next(Batch::keyless(rows))
        }),
    }
}
