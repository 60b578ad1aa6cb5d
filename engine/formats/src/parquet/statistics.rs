//! The least and the greatest value of a column, by which row groups are ruled out.

use arrow_array::Array;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::statistics::Statistics;
use rhaisin_value::{Column, Data, Value};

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
        for (group, matches) in groups.iter().zip(&mut matches) {
            let bounds = bounds(&column, group);
            *matches &= bounds.is_none_or(|bounds| predicate.may_hold(bounds.each_ref()));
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

/// Longer bounds are left to the encoder, which cuts them short.
const MAX_BOUND_BYTES: usize = 64;

/// Those of some columns of text. The encoder would compare each row, also of a dictionary.
pub(super) fn of_texts(blocks: &[Column]) -> Option<Statistics> {
    // The first bytes of two texts nearly always decide.
    let ranked = |text: &str| text.as_bytes().first_chunk().copied().map(u32::from_be_bytes);
    let is_less = |a: &str, b: &str| {
        ranked(a).zip(ranked(b)).filter(|(a, b)| a != b).map_or_else(|| a < b, |(a, b)| a < b)
    };
    let (mut bounds, mut nulls) = (None::<(&str, &str)>, 0);
    for block in blocks {
        let mut add = |text| {
            let (least, greatest) = bounds.get_or_insert((text, text));
            if is_less(text, least) {
                *least = text;
            } else if is_less(greatest, text) {
                *greatest = text;
            }
        };
        match block.data() {
            Data::Dictionary { codes, entries } if entries.len() <= codes.len() => {
                let mut is_used = vec![false; entries.len()];
                codes.iter().flatten().for_each(|code| is_used[code as usize] = true);
                (0..entries.len())
                    .filter(|&code| is_used[code])
                    .for_each(|code| add(entries.value(code)));
            }
            _ => (0..block.len()).filter_map(|row| block.text(row)).for_each(add),
        }
        nulls += block.validity().map_or(0, |valid| valid.null_count() as u64);
    }
    let (least, greatest) =
        bounds.filter(|(least, greatest)| least.len().max(greatest.len()) <= MAX_BOUND_BYTES)?;
    Some(Statistics::byte_array(
        Some(least.into()),
        Some(greatest.into()),
        None,
        Some(nulls),
        false,
    ))
}
