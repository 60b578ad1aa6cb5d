//! The sink that writes rows to one file, or to a folder.

use rhaisin_formats::{Format, Output, Writer};
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_value::{BLOCK_BYTES, Batch, Column, Record, Result, Shape, Text, Value};
use serde::{Deserialize, Serialize};

use crate::Pipeline;

#[derive(Clone, Serialize, Deserialize)]
pub struct FileSink {
    pub path: String,
    pub writer: Writer,
    /// Whether the keys are written, as a first column.
    pub include_key: bool,
    /// The columns that name the folders. The rows are sorted by them.
    pub partition_by: Vec<Text>,
}

impl FileSink {
    pub fn new(path: String, writer: Writer) -> Self {
        Self { path, writer, include_key: false, partition_by: Vec::new() }
    }

    pub fn is_folder(&self) -> bool {
        !self.partition_by.is_empty() || self.path.ends_with('/')
    }

    /// Gives a note if there is one.
    pub fn write(&self, scratch: &Scratch, pipeline: &Pipeline) -> Result<Option<String>> {
        match self.is_folder() {
            true => self.write_folder(scratch, &all_rows(scratch, pipeline)?),
            false => self.write_file(scratch, pipeline, Output::create(&self.path)?),
        }
    }

    pub fn write_file(
        &self,
        scratch: &Scratch,
        pipeline: &Pipeline,
        mut file: Output,
    ) -> Result<Option<String>> {
        let (context, mut note) = (scratch.context(), None);
        let to_column = |batch| self.rows_of(batch);
        let mut write = |rows: Run| {
            let columns = || Box::new(rows.batches().map(|batch| batch.map(to_column))) as _;
            self.writer.write(context, &columns, &mut file).map(|own| note = note.take().or(own))
        };
        // The other formats start with their columns, which the last row may still change.
        if self.writer.format == Format::JsonLines
            && (pipeline.unchanged_rows().is_none() || !pipeline.links.is_empty())
        {
            let mut pending = Vec::new();
            super::stream(scratch, pipeline, None, &mut |blocks| {
                pending.extend(blocks);
                let bytes: usize = pending.iter().map(Block::bytes).sum();
                if bytes > BLOCK_BYTES * context.threads() {
                    write(Run::new(std::mem::take(&mut pending)))?;
                }
                Ok(())
            })?;
            write(Run::new(pending))?;
        } else {
            write(all_rows(scratch, pipeline)?)?;
        }
        file.commit().map(|()| note)
    }

    pub(super) fn rows_of(&self, batch: Batch) -> Column {
        if self.include_key { with_keys(&batch) } else { batch.values }
    }
}

fn all_rows(scratch: &Scratch, pipeline: &Pipeline) -> Result<Run> {
    match pipeline.unchanged_rows() {
        Some(rows) if pipeline.links.is_empty() => Ok(rows.clone()),
        _ => super::collect(scratch, pipeline).map(Run::new),
    }
}

pub(super) fn with_keys(batch: &Batch) -> Column {
    if let Some((shape, fields)) = batch.values.as_fields() {
        let fields = std::iter::once(&batch.keys).chain(fields).cloned().collect();
        return Column::from_fields(keyed_shape(shape), fields);
    }
    let plain: Shape = ["key", "value"].into_iter().collect();
    if batch.values.as_values().is_none() {
        return Column::from_fields(plain, vec![batch.keys.clone(), batch.values.clone()]);
    }
    let row = |(key, value): (Value, Value)| match value {
        Value::Record(record) => {
            let values = std::iter::once(key).chain(record.values().iter().cloned());
            Record::new(keyed_shape(record.shape()), values).into()
        }
        other => Value::from(Record::new(plain.clone(), [key, other])),
    };
    batch.keys.iter().zip(batch.values.iter()).map(row).collect()
}

/// The key's column gives way to a field of the same name.
fn keyed_shape(shape: &Shape) -> Shape {
    std::iter::once(shape.unused("key")).chain(shape.names().cloned()).collect()
}
