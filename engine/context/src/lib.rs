//! What long work runs under: a [`Context`] with the thread pool, the memory budget, the interrupt
//! flag and a place to leave notices.

mod budget;
mod context;
mod interrupt;
mod tasks;

pub use budget::Reservation;
pub use context::{Context, STACK_BYTES};
pub use interrupt::Interrupt;
