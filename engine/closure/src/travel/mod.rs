//! Closures and their errors, on their way to another process of this build.
//!
//! Rhai's syntax tree cannot be written out, so code travels as the text that it was compiled from,
//! with its captured values and the constants that it can reach. A module's statements do not run again.

mod fault;
mod pack;
mod parsed;
mod reach;
mod sources;
mod unpack;

use std::hash::{BuildHasher, Hasher};

pub use fault::Fault;
pub(crate) use parsed::Parsed;
pub(crate) use reach::functions_of;
use rhaisin_value::{Shape, Value};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
pub(crate) use sources::Sources;

const SEED: [u64; 4] = [1, 2, 3, 4];

/// Rhai names a closure by its hash, which must then be the same in every process. This comes before
/// the first engine is made.
pub fn seed_hashes() {
    // It fails only if it has been done.
    let _ = rhai::config::hashing::set_hashing_seed(Some(SEED));
}

/// The hasher that Rhai uses.
pub(crate) fn hasher() -> impl Hasher {
    ahash::RandomState::with_seeds(SEED[0], SEED[1], SEED[2], SEED[3]).build_hasher()
}

/// A closure with all that it can see.
#[derive(Serialize, Deserialize)]
pub struct Packed {
    function: Parcel,
    arguments: usize,
    passes_nulls: bool,
    /// See [`crate::Closure::with_tests`].
    tests: Option<Vec<usize>>,
    texts: Vec<String>,
    /// The functions that can be called by name, the cells' first.
    layers: Vec<Layer>,
    imports: Vec<(String, Import)>,
    constants: Variables,
    source: Option<String>,
    level: usize,
    column_orders: Vec<Shape>,
}

#[derive(Serialize, Deserialize)]
struct Layer {
    id: Option<String>,
    functions: Vec<Definition>,
}

/// One of the functions in a text. A later cell may have replaced the others.
#[derive(Serialize, Deserialize)]
struct Definition {
    text: usize,
    name: String,
    arity: usize,
    this_type: Option<String>,
}

#[derive(Serialize, Deserialize)]
enum Import {
    BuiltIn(String),
    /// Its statements do not run again. What they left comes along.
    Script {
        id: Option<String>,
        text: Option<usize>,
        imports: Vec<(String, Import)>,
        constants: Variables,
        exported: Variables,
    },
}

type Variables = Vec<(String, Parcel)>;

/// A captured value.
#[derive(Serialize, Deserialize)]
enum Parcel {
    Plain(Value),
    Text(String),
    Blob(ByteBuf),
    Array(Vec<Parcel>),
    Record(Shape, Vec<Parcel>),
    Function { name: String, leading: Vec<Parcel>, captured: usize },
    Range { start: i64, end: i64, inclusive: bool },
    Handle(ByteBuf),
}
