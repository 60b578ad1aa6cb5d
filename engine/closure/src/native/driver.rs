//! Deciding, on one thread, which rows to try natively.

use std::ops::Range;
use std::sync::Arc;

use rhaisin_value::{BLOCK_ROWS, Column, Groups, Value};

use super::emit::{ALL_PARTS, MAX_PARTS};
use super::launch::{Input, Launch, Workspace};
use super::plan::{Arguments, Goal, Plan};
use crate::Closure;
use crate::timings::{Calls, Tier};

/// What has become of the next rows.
pub enum Step<T> {
    /// Native code has made this of them.
    Done(T),
    /// The caller must run them one by one.
    Left(Range<usize>),
}

/// What some rows have given, where each may give any number of items.
pub struct Items {
    pub rows: Range<usize>,
    pub items: Column,
    /// The row that gave each item.
    pub sources: Vec<u32>,
}

/// A launch costs as much as about this many calls of a short closure in portable code.
const LAUNCH_WORK: usize = 16;

pub(crate) struct Driver<'a> {
    closure: &'a Closure<'a>,
    plan: Option<Arc<Plan>>,
    /// The computed leaves of that plan, and the arguments that they are of.
    computed: (Vec<Column>, Vec<Column>),
    /// For single calls, with their arguments.
    call_plan: Option<Arc<Plan>>,
    arguments: Vec<Value>,
    workspace: Workspace,
    /// How many rows were left at the last failure. It grows while failures come thick and fast.
    pause: usize,
    /// How many rows have been done since.
    streak: usize,
    /// How many single calls are still to be left.
    waiting: usize,
    /// How many rows a fold tries at once. One that fails undoes the others.
    fold_rows: usize,
    calls: Calls<'a>,
}

impl<'a> Driver<'a> {
    pub(crate) fn new(closure: &'a Closure<'a>) -> Self {
        Self {
            closure,
            plan: None,
            computed: Default::default(),
            call_plan: None,
            arguments: Vec::new(),
            workspace: Workspace::default(),
            pause: 0,
            streak: 0,
            waiting: 0,
            fold_rows: BLOCK_ROWS,
            calls: Calls::new(closure, Tier::Native),
        }
    }

    /// Takes some rows from the start of `rows`. `accept` refuses what the caller could not store,
    /// and portable code then finds the row to blame.
    pub(crate) fn columns<T>(
        &mut self,
        goal: Goal,
        arguments: &[&Column],
        rows: &mut Range<usize>,
        accept: impl FnOnce(Items) -> Option<T>,
    ) -> Option<Step<T>> {
        self.step(goal, arguments, None, rows, |launch| {
            accept(Items {
                items: launch.column(),
                sources: launch.sources(),
                rows: launch.done.clone(),
            })
        })
    }

    pub(crate) fn selection(
        &mut self,
        arguments: &[&Column],
        rows: &mut Range<usize>,
    ) -> Option<Step<Vec<u32>>> {
        self.step(Goal::Selection, arguments, None, rows, |launch| Some(launch.selection()))
    }

    pub(crate) fn totals(
        &mut self,
        items: &Column,
        groups: &Groups,
        wanted: &mut Range<usize>,
    ) -> Option<Step<Column>> {
        self.step(Goal::Totals, &[items], Some(groups), wanted, |launch| {
            Some(launch.column()).filter(|totals| totals.suits_values())
        })
    }

    fn step<T>(
        &mut self,
        goal: Goal,
        columns: &[&Column],
        groups: Option<&Groups>,
        rows: &mut Range<usize>,
        read: impl FnOnce(&mut Launch) -> Option<T>,
    ) -> Option<Step<T>> {
        if Range::is_empty(rows) {
            return None;
        }
        let calls = |rows: &Range<usize>| match groups {
            Some(groups) => groups.members_in(rows.clone()) - rows.len(),
            None => rows.len(),
        };
        let (computed, mut arguments);
        arguments = Arguments::new(columns);
        if !self.choose(goal, &arguments, calls(rows)) {
            return Some(left(rows, rows.len()));
        }
        computed = self.computed.0.clone();
        arguments.leaves.extend(&computed);
        let input =
            groups.map_or(Input::Columns(&arguments), |groups| Input::Groups(&arguments, groups));
        let launch = self.workspace.launch(self.plan.as_ref()?, input, rows.clone());
        Some(match launch.map(|mut launch| (read(&mut launch), launch.done.clone())) {
            Some((Some(made), done)) => {
                rows.start = done.end;
                self.succeed(calls(&done));
                Step::Done(made)
            }
            Some((None, done)) => left(rows, done.len()),
            None => left(rows, self.fail()),
        })
    }

    /// Folds some rows from the start of `rows`, going by `stride`, into `total`.
    pub(crate) fn fold(
        &mut self,
        total: &mut Value,
        items: &Column,
        rows: &mut Range<usize>,
        stride: usize,
    ) -> Option<Step<()>> {
        if Range::is_empty(rows) {
            return None;
        }
        if !self.closure.plans.expect(self.closure, rows.len()) {
            return Some(left(rows, rows.len()));
        }
        let start = by_parts(total, ALL_PARTS);
        let columns = [&start, items];
        let arguments = Arguments::new(&columns);
        if !self.choose(Goal::Fold, &arguments, 0) {
            // The total may take another form, as one that starts as `()` does.
            return Some(left(rows, self.fail() * stride));
        }
        loop {
            let count = self.fold_rows.min(rows.len().div_ceil(stride));
            let end = rows.end.min(rows.start + count * stride);
            let range = [rows.start, end, stride].map(|n| n as u32);
            let input = Input::Fold(&arguments, &range);
            let launch = self.workspace.launch(self.plan.as_ref()?, input, 0..1);
            match launch.map(|launch| launch.value()) {
                Some(result) => {
                    (*total, rows.start) = (result, end);
                    self.fold_rows = (2 * self.fold_rows).min(BLOCK_ROWS);
                    self.succeed(count);
                    return Some(Step::Done(()));
                }
                None if count > 1 => self.fold_rows = count.div_ceil(4),
                None => return Some(left(rows, self.fail() * stride)),
            }
        }
    }

    /// One call, on arguments of any type. `load` is as for [`crate::Runner::call`].
    #[inline]
    pub(crate) fn call<const N: usize>(&mut self, load: impl Fn(&mut [Value; N])) -> Option<Value> {
        if self.waiting > 0 {
            self.waiting -= 1;
            return None;
        }
        self.arguments.resize_with(N, Value::default);
        load(self.arguments.first_chunk_mut()?);
        self.call_loaded()
    }

    fn call_loaded(&mut self) -> Option<Value> {
        if self.call_plan.is_none() {
            self.choose_for_calls()?;
        }
        let launch =
            self.workspace.launch(self.call_plan.as_ref()?, Input::Row(&self.arguments), 0..1);
        let result = launch.map(|launch| launch.value());
        match result {
            Some(_) => self.succeed(1),
            None => self.waiting = self.fail() - 1,
        }
        result
    }

    fn choose_for_calls(&mut self) -> Option<()> {
        let Self { closure, arguments, .. } = self;
        // A loop over an argument counts as so many calls.
        let items = |value: &Value| if let Value::Array(items) = value { items.len() } else { 0 };
        if closure.plans.expect(closure, 1 + arguments.iter().map(items).sum::<usize>()) {
            let any = Column::default();
            let columns = vec![&any; arguments.len()];
            self.call_plan = closure
                .plans
                .find(closure, Goal::Values, &Arguments::new(&columns))
                .map(|(plan, _)| plan)
                .filter(|plan| plan.code.is_some());
        } else if closure.may_be_native() {
            return None;
        }
        if self.call_plan.is_none() {
            self.waiting = usize::MAX;
        }
        self.call_plan.as_ref().map(drop)
    }

    /// Tells whether there is native code for the arguments.
    fn choose(&mut self, goal: Goal, arguments: &Arguments, calls: usize) -> bool {
        let Self { closure, plan, computed, .. } = self;
        // A batch that has a row given up comes again.
        let is_same = !computed.0.is_empty()
            && plan.as_ref().is_some_and(|plan| plan.goal == goal)
            && computed.1.iter().zip(arguments.columns).all(|(last, column)| last.is(column));
        if !is_same {
            let kept = plan.take().and_then(|plan| Some((plan.prepare(goal, arguments)?, plan)));
            let find = || {
                closure
                    .plans
                    .expect(closure, calls)
                    .then(|| closure.plans.find(closure, goal, arguments))?
            };
            let (chosen, leaves) = kept.map(|(leaves, plan)| (plan, leaves)).or_else(find).unzip();
            let leaves = leaves.unwrap_or_default();
            let columns = arguments.columns.iter().filter(|_| !leaves.is_empty());
            computed.1 = columns.map(|&column| column.clone()).collect();
            (*plan, computed.0) = (chosen, leaves);
        }
        plan.as_ref().is_some_and(|plan| plan.code.is_some())
    }

    #[inline]
    fn succeed(&mut self, calls: usize) {
        self.streak += calls;
        self.calls.count += calls;
    }

    /// Tells how many rows to leave before trying again.
    fn fail(&mut self) -> usize {
        let rounds = self.closure.program.as_ref().map_or(1, |program| program.rounds);
        let has_paid = std::mem::take(&mut self.streak).saturating_mul(rounds) >= LAUNCH_WORK;
        self.pause = if has_paid { 1 } else { (2 * self.pause).clamp(1, BLOCK_ROWS) };
        self.pause
    }
}

fn left<T>(rows: &mut Range<usize>, count: usize) -> Step<T> {
    let start = rows.start;
    rows.start += count.min(rows.len());
    Step::Left(start..rows.start)
}

/// A column of one row, in which small arrays and maps are held by part.
fn by_parts(value: &Value, room: usize) -> Column {
    let parts = |values: &[Value]| {
        values.iter().map(|part| by_parts(part, (room - 1) / values.len())).collect()
    };
    let is_small = |count| (1..=MAX_PARTS.min(room)).contains(&count);
    match value {
        Value::Array(items) if is_small(items.len()) => Column::from_items(parts(items)),
        Value::Record(record) if is_small(record.len()) => {
            Column::from_fields(record.shape().clone(), parts(record.values()))
        }
        Value::Int(n) => Column::from_ints(vec![*n]),
        Value::Float(x) => Column::from_floats(vec![*x]),
        other => Column::from_values(vec![other.clone()]),
    }
}
