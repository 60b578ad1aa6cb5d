//! A key as bytes that order as it does.

use crate::Value;
use crate::key::{NumberRank, float_rank, int_rank, type_rank};

const END: u8 = 0;

/// Appends bytes that order as [`crate::compare_keys`] does, and are equal for equal keys.
pub fn encode_key(key: &Value, out: &mut Vec<u8>) {
    out.push(type_rank(key));
    match key {
        Value::Unit | Value::Opaque(_) => {}
        Value::Bool(b) => out.push(u8::from(*b)),
        Value::Int(n) => put_number(int_rank(*n), out),
        Value::Float(x) => put_number(float_rank(*x), out),
        Value::Char(c) => put_escaped(c.encode_utf8(&mut [0; 4]).as_bytes(), out),
        Value::Str(text) => put_escaped(text.as_bytes(), out),
        Value::Blob(bytes) => put_escaped(bytes, out),
        Value::Array(items) => {
            items.iter().for_each(|item| encode_key(item, out));
            out.push(END);
        }
        Value::Record(record) => {
            for (name, value) in record.sorted() {
                out.push(END + 1);
                put_escaped(name.as_bytes(), out);
                encode_key(value, out);
            }
            out.push(END);
        }
    }
}

fn put_number((nearest, lost): NumberRank, out: &mut Vec<u8>) {
    out.extend(nearest.to_be_bytes());
    out.extend((lost as u16 ^ 0x8000).to_be_bytes());
}

/// A zero byte is followed by 0xff, which no tag reaches, so a bare zero sorts first and ends it.
fn put_escaped(bytes: &[u8], out: &mut Vec<u8>) {
    for &byte in bytes {
        out.push(byte);
        if byte == END {
            out.push(0xff);
        }
    }
    out.push(END);
}
