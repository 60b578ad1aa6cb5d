//! JSON straight to values, with one shape for the objects that have the same keys.

use std::fmt;

use rhaisin_value::{Array, Record, Shape, Text, Value};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

/// The one value that some text holds.
pub fn parse_json(text: &str) -> serde_json::Result<Value> {
    let mut json = serde_json::Deserializer::from_str(text);
    let value = Parser::default().deserialize(&mut json)?;
    json.end().map(|()| value)
}

#[derive(Default)]
pub(super) struct Parser {
    recent_shapes: Vec<Shape>,
    /// The fields of the objects that are still open, innermost last.
    names: Vec<Text>,
    values: Vec<Value>,
}

const RECENT_SHAPES: usize = 8;

impl Parser {
    fn record(&mut self, start: usize) -> Record {
        let names = &self.names[start..];
        let known = self.recent_shapes.iter().find(|shape| shape.names().eq(names)).cloned();
        let shape = known.unwrap_or_else(|| {
            let shape: Shape = names.iter().cloned().collect();
            self.recent_shapes.truncate(RECENT_SHAPES - 1);
            self.recent_shapes.insert(0, shape.clone());
            shape
        });
        let (names, values) = (self.names.drain(start..), self.values.drain(start..));
        let repeats_a_name = shape.len() < names.len();
        if repeats_a_name { names.zip(values).collect() } else { Record::new(shape, values) }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Parser {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Parser {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Unit)
    }

    fn visit_bool<E>(self, b: bool) -> Result<Value, E> {
        Ok(b.into())
    }

    fn visit_i64<E>(self, n: i64) -> Result<Value, E> {
        Ok(n.into())
    }

    /// An id past the largest integer stays whole as text.
    fn visit_u64<E>(self, n: u64) -> Result<Value, E> {
        Ok(i64::try_from(n).map_or_else(|_| n.to_string().into(), Value::Int))
    }

    fn visit_f64<E>(self, x: f64) -> Result<Value, E> {
        Ok(x.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut array = Array::new();
        while let Some(item) = items.next_element_seed(&mut *self)? {
            array.push(item);
        }
        Ok(array.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let start = self.names.len();
        while let Some(name) = fields.next_key_seed(&mut *self)? {
            let Value::Str(name) = name else { return Err(A::Error::custom("a key must be text")) };
            let value = fields.next_value_seed(&mut *self)?;
            self.names.push(name);
            self.values.push(value);
        }
        Ok(self.record(start).into())
    }
}
