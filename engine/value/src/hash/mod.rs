//! Hash tables of keys, which are most of the work of grouping and joining.

mod int_map;
mod keys;
mod numbering;
mod table;

pub use int_map::IntMap;
pub use keys::hash_rows;
pub use numbering::{NO_KEY, Numbering, first_rows};
pub use table::{GroupTable, number_mostly_unique};
