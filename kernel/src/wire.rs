//! The signed envelope around every message.

use bytes::Bytes;
use hmac::{Hmac, KeyInit, Mac};
use jupyter_protocol::{Header, JupyterMessageContent};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sha2::Sha256;
use zeromq::ZmqMessage;

pub(crate) const PROTOCOL_VERSION: &str = "5.4";
const DELIMITER: &[u8] = b"<IDS|MSG>";

pub(crate) struct Wire {
    /// An empty key turns signing off.
    signer: Option<Hmac<Sha256>>,
    session: String,
}

/// Read leniently, so that a request with a fault in its content can still be answered.
pub(crate) struct Request {
    pub(crate) origin: Origin,
    pub(crate) kind: String,
    pub(crate) content: Map<String, Value>,
}

/// What a reply needs of its request.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Origin {
    identities: Vec<Bytes>,
    header: Bytes,
}

/// A message without its envelope.
pub(crate) struct Content {
    pub(crate) kind: String,
    pub(crate) fields: Value,
}

impl<T: Into<JupyterMessageContent>> From<T> for Content {
    fn from(typed: T) -> Self {
        let typed = typed.into();
        let mut fields = serde_json::to_value(&typed).unwrap_or_default();
        // The types write `null` for what the protocol wants left out.
        if let Value::Object(fields) = &mut fields {
            fields.retain(|_, value| !value.is_null());
        }
        Self { kind: typed.message_type().to_owned(), fields }
    }
}

impl Request {
    /// The content as a type, with `defaults` for the fields that clients leave out.
    pub(crate) fn typed<T: DeserializeOwned>(&self, mut defaults: Value) -> serde_json::Result<T> {
        for (name, value) in self.content.iter().filter(|(_, value)| !value.is_null()) {
            defaults[name] = value.clone();
        }
        serde_json::from_value(defaults)
    }

    pub(crate) fn reply_kind(&self) -> Option<String> {
        Some(format!("{}_reply", self.kind.strip_suffix("_request")?))
    }
}

impl Wire {
    pub(crate) fn new(key: &str) -> Self {
        let signer = Hmac::new_from_slice(key.as_bytes()).ok().filter(|_| !key.is_empty());
        Self { signer, session: uuid::Uuid::new_v4().to_string() }
    }

    pub(crate) fn open(&self, message: ZmqMessage) -> Result<Request, &'static str> {
        let frames = message.into_vec();
        let split = frames.iter().position(|frame| frame == DELIMITER).ok_or("no delimiter")?;
        let Some([signature, header, _, _, content]) = frames.get(split + 1..split + 6) else {
            return Err("too few parts");
        };
        if let Some(mac) = self.mac(&frames[split + 2..split + 6]) {
            let verified = hex::decode(signature).is_ok_and(|s| mac.verify_slice(&s).is_ok());
            verified.then_some(()).ok_or("a bad signature")?;
        }
        let fields: Value = serde_json::from_slice(header).map_err(|_| "a bad header")?;
        Ok(Request {
            kind: fields["msg_type"].as_str().ok_or("no type")?.to_owned(),
            content: serde_json::from_slice(content).unwrap_or_default(),
            origin: Origin { identities: frames[..split].to_vec(), header: header.clone() },
        })
    }

    pub(crate) fn reply(&self, origin: &Origin, content: &Content) -> ZmqMessage {
        self.seal(&origin.identities, origin, content)
    }

    pub(crate) fn broadcast(&self, topic: Bytes, origin: &Origin, content: &Content) -> ZmqMessage {
        self.seal(&[topic], origin, content)
    }

    fn seal(&self, route: &[Bytes], parent: &Origin, content: &Content) -> ZmqMessage {
        let header = Header {
            msg_id: uuid::Uuid::new_v4().to_string(),
            username: "kernel".to_owned(),
            session: self.session.clone(),
            date: chrono::SubsecRound::trunc_subsecs(chrono::Utc::now(), 6),
            msg_type: content.kind.clone(),
            version: PROTOCOL_VERSION.to_owned(),
        };
        let empty = Bytes::from_static(b"{}");
        let parts = [
            serde_json::to_vec(&header).unwrap_or_default().into(),
            if parent.header.is_empty() { empty.clone() } else { parent.header.clone() },
            empty,
            content.fields.to_string().into(),
        ];
        let signature = self.mac(&parts).map(|mac| hex::encode(mac.finalize().into_bytes()));
        let mut message = ZmqMessage::from(Bytes::from_static(DELIMITER));
        route.iter().rev().for_each(|identity| message.push_front(identity.clone()));
        message.push_back(signature.unwrap_or_default().into());
        parts.into_iter().for_each(|part| message.push_back(part));
        message
    }

    fn mac(&self, parts: &[Bytes]) -> Option<Hmac<Sha256>> {
        Some(parts.iter().fold(self.signer.clone()?, Mac::chain_update))
    }
}
