//! Stopping work from outside.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rhaisin_value::{Error, Result};

/// The one flag that every long loop polls. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

thread_local! {
    static CURRENT: RefCell<Interrupt> = RefCell::default();
}

impl Interrupt {
    /// That of the work on this thread, for a function that is given no context.
    pub fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    pub fn make_current(&self) {
        CURRENT.set(self.clone());
    }

    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn clear(&self) {
        self.0.store(false, Relaxed);
    }

    #[inline]
    pub fn is_raised(&self) -> bool {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.is_raised() { Err(Error::interrupted()) } else { Ok(()) }
    }

    /// The flag itself, for a signal handler to set.
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.0.clone()
    }
}
