//! Messages between processes of one build. Unlike [`crate::codec`], this is no file format.

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_bytes::ByteBuf;

use crate::codec::{decode_value, encode_value};
use crate::{Error, Result, Shape, Text, Value, check_value};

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
