//! The types of times that the decoder would get wrong by itself.

use std::cell::RefCell;

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampSecondType;
use arrow_array::{Array, make_array};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use base64::Engine;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ProjectionMask};
use parquet::basic::Type as PhysicalType;
use rhaisin_value::Result;

use super::guarded;
use crate::arrow::map_type;
use crate::shared_file::SharedFile;

/// Nanoseconds reach only from 1677 to 2262.
const MAX_SECONDS: u64 = i64::MAX as u64 / 1_000_000_000 - 1;

pub(super) fn corrected(
    file: &SharedFile,
    metadata: ArrowReaderMetadata,
) -> Result<ArrowReaderMetadata> {
    let leaves = metadata.parquet_schema();
    let old = (0..leaves.num_columns())
        .filter(|&leaf| leaves.column(leaf).physical_type() == PhysicalType::INT96);
    let mut wide = Vec::from_iter(old.map(|leaf| leaves.get_column_root_idx(leaf)));
    // Spark has nothing finer than microseconds, so its files need no look.
    if !wide.is_empty() && value_of(&metadata, "org.apache.spark.version").is_none() {
        let in_seconds = with_types(&metadata, |place, field| {
            in_unit(field, wide.contains(&place).then_some(TimeUnit::Second))
        })?;
        let is_far = |place: &usize| has_far_times(file, &in_seconds, *place);
        wide = wide
            .iter()
            .filter_map(|place| is_far(place).map(|is_far| is_far.then_some(*place)).transpose())
            .collect::<Result<_>>()?;
    }
    let written = value_of(&metadata, ARROW_SCHEMA_META_KEY).and_then(|text| {
        let bytes = base64::prelude::BASE64_STANDARD.decode(text).ok()?;
        guarded(|| arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes)).ok()
    });
    let corrected = |place: usize, field: &Field| match wide.contains(&place) {
        true => in_unit(field, Some(TimeUnit::Microsecond)),
        false => with_zones(
            field,
            written
                .as_ref()
                .and_then(|schema| schema.fields().get(place))
                .map(|own| own.data_type()),
        ),
    };
    match metadata
        .schema()
        .fields()
        .iter()
        .enumerate()
        .all(|(place, field)| corrected(place, field) == *field.data_type())
    {
        true => Ok(metadata),
        false => with_types(&metadata, corrected),
    }
}

/// The same file, with the types that the decoder is to give.
pub(super) fn with_types(
    metadata: &ArrowReaderMetadata,
    data_type: impl Fn(usize, &Field) -> DataType,
) -> Result<ArrowReaderMetadata> {
    let fields = metadata.schema().fields().iter().enumerate();
    let fields = Vec::from_iter(
        fields.map(|(place, field)| field.as_ref().clone().with_data_type(data_type(place, field))),
    );
    let options = ArrowReaderOptions::new().with_schema(Schema::new(fields).into());
    guarded(|| ArrowReaderMetadata::try_new(metadata.metadata().clone(), options))
}

fn value_of<'m>(metadata: &'m ArrowReaderMetadata, key: &str) -> Option<&'m str> {
    metadata
        .metadata()
        .file_metadata()
        .key_value_metadata()?
        .iter()
        .find(|pair| pair.key == key)?
        .value
        .as_deref()
}

fn in_unit(field: &Field, unit: Option<TimeUnit>) -> DataType {
    map_type(field.data_type(), &|own| match (own, unit) {
        (DataType::Timestamp(TimeUnit::Nanosecond, zone), Some(unit)) => {
            DataType::Timestamp(unit, zone)
        }
        (other, _) => other,
    })
}

/// The decoder forgets the zone of a time whose writer had to change its unit, as from seconds.
fn with_zones(field: &Field, written: Option<&DataType>) -> DataType {
    let zones = RefCell::new(Vec::new());
    map_type(written.unwrap_or(&DataType::Null), &|own| {
        if let DataType::Timestamp(_, zone) = &own {
            zones.borrow_mut().insert(0, zone.clone());
        }
        own
    });
    map_type(field.data_type(), &|own| match own {
        DataType::Timestamp(unit, zone) => {
            let written = zones.borrow_mut().pop().flatten();
            DataType::Timestamp(unit, zone.map(|zone| written.unwrap_or(zone)))
        }
        other => other,
    })
}

fn has_far_times(
    file: &SharedFile,
    in_seconds: &ArrowReaderMetadata,
    column: usize,
) -> Result<bool> {
    fn is_far(array: &dyn Array) -> bool {
        match array.as_primitive_opt::<TimestampSecondType>() {
            Some(seconds) => {
                seconds.iter().flatten().any(|seconds| seconds.unsigned_abs() > MAX_SECONDS)
            }
            None => {
                array.to_data().child_data().iter().any(|part| is_far(&make_array(part.clone())))
            }
        }
    }
    let builder =
        ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), in_seconds.clone());
    let projection = ProjectionMask::roots(builder.parquet_schema(), [column]);
    let mut batches = guarded(|| builder.with_projection(projection).build())?;
    while let Some(batch) = guarded(|| batches.next().transpose())? {
        if is_far(batch.column(0)) {
            return Ok(true);
        }
    }
    Ok(false)
}
