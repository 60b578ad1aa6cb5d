//! Ruling row groups out by the least and the greatest value of a column.

use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::file::metadata::RowGroupMetaData;
use rhaisin_value::{Data, Value};

use crate::Predicate;
use crate::arrow::Converter;

/// For each row group, whether it may have a row that passes all the predicates.
pub(super) fn may_match(file: &ArrowReaderMetadata, predicates: &[&dyn Predicate]) -> Vec<bool> {
    let groups = file.metadata().row_groups();
    let mut matches = vec![true; groups.len()];
    for predicate in predicates {
        let column =
            StatisticsConverter::try_new(predicate.field(), file.schema(), file.parquet_schema());
        let Ok(column) = column else { continue };
        let may_be_nan = column.arrow_field().data_type().is_floating();
        for (group, matches) in groups.iter().zip(&mut matches) {
            let bounds = bounds(&column, group);
            *matches &=
                bounds.is_none_or(|bounds| predicate.may_hold(bounds.each_ref(), may_be_nan));
        }
    }
    matches
}

/// Whether all of a column's decimals or unsigned integers are known to lose no digit.
pub(super) fn is_narrow(file: &ArrowReaderMetadata, column: &str) -> bool {
    let groups = file.metadata().row_groups();
    StatisticsConverter::try_new(column, file.schema(), file.parquet_schema())
        .is_ok_and(|column| groups.iter().all(|group| bounds(&column, group).is_some()))
}

/// Gives `None` unless the values that a script sees are in the order of those in the file.
fn bounds(column: &StatisticsConverter, group: &RowGroupMetaData) -> Option<[Value; 2]> {
    let statistics = group.columns().get(column.parquet_column_index()?)?.statistics()?;
    let data_type = column.arrow_field().data_type();
    // Old writers compared bytes and unsigned numbers as if they had a sign.
    let is_signed = data_type.is_signed_integer() || data_type.is_floating();
    if statistics.is_min_max_deprecated() && !is_signed {
        return None;
    }
    let [least, greatest] = [column.row_group_mins([group]), column.row_group_maxes([group])]
        .map(|array| Converter::default().column(&array.ok()?).ok());
    let (least, greatest) = (least?, greatest?);
    match (least.data(), greatest.data()) {
        _ if least.validity().is_some() || greatest.validity().is_some() => None,
        (Data::Times(first, time), Data::Times(last, _)) => {
            Some(time.text_bounds([first.value(0), last.value(0)])?.map(Value::from))
        }
        (Data::Texts(_), Data::Texts(_)) if data_type.is_numeric() || data_type.is_temporal() => {
            None
        }
        // A decimal between two that are floats may have too many digits to be one.
        (Data::Floats(_), _) | (_, Data::Floats(_)) if !data_type.is_floating() => None,
        (Data::Ints(_), Data::Ints(_))
        | (Data::Floats(_), Data::Floats(_))
        | (Data::Decimals { .. }, Data::Decimals { .. })
        | (Data::Texts(_), Data::Texts(_)) => Some([least.get(0), greatest.get(0)]),
        _ => None,
    }
}
