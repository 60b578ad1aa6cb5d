//! What the driver tells a worker, and what the worker reports.

use std::ffi::OsString;
use std::ops::Range;

use rhaisin_closure::{Fault, FieldsSeen, Mode, Packed, PackedNote};
use rhaisin_exec::{Needs, Step};
use rhaisin_formats::{Files, Source, Survey};
use rhaisin_store::IndexEntry;
use rhaisin_value::Shape;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::spark::{BlockId, Delivery};

#[derive(Serialize, Deserialize)]
pub struct Printed {
    pub is_error: bool,
    pub text: String,
}

/// What all tasks of a stage are told.
#[derive(Serialize, Deserialize)]
pub(crate) struct StageSpec {
    pub(crate) kind: String,
    pub(crate) closures: Vec<Packed>,
    pub(crate) needs: Needs,
    /// Each names its closure by its place among all.
    pub(crate) steps: Vec<Step<usize>>,
    /// Where in the script the source comes from, and then each step.
    pub(crate) origins: Vec<Option<u64>>,
    /// The reader of the tasks' shares, if they have any.
    pub(crate) files: Option<Files>,
    pub(crate) delivery: Delivery,
    /// Nobody may be there to read a report, and then a failure is for Spark to handle.
    pub(crate) has_reports: bool,
    pub(crate) mode: Mode,
    pub(crate) memory_bytes: usize,
    /// Where relative paths start.
    pub(crate) folder: Option<OsString>,
}

/// What one task is told.
#[derive(Serialize, Deserialize)]
pub(crate) struct Body {
    pub(crate) task: ByteBuf,
    /// Its own, and then the second input of each step.
    pub(crate) inputs: Vec<(Vec<Listed>, Range<usize>)>,
    pub(crate) share: Option<Source>,
    /// For `random`.
    pub(crate) seed: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Listed {
    Sent { id: BlockId, entry: IndexEntry, first_number: Option<usize> },
    Counting { first: i64, positions: Range<usize> },
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Report {
    /// Each block with its length.
    pub(crate) outputs: Vec<Vec<(BlockId, usize, IndexEntry)>>,
    pub(crate) answer: Option<ByteBuf>,
    pub(crate) fault: Option<Fault>,
    /// For each closure.
    pub(crate) fields_seen: Vec<Vec<FieldsSeen>>,
    /// For each step, the names in its rows if it requires some.
    pub(crate) names_seen: Vec<Option<Shape>>,
    pub(crate) survey: Option<Survey>,
    pub(crate) printed: Vec<Printed>,
    pub(crate) notes: Vec<PackedNote>,
}
