use rhaisin_value::{Column, Shape, Value};

/// A row among several columns.
#[derive(Clone, Copy, Default)]
pub(crate) struct Address {
    pub(crate) piece: u32,
    pub(crate) row: u32,
}

/// Several columns, from which rows are taken in any order without first joining them.
pub(crate) enum Pieces {
    Fields(Shape, Vec<Pieces>),
    Whole(Vec<Column>),
}

impl Pieces {
    pub(crate) fn new(columns: Vec<Column>) -> Self {
        let split: Option<Vec<_>> = columns.iter().map(Column::as_fields).collect();
        match split.as_deref() {
            Some(all @ &[(shape, _), ..]) if all.iter().all(|(other, _)| *other == shape) => {
                let field = |index: usize| {
                    Self::new(all.iter().map(|(_, fields)| fields[index].clone()).collect())
                };
                Self::Fields(shape.clone(), (0..shape.len()).map(field).collect())
            }
            _ => Self::Whole(columns),
        }
    }

    #[inline]
    pub(crate) fn get(&self, address: Address) -> Value {
        match self {
            Self::Whole(columns) => columns[address.piece as usize].get(address.row as usize),
            Self::Fields(..) => self.take(&[address]).get(0),
        }
    }

    pub(crate) fn take(&self, addresses: &[Address]) -> Column {
        match self {
            Self::Whole(columns)
                if let Some(ints) = gather(columns, Column::as_ints, addresses) =>
            {
                Column::from_ints(ints)
            }
            Self::Whole(columns)
                if let Some(floats) = gather(columns, Column::as_floats, addresses) =>
            {
                Column::from_floats(floats)
            }
            Self::Whole(_) => addresses.iter().map(|&address| self.get(address)).collect(),
            Self::Fields(shape, fields) => Column::from_fields(
                shape.unshared(),
                fields.iter().map(|f| f.take(addresses)).collect(),
            ),
        }
    }
}

/// So tight a loop waits for many rows from memory at once. It fails if a column has another type.
fn gather<T: Copy>(
    columns: &[Column],
    view: impl Fn(&Column) -> Option<&[T]>,
    addresses: &[Address],
) -> Option<Vec<T>> {
    let mut values = Vec::with_capacity(addresses.len());
    for address in addresses {
        values.push(view(&columns[address.piece as usize])?[address.row as usize]);
    }
    Some(values)
}
