use crate::column::Data;
use crate::scalars::Scalars;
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
    /// So many `()`, which suit any column of scalars.
    Units(usize),
    Bools(Scalars<bool>),
    Ints(Scalars<i64>),
    Floats(Scalars<f64>),
    Records(Shape, Vec<ColumnBuilder>),
    /// Only for what is appended in this form: most arrays differ in length.
    Arrays(Vec<ColumnBuilder>),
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
            State::Bools(bools) => bools.values.len(),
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
            _ => return self.push_other(value),
        }
        // A number owns nothing, and the compiler does not see that it may skip dropping it.
        std::mem::forget(value);
    }

    fn push_other(&mut self, value: Value) {
        match (&mut self.state, &value) {
            (State::Records(shape, fields), Value::Record(record)) if shape == record.shape() => {
                push_parts(fields, record.values());
            }
            (State::Arrays(places), Value::Array(items)) if places.len() == items.len() => {
                push_parts(places, items);
            }
            (State::Bools(bools), Value::Bool(b)) => bools.values.push(*b),
            (State::Bools(bools), Value::Unit) => bools.push_missing(),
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
            (State::Units(count), Value::Bool(_)) => {
                State::Bools(Scalars::all_missing(count, self.capacity))
            }
            (State::Units(count), Value::Int(_)) => {
                State::Ints(Scalars::all_missing(count, self.capacity))
            }
            (State::Units(count), Value::Float(_)) => {
                State::Floats(Scalars::all_missing(count, self.capacity))
            }
            (State::Units(0), Value::Record(record))
                if (1..=MAX_FIELD_COLUMNS).contains(&record.len()) =>
            {
                State::Records(record.shape().clone(), self.parts(record.len()))
            }
            (state, _) => {
                let mut values = Vec::with_capacity(self.capacity);
                values.extend(state.into_column(0).iter());
                State::Mixed(values)
            }
        }
    }

    fn parts(&self, count: usize) -> Vec<Self> {
        (0..count).map(|_| Self::with_capacity(self.capacity)).collect()
    }

    /// Adds every row of a column.
    pub fn append(&mut self, column: &Column) {
        if let State::Units(0) = self.state {
            match column.data() {
                Data::Records { shape, fields } => {
                    self.state = State::Records(shape.clone(), self.parts(fields.len()));
                }
                Data::Arrays(items) => self.state = State::Arrays(self.parts(items.len())),
                _ if column.is_empty() => return,
                // A first `()` leaves the type open, and so the rows are pushed one by one.
                Data::Bools(_) | Data::Ints(_) | Data::Floats(_) if column.get(0).is_unit() => {}
                Data::Mixed { values, .. } if !matches!(values[0], Value::Str(_)) => {}
                _ => self.state = self.widened_for(&column.get(0)),
            }
        }
        match (&mut self.state, column.data()) {
            (State::Bools(ours), Data::Bools(theirs)) => ours.append(theirs),
            (State::Ints(ours), Data::Ints(theirs)) => ours.append(theirs),
            (State::Floats(ours), Data::Floats(theirs)) => ours.append(theirs),
            (State::Records(ours, builders), Data::Records { shape, fields }) if ours == shape => {
                append_parts(builders, fields);
            }
            (State::Arrays(builders), Data::Arrays(items)) if builders.len() == items.len() => {
                append_parts(builders, items);
            }
            (State::Mixed(ours), Data::Mixed { values, .. }) => {
                ours.extend(values.iter().map(Value::copy))
            }
            _ => column.iter().for_each(|value| self.push(value)),
        }
    }

    /// As [`Self::append`], for a column that goes beside checked values.
    pub fn append_checked(&mut self, column: &Column) {
        self.heap_bytes += column.heap_bytes();
        self.append(column);
    }

    pub fn finish(self) -> Column {
        self.state.into_column(self.heap_bytes)
    }
}

fn push_parts(builders: &mut [ColumnBuilder], values: &[Value]) {
    builders.iter_mut().zip(values).for_each(|(builder, value)| builder.push(value.clone()));
}

fn append_parts(builders: &mut [ColumnBuilder], columns: &[Column]) {
    builders.iter_mut().zip(columns).for_each(|(builder, column)| builder.append(column));
}

impl State {
    /// `heap_bytes` spares the column from measuring itself, and is 0 when it is not known.
    fn into_column(self, heap_bytes: usize) -> Column {
        let finish = |parts: Vec<_>| parts.into_iter().map(ColumnBuilder::finish).collect();
        match self {
            Self::Units(count) => Data::Ints(Scalars::all_missing(count, 0)),
            Self::Bools(bools) => Data::Bools(bools),
            Self::Ints(numbers) => Data::Ints(numbers),
            Self::Floats(numbers) => Data::Floats(numbers),
            Self::Records(shape, fields) => Data::Records { shape, fields: finish(fields) },
            Self::Arrays(items) => Data::Arrays(finish(items)),
            Self::Mixed(mut values) => {
                values.shrink_to_fit();
                let heap_bytes = Some(heap_bytes).filter(|&known| known > 0);
                Data::Mixed { values, heap_bytes, extent: Default::default() }
            }
        }
        .into()
    }
}
