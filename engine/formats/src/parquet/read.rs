use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use flate2::read::MultiGzDecoder;
use parking_lot::Mutex;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use rhaisin_context::Context;
use rhaisin_value::{Column, Error, Result, Shape};

use super::from_arrow::column;
use crate::input::is_gzip;
use crate::{Sink, Source};

const BATCH_BYTES: usize = 4 << 20;
const BATCH_ROWS: usize = 32 << 10;
/// Each takes a descriptor.
const MOST_READERS: usize = 16;

/// One row for each of a file's.
pub fn read_parquet(context: &Context, source: &Source, sink: &mut dyn Sink) -> Result<()> {
    source.each_path(|path| {
        if !is_gzip(path) {
            return read_file(context, &mut || File::open(path), sink);
        }
        // The format is read from its end. The copy loses its name at once, in case of a kill.
        let named = tempfile::NamedTempFile::new()?;
        let mut copies: Vec<_> = (0..=MOST_READERS).map(|_| named.reopen()).collect();
        let mut unpacked = named.into_file();
        std::io::copy(&mut MultiGzDecoder::new(File::open(path)?), &mut unpacked)?;
        read_file(context, &mut || copies.remove(0), sink)
    })
}

/// The columns are shared out among several readers, which advance in step on every core.
/// Each opens the file anew, as copies of one descriptor would share their position.
fn read_file(
    context: &Context,
    open: &mut dyn FnMut() -> std::io::Result<File>,
    sink: &mut dyn Sink,
) -> Result<()> {
    let file = open()?;
    let metadata = guarded(|| ArrowReaderMetadata::load(&file, Default::default()))?;
    let fields = metadata.schema().fields();
    let names: Shape = fields.iter().map(|field| field.name().as_str()).collect();
    if names.len() < fields.len() {
        return Err(Error::new("two of its columns have the same name"));
    }
    let indexes: Vec<usize> = (0..fields.len()).collect();
    let shares = indexes.chunks(indexes.len().div_ceil(MOST_READERS).max(1));
    let readers = shares.map(|share| reader(open()?, &metadata, share).map(Mutex::new));
    let readers = readers.collect::<Result<Vec<_>>>()?;
    let stated = metadata.metadata().file_metadata().num_rows();
    let (mut rows, stage) = (0, context.progress().stage(stated.try_into().ok()));
    loop {
        let columns = context.run(&readers, |reader| next_columns(&mut reader.lock()))?.concat();
        let length = columns.first().map_or(0, Column::len);
        if length == 0 || columns.len() < names.len() || columns.iter().any(|c| c.len() != length) {
            break;
        }
        rows += length;
        stage.begin(length);
        sink.push(Column::from_fields(names.clone(), columns))?;
    }
    match stated as usize == rows {
        true => Ok(()),
        false => Err(damaged(format_args!("it states {stated} rows and has {rows}"))),
    }
}

fn reader(
    file: File,
    metadata: &ArrowReaderMetadata,
    columns: &[usize],
) -> Result<ParquetRecordBatchReader> {
    let row_bytes = metadata
        .metadata()
        .row_groups()
        .iter()
        .map(|group| group.total_byte_size() / group.num_rows().max(1));
    let batch_rows = BATCH_BYTES / row_bytes.max().unwrap_or(0).max(1) as usize;
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata.clone());
    let projection = ProjectionMask::roots(builder.parquet_schema(), columns.iter().copied());
    guarded(|| {
        builder.with_projection(projection).with_batch_size(batch_rows.clamp(1, BATCH_ROWS)).build()
    })
}

fn next_columns(reader: &mut ParquetRecordBatchReader) -> Result<Vec<Column>> {
    let Some(batch) = guarded(|| reader.next().transpose())? else { return Ok(Vec::new()) };
    let fields = batch.schema_ref().fields().iter().zip(batch.columns());
    fields
        .map(|(field, array)| {
            column(array).map_err(|e| e.within(format_args!("column {:?}", field.name())))
        })
        .collect()
}

/// The decoder panics on some kinds of damage.
fn guarded<T, E: std::fmt::Display>(decode: impl FnOnce() -> Result<T, E>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode))
        .map_err(|_| damaged("a page cannot be decoded"))?
        .map_err(damaged)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("this is not Parquet, or it is damaged: {cause}"))
}
