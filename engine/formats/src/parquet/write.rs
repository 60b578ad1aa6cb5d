//! Writing Parquet.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rhaisin_context::Context;
use rhaisin_value::{Column, Result};

use super::failure;
use super::schema::Kinds;
use super::to_arrow::arrays;
use crate::{Columns, Output};

/// A row group is held in memory until it ends.
const ROW_GROUP_BYTES: usize = 64 << 20;

/// Writes a column for every field that any row has. Arrays become lists, and maps structs.
pub fn write_parquet(context: &Context, rows: Columns, file: &mut Output) -> Result<()> {
    let mut kinds = Kinds::default();
    context.stream(rows(), Kinds::of_rows, |found| kinds.merge(found))?;
    let schema = Arc::new(Schema::new(kinds.fields()));
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer =
        ArrowWriter::try_new(file, schema.clone(), Some(properties)).map_err(failure)?;
    let encode = |rows: &Column| {
        RecordBatch::try_new(schema.clone(), arrays(rows, schema.fields())?).map_err(failure)
    };
    context.stream(rows(), encode, |batch| {
        writer.write(&batch).map_err(failure)?;
        if writer.memory_size() > ROW_GROUP_BYTES {
            writer.flush().map_err(failure)
        } else {
            Ok(())
        }
    })?;
    writer.close().map(drop).map_err(failure)
}
