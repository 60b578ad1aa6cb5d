//! The sink that writes rows to one file, or to a folder of partitions.

use rhaisin_formats::{FolderOutput, Format, Output, Writer, partition_folders, schema_of};
use rhaisin_store::{Block, Run, Scratch};
use rhaisin_value::{
    BLOCK_BYTES, Batch, Column, Error, Projection, Record, Result, Shape, Text, Value, thousands,
};
use serde::{Deserialize, Serialize};

use crate::Pipeline;

/// More folders are far more likely a slip than a layout.
const MAX_PARTITIONS: usize = 10_000;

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

    /// Gives a note if there is one.
    pub fn write(&self, scratch: &Scratch, pipeline: &Pipeline) -> Result<Option<String>> {
        let all = || match pipeline.unchanged_rows() {
            Some(rows) if pipeline.links.is_empty() => Ok(rows.clone()),
            _ => super::collect(scratch, pipeline).map(Run::new),
        };
        if !self.partition_by.is_empty() {
            return self.write_folder(scratch, &all()?);
        }
        let (context, mut file, mut note) = (scratch.context(), Output::create(&self.path)?, None);
        let to_column =
            |batch: Batch| if self.include_key { with_keys(&batch) } else { batch.values };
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
            write(all()?)?;
        }
        file.commit().map(|()| note)
    }

    fn write_folder(&self, scratch: &Scratch, rows: &Run) -> Result<Option<String>> {
        let (context, folder, mut writer) =
            (scratch.context(), FolderOutput::create(&self.path)?, self.writer.clone());
        let name = format!("part-0.{}", self.writer.format.name());
        let (keys, mut starts) = self.partitions(rows)?;
        if keys.is_empty() {
            let mut file = folder.file("".as_ref(), &name)?;
            writer.write(context, &|| Box::new(rows.columns()), &mut file)?;
            return file.commit().and_then(|()| folder.commit()).map(|()| None);
        }
        let others = |rows: Result<Column>| {
            rows?.by_shape(|rows, all| {
                Ok(Column::from_named(
                    all.into_iter().filter(|(name, _)| !self.partition_by.contains(name)),
                    rows.len(),
                ))
            })
        };
        if matches!(writer.format.family(), Format::Parquet | Format::Arrow) {
            // All files get the same types, also one that has only `()` in a column.
            writer.schema = schema_of(context, &|| Box::new(rows.columns().map(others)), &writer)?;
        }
        starts.push(rows.len());
        let folders = Vec::from_iter(
            partition_folders(&self.partition_by, &keys)?.into_iter().zip(starts.windows(2)),
        );
        let notes = context.run(&folders, |(path, ends)| {
            let (own, mut file) =
                (Run::new(scratch.slice(rows, ends[0]..ends[1])?), folder.file(path, &name)?);
            let note = writer.write(context, &|| Box::new(own.columns().map(others)), &mut file)?;
            file.commit().map(|()| note)
        })?;
        folder.commit().map(|()| notes.into_iter().flatten().next())
    }

    /// The values of each run of rows that share them, and where it starts.
    fn partitions(&self, rows: &Run) -> Result<(Vec<Vec<Value>>, Vec<usize>)> {
        let (mut keys, mut starts, mut position) = (Vec::<Vec<Value>>::new(), Vec::new(), 0);
        for block in rows.blocks() {
            let columns = block
                .load(Projection::only(Some(&self.partition_by)))?
                .values
                .fields(&self.partition_by)?;
            for row in 0..block.rows() {
                let is_same =
                    |(column, value): (&Column, &Value)| column.compare_to(row, value).is_eq();
                if !keys.last().is_some_and(|last| columns.iter().zip(last).all(is_same)) {
                    keys.push(columns.iter().map(|column| column.get(row)).collect());
                    starts.push(position + row);
                }
            }
            position += block.rows();
            if keys.len() > MAX_PARTITIONS {
                return Err(Error::new(format!(
                    "`partition_by` would make more than {} folders",
                    thousands(MAX_PARTITIONS)
                )));
            }
        }
        Ok((keys, starts))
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
