//! How a join runs: which side streams, and which goes into a table.
//!
//! The rows must come in the order of the left side, so that side is the one to stream. If it is the
//! smaller, it first goes into a table that the right side streams past. Only the right rows that
//! have a partner are then kept.

use rhaisin_store::Run;
use rhaisin_value::{Result, Shape, Value};

use super::Execution;
use crate::operators::{Grouping, HashJoin, key_mismatch};
use crate::{Join, Link, Needs, Pipeline, Step, Strategy};

/// A right side of fewer rows goes into a table as it is.
const MIN_REDUCED_ROWS: usize = 20_000;

/// The left side must be smaller by this factor to repay a second table.
const MIN_SIZE_RATIO: f64 = 3.0;

impl<'a> Execution<'a> {
    pub(super) fn join(&mut self, id: usize, join: &Join) -> Result<Pipeline<'a>> {
        let (inputs, meter) = (&self.plan.entries[id].inputs, Some(&self.meters[id]));
        let needs = [0, 1].map(|side| self.hints.needs[inputs[side]].clone());
        // In a `Graph`, an empty side has only its keys.
        let [left_names, right_names] = [0, 1].map(|side| {
            self.hints.names[inputs[side]]
                .clone()
                .filter(|_| join.is_verb || side == 0 && !join.strategy.keeps_right())
        });
        // A limit after a left side that streams would hide the failure of a later row.
        let may_stream = left_names.is_some()
            && !self.plan.is_limited(id)
            && self.hints.is_optimised
            && join.strategy != Strategy::Cross
            && !join.strategy.keeps_right();
        let mut left = self.requiring(id, &join.compared(0), "the left side of `join`")?;
        if !may_stream {
            left = self.scan(inputs[0], self.collect(left)?);
        }
        let mut right = self.input(id, 1)?;
        if !right_names
            .as_ref()
            .is_some_and(|names| join.compared(1).iter().all(|key| names.contains(key)))
        {
            right = right.requiring(&join.compared(1), "the right side of `join`");
        }
        if self.hints.is_optimised
            && join.may_swap()
            && right_names.is_some()
            && self.is_smaller(&left, &right)
        {
            let rows = self.collect(left)?;
            if HashJoin::table_bytes(&rows) <= self.backend.max_join_table_bytes() {
                right = right.then(Step::Probe(reducer(join).into()), rows.clone(), None);
            }
            left = self.scan(inputs[0], rows);
        }
        let right = self.collect(right)?;
        let fits = HashJoin::table_bytes(&right) <= self.backend.max_join_table_bytes();
        let streams = join.strategy == Strategy::Cross || fits && !join.strategy.keeps_right();
        if !streams {
            left = self.scan(inputs[0], self.collect(left)?);
        }
        let at_rest = left.unchanged_rows().cloned();
        let names = |known: Option<Shape>, rows: Option<&Run>| match (known, rows) {
            (None, Some(rows)) => self.backend.names(rows),
            (known, _) => Ok(known.unwrap_or_default()),
        };
        let names = [names(left_names, at_rest.as_ref())?, names(right_names, Some(&right))?];
        if let Some(watch) = join.open_watch() {
            let keys =
                join.keys.each_ref().map(|keys| keys.iter().cloned().map(Value::Str).collect());
            let all = names.each_ref().map(|all| all.names().cloned().map(Value::Str).collect());
            watch.observe(&[&keys[0], &keys[1], &all[0], &all[1]]);
        }
        let mut operator = HashJoin::new(join, names, needs);
        match &at_rest {
            Some(left) if join.checks_keys() => {
                match (key_mismatch(self.scratch.context(), join, [left, &right])?, &join.watch) {
                    (Some(error), None) => return Err(error),
                    (Some(error), Some(watch)) => watch.observe(&[
                        &error.to_string().into(),
                        &error.help().unwrap_or_default().into(),
                    ]),
                    (None, _) => {}
                }
            }
            _ => operator.is_unchecked = join.checks_keys(),
        }
        match at_rest.filter(|_| !streams) {
            Some(left) => {
                let blocks = self.backend.group(
                    &Grouping::Join(operator.into()),
                    None,
                    vec![left, right],
                )?;
                Ok(self.made(id, Run::new(blocks)))
            }
            None => Ok(left.then(Step::Probe(operator.into()), right, meter)),
        }
    }

    fn is_smaller(&self, left: &Pipeline, right: &Pipeline) -> bool {
        let Some(most) = right.source_rows().filter(|&rows| rows >= MIN_REDUCED_ROWS) else {
            return false;
        };
        let Some(own) = left.source_rows() else { return false };
        let share = |pipeline: &Pipeline| {
            let changes_count =
                |link: &Link| link.step.may_add_rows() || matches!(link.step, Step::Filter(_));
            pipeline
                .links
                .iter()
                .any(changes_count)
                .then(|| self.backend.selectivity(pipeline))
                .flatten()
                .unwrap_or(1.0)
        };
        let right = most as f64 * share(right);
        right >= MIN_REDUCED_ROWS as f64 && MIN_SIZE_RATIO * own as f64 * share(left) <= right
    }
}

/// The join that keeps the right rows which have a partner on the left.
fn reducer(join: &Join) -> HashJoin {
    let keys = [join.keys[1].clone(), join.keys[0].clone()];
    let needs = keys.clone().map(|keys| Needs { keys: false, fields: Some(keys) });
    let semi =
        Join { strategy: Strategy::Semi, keys, as_of: None, is_verb: join.is_verb, watch: None };
    let mut reducer = HashJoin::new(&semi, Default::default(), needs);
    reducer.is_unchecked = join.checks_keys();
    reducer
}
