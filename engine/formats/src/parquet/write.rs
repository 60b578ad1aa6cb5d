//! Writing Parquet. Each column of a row group is encoded by itself, so the threads share even one
//! group, and only a few encoders with their tables exist at once, however wide the rows are.

use std::sync::Arc;

use arrow_array::{ArrayRef, DictionaryArray};
use arrow_schema::{Fields, Schema};
use parquet::arrow::arrow_writer::ArrowColumnWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, compute_leaves};
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter, add_encoded_arrow_schema_to_metadata};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use rhaisin_context::Context;
use rhaisin_value::{Column, Data, Numbering, Result};

use super::statistics::of_texts;
use crate::arrow::Target;
use crate::cells::field;
use crate::writer::grouped;
use crate::{Columns, Output, failure};

/// A row group is held in memory until it ends.
const GROUP_ROWS: usize = 256 << 10;
const GROUP_BYTES: usize = 32 << 20;

const SAMPLED_ROWS: usize = 1000;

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
        .set_write_batch_size(rhaisin_value::BLOCK_ROWS)
}

fn encode(blocks: &[Column], target: &Target) -> Result<Vec<ArrowColumnChunk>> {
    let target = target.as_held();
    let (own, data_type) = (
        Vec::from_iter(blocks.iter().map(|rows| field(rows, target.field.name()))),
        target.field.data_type(),
    );
    let has_texts =
        own.iter().all(|column| matches!(column.data(), Data::Texts(_) | Data::Dictionary { .. }));
    let statistics = (has_texts && data_type.is_string()).then(|| of_texts(&own)).flatten();
    let properties = settings()
        .set_dictionary_enabled(data_type.is_nested() || repeats(&own))
        .set_statistics_enabled(if statistics.is_some() {
            EnabledStatistics::None
        } else {
            EnabledStatistics::Chunk
        })
        .build();
    let options =
        ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    let alone = ArrowWriter::try_new_with_options(
        std::io::sink(),
        Schema::new([target.field.clone()]).into(),
        options,
    );
    let (_, factory) = alone.and_then(ArrowWriter::into_serialized_writer).map_err(failure)?;
    let mut writers = factory.create_column_writers(0).map_err(failure)?;
    for (rows, column) in blocks.iter().zip(own) {
        // The encoder takes text in any layout.
        let array: ArrayRef = match column.data() {
            Data::Texts(texts) if data_type.is_string() => Arc::new(texts.clone()),
            Data::Dictionary { codes, entries } if data_type.is_string() => {
                Arc::new(DictionaryArray::try_new(codes.clone(), entries.clone()).map_err(failure)?)
            }
            _ => target.array(rows)?,
        };
        let leaves = compute_leaves(&target.field, &array).map_err(failure)?;
        writers
            .iter_mut()
            .zip(leaves)
            .try_for_each(|(writer, leaf)| writer.write(&leaf))
            .map_err(failure)?;
    }
    let close = |writer: ArrowColumnWriter| {
        let mut chunk = writer.close()?;
        if let Some(statistics) = &statistics {
            let metadata = &mut chunk.close_mut().metadata;
            *metadata =
                metadata.clone().into_builder().set_statistics(statistics.clone()).build()?;
        }
        Ok(chunk)
    };
    writers.into_iter().map(close).collect::<Result<_, ParquetError>>().map_err(failure)
}

/// Whether a dictionary will pay. Finding out by filling one takes longer than all the rest. Among
/// 1,000 values of 16,000 different ones, about one in 32 is a repeat.
fn repeats(blocks: &[Column]) -> bool {
    let (mut numbering, mut numbers) = (Numbering::default(), Vec::new());
    let step = blocks.iter().map(Column::len).sum::<usize>() / SAMPLED_ROWS + 1;
    for block in blocks {
        let present = block.presence();
        let rows = (0..block.len())
            .step_by(step)
            .filter(|&row| present.as_ref().is_none_or(|all| all.is_valid(row)));
        numbering
            .number_all(&block.take(&Vec::from_iter(rows.map(|row| row as u32))), &mut numbers);
    }
    32 * (numbers.len() - numbering.len()) > numbers.len()
}
