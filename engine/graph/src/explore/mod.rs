//! Asking a graph about a few vertices, making other graphs of it, and measuring it whole.

mod changes;
mod columns;
mod diameter;
mod lookup;
mod measures;
mod merge;
mod order;
mod parts;
mod path;
mod similarity;
mod walks;

pub use changes::Request;
pub use lookup::Direction;
pub(crate) use measures::numbered;
pub use merge::Combine;
pub use walks::Walks;
