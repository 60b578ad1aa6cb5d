//! The columns that some rows have, and their types.

use indexmap::IndexMap;
use rhaisin_value::{Column, Text, Type, Value};

#[derive(Clone, Default)]
pub struct Layout {
    pub key: Option<Type>,
    pub fields: IndexMap<Text, Type>,
    /// That of the values as wholes. Only if they are all maps do their fields become columns.
    pub value: Type,
    /// How many rows have been looked at, if not all.
    pub sampled: Option<usize>,
}

impl Layout {
    pub fn add(&mut self, keys: Option<&Column>, values: &Column) {
        keys.into_iter().for_each(|keys| self.add_key(keys.value_type()));
        match (values.as_fields(), values.as_values()) {
            (Some((shape, fields)), _) => {
                self.value = self.value.or(Type::Map);
                for (name, field) in shape.names().zip(fields) {
                    let known = self.fields.entry(name.clone()).or_default();
                    *known = known.or(field.value_type());
                }
            }
            (_, Some(values)) => values.iter().for_each(|value| self.add_row(None, value)),
            _ => self.value = self.value.or(values.value_type()),
        }
    }

    pub fn add_row(&mut self, key: Option<&Value>, value: &Value) {
        key.into_iter().for_each(|key| self.add_key(Type::of(key)));
        self.value = self.value.or(Type::of(value));
        let Value::Record(record) = value else { return };
        for (name, field) in record.iter() {
            let known = self.fields.entry(name.clone()).or_default();
            *known = known.or(Type::of(field));
        }
    }

    fn add_key(&mut self, found: Type) {
        self.key = Some(self.key.unwrap_or_default().or(found));
    }
}
