//! JSON straight to values, with one shape for the objects that have the same keys.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, NumberAny, NumberInt, Peek};
use rhaisin_value::{Array, MAX_DEPTH, Record, Result, Shape, Text, Value};

pub(super) type Parsed<T> = Result<T, JiterError>;

/// The one value that some text holds.
pub fn parse_json(text: &str) -> Result<Value> {
    let mut json = reader(text.as_bytes());
    let value = json.peek().and_then(|peek| Parser::default().value(&mut json, peek, 0));
    value
        .and_then(|value| json.finish().map(|()| value))
        .map_err(|error| crate::failure(error.description(&json)))
}

/// It takes Python's `NaN` and `Infinity`.
pub(super) fn reader(text: &[u8]) -> Jiter<'_> {
    Jiter::new(text).with_allow_inf_nan()
}

pub(super) fn fault(kind: JsonErrorType, index: usize) -> JiterError {
    JiterError { error_type: JiterErrorType::JsonError(kind), index }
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
    #[inline]
    pub(super) fn value(&mut self, json: &mut Jiter, peek: Peek, depth: usize) -> Parsed<Value> {
        Ok(match peek {
            Peek::Null => json.known_null().map(|()| Value::Unit)?,
            Peek::True | Peek::False => json.known_bool(peek)?.into(),
            Peek::String => json.known_str()?.into(),
            Peek::Array | Peek::Object => self.nested(json, peek, depth + 1)?,
            _ => match json.known_number(peek) {
                Ok(NumberAny::Int(NumberInt::Int(n))) => n.into(),
                Ok(NumberAny::Float(x)) => x.into(),
                Err(error) => long_integer(json, peek).ok_or(error)?,
            },
        })
    }

    fn nested(&mut self, json: &mut Jiter, peek: Peek, depth: usize) -> Parsed<Value> {
        if depth >= MAX_DEPTH {
            return Err(fault(JsonErrorType::RecursionLimitExceeded, json.current_index()));
        } else if peek == Peek::Array {
            let (mut array, mut next) = (Array::new(), json.known_array()?);
            while let Some(peek) = next {
                array.push(self.value(json, peek, depth)?);
                next = json.array_step()?;
            }
            return Ok(array.into());
        }
        let (start, mut next) = (self.names.len(), json.known_object()?.map(Text::from));
        while let Some(name) = next {
            let value = json.peek().and_then(|peek| self.value(json, peek, depth))?;
            self.names.push(name);
            self.values.push(value);
            next = json.next_key()?.map(Text::from);
        }
        Ok(self.record(start).into())
    }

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

/// An id past the largest integer stays whole as text.
#[cold]
fn long_integer(json: &mut Jiter, peek: Peek) -> Option<Value> {
    let digits = str::from_utf8(json.known_number_bytes(peek).ok()?).ok()?;
    if digits.parse::<u64>().is_ok() {
        Some(digits.into())
    } else {
        digits.parse().ok().map(Value::Float)
    }
}

/// Replaces each escape of half a surrogate pair, as cutting an emoji in two leaves, by that of
/// U+FFFD. Tells whether there was any.
pub(super) fn mend_surrogates(text: &mut [u8]) -> bool {
    let unit = |text: &[u8], at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut from, mut is_mended) = (0, false);
    while let Some(at) =
        text.get(from..).and_then(|rest| memchr::memchr(b'\\', rest)).map(|at| from + at)
    {
        from = at + 2;
        match (unit(text, at), unit(text, at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => from = at + 12,
            (Some(0xd800..0xe000), _) => {
                text[at + 2..at + 6].copy_from_slice(b"fffd");
                is_mended = true;
            }
            _ => {}
        }
    }
    is_mended
}
