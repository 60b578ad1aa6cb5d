//! Sorted rows, wherever they lie.

mod block;
mod builder;
mod cursor;
mod edit;
mod run;
mod scratch;

pub use block::BLOCK_ROWS;
pub(crate) use block::{BLOCK_BYTES, Block, cut, find, keys_below};
pub use builder::RunBuilder;
pub(crate) use cursor::{Cursor, Piece};
pub(crate) use edit::{Edit, Editable, InMemory};
pub use run::Run;
pub use scratch::Scratch;
