//! CSV and its kin, as people really save them.

mod aligned;
mod dialect;
mod grid;
mod layout;
mod non_numeric;
mod read;
mod rows;
mod sample;
mod split;
mod types;
mod write;

pub(crate) use dialect::push_cell;
pub(crate) use read::{Survey, morsels};
pub(crate) use write::write;

/// Of equally good delimiters the last wins, as commas also occur in text and in numbers.
const DELIMITERS: [u8; 4] = [b',', b'|', b';', b'\t'];
