//! Spreadsheets.

mod cells;
mod notes;
mod read;
mod write;

use jiff::civil::DateTime;
pub(crate) use read::morsels;
pub(crate) use write::write;

/// The name of the range that [`write`] fills. While that is all of a sheet, nothing is guessed of it.
const OWN_RANGE: &str = "rhaisin_rows";

/// The formats that tell apart what a sheet holds alike. Text in one of the first two is a number that
/// a cell cannot hold.
const INTEGER: &str = "0";
const FLOAT: &str = "0.0";
const DATE: &str = "yyyy-mm-dd";
const DATE_TIME: &str = "yyyy-mm-dd hh:mm:ss";

/// A cell's number counts days from here, once it is past the 29 February that 1900 did not have.
pub(crate) const EPOCH: DateTime = DateTime::constant(1899, 12, 30, 0, 0, 0, 0);
