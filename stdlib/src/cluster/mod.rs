//! What the library adds to the cluster's back end: starting it, and the handles that can travel.

mod handles;
mod start;

pub(crate) use handles::pack_handle;
use rhai::Engine;
use rhaisin_cluster::{Assignment, Performed};
use rhaisin_store::Run;
pub(crate) use start::{OPTIONS, start};

use crate::Library;

impl Library {
    /// Does a task in a worker.
    pub fn perform(&self, engine: &Engine, assignment: Assignment, inputs: Vec<Run>) -> Performed {
        let scratch = self.catalog.scratch();
        assignment.perform(scratch, inputs, |packed| {
            packed.unpack(&self.host, engine, &|bytes| handles::unpack_handle(scratch, bytes))
        })
    }
}
