//! One call of a kernel. All that it may read and write is checked here.

#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use rhaisin_value::{BLOCK_ROWS, Column, Groups, Value};

use super::emit::MAX_INLINED;
use super::kinds::{Kinds, address};
use super::leaf::{LeafType, Slots};
use super::lookup::Results;
use super::output::{Buffer, Output};
use super::plan::{Arguments, Entry, Goal, Part, Plan};
use super::services::Arena;
use crate::machine::Machine;

/// One thread's memory for kernels to work in.
#[derive(Default)]
pub(crate) struct Workspace {
    table: Vec<u64>,
    buffers: Vec<Buffer>,
    sources: Vec<u32>,
    arena: Arena,
    /// The plan that the table and the lookups were last made for.
    plan: Option<Arc<Plan>>,
    lookups: Vec<Results>,
    /// Where the workspace and the row lay, if the table was last made for a single row.
    ready_at: Option<(u64, u64, usize)>,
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
    /// A single row has none.
    #[inline]
    fn leaves(self) -> &'i [&'i Column] {
        match self {
            Self::Row(_) => &[],
            Self::Columns(given) | Self::Fold(given, _) | Self::Groups(given, _) => &given.leaves,
        }
    }

    fn leaf_type(self, leaf: usize) -> LeafType {
        if let Self::Row(_) = self { LeafType::VALUES } else { LeafType::of(self.leaves()[leaf]) }
    }

    #[inline]
    fn slots(self, part: Part) -> Slots {
        match (self, part) {
            (Self::Row(values), Part::Values(leaf)) => {
                Slots { address: address(&values[leaf]), first_bit: 0 }
            }
            (_, Part::Values(leaf)) => Slots::of_values(self.leaves()[leaf]),
            (_, Part::Validity(leaf)) => Slots::of_validity(self.leaves()[leaf]),
        }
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
            (Self::Fold(..) | Self::Groups(..), _)
            | (_, Goal::Fold | Goal::Totals | Goal::Cell) => false,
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
        if !self.plan.as_ref().is_some_and(|last| Arc::ptr_eq(last, plan)) {
            self.lookups = blueprint.lookups.iter().map(|_| Results::default()).collect();
            (self.plan, self.ready_at) = (Some(plan.clone()), None);
        }
        // One call after another has its arguments in the same place, and can use the same table.
        let (home, row) = (address(self), if let Input::Row(row) = input { row } else { &[] });
        let place = (home, address(row.as_ptr()), row.len());
        if self.ready_at != Some(place) {
            self.prepare(plan, input, rows.len());
            self.ready_at = (!row.is_empty()).then_some(place);
        }

        // SAFETY: the leaves have the types that the code was made for, and they and the lookups have
        // all the rows that it reads. It makes no more items than each buffer has room for.
        let stop = unsafe {
            (code.kernel)(self.table.as_mut_ptr(), rows.start as u64, rows.end as u64) as usize
        };
        let made = self.table[0] as usize;
        for (buffer, &kinds) in self.buffers.iter_mut().zip(&blueprint.buffers) {
            let (has_bits, has_bytes) = Buffer::parts(kinds);
            // SAFETY: the kernel has written each of the items that it counts.
            unsafe {
                buffer.bits.set_len(if has_bits { made } else { 0 });
                buffer.bytes.set_len(if has_bytes { made } else { 0 });
            }
        }
        if blueprint.stores_sources {
            // SAFETY: as above.
            unsafe { self.sources.set_len(made) };
        }
        let launch = Launch { workspace: self, plan, input, done: rows.start..stop, made };
        (stop > rows.start).then_some(launch)
    }

    /// Tells whether the piece got to its end, and gives the table as it has left that.
    pub(super) fn launch_cell(
        &mut self,
        plan: &Plan,
        frame: &mut [Value],
        machine: &mut Machine,
        deadline: Instant,
    ) -> (bool, &[u64]) {
        let (Some(code), blueprint) = (&plan.code, &plan.blueprint) else { return (false, &[]) };
        let kinds = frame[..blueprint.variables.len()].iter().map(Kinds::of);
        assert!(plan.goal == Goal::Cell && kinds.eq(blueprint.variables.iter().copied()));
        self.prepare(plan, Input::Row(&[]), 1);
        for (word, entry) in self.table.iter_mut().zip(&blueprint.table) {
            match entry {
                Entry::Frame => *word = frame.as_mut_ptr().expose_provenance() as u64,
                Entry::CallsLeft => *word = machine.calls_left.saturating_sub(MAX_INLINED) as u64,
                _ => {}
            }
        }
        self.arena.machine = std::ptr::from_mut(machine).expose_provenance();
        self.arena.deadline = Some(deadline);
        // SAFETY: the frame has the variables that the code was made for, with the same kinds.
        let stop = unsafe { (code.kernel)(self.table.as_mut_ptr(), 0, 1) };
        self.arena.machine = 0;
        self.arena.clear();
        (stop == 1, &self.table)
    }

    fn prepare(&mut self, plan: &Plan, input: Input, rows: usize) {
        fn room<T>(buffer: &mut Vec<T>, capacity: usize) -> u64 {
            buffer.clear();
            buffer.reserve_exact(capacity);
            address(buffer.as_mut_ptr())
        }
        let (blueprint, leaves) = (&plan.blueprint, input.leaves());
        assert!(blueprint.reads.iter().all(|&(leaf, found)| input.leaf_type(leaf) == found));
        let capacity = match plan.goal.makes_many() {
            // A row may well make an item for each one in a list.
            true => BLOCK_ROWS + leaves.iter().map(|leaf| leaf.len()).max().unwrap_or(0),
            false => rows,
        };
        for (lookup, results) in blueprint.lookups.iter().zip(&mut self.lookups) {
            results.fill(&lookup.function, leaves[lookup.leaf]);
        }
        self.arena.leaves.clear();
        self.arena
            .leaves
            .extend(leaves.iter().filter(|_| blueprint.reads_columns).copied().cloned());
        self.arena.fields.clear();
        self.arena.fields.resize(blueprint.fields, [0; 2]);
        self.arena.growths.clear();
        self.arena.growths.resize_with(blueprint.fields, Default::default);
        self.buffers.resize_with(blueprint.buffers.len(), Buffer::default);
        self.sources.clear();
        self.table.clear();
        self.table.extend(blueprint.table.iter().map(|&entry| match (entry, input) {
            (Entry::Constant(bits) | Entry::Countdown(bits), _) => bits,
            (Entry::Fields, _) => address(self.arena.fields.as_mut_ptr()),
            (Entry::Arena, _) => address(&raw mut self.arena),
            (Entry::Interrupt, _) => address(plan.interrupt.as_ptr()),
            (Entry::Capacity, _) => capacity as u64,
            (Entry::Address(part), _) => input.slots(part).address,
            (Entry::FirstBit(part), _) => input.slots(part).first_bit,
            (Entry::LookupTags(lookup), _) => address(self.lookups[lookup].tags.as_ptr()),
            (Entry::LookupBits(lookup), _) => address(self.lookups[lookup].bits.as_ptr()),
            (Entry::Bits(buffer), _) => room(&mut self.buffers[buffer].bits, capacity),
            (Entry::Bytes(buffer), _) => room(&mut self.buffers[buffer].bytes, capacity),
            (Entry::Sources, _) => room(&mut self.sources, capacity),
            (Entry::Starts, Input::Fold(.., range)) => address(range.as_ptr()),
            (Entry::Starts, Input::Groups(_, groups)) => address(groups.starts().as_ptr()),
            (Entry::Order, Input::Groups(_, groups)) => address(groups.order().as_ptr()),
            (Entry::ItemCount | Entry::Starts | Entry::Order, _)
            | (Entry::Frame | Entry::CallsLeft | Entry::Seen(_) | Entry::IsStale, _) => 0,
        }));
    }
}

/// What a kernel has made. It borrows all that the results can point into: the input, the plan, the
/// lookups and the arena.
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

    /// The rows for which a kernel of [`Goal::Selection`] gave `true`.
    pub(super) fn selection(&self) -> Vec<u32> {
        self.workspace.buffers[0].selection(self.done.start as u32)
    }

    pub(super) fn column(&mut self) -> Column {
        self.workspace.ready_at = None;
        let (blueprint, Workspace { buffers, sources, .. }) =
            (&self.plan.blueprint, &mut *self.workspace);
        blueprint.output.column(self.made, &mut |part| match (part, self.input) {
            (&Output::Shared(leaf), Input::Columns(given)) => match self.plan.goal.makes_many() {
                true => given.leaves[leaf].take(sources),
                false => given.leaves[leaf].slice(self.done.clone()),
            },
            (&Output::Stored(index), _) => {
                // SAFETY: the buffer asks only for the addresses that this launch's kernel wrote.
                buffers[index].take_column(blueprint.buffers[index], |bits| unsafe { boxed(bits) })
            }
            _ => unreachable!("only rows of columns pass a leaf on"),
        })
    }

    /// The first item.
    #[inline]
    pub(super) fn value(&self) -> Value {
        let (blueprint, buffers) = (&self.plan.blueprint, &self.workspace.buffers);
        blueprint.output.value(&|part| match (part, self.input) {
            (&Output::Shared(leaf), Input::Row(values)) => values[leaf].clone(),
            (&Output::Stored(index), _) => {
                // SAFETY: as in `column`.
                buffers[index].value(0, blueprint.buffers[index], |bits| unsafe { boxed(bits) })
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

/// # Safety
/// `bits` are those of a boxed item in the buffers of a [`Launch`] that outlives the reference.
unsafe fn boxed<'l>(bits: u64) -> &'l Value {
    // SAFETY: the launch keeps all that such an address can point into as it is.
    unsafe { &*std::ptr::with_exposed_provenance(bits as usize) }
}
