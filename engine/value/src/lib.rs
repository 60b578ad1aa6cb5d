//! The data that the engine moves: [`Value`]s, held by [`Column`] in [`Batch`]es, with their key
//! order and their stored encodings.

mod batch;
mod builder;
pub mod codec;
mod column;
mod display;
mod error;
mod groups;
mod key;
mod numbering;
mod picked;
mod record;
mod runaway;
mod scalars;
mod size;
mod sort;
mod value;
mod wanted;
mod wire;

pub use batch::{BLOCK_BYTES, BLOCK_ROWS, Batch, BatchBuilder};
pub use builder::ColumnBuilder;
pub use column::{Column, View};
pub use display::{Abbreviated, counted, thousands};
pub use error::{Cause, Error, Result};
pub use groups::Groups;
pub use key::{Key, check_key, compare_keys, key_hash};
pub use numbering::{Numbering, Small};
pub use record::{FieldName, Record, Shape};
pub use runaway::{MAX_TEXT_BYTES, check_text_length, probe_depth};
pub use scalars::Scalar;
pub use size::{MAX_DEPTH, check_value};
pub use value::{Array, Opaque, Text, Value};
pub use wanted::Wanted;
pub use wire::{from_wire, to_wire};
