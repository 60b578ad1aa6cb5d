//! Reading Parquet a row group at a time, and only the columns and the groups that are needed.

use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Schema};
use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type as PhysicalType;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use rhaisin_context::Stage;
use rhaisin_value::{BLOCK_BYTES, BLOCK_ROWS, Column, Error, Result, Shape};
use rustix::buffer::spare_capacity;
use rustix::io::pread;

use super::from_arrow::{Converter, dates};
use super::numbers::Numbers;
use super::statistics::may_match;
use crate::input::is_gzip;
use crate::{Morsel, Morsels, Pushdown};

/// Each part of a row group decodes its dictionaries again.
const MIN_MORSEL_ROWS: usize = 128 << 10;

/// A writer gives a dictionary up at about this size.
const MAX_DICTIONARY_BYTES: i64 = 256 << 10;

pub(crate) struct ParquetFile {
    file: SharedFile,
    metadata: ArrowReaderMetadata,
    pub(crate) names: Shape,
    /// Of the file as it lies on the disk.
    bytes: usize,
}

impl ParquetFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let bytes = file.metadata()?.len() as usize;
        // The format is read from its end.
        if is_gzip(path) {
            let packed = std::mem::replace(&mut file, tempfile::tempfile()?);
            std::io::copy(&mut MultiGzDecoder::new(packed), &mut file)?;
        }
        let file = SharedFile { length: file.metadata()?.len(), file: file.into(), offset: 0 };
        let metadata = guarded(|| ArrowReaderMetadata::load(&file, Default::default()))?;
        let fields = metadata.schema().fields();
        let names: Shape = fields.iter().map(|field| field.name().as_str()).collect();
        if names.len() < fields.len() {
            return Err(Error::new("two of its columns have the same name"));
        }
        let groups = metadata.metadata().row_groups().iter();
        let rows = groups.map(|group| i128::from(group.num_rows().max(0))).sum();
        check_rows(metadata.metadata().file_metadata().num_rows(), rows)?;
        Ok(Self { file, metadata, names, bytes })
    }

    pub(crate) fn rows(&self) -> usize {
        self.metadata.metadata().file_metadata().num_rows() as usize
    }

    /// Large row groups are cut until there are about `wanted` morsels.
    pub(crate) fn morsels<'a>(
        mut self,
        pushdown: Pushdown<'a>,
        wanted: usize,
        stage: Arc<Stage>,
    ) -> Result<Morsels<'a>> {
        let groups = self.metadata.metadata().row_groups();
        let matches = guarded(|| Ok::<_, Error>(may_match(&self.metadata, pushdown.predicates)))?;
        let groups: Vec<_> =
            groups.iter().enumerate().filter(|&(index, _)| matches[index]).collect();
        let mut parts = Vec::new();
        for &(index, group) in groups.iter().filter(|(_, group)| group.num_rows() > 0) {
            let rows = group.num_rows() as usize;
            let count = wanted.div_ceil(groups.len()).min(rows / MIN_MORSEL_ROWS).max(1);
            let edge = |part| if part == count { rows } else { rows / count * part };
            parts.extend((0..count).map(|part| (index, edge(part)..edge(part + 1))));
        }
        let is_read = |name| pushdown.fields.is_none_or(|fields| fields.contains(name));
        let columns = self.names.names().enumerate().filter(|(_, name)| is_read(*name));
        let columns: Vec<usize> = columns.map(|(index, _)| index).collect();
        self.metadata = self.in_our_layout().unwrap_or(self.metadata);
        let (share, file) = (self.bytes / parts.len().max(1), Arc::new((self, columns)));
        Ok(Box::new(parts.into_iter().map(move |(group, rows)| -> Result<Morsel> {
            stage.finish(share);
            file.0.morsel(&file.1, group, rows)
        })))
    }

    /// Asks the decoder for the arrays that columns hold, so that they need no conversion.
    fn in_our_layout(&self) -> Option<ArrowReaderMetadata> {
        let (parquet, schema) = (self.metadata.metadata(), self.metadata.schema());
        let chunks = parquet.row_groups().first()?.columns();
        let field = |field: &FieldRef| {
            let chunk =
                chunks.iter().find(|chunk| chunk.column_path().parts() == [field.name().as_str()]);
            let data_type = match (field.data_type(), chunk) {
                (text, Some(chunk)) if is_text(text) && has_small_dictionary(chunk) => {
                    DataType::Dictionary(DataType::UInt32.into(), DataType::Utf8.into())
                }
                (text, Some(_)) if is_text(text) => DataType::Utf8View,
                (&DataType::Decimal128(digits @ ..=18, scale), Some(chunk))
                    if chunk.column_type() == PhysicalType::INT64 =>
                {
                    DataType::Decimal64(digits, scale)
                }
                (other, _) => other.clone(),
            };
            field.as_ref().clone().with_data_type(data_type)
        };
        let ours = Schema::new(Vec::from_iter(schema.fields().iter().map(field)));
        let options = ArrowReaderOptions::new().with_schema(ours.into());
        guarded(|| ArrowReaderMetadata::try_new(parquet.clone(), options)).ok()
    }

    fn morsel(
        &self,
        columns: &[usize],
        index: usize,
        rows: Range<usize>,
    ) -> Result<Morsel<'static>> {
        let group = self.metadata.metadata().row_group(index);
        let row_bytes = (group.total_byte_size() / group.num_rows()).max(1) as usize;
        let (size, schema) =
            ((4 * BLOCK_BYTES / row_bytes).clamp(1, BLOCK_ROWS), self.metadata.schema());
        let (mut numbers, mut others) = (Vec::new(), Vec::new());
        for &column in columns {
            let field = schema.fields()[column].clone();
            let is_own = |chunk: &&ColumnChunkMetaData| {
                chunk.column_path().parts() == [field.name().as_str()]
            };
            let open = |chunk| {
                Numbers::new(self.file.clone(), chunk, field.data_type(), group.num_rows() as usize)
            };
            match guarded(|| group.columns().iter().find(is_own).map(open).transpose())?.flatten() {
                Some(mut decoder) => {
                    guarded(|| decoder.skip(rows.start))?;
                    numbers.push((column, decoder));
                }
                None => others.push((column, Converter::default())),
            }
        }
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
            self.file.clone(),
            self.metadata.clone(),
        );
        let projection =
            ProjectionMask::roots(builder.parquet_schema(), others.iter().map(|other| other.0));
        let mut builder =
            builder.with_projection(projection).with_row_groups(vec![index]).with_batch_size(size);
        if rows.len() < group.num_rows() as usize {
            builder = builder.with_offset(rows.start).with_limit(rows.len());
        }
        let needs_arrow = !others.is_empty() || numbers.is_empty();
        let mut reader = needs_arrow.then(|| guarded(|| builder.build())).transpose()?;
        let (names, schema, mut count) = (self.names.unshared(), schema.clone(), 0);
        let mut next = move || {
            let batch =
                reader.as_mut().map(|reader| guarded(|| reader.next().transpose())).transpose()?;
            let length = match &batch {
                Some(batch) => batch.as_ref().map_or(0, |batch| batch.num_rows()),
                None => size.min(rows.len() - count),
            };
            count += length;
            if length == 0 || count > rows.len() {
                return check_rows(rows.len() as i64, count as i128).map(|()| None);
            }
            let mut fields = vec![Column::nulls(length); names.len()];
            let locate = |index: usize, error: Error| {
                error.within(format_args!("column {:?}", schema.field(index).name()))
            };
            for ((index, converter), array) in
                others.iter_mut().zip(batch.iter().flatten().flat_map(|batch| batch.columns()))
            {
                fields[*index] = converter.column(array).map_err(|error| locate(*index, error))?;
            }
            for (index, decoder) in &mut numbers {
                let array = guarded(|| decoder.read(length))?;
                let column = if decoder.has_days() {
                    dates(&array)
                } else {
                    Converter::default().column(&array)
                };
                fields[*index] = column.map_err(|error| locate(*index, error))?;
            }
            Ok((!fields.is_empty()).then(|| Column::from_fields(names.clone(), fields)))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }
}

fn is_text(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => values.is_string(),
        plain => plain.is_string(),
    }
}

fn has_small_dictionary(chunk: &ColumnChunkMetaData) -> bool {
    let bytes =
        chunk.dictionary_page_offset().and_then(|at| chunk.data_page_offset().checked_sub(at));
    bytes.is_some_and(|bytes| bytes < MAX_DICTIONARY_BYTES.min(chunk.num_values()))
}

fn check_rows(stated: i64, found: i128) -> Result<()> {
    match i128::from(stated) == found {
        true => Ok(()),
        false => Err(damaged(format_args!("it states {stated} rows and has {found}"))),
    }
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

/// One descriptor for all threads. Copies of a `File` would share their position.
#[derive(Clone)]
struct SharedFile {
    file: Arc<File>,
    length: u64,
    offset: u64,
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.file.read_at(buffer, self.offset).inspect(|&bytes| self.offset += bytes as u64)
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Self>;

    fn get_read(&self, offset: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::with_capacity(1024, Self { offset, ..self.clone() }))
    }

    fn get_bytes(&self, offset: u64, length: usize) -> Result<Bytes, ParquetError> {
        let cut_short = || ParquetError::EOF("a page lies past the end of the file".to_owned());
        if offset.saturating_add(length as u64) > self.length {
            return Err(cut_short());
        }
        // Zeroing the buffer first would cost about as much as reading into it.
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let at = offset + bytes.len() as u64;
            if pread(&self.file, spare_capacity(&mut bytes), at).map_err(std::io::Error::from)? == 0
            {
                return Err(cut_short());
            }
        }
        Ok(bytes.into())
    }
}
