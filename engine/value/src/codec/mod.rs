//! The stored encodings. They are a file format: `docs/storage.md` describes them, and a change
//! here needs a new format version.

mod batch;
mod bytes;
mod decode;
mod encode;
mod key;
mod value;

/// The format version of the files that hold blocks. Every earlier one can be read too.
pub const FORMAT_VERSION: u32 = 2;

pub use batch::{EncodedBatch, encode_batch};
pub use key::encode_key;
pub use value::{decode_value, encode_value};
