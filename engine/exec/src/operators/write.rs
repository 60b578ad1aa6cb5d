//! The sink that writes rows to one file.

use rhaisin_formats::{Output, OutputFormat};
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_value::{BLOCK_BYTES, Batch, Column, Record, Result, Shape, Value};
use serde::{Deserialize, Serialize};

use crate::Pipeline;

#[derive(Clone, Serialize, Deserialize)]
pub struct FileSink {
    pub path: String,
    pub format: OutputFormat,
    /// Whether the keys are written, as a first column.
    pub include_key: bool,
}

impl FileSink {
    pub(crate) fn write(&self, scratch: &Scratch, pipeline: &Pipeline) -> Result<()> {
        let (context, mut file) = (scratch.context(), Output::create(&self.path)?);
        let to_column =
            |batch: Batch| if self.include_key { with_keys(&batch) } else { batch.values };
        let mut write = |rows: Run| {
            let columns = || Box::new(rows.batches().map(|batch| batch.map(to_column))) as _;
            self.format.write(context, &columns, &mut file)
        };
        match pipeline.unchanged_rows() {
            Some(rows) if pipeline.links.is_empty() => write(rows.clone())?,
            _ if self.format == OutputFormat::Json => {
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
            }
            // The others start with their columns, which the last row may still change.
            _ => write(Run::new(super::collect(scratch, pipeline)?))?,
        }
        file.commit()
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
