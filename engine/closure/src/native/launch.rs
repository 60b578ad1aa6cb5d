//! One call of a kernel. All that it may read and write is checked here.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use rhaisin_value::{BLOCK_ROWS, Column, Groups, Value, View};

use super::kinds::{Kinds, address};
use super::output::{Buffer, Output};
use super::plan::{Arguments, Entry, Goal, Plan};
use super::services::Arena;

/// One thread's memory for kernels to work in.
#[derive(Default)]
pub(super) struct Workspace {
    table: Vec<u64>,
    buffers: Vec<Buffer>,
    sources: Vec<u32>,
    arena: Arena,
    /// The plan and the row that the table was last made for, if that was for a single row.
    ready_for: Option<(Arc<Plan>, (u64, u64, usize))>,
}

#[derive(Clone, Copy)]
pub(super) enum Input<'i> {
    Columns(&'i Arguments<'i>),
    /// One row, with a leaf for each argument.
    Row(&'i [Value]),
    /// A total and items, with the ends and the step of a range of them.
    Fold(&'i Arguments<'i>, &'i [u32; 3]),
    Groups(&'i Arguments<'i>, &'i Groups),
}

impl<'i> Input<'i> {
    /// A leaf's kinds, and the addresses of its values and of its flags for `()`.
    #[inline]
    fn leaf(self, index: usize) -> (Kinds, u64, u64) {
        let column = match self {
            Self::Row(values) => return (Kinds::ANY, address(&values[index]), 0),
            Self::Columns(given) | Self::Fold(given, _) | Self::Groups(given, _) => {
                given.leaves[index]
            }
        };
        let (values, missing) = match column.view() {
            View::Bools { values, missing } => (address(values.as_ptr()), missing),
            View::Ints { values, missing } => (address(values.as_ptr()), missing),
            View::Floats { values, missing } => (address(values.as_ptr()), missing),
            View::Values(values) => (address(values.as_ptr()), &[][..]),
            View::Parts => unreachable!("a leaf has no parts"),
        };
        (Kinds::of_column(column), values, address(missing.as_ptr()))
    }

    /// Whether a kernel that is run up to the row `end` stays within every column.
    #[inline]
    fn covers(self, goal: Goal, end: usize) -> bool {
        match (self, goal) {
            (Self::Fold(Arguments { columns: [total, items], .. }, range), Goal::Fold) => {
                let [from, to, step] = range.map(|n| n as usize);
                end == 1 && !total.is_empty() && step > 0 && from <= to && to <= items.len()
            }
            (Self::Groups(Arguments { columns: [items], .. }, groups), Goal::Totals) => {
                end <= groups.len() && groups.bound() <= items.len()
            }
            (Self::Fold(..) | Self::Groups(..), _) | (_, Goal::Fold | Goal::Totals) => false,
            (Self::Columns(given), _) => given.columns.iter().all(|column| end <= column.len()),
            (Self::Row(_), _) => end == 1 && matches!(goal, Goal::Values),
        }
    }
}

impl Workspace {
    /// Runs some rows, of which there is at least one. Gives `None` if not even the first is done.
    #[inline(always)]
    pub(super) fn launch<'l>(
        &'l mut self,
        plan: &'l Arc<Plan>,
        input: Input<'l>,
        rows: Range<usize>,
    ) -> Option<Launch<'l>> {
        let (code, blueprint) = (plan.code.as_ref()?, &plan.blueprint);
        assert!(!rows.is_empty() && input.covers(plan.goal, rows.end));
        // One call after another has its arguments in the same place, and can use the same table.
        let (home, row) = (address(self), if let Input::Row(row) = input { row } else { &[] });
        let place = (home, address(row.as_ptr()), row.len());
        if !self
            .ready_for
            .as_ref()
            .is_some_and(|ready| Arc::ptr_eq(&ready.0, plan) && ready.1 == place)
        {
            self.prepare(plan, input, rows.len());
            self.ready_for = (!row.is_empty()).then(|| (plan.clone(), place));
        }
        // SAFETY: the leaves have the kinds that the code was made for, and all the rows that it
        // reads. It makes no more items than each buffer has room for.
        let stop = unsafe {
            (code.kernel)(self.table.as_mut_ptr(), rows.start as u64, rows.end as u64) as usize
        };
        let made = self.table[0] as usize;
        for (buffer, kinds) in self.buffers.iter_mut().zip(&blueprint.buffers) {
            // SAFETY: the kernel has written each of the items that it counts.
            unsafe {
                buffer.bits.set_len(made);
                buffer.tags.set_len(if kinds.is_single() { 0 } else { made });
            }
        }
        if blueprint.stores_sources {
            // SAFETY: as above.
            unsafe { self.sources.set_len(made) };
        }
        let launch = Launch { workspace: self, plan, input, done: rows.start..stop, made };
        (stop > rows.start).then_some(launch)
    }

    fn prepare(&mut self, plan: &Plan, input: Input, rows: usize) {
        fn room<T>(buffer: &mut Vec<T>, capacity: usize) -> u64 {
            buffer.clear();
            buffer.reserve_exact(capacity);
            address(buffer.as_mut_ptr())
        }
        assert!(plan.blueprint.reads.iter().all(|&(leaf, kinds)| input.leaf(leaf).0 == kinds));
        let capacity = match input {
            // A row may well make an item for each one in a list.
            Input::Columns(given) if plan.goal.makes_many() => {
                BLOCK_ROWS + given.leaves.iter().map(|leaf| leaf.len()).max().unwrap_or(0)
            }
            _ => rows,
        };
        self.buffers.resize_with(plan.blueprint.buffers.len(), Buffer::default);
        self.sources.clear();
        self.table.clear();
        self.table.extend(plan.blueprint.table.iter().map(|&entry| match (entry, input) {
            (Entry::Constant(bits), _) => bits,
            (Entry::Arena, _) => address(&raw mut self.arena),
            (Entry::Interrupt, _) => address(plan.interrupt.as_ptr()),
            (Entry::Capacity, _) => capacity as u64,
            (Entry::Values(leaf), _) => input.leaf(leaf).1,
            (Entry::Missing(leaf), _) => input.leaf(leaf).2,
            (Entry::Bits(buffer), _) => room(&mut self.buffers[buffer].bits, capacity),
            (Entry::Tags(buffer), _) => room(&mut self.buffers[buffer].tags, capacity),
            (Entry::Sources, _) => room(&mut self.sources, capacity),
            (Entry::Starts, Input::Fold(.., range)) => address(range.as_ptr()),
            (Entry::Starts, Input::Groups(_, groups)) => address(groups.starts().as_ptr()),
            (Entry::Order, Input::Groups(_, groups)) => address(groups.order().as_ptr()),
            (Entry::Made | Entry::Starts | Entry::Order, _) => 0,
        }));
    }
}

/// What a kernel has made. It borrows all that the results can point into.
pub(super) struct Launch<'l> {
    workspace: &'l mut Workspace,
    plan: &'l Plan,
    input: Input<'l>,
    pub(super) done: Range<usize>,
    made: usize,
}

impl Launch<'_> {
    pub(super) fn sources(&mut self) -> Vec<u32> {
        std::mem::take(&mut self.workspace.sources)
    }

    pub(super) fn column(&mut self) -> Column {
        self.workspace.ready_for = None;
        let (blueprint, Workspace { buffers, sources, .. }) =
            (&self.plan.blueprint, &mut *self.workspace);
        blueprint.output.column(self.made, &mut |part| match (part, self.input) {
            (&Output::Shared(leaf), Input::Columns(given)) => match self.plan.goal.makes_many() {
                true => given.leaves[leaf].take(sources),
                false => given.leaves[leaf].slice(self.done.clone()),
            },
            (&Output::Stored(index), _) => {
                buffers[index].take_column(blueprint.buffers[index], copy_boxed)
            }
            _ => unreachable!("only rows of columns pass a leaf on"),
        })
    }

    /// The first item.
    #[inline]
    pub(super) fn value(&self) -> Value {
        let blueprint = &self.plan.blueprint;
        blueprint.output.value(&|part| match (part, self.input) {
            (&Output::Shared(leaf), Input::Row(values)) => values[leaf].clone(),
            (&Output::Stored(index), _) => {
                self.workspace.buffers[index].value(0, blueprint.buffers[index], copy_boxed)
            }
            _ => unreachable!("a fold passes no leaf on"),
        })
    }
}

impl Drop for Launch<'_> {
    #[inline]
    fn drop(&mut self) {
        self.workspace.arena.clear();
    }
}

/// Only for the addresses in the buffers of a [`Launch`] that is alive.
fn copy_boxed(bits: u64) -> Value {
    // SAFETY: the value is in the input, the plan or the arena, which the launch keeps as they are.
    unsafe { &*std::ptr::with_exposed_provenance::<Value>(bits as usize) }.clone()
}
