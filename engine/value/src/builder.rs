use crate::column::{Data, Numbers};
use crate::size::check_fields;
use crate::{Column, Record, Result, Shape, Value, check_value};

/// Collects values into the tightest [`Column`] that holds them all.
#[derive(Default)]
pub struct ColumnBuilder {
    state: State,
    capacity: usize,
    /// The memory behind the values that went through [`Self::push_checked`].
    heap_bytes: usize,
}

enum State {
    /// So many `()`, which suit any column of numbers.
    Units(usize),
    Ints(Numbers<i64>),
    Floats(Numbers<f64>),
    Records(Shape, Vec<ColumnBuilder>),
    Mixed(Vec<Value>),
}

impl Default for State {
    fn default() -> Self {
        Self::Units(0)
    }
}

/// A wider map is taken for a dictionary, whose keys differ from row to row.
const MAX_FIELD_COLUMNS: usize = 1024;

impl ColumnBuilder {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { capacity, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        match &self.state {
            State::Units(count) => *count,
            State::Ints(numbers) => numbers.values.len(),
            State::Floats(numbers) => numbers.values.len(),
            State::Records(_, fields) => fields[0].len(),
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
            _ => return self.push_other(value),
        }
        // A number owns nothing, and the compiler does not see that it may skip dropping it.
        std::mem::forget(value);
    }

    fn push_other(&mut self, value: Value) {
        match (&mut self.state, &value) {
            (State::Records(shape, fields), Value::Record(record)) if shape == record.shape() => {
                push_fields(fields, record);
            }
            (State::Units(count), Value::Unit) => *count += 1,
            (State::Ints(numbers), Value::Unit) => numbers.push_missing(),
            (State::Floats(numbers), Value::Unit) => numbers.push_missing(),
            _ => {
                self.state = self.widened_for(&value);
                self.push(value);
            }
        }
    }

    #[cold]
    fn widened_for(&mut self, value: &Value) -> State {
        match (std::mem::take(&mut self.state), value) {
            (State::Units(count), Value::Int(_)) => State::Ints(missing(count, self.capacity)),
            (State::Units(count), Value::Float(_)) => State::Floats(missing(count, self.capacity)),
            (State::Units(0), Value::Record(record))
                if (1..=MAX_FIELD_COLUMNS).contains(&record.len()) =>
            {
                let fields = (0..record.len()).map(|_| Self::with_capacity(self.capacity));
                State::Records(record.shape().clone(), fields.collect())
            }
            (state, _) => {
                let mut values = Vec::with_capacity(self.capacity);
                values.extend(state.into_column(0).iter());
                State::Mixed(values)
            }
        }
    }

    /// Adds every row of a column.
    pub fn append(&mut self, column: &Column) {
        if let (State::Units(0), Data::Records { shape, .. }) = (&self.state, &*column.0) {
            let fields = (0..shape.len()).map(|_| Self::with_capacity(self.capacity));
            self.state = State::Records(shape.clone(), fields.collect());
        }
        match (&mut self.state, &*column.0) {
            (State::Ints(ours), Data::Ints(theirs)) if theirs.missing.is_empty() => {
                ours.values.extend(&theirs.values);
            }
            (State::Floats(ours), Data::Floats(theirs)) if theirs.missing.is_empty() => {
                ours.values.extend(&theirs.values);
            }
            (State::Records(ours, builders), Data::Records { shape, fields }) if ours == shape => {
                builders.iter_mut().zip(fields).for_each(|(builder, field)| builder.append(field));
            }
            _ => column.iter().for_each(|value| self.push(value)),
        }
    }

    pub fn finish(self) -> Column {
        self.state.into_column(self.heap_bytes)
    }
}

fn push_fields(fields: &mut [ColumnBuilder], record: &Record) {
    fields.iter_mut().zip(record.values()).for_each(|(field, value)| field.push(value.clone()));
}

fn missing<T: Copy + Default>(count: usize, capacity: usize) -> Numbers<T> {
    let mut values = Vec::with_capacity(capacity);
    values.resize(count, T::default());
    Numbers { values, missing: vec![true; count] }
}

impl State {
    /// `heap_bytes` spares the column from measuring itself, and is 0 when it is not known.
    fn into_column(self, heap_bytes: usize) -> Column {
        match self {
            Self::Units(count) => Data::Ints(missing(count, 0)),
            Self::Ints(mut numbers) => {
                numbers.values.shrink_to_fit();
                Data::Ints(numbers)
            }
            Self::Floats(mut numbers) => {
                numbers.values.shrink_to_fit();
                Data::Floats(numbers)
            }
            Self::Records(shape, fields) => {
                let fields = fields.into_iter().map(ColumnBuilder::finish).collect();
                Data::Records { shape, fields }
            }
            Self::Mixed(mut values) => {
                values.shrink_to_fit();
                match heap_bytes {
                    0 => Data::mixed(values),
                    known => Data::Mixed { values, heap_bytes: known.into() },
                }
            }
        }
        .into()
    }
}
