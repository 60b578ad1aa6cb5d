//! Any bytes as a value and as a block. What decodes must encode, and keys must keep their order.

#![no_main]

use libfuzzer_sys::fuzz_target;
use rhaisin_value::codec::{EncodedBatch, decode_value, encode_batch, encode_key, encode_value};
use rhaisin_value::{Batch, Projection, Result, Text, Value, compare_keys};

fuzz_target!(|bytes: &[u8]| {
    let _ = (value(bytes), block(bytes));
});

fn value(bytes: &[u8]) -> Result<()> {
    let value = decode_value(bytes)?;
    let again = decode_value(&encoded(encode_value, &value)).expect("it was just encoded");
    assert_eq!(again.to_string(), value.to_string());
    if let Some((a, b)) = value.as_pair() {
        assert_eq!(encoded(encode_key, a).cmp(&encoded(encode_key, b)), compare_keys(a, b));
    }
    Ok(())
}

fn block(bytes: &[u8]) -> Result<()> {
    let block = EncodedBatch::new(bytes)?;
    let _ = (block.get(&Value::Int(1)), block.take(&[0, 2]));
    let _ = block.decode(Projection::only(Some(&[Text::from("a")])));
    let batch = block.decode(Projection::ALL)?;
    let again = EncodedBatch::new(&encode_batch(&batch)).and_then(|b| b.decode(Projection::ALL));
    assert_eq!(spelled(&again.expect("it was just encoded")), spelled(&batch));
    Ok(())
}

fn encoded(encode: fn(&Value, &mut Vec<u8>), value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(value, &mut bytes);
    bytes
}

fn spelled(batch: &Batch) -> Vec<String> {
    batch.keys.iter().chain(batch.values.iter()).map(|value| value.to_string()).collect()
}
