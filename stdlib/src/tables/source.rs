//! What a chain of table operations starts from.

use std::sync::Arc;

use rhai::Position;
use rhaisin_formats::Files;
use rhaisin_store::{Catalog, Run, TableName};
use rhaisin_value::Result;

use crate::Library;
use crate::files::all_rows;
use crate::registry::Call;

#[derive(Clone)]
pub(super) enum Source {
    Table(TableName),
    Files(Unread),
}

/// The files of a table whose keys are the numbers of its rows.
#[derive(Clone)]
pub(super) struct Unread {
    pub(super) files: Arc<Files>,
    /// What the table's name starts with.
    origin: &'static str,
    /// The name and the place of the call that would have read them.
    pub(super) call: (&'static str, Position),
}

impl Source {
    pub(super) fn files(call: &Call, origin: &'static str, files: Files) -> Self {
        let call = (call.name(), call.rhai.call_position());
        Self::Files(Unread { files: files.into(), origin, call })
    }

    /// Files take a new name, so they must have been read by now.
    pub(super) fn into_name(self, catalog: &Catalog) -> Result<TableName> {
        match self {
            Self::Table(name) => Ok(name),
            Self::Files(unread) => catalog.new_name(unread.origin, &catalog.job_id()),
        }
    }
}

impl Unread {
    pub(super) fn rows(&self, library: &Library) -> Result<Run> {
        let rows = all_rows(library, &self.files)?;
        Ok(library
            .catalog
            .scratch()
            .number(rows.blocks().to_vec())?
            .with_schema(rows.schema().clone()))
    }
}
