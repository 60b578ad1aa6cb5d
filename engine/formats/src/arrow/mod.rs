//! Arrow's arrays, by way of which Parquet is read and written too, and Arrow's own files.

mod digits;
mod from_arrow;
mod kinds;
mod outline;
mod read;
mod schema;
mod to_arrow;
mod write;

use arrow_schema::{DataType, FieldRef};
pub(crate) use digits::{Digits, Seen, may_be_wide, suits_float};
pub(crate) use from_arrow::{Converter, dates};
pub use outline::Outline;
pub(crate) use read::ArrowFile;
pub use schema::schema_of;
pub(crate) use schema::{Target, targets};
pub(crate) use write::write;

/// A type with each type within it, and then itself, as `change` makes them.
pub(crate) fn map_type(data_type: &DataType, change: &impl Fn(DataType) -> DataType) -> DataType {
    let field = |own: &FieldRef| {
        FieldRef::new(own.as_ref().clone().with_data_type(map_type(own.data_type(), change)))
    };
    change(match data_type {
        DataType::List(item) => DataType::List(field(item)),
        DataType::LargeList(item) => DataType::LargeList(field(item)),
        DataType::FixedSizeList(item, length) => DataType::FixedSizeList(field(item), *length),
        DataType::Map(entries, is_sorted) => DataType::Map(field(entries), *is_sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(field).collect()),
        DataType::Dictionary(key, values) => {
            DataType::Dictionary(key.clone(), map_type(values, change).into())
        }
        other => other.clone(),
    })
}

/// The scale of a decimal, and how many digits it may have.
fn decimal(data_type: &DataType) -> Option<(i8, u8)> {
    use DataType::*;
    let (&Decimal32(digits, scale)
    | &Decimal64(digits, scale)
    | &Decimal128(digits, scale)
    | &Decimal256(digits, scale)) = data_type
    else {
        return None;
    };
    Some((scale, digits))
}
