//! What the library adds to the cluster's back end: starting it, the handles that can travel, and the
//! list of all tasks.

mod handles;
mod start;

pub(crate) use handles::pack_handle;
use rhai::Engine;
use rhaisin_table::Run;
use rhaisin_table::cluster::{Assignment, Performed};
pub(crate) use start::{OPTIONS, start};

use crate::{Library, files};

impl Library {
    /// Does a task in a worker.
    pub fn perform(&self, engine: &Engine, assignment: &Assignment, inputs: Vec<Run>) -> Performed {
        let performers = [
            &rhaisin_table::cluster::PERFORMERS[..],
            &rhaisin_pipeline::PERFORMERS,
            &files::PERFORMERS,
        ];
        let scratch = self.catalog.scratch();
        assignment.perform(&performers.concat(), scratch, inputs, |packed| {
            packed.unpack(&self.host, engine, &|bytes| handles::unpack_handle(scratch, bytes))
        })
    }
}
