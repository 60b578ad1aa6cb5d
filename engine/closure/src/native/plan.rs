//! A closure's native code for one purpose and one form of its arguments.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use rhaisin_value::{Column, Shape};

use super::code::Code;
use super::computed::Computed;
use super::emit::{Specification, emit};
use super::kinds::Kinds;
use super::leaf::LeafType;
use super::lookup::Lookup;
use super::output::Output;
use super::vectorise::vectorise;
use crate::{Closure, Mode};

/// What a kernel makes of the closure's results.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// One value for each row.
    Values,
    /// A boolean for each row, of which the selection vector is made.
    Selection,
    /// Maps, of which a row gives one, an array or `()`.
    Rows,
    /// The one `[key, value]` that each row gives.
    Pair,
    /// Pairs, of which a row gives an array or `()`.
    Pairs,
    /// The calls of these methods on the first argument, which stands for a handle.
    Acts(&'static [Method]),
    /// The kernel's one row folds a range of the second argument into the first.
    Fold,
    /// Each of the kernel's rows folds a group of the only argument.
    Totals,
    /// The kernel's one row is a piece of a cell, whose variables it changes.
    Cell,
}

/// A name, and a number of arguments of at most two. A setter's name starts with `set$`.
pub type Method = (&'static str, usize);

impl Goal {
    /// Whether a row may make any number of items.
    pub(super) fn makes_many(self) -> bool {
        matches!(self, Self::Rows | Self::Pairs | Self::Acts(_))
    }
}

/// An argument's column, down to the leaves: the columns that are not made of others.
#[derive(Clone, PartialEq)]
pub(super) enum Form {
    Leaf(usize),
    Record(Shape, Vec<Form>),
    Array(Vec<Form>),
    /// The leaf that tells where each list starts, and the items of all.
    List(usize, Box<Form>),
}

impl Form {
    /// `leaves` counts those that have been numbered.
    pub(super) fn of(column: &Column, leaves: &mut usize) -> Self {
        if let Some([_, items]) = column.as_lists() {
            let starts = std::mem::replace(leaves, *leaves + 1);
            return Self::List(starts, Self::of(items, leaves).into());
        }
        let mut parts = |parts: &[Column]| parts.iter().map(|c| Self::of(c, leaves)).collect();
        match (column.as_fields(), column.as_items()) {
            (Some((shape, fields)), _) => Self::Record(shape.clone(), parts(fields)),
            (_, Some(items)) => Self::Array(parts(items)),
            _ => Self::Leaf(std::mem::replace(leaves, *leaves + 1)),
        }
    }

    fn fits(&self, column: &Column) -> bool {
        let all_fit = |forms: &[Form], parts: &[Column]| {
            forms.len() == parts.len() && forms.iter().zip(parts).all(|(form, c)| form.fits(c))
        };
        match (self, column.as_fields(), column.as_items()) {
            (Self::Record(ours, forms), Some((shape, fields)), _) => {
                ours == shape && all_fit(forms, fields)
            }
            (Self::Array(forms), _, Some(items)) => all_fit(forms, items),
            (Self::List(_, form), ..) => {
                column.as_lists().is_some_and(|[_, items]| form.fits(items))
            }
            (Self::Leaf(_), None, None) => column.as_lists().is_none(),
            _ => false,
        }
    }
}

/// A column for each of a closure's arguments.
pub(super) struct Arguments<'c> {
    pub(super) columns: &'c [&'c Column],
    /// In the order in which [`Form`] numbers them.
    pub(super) leaves: Vec<&'c Column>,
}

impl<'c> Arguments<'c> {
    pub(super) fn new(columns: &'c [&'c Column]) -> Self {
        let mut arguments = Self { columns, leaves: Vec::new() };
        columns.iter().for_each(|column| arguments.add(column));
        arguments
    }

    fn add(&mut self, column: &'c Column) {
        match (
            column.as_fields().map(|(_, fields)| fields).or(column.as_items()),
            column.as_lists(),
        ) {
            (Some(parts), _) => parts.iter().for_each(|part| self.add(part)),
            (_, Some(parts)) => parts.iter().for_each(|part| self.add(part)),
            _ => self.leaves.push(column),
        }
    }
}

/// What a word of a kernel's table holds. Captured values come this way too, so the same code
/// serves when they change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entry {
    /// The first word. The kernel writes there how many items it has made.
    ItemCount,
    Constant(u64),
    Arena,
    Interrupt,
    Capacity,
    Address(Part),
    /// For a bitmap, the bit of the first row.
    FirstBit(Part),
    /// The results of a lookup.
    LookupTags(usize),
    LookupBits(usize),
    /// An output buffer.
    Bits(usize),
    Bytes(usize),
    /// For each item that is made, the row that it came from.
    Sources,
    /// Where each group starts in [`Self::Order`], or the two ends and the step of a fold's range.
    Starts,
    Order,
    /// Where the last places of named fields are kept.
    Fields,
    /// A cell's variables, and how deeply its calls may nest beyond those that are inlined.
    Frame,
    CallsLeft,
    /// The kernel writes the kinds that a profile lacks here.
    Seen(usize),
    /// How many more values without a profile it takes in its stride.
    Countdown(u64),
    /// It sets this if it stops for the sake of a profile.
    IsStale,
}

/// A buffer of a leaf.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Values(usize),
    Validity(usize),
}

/// What the emitter lays down beside the code.
#[derive(Default)]
pub(super) struct Blueprint {
    pub(super) table: Vec<Entry>,
    /// What constants in the table point to.
    pub(super) kept: Vec<Arc<dyn Any + Send + Sync>>,
    /// The leaves that the code reads. It does not depend on the types of the others.
    pub(super) reads: Vec<(usize, LeafType)>,
    /// Whether a service reads the leaves.
    pub(super) reads_columns: bool,
    /// How many places in the code name a field of a map in memory.
    pub(super) fields: usize,
    /// The kinds of a cell's variables.
    pub(super) variables: Vec<Kinds>,
    pub(super) computed: Vec<Computed>,
    pub(super) lookups: Vec<Lookup>,
    pub(super) buffers: Vec<Kinds>,
    pub(super) stores_sources: bool,
    pub(super) output: Output,
    /// Whether any row can get to the end.
    pub(super) is_passable: bool,
    /// The constructs at which rows are given up.
    pub(super) obstacles: Vec<String>,
    /// Those that a cell's native code has portable code run.
    pub(super) portable: Vec<String>,
}

pub(super) struct Plan {
    pub(super) goal: Goal,
    forms: Vec<Form>,
    pub(super) blueprint: Blueprint,
    pub(super) interrupt: Arc<AtomicBool>,
    pub(super) code: Option<Arc<Code>>,
}

impl Plan {
    pub(super) fn new(spec: &Specification) -> Self {
        let (blueprint, mut functions) = emit(spec);
        if let Some(kernel) = functions.first_mut().filter(|_| spec.goal != Goal::Cell)
            && let Some(vectorised) = vectorise(kernel)
        {
            *kernel = vectorised;
        }
        let code = blueprint.is_passable.then(|| spec.host.compiler.compile(functions));
        let (goal, forms, interrupt) = (spec.goal, spec.forms.to_vec(), spec.host.interrupt.flag());
        Self { goal, forms, blueprint, interrupt, code: code.flatten() }
    }

    /// The computed leaves, if the code suits the arguments.
    pub(super) fn prepare(&self, goal: Goal, arguments: &Arguments) -> Option<Vec<Column>> {
        let (Blueprint { reads, computed, .. }, given) = (&self.blueprint, &arguments.leaves);
        let suits = |leaf: usize, column: &Column| {
            reads.iter().all(|&(read, found)| read != leaf || LeafType::of(column) == found)
        };
        let is_fit = self.goal == goal
            && self.forms.len() == arguments.columns.len()
            && self.forms.iter().zip(arguments.columns).all(|(form, column)| form.fits(column))
            && reads
                .iter()
                .all(|&(leaf, found)| given.get(leaf).is_none_or(|c| LeafType::of(c) == found));
        let mut made = is_fit.then(Vec::new)?;
        for call in computed {
            let column = call.column(|leaf| {
                given.get(leaf).copied().unwrap_or_else(|| &made[leaf - given.len()])
            });
            (column.is_some() == call.succeeds).then_some(())?;
            made.push(
                Some(column.unwrap_or_default()).filter(|c| suits(given.len() + made.len(), c))?,
            );
        }
        Some(made)
    }
}

/// Compiling takes about as long as this many calls of a short closure in portable code.
const WORTHWHILE_WORK: usize = 10_000;

/// Rows of ever new forms run portably.
const MAX_PLANS: usize = 64;

/// A closure's plans, which all threads share.
#[derive(Default)]
pub(crate) struct Plans {
    work: AtomicUsize,
    made: Mutex<Vec<Arc<Plan>>>,
}

impl Plans {
    /// Counts calls that are about to be made, and tells whether all so far are worth compiling
    /// for.
    pub(crate) fn expect(&self, closure: &Closure, calls: usize) -> bool {
        match (closure.host.mode, &closure.program) {
            _ if !closure.may_be_native() => false,
            (Mode::Native, _) => true,
            (_, Ok(program)) => {
                let work = calls.saturating_mul(program.rounds).min(WORTHWHILE_WORK);
                self.work.load(Relaxed) >= WORTHWHILE_WORK
                    || self.work.fetch_add(work, Relaxed) + work >= WORTHWHILE_WORK
            }
            _ => false,
        }
    }

    pub(super) fn find(
        &self,
        closure: &Closure,
        goal: Goal,
        arguments: &Arguments,
    ) -> Option<(Arc<Plan>, Vec<Column>)> {
        let mut made = self.made.lock();
        let prepare = |plan: &Arc<Plan>| Some((plan.clone(), plan.prepare(goal, arguments)?));
        let known = made.iter().find_map(prepare);
        if known.is_none() && made.len() < MAX_PLANS {
            let (mut count, columns) = (0, arguments.columns.iter());
            let forms = Vec::from_iter(columns.map(|column| Form::of(column, &mut count)));
            made.push(Plan::new(&specify(closure, goal, &forms, &arguments.leaves)?).into());
            return made.last().and_then(prepare);
        }
        known
    }
}

/// Whether any row can run natively, whatever the types, and the constructs that stop rows.
pub(crate) fn obstacles(closure: &Closure, arguments: usize) -> (bool, Vec<String>) {
    let any = Column::default();
    let (forms, leaves): (Vec<_>, Vec<_>) =
        (0..arguments).map(|leaf| (Form::Leaf(leaf), &any)).unzip();
    let Some(spec) = specify(closure, Goal::Values, &forms, &leaves) else {
        return Default::default();
    };
    let (blueprint, _) = emit(&Specification { is_trial: true, ..spec });
    (blueprint.is_passable, blueprint.obstacles)
}

fn specify<'s>(
    closure: &'s Closure,
    goal: Goal,
    forms: &'s [Form],
    leaves: &'s [&'s Column],
) -> Option<Specification<'s>> {
    let program = closure.program.as_ref().ok()?;
    Some(Specification {
        host: closure.host,
        program,
        calls_left: program.calls_left(closure.engine),
        leading: &closure.function.leading,
        goal,
        forms,
        leaves,
        is_trial: false,
        speculation: None,
    })
}
