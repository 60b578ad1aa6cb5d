//! Writing Parquet. Each column of a row group is encoded by itself, so the threads share even one
//! group, and only a few encoders with their tables exist at once, however wide the rows are.

use std::sync::Arc;

use arrow_schema::{Fields, Schema};
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, compute_leaves};
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter, add_encoded_arrow_schema_to_metadata};
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use crate::arrow::Target;
use crate::writer::grouped;
use crate::{Columns, Output, failure};

/// A row group is held in memory until it ends.
const GROUP_ROWS: usize = 256 << 10;
const GROUP_BYTES: usize = 32 << 20;

pub(crate) fn write(
    context: &Context,
    rows: Columns,
    targets: &[Target],
    file: &mut Output,
) -> Result<()> {
    let schema = Schema::new(Fields::from_iter(targets.iter().map(|target| target.field.clone())));
    let (leaves, mut properties) =
        (ArrowSchemaConverter::new().convert(&schema).map_err(failure)?, settings().build());
    add_encoded_arrow_schema_to_metadata(&schema, &mut properties);
    let mut writer = SerializedFileWriter::new(file, leaves.root_schema_ptr(), properties.into())
        .map_err(failure)?;
    let tasks =
        grouped(rows, GROUP_ROWS, GROUP_BYTES).flat_map(|group| match group.map(Arc::new) {
            Ok(group) => Vec::from_iter(targets.iter().map(|target| Ok((group.clone(), target)))),
            Err(error) => vec![Err(error)],
        });
    let mut chunks = Vec::new();
    context.stream_to(
        tasks,
        |(group, target)| encode(&group, target),
        |more| {
            chunks.extend(more);
            if chunks.len() == leaves.num_columns() {
                let mut group = writer.next_row_group().map_err(failure)?;
                chunks
                    .drain(..)
                    .try_for_each(|chunk| chunk.append_to_row_group(&mut group))
                    .map_err(failure)?;
                group.close().map_err(failure)?;
            }
            Ok(())
        },
    )?;
    writer.close().map(drop).map_err(failure)
}

fn settings() -> WriterPropertiesBuilder {
    WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
}

fn encode(blocks: &[Column], target: &Target) -> Result<Vec<ArrowColumnChunk>> {
    let options = ArrowWriterOptions::new()
        .with_properties(settings().build())
        .with_skip_arrow_metadata(true);
    let alone = ArrowWriter::try_new_with_options(
        std::io::sink(),
        Schema::new([target.field.clone()]).into(),
        options,
    );
    let (_, factory) = alone.and_then(ArrowWriter::into_serialized_writer).map_err(failure)?;
    let mut writers = factory.create_column_writers(0).map_err(failure)?;
    for rows in blocks {
        let leaves = compute_leaves(&target.field, &target.array(rows)?).map_err(failure)?;
        writers
            .iter_mut()
            .zip(leaves)
            .try_for_each(|(writer, leaf)| writer.write(&leaf))
            .map_err(failure)?;
    }
    writers.into_iter().map(|writer| writer.close().map_err(failure)).collect()
}
