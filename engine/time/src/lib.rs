//! Dates and times, which a script sees as ISO 8601 text and a column may hold as ticks.

mod calendar;
mod columns;
mod moment;
mod parse;

pub use calendar::{Amount, Unit};
pub use columns::{Cell, map_column, map_pairs, plain_dates};
pub use moment::{Moment, Reader, find_zone};
pub use parse::{read_as, spellings};
