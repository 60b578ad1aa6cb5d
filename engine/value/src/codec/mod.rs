//! The stored encodings. They are a file format: `docs/storage.md` describes them, and a change
//! here needs a new format version.

mod batch;
mod bytes;
mod column;
mod key;
mod value;

pub use batch::{EncodedBatch, encode_batch};
pub use key::encode_key;
pub use value::{decode_value, encode_value};
