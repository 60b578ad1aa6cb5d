//! Counting all that the process allocates, so that a script is stopped before the system kills it.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

use crate::Interrupt;

/// An allocator with a [`Meter`].
pub struct Metered<A> {
    allocator: A,
    pub meter: Meter,
}

/// An allocator cannot fail or unwind, so passing the limit raises the interrupt.
pub struct Meter {
    used: AtomicIsize,
    ceiling: AtomicIsize,
    is_tripped: AtomicBool,
    interrupt: OnceLock<Interrupt>,
}

/// Threads would fight over the count if each told of every allocation.
const UNTOLD_BYTES: usize = 256 << 10;

/// Work that starts at the limit may still take this much, as it may be what frees memory.
const GRACE_BYTES: isize = 32 << 20;

thread_local! {
    static UNTOLD: Cell<isize> = const { Cell::new(0) };
}

impl<A> Metered<A> {
    pub const fn new(allocator: A) -> Self {
        let meter = Meter {
            used: AtomicIsize::new(0),
            ceiling: AtomicIsize::new(isize::MAX),
            is_tripped: AtomicBool::new(false),
            interrupt: OnceLock::new(),
        };
        Self { allocator, meter }
    }
}

impl Meter {
    /// Holds the process to `limit` until [`Self::stop`]. The interrupt is the same in every call.
    pub fn start(&self, limit: usize, interrupt: &Interrupt) {
        self.interrupt.get_or_init(|| interrupt.clone());
        let limit = isize::try_from(limit).unwrap_or(isize::MAX);
        self.ceiling.store(limit.max(self.used.load(Relaxed) + GRACE_BYTES), Relaxed);
    }

    /// Tells whether the limit was passed.
    pub fn stop(&self) -> bool {
        self.ceiling.store(isize::MAX, Relaxed);
        self.is_tripped.swap(false, Relaxed)
    }

    /// How much more the process may take.
    pub(crate) fn room(&self) -> usize {
        self.ceiling.load(Relaxed).saturating_sub(self.used.load(Relaxed)).max(0) as usize
    }

    /// Counts as passing the limit if that much more would.
    pub(crate) fn expect(&self, bytes: usize) {
        if self.used.load(Relaxed).saturating_add_unsigned(bytes) > self.ceiling.load(Relaxed) {
            self.is_tripped.store(true, Relaxed);
            self.interrupt.get().inspect(|interrupt| interrupt.raise());
        }
    }

    #[inline(always)]
    fn add(&self, bytes: isize) {
        let untold = UNTOLD.get().wrapping_add(bytes);
        UNTOLD.set(untold);
        if untold.unsigned_abs() > UNTOLD_BYTES {
            self.tell();
        }
    }

    #[cold]
    fn tell(&self) {
        self.used.fetch_add(UNTOLD.take(), Relaxed);
        self.expect(0);
    }
}

// SAFETY: every call is passed on unchanged, and counting neither allocates nor unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Metered<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.meter.add(layout.size() as isize);
        // SAFETY: as the caller promises.
        unsafe { self.allocator.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.meter.add(layout.size() as isize);
        // SAFETY: as the caller promises.
        unsafe { self.allocator.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        self.meter.add(new_size as isize - layout.size() as isize);
        // SAFETY: as the caller promises.
        unsafe { self.allocator.realloc(pointer, layout, new_size) }
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.meter.add(-(layout.size() as isize));
        // SAFETY: as the caller promises.
        unsafe { self.allocator.dealloc(pointer, layout) }
    }
}
