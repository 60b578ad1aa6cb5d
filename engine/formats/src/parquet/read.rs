//! Reading Parquet a row group at a time, and only the columns and the groups that are needed.

use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type as PhysicalType;
use parquet::file::metadata::ColumnChunkMetaData;
use rhaisin_value::{BLOCK_BYTES, BLOCK_ROWS, Column, Error, Result, Shape};

use super::numbers::Numbers;
use super::statistics::{is_narrow, may_match};
use super::{guarded, times};
use crate::arrow::{Converter, dates};
use crate::guard::damaged;
use crate::shared_file::SharedFile;
use crate::stated::{Scan, TypedFile};
use crate::{Format, Morsel, Morsels, Predicate};

/// Each part of a row group decodes its dictionaries again.
const MIN_MORSEL_ROWS: usize = 128 << 10;

/// A writer gives a dictionary up at about this size.
const MAX_DICTIONARY_BYTES: i64 = 256 << 10;

pub(crate) struct ParquetFile {
    file: SharedFile,
    metadata: ArrowReaderMetadata,
    names: Shape,
    /// For each column that has no parts, its place among the chunks of a row group.
    chunks: Vec<Option<usize>>,
}

impl TypedFile for ParquetFile {
    fn fields(&self) -> &Fields {
        self.metadata.schema().fields()
    }

    fn rows(&self) -> usize {
        self.metadata.metadata().file_metadata().num_rows() as usize
    }

    fn is_narrow(&self, column: &str) -> bool {
        guarded(|| Ok::<_, Error>(is_narrow(&self.metadata, column))).unwrap_or(false)
    }

    fn row_groups(&self, predicates: &[&dyn Predicate]) -> Result<Vec<(usize, bool)>> {
        let groups = self.metadata.metadata().row_groups().iter();
        let matches = guarded(|| Ok::<_, Error>(may_match(&self.metadata, predicates)))?;
        Ok(groups.map(|group| group.num_rows().max(0) as usize).zip(matches).collect())
    }

    /// Large row groups are cut until there are about as many morsels as are wanted, unless each
    /// would fetch all of its group.
    fn morsels(mut self: Box<Self>, scan: Scan) -> Result<Morsels<'static>> {
        let (matches, wanted) = (
            self.row_groups(scan.predicates)?,
            if self.file.is_remote() { 1 } else { scan.morsels },
        );
        let (groups, mut parts, mut start) =
            (matches.iter().filter(|group| group.1).count(), Vec::new(), 0);
        for (index, (all, may_match)) in matches.into_iter().enumerate() {
            let rows =
                scan.rows.start.saturating_sub(start)..scan.rows.end.saturating_sub(start).min(all);
            start += all;
            if may_match && !rows.is_empty() {
                let count = wanted.div_ceil(groups).min(rows.len() / MIN_MORSEL_ROWS).max(1);
                let edge = |part| {
                    if part == count { rows.end } else { rows.start + rows.len() / count * part }
                };
                parts.extend((0..count).map(|part| (index, edge(part)..edge(part + 1))));
            }
        }
        self.metadata = self.in_our_layout().unwrap_or(self.metadata);
        let (share, Scan { columns, stage, .. }) =
            (self.file.length as usize / parts.len().max(1), scan);
        let file = Arc::new((*self, columns));
        Ok(Box::new(parts.into_iter().map(move |(group, rows)| -> Result<Morsel> {
            stage.finish(share);
            // Opening a morsel decodes pages, which is no work for the thread that draws it.
            let (file, failed) =
                (file.clone(), |error| Box::new(std::iter::once(Err(error))) as Morsel);
            Ok(Box::new(
                std::iter::once_with(move || {
                    file.0.morsel(&file.1, group, rows).unwrap_or_else(failed)
                })
                .flatten(),
            ))
        })))
    }
}

impl ParquetFile {
    pub(crate) fn open(file: SharedFile) -> Result<Self> {
        let metadata = guarded(|| ArrowReaderMetadata::load(&file, Default::default()))?;
        let groups = metadata.metadata().row_groups().iter();
        let rows = groups.map(|group| i128::from(group.num_rows().max(0))).sum();
        check_rows(metadata.metadata().file_metadata().num_rows(), rows)?;
        let (metadata, mut chunks) = (times::corrected(&file, metadata)?, Vec::new());
        let (fields, leaves) = (metadata.schema().fields(), metadata.parquet_schema());
        chunks.resize(leaves.root_schema().get_fields().len(), None);
        for leaf in
            (0..leaves.num_columns()).filter(|&leaf| leaves.column(leaf).path().parts().len() == 1)
        {
            chunks[leaves.get_column_root_idx(leaf)] = Some(leaf);
        }
        if chunks.len() != fields.len() {
            return Err(damaged(Format::Parquet, "a column has no parts"));
        }
        Ok(Self {
            names: fields.iter().map(|field| field.name().as_str()).collect(),
            file,
            metadata,
            chunks,
        })
    }

    /// Asks the decoder for the arrays that columns hold, so that they need no conversion.
    fn in_our_layout(&self) -> Option<ArrowReaderMetadata> {
        let chunks = self.metadata.metadata().row_groups().first()?.columns();
        let data_type = |place: usize, field: &Field| match (
            field.data_type(),
            self.chunks[place].and_then(|leaf| chunks.get(leaf)),
        ) {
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
        times::with_types(&self.metadata, data_type).ok()
    }

    fn morsel(
        &self,
        columns: &[(usize, Converter)],
        index: usize,
        rows: Range<usize>,
    ) -> Result<Morsel<'static>> {
        let group = self.metadata.metadata().row_group(index);
        let row_bytes = (group.total_byte_size() / group.num_rows()).max(1) as usize;
        let (size, schema) =
            ((4 * BLOCK_BYTES / row_bytes).clamp(1, BLOCK_ROWS), self.metadata.schema());
        let is_read = |&(leaf, _): &(usize, _)| {
            let root = self.metadata.parquet_schema().get_column_root_idx(leaf);
            columns.iter().any(|(column, _)| *column == root)
        };
        let chunks =
            group.columns().iter().enumerate().filter(is_read).map(|(_, chunk)| chunk.byte_range());
        let chunks = guarded(|| Ok::<_, Error>(Vec::from_iter(chunks)))?;
        let file =
            self.file.holding(chunks.into_iter().map(|(start, length)| start..start + length))?;
        let (mut numbers, mut others) = (Vec::new(), Vec::new());
        for (column, converter) in columns.iter().cloned() {
            let field = schema.field(column);
            let open = |chunk| {
                Numbers::new(file.clone(), chunk, field.data_type(), group.num_rows() as usize)
            };
            match guarded(|| self.chunks[column].map(|leaf| open(group.column(leaf))).transpose())?
                .flatten()
            {
                Some(mut decoder) => {
                    guarded(|| decoder.skip(rows.start))?;
                    numbers.push((column, decoder, converter));
                }
                None => others.push((column, converter)),
            }
        }
        let builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(file, self.metadata.clone());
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
            for (index, decoder, converter) in &mut numbers {
                let array = guarded(|| decoder.read(length))?;
                let column =
                    if decoder.has_days() { dates(&array) } else { converter.column(&array) };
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
        false => {
            Err(damaged(Format::Parquet, format_args!("it states {stated} rows and has {found}")))
        }
    }
}
