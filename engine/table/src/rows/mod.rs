//! Sorted rows, wherever they lie.

mod block;
mod builder;
mod cursor;
mod edit;
mod run;
mod scratch;

pub use block::Block;
pub(crate) use block::{cut, find, keys_below};
pub use builder::RunBuilder;
pub(crate) use cursor::{Cursor, Piece};
pub(crate) use edit::{Edit, Editable};
pub use rhaisin_value::{BLOCK_BYTES, BLOCK_ROWS};
pub use run::Run;
pub use scratch::Scratch;
