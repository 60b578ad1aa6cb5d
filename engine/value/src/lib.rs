//! The data that the engine moves: [`Value`]s, held by [`Column`] in [`Batch`]es, with their order,
//! their hash tables and their stored encodings.

mod array;
mod batch;
pub mod codec;
mod collation;
mod column;
mod display;
mod error;
mod fields;
mod groups;
mod hash;
mod key;
pub mod layout;
mod number;
mod order;
mod packed;
mod projection;
mod record;
mod runaway;
mod simd;
mod size;
mod sort;
mod types;
mod value;
mod wire;

pub use array::Array;
pub use batch::{BLOCK_BYTES, BLOCK_ROWS, Batch, BatchBuilder};
pub use collation::{collate, collate_texts, collate_times, encode_collated};
pub use column::{
    Column, ColumnBuilder, Data, MAX_FIELD_COLUMNS, Scalar, TextBuilder, TimeType, TimeUnit,
    WideDecimals, power_of_ten, short_view,
};
pub use display::{Abbreviated, counted, nearest, quoted, thousands};
pub use error::{Cause, Error, Result};
pub use groups::Groups;
pub use hash::{
    GroupTable, IntMap, NO_KEY, Numbering, first_rows, hash_rows, number_mostly_unique,
};
pub use key::{Key, check_key, compare_keys, key_hash};
pub use number::parse_number;
pub use order::Order;
pub use projection::Projection;
pub use record::{FieldName, Record, Shape};
pub use runaway::{MAX_TEXT_BYTES, check_text_length, probe_depth};
pub use simd::with_simd;
pub use size::{MAX_DEPTH, check_value};
pub use sort::sort_ranks;
pub use types::{Schema, Type};
pub use value::{Opaque, Text, Value};
pub use wire::{from_wire, to_wire};
