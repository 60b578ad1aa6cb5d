//! Giraph's JSON of Base64, which holds the bytes of Hadoop's writables and not their types.

use base64::prelude::{BASE64_STANDARD, Engine};
use rhaisin_formats::parse_json;
use rhaisin_value::{Abbreviated, Error, Result, Value};
use serde::{Deserialize, Serialize};

use super::cell::{as_text, expected};
use super::lines::Lines;
use super::lists::Listed;
use super::names::Conf;
use crate::VALUE;
use crate::build::Collector;

/// For the id, the vertex's value and the edge's.
const KEYS: [&str; 3] =
    ["giraph.vertexIdClass", "giraph.vertexValueClass", "giraph.edgeValueClass"];
const CLASSES: [(&str, Writable); 7] = [
    ("LongWritable", Writable::Long),
    ("IntWritable", Writable::Int),
    ("Text", Writable::Text),
    ("DoubleWritable", Writable::Double),
    ("FloatWritable", Writable::Float),
    ("BooleanWritable", Writable::Boolean),
    ("NullWritable", Writable::Null),
];
/// So many of the classes can be an id's.
const ID_CLASSES: usize = 3;

/// The classes that `conf` names.
#[derive(Serialize, Deserialize)]
pub struct Base64([Option<Writable>; 3]);

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Writable {
    Long,
    Int,
    Text,
    Double,
    Float,
    Boolean,
    Null,
}

impl Base64 {
    pub(super) fn new(conf: &Conf) -> Result<Self> {
        let [id, value, edge] = KEYS.map(|key| {
            let Some(name) = conf.get(key) else { return Ok(None) };
            let found = CLASSES.iter().find(|(class, _)| name.rsplit('.').next() == Some(class));
            found.map(|&(_, class)| Some(class)).ok_or_else(|| {
                let names = CLASSES.map(|(name, _)| name).join(", ");
                Error::new(format!("`{key}` must be one of {names}, but is {name:?}"))
            })
        });
        Ok(Self([id?, value?, edge?]))
    }

    pub(super) fn parse(&self, lines: &mut Lines, rows: &mut Collector) -> Result<()> {
        while let Some(line) = lines.next_data() {
            let refuse =
                || expected("JSON with `vertexId`, `vertexValue` and `edgeArray` in Base64", line);
            let Ok(Value::Record(vertex)) = parse_json(line) else { return Err(refuse()) };
            let bytes = |text: Option<&Value>| match text {
                Some(Value::Str(text)) => {
                    BASE64_STANDARD.decode(text.as_str().replace('\n', "")).map_err(|_| refuse())
                }
                _ => Err(refuse()),
            };
            let (id_class, id) = self.decode(0, &bytes(vertex.get("vertexId"))?)?;
            rows.vertex(id.clone());
            rows.set_on_vertex(VALUE, self.decode(1, &bytes(vertex.get("vertexValue"))?)?.1);
            let Some(Value::Array(edges)) = vertex.get("edgeArray") else { return Err(refuse()) };
            for edge in edges {
                let edge = bytes(Some(edge))?;
                let (target, rest) = id_class.read(&edge).ok_or_else(refuse)?;
                rows.neighbour(&id, target, self.decode(2, rest)?.1);
            }
        }
        Ok(())
    }

    /// Without a class in `conf`, only one may fit the bytes.
    fn decode(&self, slot: usize, bytes: &[u8]) -> Result<(Writable, Value)> {
        let classes = CLASSES.iter().take(if slot == 0 { ID_CLASSES } else { CLASSES.len() });
        let allowed = classes
            .filter(|(_, class)| self.0[slot].is_none_or(|given| given as u8 == *class as u8));
        let fitting = allowed.filter_map(|&(name, class)| {
            Some((name, class, class.read(bytes).filter(|read| read.1.is_empty())?.0))
        });
        match &Vec::from_iter(fitting)[..] {
            [(_, class, value)] => Ok((*class, value.clone())),
            [] => Err(Error::new(format!(
                "{} bytes fit no class that `{}` allows",
                bytes.len(),
                KEYS[slot]
            ))),
            several => {
                let names = Vec::from_iter(several.iter().map(|(name, ..)| *name));
                Err(Error::new(format!(
                    "the file does not say whether a value is a {}",
                    names.join(" or a ")
                ))
                .with_help(format!("write `conf: #{{{:?}: {:?}}}`", KEYS[slot], names[0])))
            }
        }
    }

    pub(super) fn write(&self, vertex: Listed, out: &mut String) -> Result<()> {
        let encode = |parts: &[(usize, &Value)]| {
            let parts = parts
                .iter()
                .map(|&(slot, value)| self.0[slot].unwrap_or(Writable::of(value)).bytes(value));
            Ok::<_, Error>(format!(
                "\"{}\"",
                BASE64_STANDARD.encode(parts.collect::<Result<Vec<_>>>()?.concat())
            ))
        };
        let edges =
            vertex.edges.into_iter().map(|(to, value)| encode(&[(0, &to), (2, &value.into())]));
        out.push_str(&format!(
            r#"{{"vertexId":{},"vertexValue":{},"edgeArray":[{}]}}"#,
            encode(&[(0, &vertex.id)])?,
            encode(&[(1, &vertex.value.into())])?,
            edges.collect::<Result<Vec<_>>>()?.join(","),
        ));
        Ok(())
    }
}

impl Writable {
    fn of(value: &Value) -> Self {
        match value {
            Value::Int(_) => Self::Long,
            Value::Float(_) => Self::Double,
            Value::Bool(_) => Self::Boolean,
            Value::Unit => Self::Null,
            _ => Self::Text,
        }
    }

    /// The value that some bytes start with, and the rest.
    fn read(self, bytes: &[u8]) -> Option<(Value, &[u8])> {
        match self {
            Self::Long => {
                bytes.split_first_chunk().map(|(&n, rest)| (i64::from_be_bytes(n).into(), rest))
            }
            Self::Int => bytes
                .split_first_chunk()
                .map(|(&n, rest)| (i64::from(i32::from_be_bytes(n)).into(), rest)),
            Self::Double => {
                bytes.split_first_chunk().map(|(&x, rest)| (f64::from_be_bytes(x).into(), rest))
            }
            Self::Float => bytes
                .split_first_chunk()
                .map(|(&x, rest)| (f64::from(f32::from_be_bytes(x)).into(), rest)),
            Self::Boolean => bytes
                .split_first()
                .filter(|(bit, _)| **bit < 2)
                .map(|(&bit, rest)| ((bit == 1).into(), rest)),
            Self::Null => Some((Value::Unit, bytes)),
            Self::Text => {
                // A length above 127 follows a byte that counts its bytes down from 0x90.
                let (length, rest) = match bytes.split_first()? {
                    (&short @ ..0x80, rest) => (short.into(), rest),
                    (&mark, rest) => {
                        let (digits, rest) = rest.split_at_checked(
                            0x90_u8.checked_sub(mark).filter(|n| (1..=4).contains(n))?.into(),
                        )?;
                        (
                            digits
                                .iter()
                                .fold(0, |length, &digit| length << 8 | usize::from(digit)),
                            rest,
                        )
                    }
                };
                let (text, rest) = rest.split_at_checked(length)?;
                Some((str::from_utf8(text).ok()?.into(), rest))
            }
        }
    }

    fn bytes(self, value: &Value) -> Result<Vec<u8>> {
        Ok(match (self, value, value.as_number()) {
            (Self::Null, ..) => Vec::new(),
            (Self::Long, Value::Int(n), _) => n.to_be_bytes().into(),
            (Self::Int, &Value::Int(n), _) if let Ok(n) = i32::try_from(n) => {
                n.to_be_bytes().into()
            }
            (Self::Double, _, Some(x)) => x.to_be_bytes().into(),
            (Self::Float, _, Some(x)) => (x as f32).to_be_bytes().into(),
            (Self::Boolean, &Value::Bool(bit), _) => vec![bit.into()],
            (Self::Text, ..) => {
                let text = as_text(value)?;
                let digits = Vec::from_iter(
                    text.len().to_be_bytes().into_iter().skip_while(|&digit| digit == 0),
                );
                let length = if text.len() < 0x80 {
                    vec![text.len() as u8]
                } else {
                    [vec![0x90 - digits.len() as u8], digits].concat()
                };
                [&length, text.as_bytes()].concat()
            }
            _ => {
                return Err(Error::new(format!(
                    "{} is no {}",
                    Abbreviated(value, 60),
                    CLASSES[self as usize].0
                )));
            }
        })
    }
}
