//! How native code calls Rust for what is not arithmetic, such as comparing strings.

#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};

use rhaisin_value::{Column, Value};

use super::kinds::{Kinds, address, bits_of};

/// An argument or a result on native code's stack. If it holds a scalar, it is a valid [`Value`].
#[repr(C)]
pub(super) struct Cell {
    tag: u64,
    bits: u64,
    length: u64,
}

pub(super) const CELL_BYTES: i32 = 24;
pub(super) const BITS_OFFSET: i32 = 8;
pub(super) const LENGTH_OFFSET: i32 = 16;
const _: () = assert!(size_of::<Value>() <= CELL_BYTES as usize);

pub(super) struct Request<'v, 's> {
    cells: &'v [Cell],
    /// The items of the arrays that are being built.
    pub(super) stack: &'s mut Vec<Value>,
    pub(super) leaves: &'s [Column],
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
        // value in a column, a plan, a lookup or the arena, none of which changes during a launch.
        unsafe { &*pointer }
    }

    /// An argument that is a row or a count.
    #[inline(always)]
    pub(super) fn index(&self, index: usize) -> Option<usize> {
        if let Value::Int(n) = *self.get(index) { usize::try_from(n).ok() } else { None }
    }

    pub(super) fn from(&self, first: usize) -> impl ExactSizeIterator<Item = &'v Value> {
        (first..self.cells.len()).map(|index| self.get(index))
    }
}

pub(super) enum Answer<'v> {
    New(Value),
    /// Something within an argument, which is not copied.
    Part(&'v Value),
    /// Native code gets the address of the first as an integer, and the length.
    Items(&'v [Value]),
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
    /// Replaces the first cell with the answer, and tells whether there is one.
    ///
    /// # Safety
    /// `cells` points to `count` cells that are filled, and to at least one.
    pub(super) unsafe extern "C" fn enter(
        &self,
        arena: &mut Arena,
        cells: *mut Cell,
        count: usize,
    ) -> bool {
        // SAFETY: as the caller promises.
        let arguments = unsafe { std::slice::from_raw_parts(cells, count) };
        // A panic must not unwind into native code. Portable code will meet it again.
        let answer = catch_unwind(AssertUnwindSafe(|| self.answer(arena, arguments)));
        let Ok(Some(answer)) = answer else { return false };
        // SAFETY: as the caller promises, and nothing borrows the cells any more.
        unsafe { cells.write(answer) };
        true
    }

    #[inline(always)]
    fn answer(&self, arena: &mut Arena, cells: &[Cell]) -> Option<Cell> {
        let cell = |kinds: Kinds, bits, length| {
            self.answers.meets(kinds).then_some(Cell { tag: kinds.tag().into(), bits, length })
        };
        match (self.serve)(Request { cells, stack: &mut arena.stack, leaves: &arena.leaves })? {
            Answer::New(value) if Kinds::of(&value) == Kinds::BOXED => {
                cell(Kinds::BOXED, address(arena.keep(value)?), 0)
            }
            Answer::New(ref value) => cell(Kinds::of(value), bits_of(value), 0),
            Answer::Part(value) => cell(Kinds::of(value), bits_of(value), 0),
            Answer::Items(items) => cell(Kinds::INT, address(items.as_ptr()), items.len() as u64),
        }
    }
}

/// Holds the values that services make until a launch ends. A launch ends early if it is full.
#[derive(Default)]
pub(super) struct Arena {
    /// Never grows once it holds a value, as native code has their addresses.
    values: Vec<Value>,
    bytes: usize,
    stack: Vec<Value>,
    /// The columns of the launch, if a service reads them.
    pub(super) leaves: Vec<Column>,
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
        self.stack.clear();
        self.bytes = 0;
    }
}
