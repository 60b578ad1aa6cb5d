//! Messages between processes of one build. Unlike [`crate::codec`], this is no file format.

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_bytes::ByteBuf;

use crate::codec::{EncodedBatch, decode_value, encode_batch, encode_value};
use crate::{Batch, Column, Error, Projection, Record, Result, Shape, Text, Value, check_value};

pub fn to_wire(message: &impl Serialize) -> Result<Vec<u8>> {
    rmp_serde::to_vec(message).map_err(|error| {
        Error::new(format!("this cannot pass between the cluster's processes: {error}"))
    })
}

pub fn from_wire<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    rmp_serde::from_slice(bytes)
        .map_err(|error| Error::new(format!("a message from the cluster is damaged: {error}")))
}

/// Fails for a value that a table could not hold.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        check_value(self).map_err(ser::Error::custom)?;
        let mut bytes = Vec::new();
        encode_value(self, &mut bytes);
        serializer.serialize_bytes(&bytes)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        decode_value(&ByteBuf::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl Serialize for Shape {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.names())
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<Text>::deserialize(deserializer).map(Self::from_iter)
    }
}

/// A block of more rows than this may not be able to tell that it is sound.
const ROWS_IN_A_PIECE: usize = 1 << 16;

impl Serialize for Column {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let piece = |start: usize| {
            let rows = self.slice(start..self.len().min(start + ROWS_IN_A_PIECE));
            ByteBuf::from(encode_batch(&Batch::keyless(rows)))
        };
        serializer.collect_seq((0..self.len()).step_by(ROWS_IN_A_PIECE).map(piece))
    }
}

impl<'de> Deserialize<'de> for Column {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let decode =
            |bytes: &ByteBuf| Ok(EncodedBatch::new(bytes)?.decode(Projection::VALUES)?.values);
        let pieces = Vec::<ByteBuf>::deserialize(deserializer)?
            .iter()
            .map(decode)
            .collect::<Result<Vec<_>>>();
        pieces.map(|pieces| Column::concat(&pieces)).map_err(de::Error::custom)
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().collect::<Vec<_>>())
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<(Text, Value)>::deserialize(deserializer).map(Self::from_iter)
    }
}
