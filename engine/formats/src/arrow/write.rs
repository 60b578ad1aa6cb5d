//! Writing Arrow's files and streams.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{ArrowError, Fields, Schema};
use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use super::Target;
use crate::writer::grouped;
use crate::{Columns, Output, failure};

/// A batch that stays in the processor's cache is the quickest to write and to read.
const BATCH_BYTES: usize = 1 << 20;

pub(crate) fn write(
    context: &Context,
    rows: Columns,
    targets: &[Target],
    file: &mut Output,
    is_stream: bool,
) -> Result<()> {
    let schema =
        Arc::new(Schema::new(Fields::from_iter(targets.iter().map(|target| target.field.clone()))));
    let encode = |blocks: Vec<Column>| {
        let rows = Column::concat(&blocks);
        let arrays = targets.iter().map(|target| target.array(&rows)).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        RecordBatch::try_new_with_options(schema.clone(), arrays, &options).map_err(failure)
    };
    let write_all = |write: &mut (dyn FnMut(&RecordBatch) -> Result<(), ArrowError> + Send)| {
        context.stream_to(grouped(rows, usize::MAX, BATCH_BYTES), encode, |batch| {
            write(&batch).map_err(failure)
        })
    };
    if is_stream {
        let mut writer = StreamWriter::try_new(file, &schema).map_err(failure)?;
        write_all(&mut |batch| writer.write(batch)).and_then(|()| writer.finish().map_err(failure))
    } else {
        let mut writer = FileWriter::try_new(file, &schema).map_err(failure)?;
        write_all(&mut |batch| writer.write(batch)).and_then(|()| writer.finish().map_err(failure))
    }
}
