//! Messages between processes of one build. Unlike [`crate::codec`], this is no file format.

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_bytes::ByteBuf;

use crate::codec::{EncodedBatch, decode_value, encode_batch, encode_value};
use crate::{Batch, Column, Error, Projection, Result, Shape, Text, Value, check_value};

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

impl Serialize for Column {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&encode_batch(&Batch::keyless(self.clone())))
    }
}

impl<'de> Deserialize<'de> for Column {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = ByteBuf::deserialize(deserializer)?;
        let batch = EncodedBatch::new(&bytes).and_then(|batch| batch.decode(Projection::VALUES));
        batch.map(|batch| batch.values).map_err(de::Error::custom)
    }
}
