//! What long work runs under: a [`Context`] with the thread pool, the memory budget, the interrupt
//! flag, the count of its progress and a place to leave notices.

mod budget;
mod context;
mod interrupt;
mod limits;
mod meter;
mod progress;
mod tasks;

pub use budget::Reservation;
pub use context::Context;
pub use interrupt::Interrupt;
pub use limits::{FULL_STACK_BYTES, address_space, stack_bytes, usable_memory, usable_threads};
pub use meter::{Meter, Metered};
pub use progress::{Progress, Stage};
