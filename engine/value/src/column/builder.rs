//! Collecting values into the tightest column that holds them all.

use super::scalars::Scalars;
use super::{Column, TextBuilder};
use crate::size::check_fields;
use crate::{Record, Result, Shape, Value, check_value};

#[derive(Default)]
pub struct ColumnBuilder {
    /// The rows before those in `state`, and how many they are.
    chunks: Vec<Column>,
    chunked_rows: usize,
    state: State,
    capacity: usize,
    /// The memory behind the values that went through [`Self::push_checked`].
    heap_bytes: usize,
}

enum State {
    /// So many `()`, which suit any column of scalars.
    Units(usize),
    Bools(Scalars<bool>),
    Ints(Scalars<i64>),
    Floats(Scalars<f64>),
    Texts(Box<TextBuilder>),
    Records(Shape, Vec<ColumnBuilder>),
    /// Vectors of one length, by place.
    Arrays(Vec<ColumnBuilder>),
    Mixed(Vec<Value>),
}

impl Default for State {
    fn default() -> Self {
        Self::Units(0)
    }
}

/// A wider map is taken for a dictionary, whose keys differ from row to row.
pub const MAX_FIELD_COLUMNS: usize = 1024;

/// A longer text stays a value of its own, which is shared where a view's would be copied.
const MAX_VIEWED_BYTES: usize = 16 << 10;

/// A closure's native code has a register or a column for each place of a vector up to this long.
const MAX_VECTOR_ITEMS: usize = 32;

/// Whether an array is a vector of floats, perhaps with a label beside it or at its end.
fn is_vector(items: &[Value]) -> bool {
    let is_number = |item: &Value| item.as_number().is_some();
    match items {
        [Value::Float(_), Value::Float(_), rest @ ..] => {
            items.len() <= MAX_VECTOR_ITEMS && rest.iter().all(is_number)
        }
        [Value::Array(inner), label] | [label, Value::Array(inner)] => {
            is_number(label) && is_vector(inner)
        }
        _ => false,
    }
}

impl ColumnBuilder {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { capacity, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.chunked_rows
            + match &self.state {
                State::Units(count) => *count,
                State::Ints(numbers) => numbers.values.len(),
                State::Floats(numbers) => numbers.values.len(),
                State::Bools(bools) => bools.values.len(),
                State::Texts(texts) => texts.len(),
                State::Records(_, parts) | State::Arrays(parts) => parts[0].len(),
                State::Mixed(values) => values.len(),
            }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory behind the checked values so far.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        self.heap_bytes
    }

    /// Adds a value from a script, or refuses it if a table cannot hold it.
    #[inline(always)]
    pub fn push_checked(&mut self, value: Value) -> Result<()> {
        if !matches!(value, Value::Int(_) | Value::Float(_)) {
            self.heap_bytes += check_value(&value)?;
        }
        self.push(value);
        Ok(())
    }

    /// As [`Self::push_checked`] for records of one shape, given the fields of one after another.
    /// No record is built if the column holds them by field.
    pub fn push_fields_checked(&mut self, shape: &Shape, values: &mut Vec<Value>) -> Result<()> {
        for row in values.chunks_exact_mut(shape.len()) {
            match &mut self.state {
                State::Records(ours, fields) if ours == shape => {
                    self.heap_bytes += check_fields(shape, row)?;
                    fields.iter_mut().zip(row).for_each(|(field, value)| field.push(value.take()));
                }
                _ => self.push_checked(Record::new(shape.clone(), row.to_vec()).into())?,
            }
        }
        values.clear();
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        match (&mut self.state, &value) {
            (State::Ints(numbers), Value::Int(n)) => numbers.values.push(*n),
            (State::Floats(numbers), Value::Float(x)) => numbers.values.push(*x),
            (State::Mixed(values), _) => return values.push(value),
            _ => return self.push_ref(&value),
        }
        // A number owns nothing, and the compiler does not see that it may skip dropping it.
        std::mem::forget(value);
    }

    #[inline]
    pub fn push_text(&mut self, text: &str) {
        match &mut self.state {
            State::Texts(texts) if text.len() <= MAX_VIEWED_BYTES => texts.push(text),
            _ => self.push(text.into()),
        }
    }

    /// As [`Self::push`], without a copy of a value that the column does not hold as one.
    pub fn push_ref(&mut self, value: &Value) {
        match (&mut self.state, value) {
            (State::Ints(numbers), Value::Int(n)) => numbers.values.push(*n),
            (State::Floats(numbers), Value::Float(x)) => numbers.values.push(*x),
            (State::Mixed(values), _) => values.push(value.clone()),
            (State::Texts(texts), Value::Str(text)) if text.len() <= MAX_VIEWED_BYTES => {
                texts.push(text);
            }
            (State::Records(shape, fields), Value::Record(record)) if shape == record.shape() => {
                fields.iter_mut().zip(record.values()).for_each(|(field, v)| field.push_ref(v));
            }
            (State::Arrays(places), Value::Array(items)) if places.len() == items.len() => {
                places.iter_mut().zip(items).for_each(|(place, item)| place.push_ref(item));
            }
            (State::Bools(bools), Value::Bool(b)) => bools.values.push(*b),
            (State::Units(count), Value::Unit) => *count += 1,
            (State::Bools(bools), Value::Unit) => bools.push_nulls(1),
            (State::Ints(numbers), Value::Unit) => numbers.push_nulls(1),
            (State::Floats(numbers), Value::Unit) => numbers.push_nulls(1),
            (State::Texts(texts), Value::Unit) => texts.push_null(),
            _ => {
                self.state = self.widened_for(value);
                self.push_ref(value);
            }
        }
    }

    #[cold]
    fn widened_for(&mut self, value: &Value) -> State {
        let capacity = self.capacity.saturating_sub(self.chunked_rows);
        // Rows that follow a chunk are as a rule a few that native code gave up.
        let capacity = if self.chunks.is_empty() { capacity } else { capacity.min(16) };
        match (std::mem::take(&mut self.state), value) {
            (State::Units(count), Value::Bool(_)) => State::Bools(Scalars::new(count, capacity)),
            (State::Units(count), Value::Int(_)) => State::Ints(Scalars::new(count, capacity)),
            (State::Units(count), Value::Float(_)) => State::Floats(Scalars::new(count, capacity)),
            (State::Units(count), Value::Str(text)) if text.len() <= MAX_VIEWED_BYTES => {
                let mut texts = TextBuilder::with_capacity(capacity);
                (0..count).for_each(|_| texts.push_null());
                State::Texts(texts.into())
            }
            (State::Units(0), Value::Record(record))
                if (1..=MAX_FIELD_COLUMNS).contains(&record.len()) =>
            {
                let fields = (0..record.len()).map(|_| Self::with_capacity(capacity));
                State::Records(record.shape().clone(), fields.collect())
            }
            (State::Units(0), Value::Array(items)) if is_vector(items) => {
                State::Arrays(items.iter().map(|_| Self::with_capacity(capacity)).collect())
            }
            (state, _) => {
                let mut values = Vec::with_capacity(capacity);
                values.extend(state.into_column().iter());
                State::Mixed(values)
            }
        }
    }

    /// Adds every row of a column.
    pub fn append(&mut self, column: &Column) {
        if !column.is_empty() {
            self.end_chunk();
            self.chunked_rows += column.len();
            self.chunks.push(column.clone());
        }
    }

    /// As [`Self::append`], for a column that goes beside checked values.
    pub fn append_checked(&mut self, column: &Column) {
        self.heap_bytes += column.heap_bytes();
        self.append(column);
    }

    fn end_chunk(&mut self) {
        if self.len() > self.chunked_rows {
            self.chunked_rows = self.len();
            self.chunks.push(std::mem::take(&mut self.state).into_column());
        }
    }

    pub fn finish(mut self) -> Column {
        self.end_chunk();
        Column::concat(&self.chunks)
    }
}

impl State {
    fn into_column(self) -> Column {
        match self {
            Self::Units(count) => Column::nulls(count),
            Self::Bools(bools) => bools.into_column(),
            Self::Ints(numbers) => numbers.into_column(),
            Self::Floats(numbers) => numbers.into_column(),
            Self::Texts(texts) => texts.finish(),
            Self::Records(shape, fields) => {
                Column::from_fields(shape, fields.into_iter().map(ColumnBuilder::finish).collect())
            }
            Self::Arrays(places) => {
                Column::from_items(places.into_iter().map(ColumnBuilder::finish).collect())
            }
            Self::Mixed(mut values) => {
                values.shrink_to_fit();
                Column::from_values(values)
            }
        }
    }
}
