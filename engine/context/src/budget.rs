//! The memory budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The bytes that temporary data may still take before it spills to disk.
#[derive(Debug)]
pub(crate) struct Budget(Arc<AtomicUsize>);

impl Budget {
    pub(crate) fn new(bytes: usize) -> Self {
        Self(Arc::new(AtomicUsize::new(bytes)))
    }

    pub(crate) fn reserve(&self, bytes: usize) -> Option<Reservation> {
        self.0.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).ok()?;
        Some(Reservation { free: self.0.clone(), bytes })
    }
}

/// A part of the memory budget, given back when dropped.
#[derive(Debug)]
pub struct Reservation {
    free: Arc<AtomicUsize>,
    bytes: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.free.fetch_add(self.bytes, Relaxed);
    }
}
