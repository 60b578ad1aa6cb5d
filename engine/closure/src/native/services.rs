//! How native code calls Rust for what is not arithmetic, such as comparing strings.

#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use rhaisin_value::{Column, Value};

use super::kinds::{Kinds, address, bits_of};
use super::stores::runs_away;
use crate::machine::{Growth, Machine};

/// An argument or a result on native code's stack. If it holds a scalar, it is a valid [`Value`].
#[repr(C)]
pub(super) struct Cell {
    tag: u64,
    bits: u64,
    rest: u64,
}

pub(super) const CELL_BYTES: i32 = 24;
pub(super) const BITS_OFFSET: i32 = 8;
const _: () = assert!(size_of::<Value>() <= CELL_BYTES as usize);

pub(super) struct Request<'v, 's> {
    cells: &'v [Cell],
    /// The value that the service is to change. No argument lies within it.
    pub(super) target: Option<&'v mut Value>,
    pub(super) arena: &'s mut Arena,
}

impl<'v> Request<'v, '_> {
    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> &'v Value {
        let cell = &self.cells[index];
        let pointer = match cell.tag == Kinds::BOXED.tag().into() {
            true => std::ptr::with_exposed_provenance(cell.bits as usize),
            false => std::ptr::from_ref(cell).cast::<Value>(),
        };
        // SAFETY: a scalar is its tag and then its bits, as `kinds` asserts. An address is that of a
        // value that lasts as long as the launch, or one that the emitter has kept from changing.
        unsafe { &*pointer }
    }

    /// An argument that is a row or a count.
    #[inline(always)]
    pub(super) fn index(&self, index: usize) -> Option<usize> {
        if let Value::Int(n) = *self.get(index) { usize::try_from(n).ok() } else { None }
    }

    pub(super) fn count(&self) -> usize {
        self.cells.len()
    }

    pub(super) fn from(&self, first: usize) -> impl ExactSizeIterator<Item = &'v Value> {
        (first..self.cells.len()).map(|index| self.get(index))
    }

    /// Only a cell has one. A row must have had no effect when it is given up.
    #[inline]
    pub(super) fn machine(&mut self) -> Option<&mut Machine<'_>> {
        // SAFETY: a launch sets the address of a machine that it borrows, and then clears it.
        unsafe { std::ptr::with_exposed_provenance_mut::<Machine>(self.arena.machine).as_mut() }
    }

    /// Takes the value out of the place whose address is an argument, or puts another there.
    pub(super) fn exchange(&mut self, index: usize, value: Value) -> Option<Value> {
        let place = std::ptr::with_exposed_provenance_mut::<Value>(self.index(index)?);
        // SAFETY: the emitter gives the home of a variable, within which no other argument lies.
        Some(unsafe { place.replace(value) })
    }
}

pub(super) enum Answer<'v> {
    New(Value),
    /// Something within an argument, which is not copied.
    Part(&'v Value),
    /// Something within the target. Native code gets its address as an integer.
    Place(&'v mut Value),
}

/// Gives `None` to have the row given up.
pub(super) trait Serve:
    for<'v> Fn(Request<'v, '_>) -> Option<Answer<'v>> + Send + Sync + 'static
{
}

impl<F: for<'v> Fn(Request<'v, '_>) -> Option<Answer<'v>> + Send + Sync + 'static> Serve for F {}

pub(super) struct Service<F> {
    pub(super) serve: F,
    /// What the code that follows the call is ready for.
    pub(super) answers: Kinds,
}

impl<F: Serve> Service<F> {
    /// Replaces the first cell with the answer, and tells whether there is one. A new value goes to
    /// `home`, or without one to the arena.
    ///
    /// # Safety
    /// `cells` points to `count` cells that are filled, and to at least one. `home` and `target` are
    /// null, or point to values that nothing else is using.
    pub(super) unsafe extern "C" fn enter(
        &self,
        arena: &mut Arena,
        cells: *mut Cell,
        count: usize,
        home: *mut Value,
        target: *mut Value,
    ) -> bool {
        // SAFETY: as the caller promises.
        let (arguments, target) =
            unsafe { (std::slice::from_raw_parts(cells, count), target.as_mut()) };
        // A panic must not unwind into native code. Portable code will meet it again.
        let answer = catch_unwind(AssertUnwindSafe(|| {
            let (kinds, bits) = match (self.serve)(Request { cells: arguments, target, arena })? {
                Answer::New(ref value) if Kinds::of(value) != Kinds::BOXED => {
                    (Kinds::of(value), bits_of(value))
                }
                Answer::New(value) if runs_away(&value) => return None,
                Answer::New(value) if home.is_null() => (Kinds::BOXED, address(arena.keep(value)?)),
                Answer::New(value) => {
                    // SAFETY: as the caller promises, and the arguments have been read.
                    unsafe { *home = value };
                    (Kinds::BOXED, address(home))
                }
                Answer::Part(value) => (Kinds::of(value), bits_of(value)),
                Answer::Place(value) => {
                    (Kinds::INT, std::ptr::from_mut(value).expose_provenance() as u64)
                }
            };
            self.answers.meets(kinds).then_some(Cell { tag: kinds.tag().into(), bits, rest: 0 })
        }));
        let Ok(Some(answer)) = answer else { return false };
        // SAFETY: as the caller promises, and nothing borrows the cells any more.
        unsafe { cells.write(answer) };
        true
    }
}

/// Holds the values that services make until a launch ends. A launch ends early if it is full.
#[derive(Default)]
pub(super) struct Arena {
    /// Never grows once it holds a value, as native code has their addresses.
    values: Vec<Value>,
    bytes: usize,
    /// The columns of the launch, if a service reads them.
    pub(super) leaves: Vec<Column>,
    /// For each place in the code that names a field: the id of the last shape that had it, and the
    /// offset of its value.
    pub(super) fields: Vec<[u64; 2]>,
    pub(super) growths: Vec<Growth>,
    /// The address of a cell's machine, or 0.
    pub(super) machine: usize,
    /// Until when a cell's code may start again.
    pub(super) deadline: Option<Instant>,
}

pub(super) extern "C" fn is_early(arena: &Arena) -> bool {
    arena.deadline.is_some_and(|deadline| Instant::now() < deadline)
}

const ARENA_VALUES: usize = 16 << 10;
const ARENA_BYTES: usize = 1 << 20;

impl Arena {
    #[inline]
    fn keep(&mut self, value: Value) -> Option<&Value> {
        if self.values.is_empty() {
            self.values.reserve(ARENA_VALUES);
        } else if self.values.len() == ARENA_VALUES || self.bytes > ARENA_BYTES {
            return None;
        }
        self.bytes += match &value {
            Value::Str(text) => text.len(),
            Value::Blob(bytes) => bytes.len(),
            Value::Array(items) => size_of_val(&items[..]),
            Value::Record(record) => size_of_val(record.values()),
            _ => 0,
        };
        self.values.push(value);
        self.values.last()
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.values.clear();
        self.bytes = 0;
    }
}
