//! A Jupyter message with one frame on each line. Whatever opens can be answered.

#![no_main]

// The kernel keeps this module private, so it is compiled in whole, though only part is fuzzed.
#[allow(dead_code)]
#[path = "../../kernel/src/wire.rs"]
mod wire;

use bytes::Bytes;
use jupyter_protocol::{CommOpen, CompleteRequest, ExecuteRequest, InspectRequest, Status};
use libfuzzer_sys::fuzz_target;
use serde_json::json;
use wire::Wire;
use zeromq::ZmqMessage;

fuzz_target!(|bytes: &[u8]| {
    let frames: Vec<_> = bytes.split(|&byte| byte == b'\n').map(Bytes::copy_from_slice).collect();
    let Ok(message) = ZmqMessage::try_from(frames) else { return };
    let (signed, unsigned) = (Wire::new("key"), Wire::new(""));
    assert!(signed.open(message.clone()).is_err(), "no signature can be guessed");
    let Ok(request) = unsigned.open(message) else { return };
    let _ = request.typed::<ExecuteRequest>(json!({"silent": false, "store_history": true}));
    let _ = request.typed::<CompleteRequest>(json!({}));
    let _ = request.typed::<InspectRequest>(json!({}));
    let _ = (request.typed::<CommOpen>(json!({})), request.reply_kind());
    let reply = signed.reply(&request.origin, &Status::idle().into());
    assert!(signed.open(reply).is_ok_and(|reply| reply.kind == "status"));
});
